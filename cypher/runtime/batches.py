"""`CALL { } IN TRANSACTIONS`.

The clauses before it go on reading the statement's first snapshot while batches commit. The clauses after
it start when the last batch has, in a new transaction.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from typing import TYPE_CHECKING, Any

from ...storage.errors import OutcomeUnknown
from ...values.errors import PageboltError
from ..context import Context
from .errors import TransactionStartFailed
from .evaluation import with_entities
from .finding import refetched
from .memory import Hold, Memory, gather
from .rows import Row
from .writer import Writer

if TYPE_CHECKING:
    from ...storage.transaction import Transaction

DEFAULT_SIZE = 1000


@dataclass(slots=True)
class Batching:
    context: Context
    writer: Writer
    memory: Memory
    work: Callable[[Iterable[Row]], Iterable[Row]]  # Gives each row with `width` more values.
    width: int
    size: int
    on_error: str
    # The positions that later clauses use; the status is last. None if nothing follows.
    kept: Sequence[int] | None

    def rows(self, incoming: Iterator[Row]) -> Iterator[Row]:
        batches = self.context.batches
        if batches is None:
            raise TransactionStartFailed(
                "A query with 'CALL { ... } IN TRANSACTIONS' can only be executed in an implicit "
                "transaction, but tried to execute in an explicit transaction."
            )
        hold, results = Hold(self.memory), []
        committed, broken = 0, False
        for number in count(1):
            batch_hold = Hold(self.memory)
            if not (batch := gather(islice(incoming, self.size), batch_hold)):
                break
            outputs, message, counters = None, None, dict(self.writer.counters)
            started = not broken
            try:
                if started:
                    outputs = batches.commit(partial(self._attempt, batch, counters))
                    committed += 1
            except PageboltError as error:
                self.context.control.check()
                if self.on_error == "FAIL" or isinstance(error, OutcomeUnknown):  # It may have committed.
                    error.args = (f"{error.message} (Transactions committed: {committed})",)
                    raise
                self._reset(counters)
                message, broken = error.message, self.on_error == "BREAK"
            status = {
                "started": started,
                "committed": outputs is not None,
                "transactionId": f"batch-{number}" if started else None,
                "errorMessage": message,
            }
            if self.kept is not None:
                rows = (row + (None,) * self.width for row in batch) if outputs is None else outputs
                results += gather((tuple(map((*row, status).__getitem__, self.kept)) for row in rows), hold)
        self.context.transaction = batches.begin()
        yield from map(self._refreshed, results)

    def _attempt(self, batch: list[Row], counters: dict[str, int], transaction: "Transaction") -> list[Row]:
        self._reset(counters)
        outer, self.context.transaction = self.context.transaction, transaction
        try:
            return gather(self.work(map(self._refreshed, batch)), Hold(self.memory))
        finally:
            self.context.transaction = outer

    def _reset(self, counters: dict[str, int]) -> None:
        self.writer.counters.clear()
        self.writer.counters.update(counters)

    def _refreshed(self, row: Row) -> Row:
        return tuple([with_entities(value, self._current) for value in row])

    def _current(self, entity: Any) -> Any:
        return refetched(self.context.transaction, entity) or entity
