"""The rows of the SHOW commands that describe the server, as far as the asking transaction may see them."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from time import monotonic, time_ns
from typing import TYPE_CHECKING, Any

from ...values.errors import Terminated
from ...values.temporal import DateTime, Duration
from ..accounts.authority import home_of, level_on
from ..accounts.records import (
    ADMIN,
    DEFAULT_DATABASE,
    EVERY,
    PUBLIC,
    READ,
    SCHEMA,
    SYSTEM,
    WRITE,
    Database,
    Record,
    Records,
    Role,
    User,
)

if TYPE_CHECKING:
    from .transaction import Transaction

Row = dict[str, Any]

_SECOND = 10**9
_ACTIONS = {READ: "match", WRITE: "write", SCHEMA: "schema", ADMIN: "dbms_actions"}


def _databases(asker: "Transaction") -> Iterator[Row]:
    engine, user = asker.engine, asker.authority.user
    records = engine.accounts.records()
    roles = records.roles_of(user)
    for database in records.all(Database):
        # An app's one account may reach every tenant's database. A scope stated for one tenant must not.
        in_reach = asker.scope == asker.authority.scope or database.id in (
            SYSTEM,
            asker.authority.database.id,
        )
        if in_reach and level_on(database, user, roles) is not None:
            yield {
                "name": database.name,
                "type": "system" if database.id == SYSTEM else "standard",
                "aliases": [],
                "access": "read-only" if database.read_only else "read-write",
                "databaseID": database.id,
                "serverID": engine.id,
                "address": engine.address,
                "role": "primary",
                "writer": True,
                "requestedStatus": "online",
                "currentStatus": "online",
                "statusMessage": "",
                "default": database.name == DEFAULT_DATABASE,
                "home": database.name == home_of(user),
                "creationTime": DateTime(*divmod(int(database.created * _SECOND), _SECOND), 0),
                "constituents": [],
            }


def _user(records: Records, user: User) -> Row:
    return {
        "user": user.name,
        "roles": [role.name for role in records.roles_of(user)],
        "passwordChangeRequired": user.change_required,
        "suspended": user.suspended,
        "home": user.home,
        "tenant": user.tenant,
    }


def _users(asker: "Transaction") -> Iterator[Row]:
    records = asker.engine.accounts.records()
    return (_user(records, user) for user in records.all(User))


def _current_user(asker: "Transaction") -> list[Row]:
    return [_user(asker.engine.accounts.records(), asker.authority.user)]


def _roles(asker: "Transaction") -> Iterator[Row]:
    records = asker.engine.accounts.records()
    members: dict[str, list[str]] = {}
    for user in records.all(User):
        for role in (*user.roles, PUBLIC):
            members.setdefault(role, []).append(user.name)
    for role in records.all(Role):
        for member in members.get(role.id, [None]):
            yield {"role": role.name, "member": member}


def _privileges(asker: "Transaction") -> Iterator[Row]:
    records = asker.engine.accounts.records()

    def names(kind: type[Record], ids: Iterable[str]) -> list[str]:
        found = (Record(name=EVERY) if id == EVERY else records.with_id(kind, id) for id in ids)
        return [record.name for record in found if record is not None]

    for role in records.all(Role):
        databases = names(Database, role.databases)
        grants = [("access", name, "database") for name in ["HOME"] * (role.id == PUBLIC) + databases]
        for graph in [EVERY] if role.built_in or role.level == ADMIN else databases:
            grants += [
                (action, graph, "database") for level, action in _ACTIONS.items() if level <= role.level
            ]
        grants += [("impersonate", EVERY, f"USER({name})") for name in names(User, role.impersonates)]
        for action, graph, segment in grants:
            yield {
                "access": "GRANTED",
                "action": action,
                "resource": "database",
                "graph": graph,
                "segment": segment,
                "role": role.name,
                "immutable": False,
            }


def _visible_transactions(asker: "Transaction") -> dict[str, "Transaction"]:
    """An admin sees all. Anyone else sees their own, and under a scope only those under that same scope."""

    def own(other: "Transaction") -> bool:
        mine, theirs = asker.authority, other.authority
        same_users = (theirs.login.id, theirs.user.id) == (mine.login.id, mine.user.id)
        return same_users and (
            asker.scope is None or (other.scope, theirs.database.id) == (asker.scope, mine.database.id)
        )

    return {
        f"{other.database}-transaction-{other.number}": other
        for other in list(asker.engine.transactions.values())
        if asker.admin or own(other)
    }


def _transactions(asker: "Transaction") -> Iterator[Row]:
    for id, transaction in _visible_transactions(asker).items():
        client, stopped, idle_since = (
            transaction.session.client,
            transaction.control.stopped,
            transaction.idle_since,
        )
        query = transaction.query if idle_since is None else ""
        yield {
            "database": transaction.database,
            "transactionId": id,
            "currentQueryId": query and f"query-{transaction.number}.{transaction.statements}",
            "connectionId": client.connection_id,
            "clientAddress": f"{client.host}:{client.port}",
            "username": transaction.authority.user.name,
            "currentQuery": query,
            "startTime": _timestamp(transaction.started),
            "status": f"Terminated with reason: {stopped.code}" if stopped else "Running",
            "elapsedTime": _duration(time_ns() - transaction.started),
            "idleTime": _duration(0 if idle_since is None else int((monotonic() - idle_since) * _SECOND)),
            "metaData": dict(transaction.metadata),
            "parameters": {},  # They may hold secrets.
        }


def _terminate(asker: "Transaction", ids: list[str]) -> list[Row]:
    asker.control.blocking()  # What follows must not be done twice.
    visible, rows = _visible_transactions(asker), []
    for id in ids:
        if transaction := visible.get(id.lower()):
            transaction.terminate(
                Terminated("The transaction has been terminated. Explicitly terminated by the user.")
            )
        rows.append(
            {
                "transactionId": id,
                "username": transaction and transaction.authority.user.name,
                "message": "Transaction terminated." if transaction else "Transaction not found.",
            }
        )
    return rows


def _timestamp(nanoseconds: int) -> str:
    return datetime.fromtimestamp(nanoseconds / _SECOND, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def _duration(nanoseconds: int) -> Duration:
    return Duration(0, 0, *divmod(nanoseconds, _SECOND))


BY_SUBJECT: dict[str, Callable[..., Iterable[Row]]] = {
    "DATABASES": _databases,
    "USERS": _users,
    "CURRENT USER": _current_user,
    "ROLES": _roles,
    "PRIVILEGES": _privileges,
    "TRANSACTIONS": _transactions,
    "TERMINATE TRANSACTIONS": _terminate,
}
