"""What one run of a statement is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from time import time_ns
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ..values.control import Control

if TYPE_CHECKING:
    from ..storage.transaction import Transaction

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Settings:
    """The operator's choices."""

    memory_limit: int = 1 << 30  # Bytes of rows that one statement may hold at a time.
    import_directory: Path | None = None  # All that LOAD CSV may read. None turns it off.


class Batches(Protocol):
    """The source of transactions for `CALL { } IN TRANSACTIONS`."""

    def commit(self, work: Callable[["Transaction"], T]) -> T:
        """Run `work` in a new transaction and commit that. After a conflict, `work` may be run again."""
        ...

    def begin(self) -> "Transaction":
        """A new transaction that sees every batch, for the rest of the statement."""
        ...


@dataclass(slots=True)
class Context:
    # A plan that commits in batches replaces this as it runs. Its caller commits the one that is left.
    transaction: "Transaction"
    parameters: Mapping[str, Any]
    control: Control
    host: Any = None  # For procedures. Opaque here.
    settings: Settings = Settings()
    batches: Batches | None = None  # None in an explicit transaction.
    # Nanoseconds since the epoch. A clock that is left None starts at its first use.
    statement_time: int | None = None
    transaction_time: int | None = None
    clock_read: bool = False  # If so, the result may not be cached.

    def now(self, clock: str) -> int:
        """The time on the 'statement', 'transaction' or 'realtime' clock."""
        self.clock_read = True
        if clock == "realtime":
            return time_ns()
        if self.statement_time is None:
            self.statement_time = time_ns()
        return (clock == "transaction" and self.transaction_time) or self.statement_time
