"""One transaction's work on one database, and how its conflicts are hidden.

Apps written for Neo4j expect to wait for a lock, not to lose a race. A workspace gives them that wherever
they cannot tell the difference. When what it has written turns out to have changed since its snapshot, it
starts over on a new snapshot and runs its earlier statements again. If each gives the rows and counters that
it gave before, the client would have sent the very same statements, so it is as if the whole transaction had
begun later. Otherwise the `Conflict` stands, and drivers retry.

A statement whose rows have not been sent is simply run again, so an auto-commit one always can be.
"""

from collections.abc import Callable, Hashable
from typing import TypeVar

from ...storage import Transaction
from ...storage.errors import Conflict, ConstraintViolation
from ...values.errors import PageboltError
from ...values.scope import Scope
from .databases import Database
from .result import Result
from .turns import Writer

T = TypeVar("T")

_ATTEMPTS = 100
_LONGEST_LOG = 100_000  # Statements and rows. A longer transaction is not replayed.
_SHORT_LOG = 100  # Up to this many statements, replaying at each write that finds itself stale is cheap.
_FIRST_CLAIMS = 256  # Turns taken for one statement, until a conflict shows that more are worth their cost.
_LOSERS: Hashable = "losers"  # Whoever has lost at commit queues here, so that no loser loses for ever.


class Workspace:
    __slots__ = ("_claimed", "_log", "_log_size", "_writer", "database", "transaction")

    def __init__(self, database: Database, scope: Scope | None, writer: Writer) -> None:
        self.database = database
        self.transaction = database.store.begin(scope, writer.control)
        self._writer = writer
        self._log: list[Result] | None = []
        self._log_size = 0
        self._claimed: int | None = None  # How many of its claims it has queued for. None until it writes.

    def remember(self, result: Result) -> None:
        """Keep a statement, whose rows may now be sent, for replays."""
        if self._log is not None:
            self._log.append(result)
            self._log_size += 1 + len(result.rows)
            if self._log_size > _LONGEST_LOG:
                self._log = None

    def write(self, work: Callable[[Transaction], T], *, commit: bool) -> T:
        """Do `work`, and perhaps commit, as many times as conflicts make necessary."""
        self._writer.control.blocking()
        for attempt in range(_ATTEMPTS):
            value = work(self.transaction)
            if self._take_turns(None if attempt else _FIRST_CLAIMS):
                if not commit:
                    return value
                try:
                    self.database.commit(self.transaction)
                    return value
                except Conflict:
                    self.database.turns.take(self._writer, [_LOSERS])
            self._start_over()
        raise Conflict("Other transactions kept changing what this one writes. Try it again.")

    def release(self) -> None:
        if self._claimed is not None:
            self.database.turns.release(self._writer)

    def _take_turns(self, most: int | None) -> bool:
        """Queue for what has been claimed since the last call. False if it is best to start over now."""
        transaction = self.transaction
        # One order for all, so that two single statements never wait for each other.
        claims = sorted(transaction.claims[self._claimed :][:most])
        self._claimed = len(transaction.claims)
        self._writer.control.blocking()
        self.database.turns.take(self._writer, claims)
        if not claims or self._log is None or len(self._log) > _SHORT_LOG:
            return True  # Any conflict will be found at commit.
        return not self.database.store.overtaken(transaction.revision, claims)

    def _start_over(self) -> None:
        self._writer.control.check()
        self.transaction = self.transaction.retry()
        self._claimed = 0
        if self._log is None or not all(map(self._replays, self._log)):
            raise Conflict(
                "Another transaction has changed what this one read and wrote. Nothing was committed: "
                "try the transaction again."
            )

    def _replays(self, result: Result) -> bool:
        try:
            return (
                result.replayable
                and result.complete
                and result.same_as(result.statement.execute(self.transaction))
            )
        except ConstraintViolation:  # Had it waited for a lock, it would have met this too.
            raise
        except PageboltError:  # It did not fail before, so what it read has changed.
            self._writer.control.check()
            return False


class Batches:
    """The transactions of `CALL { } IN TRANSACTIONS`. Each batch is rerun like an auto-commit statement."""

    def __init__(self, database: Database, scope: Scope | None, writer: Writer) -> None:
        self._database = database
        self._scope = scope
        self._writer = writer

    def commit(self, work: Callable[[Transaction], T]) -> T:
        workspace = Workspace(self._database, self._scope, self._writer)
        try:
            return workspace.write(work, commit=True)
        finally:
            workspace.release()

    def begin(self) -> Transaction:
        return self._database.store.begin(self._scope, self._writer.control)
