"""The rows of the SHOW commands that describe the server, as far as the asking transaction may see them."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ...values.temporal import DateTime
from ..accounts.authority import home_of, level_on
from ..accounts.records import (
    DEFAULT_DATABASE,
    EVERY,
    PUBLIC,
    SYSTEM,
    Database,
    Level,
    Record,
    Records,
    Role,
    User,
)
from . import activity

if TYPE_CHECKING:
    from .transaction import Transaction

Row = dict[str, Any]

_SECOND = 10**9
_ACTIONS = {Level.READ: "match", Level.WRITE: "write", Level.SCHEMA: "schema", Level.ADMIN: "dbms_actions"}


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
        for graph in [EVERY] if role.built_in or role.level == Level.ADMIN else databases:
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


BY_SUBJECT: dict[str, Callable[..., Iterable[Row]]] = {
    "DATABASES": _databases,
    "USERS": _users,
    "CURRENT USER": _current_user,
    "ROLES": _roles,
    "PRIVILEGES": _privileges,
    "TRANSACTIONS": activity.transactions,
    "TERMINATE TRANSACTIONS": activity.terminate,
}
