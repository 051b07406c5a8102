"""The seam between an engine and the other processes that serve the same data.

Most of an engine needs no seam. Each request reads the latest revision from LMDB, and every cache is keyed by
a revision or follows the commit log, so it makes no difference which process committed. What is left is what
no file holds: open transactions, writers' turns, failed logins and counts. For those, processes ask each
other questions. `Peers` itself is for a process that is alone; `workers` and `cluster` have the others.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from pathlib import Path
from time import time
from typing import TYPE_CHECKING, Any, Protocol

from ...continuation import Limits, Observer, Registry
from ...storage import Store
from ...values.control import Control
from ...values.errors import PageboltError
from ..accounts.logins import LoginGate, Logins
from ..directory import DataDirectory
from .turns import Turns, Writer

if TYPE_CHECKING:
    from .databases import Databases

# Called on a thread, with a `Control` and the question's arguments. Those and the answer are Cypher values.
Answerer = Callable[..., Any]

_IDS_OF_A_PROCESS = 10**12


class Gone(PageboltError):
    """The process that was asked has gone. It may have acted on the question first."""


class Absent(Gone):
    """The question reached nobody."""


class TurnTaking(Protocol):
    def take(self, writer: Writer, keys: Iterable[Hashable]) -> None: ...

    def release(self, writer: Writer) -> None:
        """Never blocks."""


class Peers:
    number = 0  # This process's. No other has it, and none will.
    supervised = False  # Whether another process holds the ports and the data directory's lock.

    def __init__(self) -> None:
        self.started = time()  # When the server did.
        self.answers: dict[str, Answerer] = {}
        self.address = ""  # Where clients reach this process's Bolt, while it takes them.
        self.failure: str | None = None  # Why it had to stop.

    def ids(self) -> Iterator[int]:
        """For transactions and connections: numbers that no other process gives."""
        return count(self.number * _IDS_OF_A_PROCESS + 1)

    def ask(self, control: Control, number: int, question: str, *arguments: Any) -> Any:
        """Raises what the answer raises, or `Gone`."""
        raise Absent

    def ask_others(self, control: Control, question: str, *arguments: Any) -> list[Any]:
        """The answers of those that are still there."""
        return []

    def figures(self, control: Control) -> Any:
        """The metrics of all that share this process's address."""
        return self.answers["figures"](control)

    def open_store(self, database: str, path: Path, **options: Any) -> Store:
        return Store(path, **options)

    def turns(self, database: str) -> TurnTaking:
        return Turns()

    def logins(self) -> LoginGate:
        return Logins()

    # The rest matters to a process that has its own copy of the data, which can be behind the others'.

    def claim(self, directory: DataDirectory) -> AbstractContextManager[object]:
        """For as long as the engine uses the directory."""
        return nullcontext() if self.supervised else directory.claim()

    def open_registry(self, directory: Path, limits: Limits, observer: Observer | None) -> Registry:
        return Registry(directory, limits, observer)

    def following(self, databases: "Databases") -> AbstractContextManager[None]:
        """For as long as the databases are to be kept current. They are once it has been entered."""
        return nullcontext()

    @property
    def serving(self) -> bool:
        return True

    def require_current(self, control: Control) -> None:
        """Call before a request reads the accounts or cursors. It may wait, and refuses unless `serving`."""

    def routes(self) -> list[str]:
        """The Bolt addresses of all servers. Empty if there is just the one that the client has dialled."""
        return []
