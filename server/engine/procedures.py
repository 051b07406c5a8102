"""Procedures that operate the server itself."""

from collections.abc import Iterator
from itertools import islice
from time import time

from ...continuation.qid import expiry
from ...cypher.context import Context
from ...cypher.procedure import Row
from ...procedures.declaration import Declarations
from ...values.errors import ProcedureCallFailed

PROCEDURES = procedure = Declarations()


@procedure("dbms.rotateCursorKey()", mode="DBMS", admin=True, on_system=True)
def _rotate_cursor_key(context: Context) -> None:
    """Sign new qids with a new key. The old key verifies the qids that it signed until they expire."""
    context.control.blocking()
    context.host.streams.rotate_key()


@procedure(
    "dbms.cursorUsage() :: "
    "(cursors :: INTEGER, bytes :: INTEGER, max_cursors :: INTEGER, max_bytes :: INTEGER)",
    mode="DBMS",
    admin=True,
    on_system=True,
)
def _cursor_usage(context: Context) -> Iterator[Row]:
    """The live cursors of the whole server, the bytes kept for them, and the limits on both."""
    (cursors, size), limits = context.host.streams.usage(), context.host.streams.limits
    yield {
        "cursors": cursors,
        "bytes": size,
        "max_cursors": limits.max_streams,
        "max_bytes": limits.max_bytes,
    }


@procedure(
    "db.cursors(limit = 100 :: INTEGER) :: "
    "(mode :: STRING, search_method :: STRING, revision :: INTEGER, seconds_left :: FLOAT)",
    admin=True,
)
def _cursors(context: Context, limit: int | None) -> Iterator[Row]:
    """This database's live cursors, the last to expire first. No qid, query or owner is shown."""
    if limit is None or limit < 0:
        raise ProcedureCallFailed("The argument `limit` must be 0 or more.")
    context.control.blocking()
    for id, stream in islice(context.host.streams.live(context.transaction.store.id), limit):
        context.control.check()
        if (seconds_left := expiry(id) / 1000 - time()) <= 0:
            return
        yield {
            "mode": stream.request.mode,
            "search_method": stream.search_method,
            "revision": stream.revision,
            "seconds_left": round(seconds_left, 3),
        }
