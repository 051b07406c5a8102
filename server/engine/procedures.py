"""Procedures that operate the server itself."""

from ...cypher.context import Context
from ...cypher.procedure import Procedure


def _rotate_cursor_key(context: Context) -> None:
    context.control.blocking()
    context.host.streams.rotate_key()


PROCEDURES = (
    Procedure(
        "dbms.rotateCursorKey",
        "Sign new qids with a new key. The old key verifies the qids that it signed until they expire.",
        (),
        (),
        _rotate_cursor_key,
        mode="DBMS",
        admin=True,
        on_system=True,
    ),
)
