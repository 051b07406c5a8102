"""What a statement asks of every process of the server: each does its own part, and asks the others."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from ...values.control import Control
from . import activity
from .databases import Database

if TYPE_CHECKING:
    from .engine import Engine


def answers(engine: "Engine") -> dict[str, Callable[..., Any]]:
    parts = {
        "clear caches": _clear_caches,
        "indexes in use": _indexes_in_use,
        "await indexes": _await_indexes,
        "list transactions": activity.list_for_peer,
        "terminate transactions": activity.terminate_own,
    }
    return {question: partial(part, engine) for question, part in parts.items()}


def clear_caches(engine: "Engine", control: Control) -> int:
    """Gives the number of plans dropped."""
    return sum(engine.peers.ask_others(control, "clear caches")) + _clear_caches(engine, control)


def await_indexes(engine: "Engine", control: Control, database: Database) -> None:
    """This process goes first, so that the others load what it saves instead of building it too."""
    in_use = engine.peers.ask_others(control, "indexes in use", database.id)
    database.search.await_indexes(control, in_use)
    engine.peers.ask_others(control, "await indexes", database.id, [database.search.in_use()])


def _clear_caches(engine: "Engine", _: Control) -> int:
    engine.results.clear()
    return engine.compiler.clear()


def _indexes_in_use(engine: "Engine", control: Control, id: str) -> bytes:
    with engine.databases.borrowed(id, control) as database:
        return database.search.in_use()


def _await_indexes(engine: "Engine", control: Control, id: str, in_use: list[bytes]) -> None:
    with engine.databases.borrowed(id, control) as database:
        database.search.await_indexes(control, in_use)
