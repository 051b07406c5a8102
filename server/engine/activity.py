"""SHOW TRANSACTIONS and TERMINATE TRANSACTIONS, over all the processes of the server.

An admin sees all. Anyone else sees their own, and under a scope only those under that same scope.
"""

from datetime import UTC, datetime
from time import monotonic, time_ns
from typing import TYPE_CHECKING, Any

from ...storage.records import pack
from ...values.control import Control
from ...values.errors import Terminated
from ...values.temporal import Duration

if TYPE_CHECKING:
    from .engine import Engine
    from .transaction import Transaction

Row = dict[str, Any]
Sight = list[Any]  # What a transaction's `_identity` must start with, to be seen.

_SECOND = 10**9
_LISTED_BYTES = 4 << 20  # Of queries, and again of metadata.


def transactions(asker: "Transaction") -> list[Row]:
    engine, control, sight = asker.engine, asker.control, _sight(asker)
    others = engine.peers.ask_others(control, "list transactions", sight)
    return [row for rows in (list_own(engine, control, sight), *others) for row in rows]


def terminate(asker: "Transaction", ids: list[str]) -> list[Row]:
    engine, control, sight = asker.engine, asker.control, _sight(asker)
    control.blocking()  # What follows must not be done twice.
    others = engine.peers.ask_others(control, "terminate transactions", sight, ids)
    ended = {id: user for some in (terminate_own(engine, control, sight, ids), *others) for id, user in some}
    return [
        {
            "transactionId": id,
            "username": ended.get(id),
            "message": "Transaction terminated." if id in ended else "Transaction not found.",
        }
        for id in ids
    ]


def list_own(engine: "Engine", _: Control, sight: Sight) -> list[Row]:
    return [_row(id, transaction) for id, transaction in _visible(engine, sight).items()]


def list_for_peer(engine: "Engine", control: Control, sight: Sight) -> list[Row]:
    """An answer must fit a message, however long the queries and metadata that other users have sent."""
    rows = list_own(engine, control, sight)
    for row in rows:
        share = _LISTED_BYTES // len(rows)
        row["currentQuery"] = row["currentQuery"][: share // 4]
        if len(pack(row["metaData"])) > share:
            row["metaData"] = {}
    return rows


def terminate_own(engine: "Engine", _: Control, sight: Sight, ids: list[str]) -> list[tuple[str, str]]:
    """Gives the id and user of each that was found."""
    visible, ended = _visible(engine, sight), []
    for id in ids:
        if transaction := visible.get(id.lower()):
            transaction.terminate(
                Terminated("The transaction has been terminated. Explicitly terminated by the user.")
            )
            ended.append((id, transaction.authority.user.name))
    return ended


def _identity(transaction: "Transaction") -> list[Any]:
    authority, scope = transaction.authority, transaction.scope
    users = [authority.login.id, authority.user.id]
    if scope is None:
        return users
    return [*users, authority.database.id, scope.tenant, sorted(scope.roles), scope.subject]


def _sight(asker: "Transaction") -> Sight:
    return [] if asker.admin else _identity(asker)


def _visible(engine: "Engine", sight: Sight) -> dict[str, "Transaction"]:
    return {
        f"{each.database}-transaction-{each.number}": each
        for each in list(engine.transactions.values())
        if _identity(each)[: len(sight)] == sight
    }


def _row(id: str, transaction: "Transaction") -> Row:
    client, stopped = transaction.session.client, transaction.control.stopped
    idle_since = transaction.idle_since
    query = transaction.query if idle_since is None else ""
    return {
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


def _timestamp(nanoseconds: int) -> str:
    return datetime.fromtimestamp(nanoseconds / _SECOND, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def _duration(nanoseconds: int) -> Duration:
    return Duration(0, 0, *divmod(nanoseconds, _SECOND))
