"""The rows of one statement, on their way to the client."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from ...bolt.backend import Summary
from ...cypher import plan
from ...values.errors import MemoryLimitExceeded, PageboltError
from ...values.graph import Node, Path, Relationship
from ...values.table import Table

if TYPE_CHECKING:
    from .statement import Statement

Row = Sequence[Any]

_BATCH = 1000  # What drivers ask for at a time. A result no longer than this is complete when `run` returns.
_MOST_KEPT = 10_000  # Rows kept for a replay after they have been sent.
_MOST_HELD = 5_000_000


class Result:
    """Reads a batch ahead, so that most statements start and end in one step, and hold nothing open."""

    __slots__ = ("_error", "_next", "_outcome", "_source", "columns", "replayable", "rows", "statement")

    def __init__(self, statement: "Statement", outcome: plan.Result) -> None:
        self.statement = statement
        self.columns = outcome.columns
        self.rows: list[Row] = []  # All that have been read, while `replayable`.
        self.replayable = True
        self._outcome = outcome
        self._source: Iterator[Row] | None = outcome.rows
        self._next = 0
        self._error: PageboltError | None = None  # Met while reading ahead; due after the rows before it.
        self._read(_BATCH + 1)
        if self._error is not None and not self.rows:
            raise self._error

    @property
    def complete(self) -> bool:
        """Whether it has read its last row, and so needs its transaction no more."""
        return self._source is None and self._error is None

    def fetch(self, limit: int) -> tuple[Sequence[Row], bool]:
        if self._source is not None and len(self.rows) - self._next <= min(limit, _BATCH):
            self.statement.owner.perform(self._read_on)
        self.statement.owner.touch()
        rows, start = self.rows, self._next
        # The last row read stays behind while the source may have more: `has_more` must be exact.
        end = self._next = min(start + limit, len(rows) - (self._source is not None))
        if self._error is not None and start == end:
            raise self._error
        return rows[start:end], end < len(rows) or self._error is not None

    def finish(self) -> Summary:
        outcome = self._outcome
        while self._source is not None and not all(each.cacheable for each in self.statement.plan.procedures):
            self._next = len(self.rows)  # Such a procedure may have effects, even in a statement that reads.
            self.statement.owner.perform(self._read_on)
        if self._error is not None:
            raise self._error
        if self._source is not None:
            self._source, outcome.rows, self.replayable = None, iter(()), False
        return Summary(
            self.statement.plan.kind, outcome.counters, outcome.plan, outcome.profile, outcome.notifications
        )

    def drain(self) -> None:
        """Read every remaining row into memory."""
        while self._source is not None:
            if len(self.rows) - self._next > _MOST_HELD:
                raise MemoryLimitExceeded(
                    f"A result that must be held in memory may have at most {_MOST_HELD:,} rows."
                )
            self.statement.owner.control.check()
            self._read(_BATCH)
        if self._error is not None:
            raise self._error

    def take_all(self) -> None:
        """For a statement that has finished, and may have committed: this cannot fail or be stopped."""
        self.rows.extend(self._source or ())
        self._source = None

    def same_as(self, outcome: plan.Result) -> bool:
        """Whether a client could not tell another run of the statement from this one."""
        rows = list(islice(outcome.rows, len(self.rows) + 1))
        return _same(self.rows, rows) and (self._outcome.counters or {}) == (outcome.counters or {})

    def _read_on(self) -> None:
        self.statement.owner.control.blocking()  # An iterator that has been interrupted cannot be resumed.
        self.statement.owner.authorize(self.statement.plan)
        if self._next > _MOST_KEPT or not self.replayable:
            del self.rows[: self._next]
            self._next, self.replayable = 0, False
        self._read(_BATCH)

    def _read(self, count: int) -> None:
        assert self._source is not None
        wanted = len(self.rows) + count
        try:
            self.rows.extend(islice(self._source, count))
        except PageboltError as error:
            if error is self.statement.owner.control.stopped:
                raise  # No row of a terminated statement is wanted.
            self._error = error.with_traceback(None)  # Its frames hold all that the statement built.
        if len(self.rows) < wanted:
            self._source = None


def _same(one: Any, other: Any) -> bool:
    """Stricter than `==`: 1 is not 1.0, and two versions of a node differ if what they hold does."""
    if isinstance(one, Node) and isinstance(other, Node):
        return one == other and one.labels == other.labels and _same(one.properties, other.properties)
    if isinstance(one, Relationship) and isinstance(other, Relationship):
        ends_match = (one.start, one.type, one.end) == (other.start, other.type, other.end)
        return one == other and ends_match and _same(one.properties, other.properties)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    if type(one) is not type(other):
        return False
    if type(one) is dict:
        return one.keys() == other.keys() and all(_same(value, other[key]) for key, value in one.items())
    if type(one) is Table:
        return _same(one.maps(), other.maps())
    if type(one) is Path:
        return _same(one.nodes, other.nodes) and _same(one.relationships, other.relationships)
    return one == other or (one != one and other != other)  # NaN is the same as NaN.
