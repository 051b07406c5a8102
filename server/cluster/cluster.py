"""A server's membership of a cluster, as its engine sees it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from secrets import randbits
from threading import Lock
from time import monotonic, sleep
from typing import Any
from uuid import UUID, uuid5
from weakref import WeakValueDictionary

from nats.aio.msg import Msg

from ...continuation import Limits, Observer, Registry
from ...storage import Store
from ...storage.records import pack, unpack
from ...storage.replica import Diverged, Replica
from ...values.control import Control
from ...values.errors import DatabaseNotFound
from .. import roster
from ..accounts.records import SYSTEM, Database, Records
from ..directory import DataDirectory
from ..engine.databases import Databases
from ..engine.peers import Gone, Peers, TurnTaking
from ..engine.shared_turns import TurnClient, TurnKeeper
from ..settings import MEBIBYTE, Settings, StartupError
from .cursors import CURSORS, SharedRegistry
from .errors import CannotFollow, Unavailable
from .joining import Place, join, log_stream
from .journal import DROPPED, Journal
from .link import Link
from .log import Entry, Log
from .members import FAREWELL, HEARTBEAT, Members
from .questions import Questions
from .snapshots import Snapshots
from .stream import PATIENCE
from .upkeep import Upkeep

log = logging.getLogger(__name__)

_MOST_UNAPPLIED = 256 << 20  # Bytes of entries that wait behind others, past which the log is not read.
_MOST_APPLYING = 1024  # Databases at once.
_MOST_SKEW = 10  # Seconds. Cursors expire, and versions are collected, by each server's own clock.


class Cluster(Peers):
    def __init__(self, settings: Settings, stop: Callable[[], object]) -> None:
        """`stop` is called, on any thread, if the server cannot go on. `failure` then says why."""
        super().__init__()
        self.number = int(self.started * 1000) << 16 | randbits(16)  # The oldest server's is the lowest.
        self.replicas: WeakValueDictionary[str, Replica] = WeakValueDictionary()  # By store id.
        self._settings = settings
        self._stop = stop
        self._journals: WeakValueDictionary[str, Journal] = WeakValueDictionary()  # Kept by their replicas.
        self._unapplied = 0
        self._lock = Lock()

    # Starting and stopping

    @contextmanager
    def claim(self, directory: DataDirectory) -> Iterator[None]:
        with directory.claim(clustered=True), closing(Link(self._settings, self._fail)) as self.link:
            try:
                self._snapshots = Snapshots(self.link)
                place = join(self.link, self._snapshots, directory)
            except (CannotFollow, Unavailable) as error:
                raise StartupError(f"Cannot join the cluster. {error}") from error
            self.id, self._place, self._directory = place.cluster, place, directory
            self.members = Members(self.link, self.number, self._settings.cluster_lease, place.members)
            stream, has_room = log_stream(self.link, self.id), lambda: self._unapplied < _MOST_UNAPPLIED
            self.log = Log(self.link, stream, self.number, place.position or 0, self._take, has_room)
            self.applying = ThreadPoolExecutor(_MOST_APPLYING, "applying")
            self._system = self._journal(SYSTEM)
            self._turns = TurnClient(self._ask_keeper, self.ids())
            self.answers |= TurnKeeper().answers
            yield

    def open_store(self, database: str, path: Path, **options: Any) -> Store:
        store = Replica(path, self._journal(database), str(uuid5(UUID(self.id), database)), **options)
        self.replicas[store.id] = store
        return store

    def open_registry(self, directory: Path, limits: Limits, observer: Observer | None) -> Registry:
        self._registry = SharedRegistry(self, directory, limits, observer)
        return self._registry

    @contextmanager
    def following(self, databases: Databases) -> Iterator[None]:
        self._databases = databases
        self._open_databases()
        with ExitStack() as started:
            started.callback(self._leave)
            self._questions = started.enter_context(closing(Questions(self.link, self.members, self.answers)))
            self.link.run(self.link.listen(f"{self.link.prefix}.crowded", self._hear_crowded))
            self.link.start(self.log.follow())
            self.link.start(self.members.keep_lease(self.log, self._describe))
            self._catch_up()
            self._check_terms()
            self.save_place()
            size = self._settings.cluster_log_size * MEBIBYTE
            upkeep = Upkeep(self, self._snapshots, self._directory, databases, self._registry, size)
            started.callback(upkeep.close)
            yield

    def _open_databases(self) -> None:
        """All of them, so that none is missing from a snapshot, or stays on disk when it has been dropped."""
        entered = {folder.name for folder in roster.entered(self._directory.databases)}
        listed = {SYSTEM, *(each.id for each in Records(self._databases.system.store.begin()).all(Database))}
        for id in sorted(listed, key=SYSTEM.__ne__):
            if self._databases.get(id, Control()).store.revision < self._place.revisions.get(id, 0):
                raise StartupError(
                    f"This server's copy of the database with id {id} is older than it was when it stopped. "
                    "Join again with an empty directory."
                )
        for id in entered - listed:
            self._databases.retire(id)

    def _catch_up(self) -> None:
        """For as long as it makes progress."""
        position, patience = self.log.position, monotonic() + PATIENCE
        while True:
            try:
                self.members.require_lease(Control())
                return self.await_applied(self.log.position, Control())
            except Unavailable as error:
                if self.log.position > position or self._unapplied:
                    position, patience = self.log.position, monotonic() + PATIENCE
                if self.failure or monotonic() > patience:
                    raise StartupError(f"Cannot join the cluster. {self.failure or error}") from error

    def _check_terms(self) -> None:
        """A cursor that one server starts must last as long on the others."""
        if abs(offset := self.members.clock_offset) > _MOST_SKEW:
            raise StartupError(
                f"This machine's clock is {abs(offset):.0f} s off that of NATS. Set them alike."
            )
        own = self._settings.history_seconds
        if differing := [beat for beat in self.members.live().values() if beat.history_seconds != own]:
            sleep(max(beat.lease for beat in differing))  # They may be servers that died long ago.
        for beat in self.members.live().values():
            if beat.history_seconds != own:
                raise StartupError(
                    f"--history-seconds is {own:g} here and {beat.history_seconds:g} on another server. "
                    "To change it, stop all servers first."
                )

    def _leave(self) -> None:
        self.members.give_up_lease()
        self.link.run(self._stop_reading())
        self.save_place()
        for journal in self._all_journals():
            journal.follower.stop()
        self.applying.shutdown()

    async def _stop_reading(self) -> None:
        self.log.stop()
        with suppress(CannotFollow):
            await self.log.announce(FAREWELL, b"")  # So that no writer waits for its lease to end.

    def _fail(self, error: Exception) -> None:
        if self.failure is None:
            if not isinstance(error, CannotFollow):
                log.error("Following the cluster's log failed.", exc_info=error)
                error = CannotFollow(f"The cluster's log could not be applied ({type(error).__name__}).")
            self.failure = str(error)
            log.error("This server must stop. %s", error)
            self._stop()

    # The log

    def _take(self, entry: Entry) -> None:
        if entry.topic in (HEARTBEAT, FAREWELL):
            self.members.take(entry)
        elif entry.topic == CURSORS:
            self._registry.take(entry)
        else:
            with self._lock:
                self._unapplied += len(entry.body)
            self._journal(entry.topic.partition(".")[2]).take(entry)

    def apply(self, id: str, entries: Sequence[Entry]) -> None:
        """On a follower's thread."""
        with self._lock:
            self._unapplied -= sum(len(entry.body) for entry in entries)
        try:
            if id != SYSTEM:  # Only then does `system` say whether the database exists.
                self._system.follower.await_applied(entries[-1].position, Control())
            with self._databases.borrowed(id, Control()) as database:
                assert isinstance(database.store, Replica)
                database.store.apply(entries)
        except DatabaseNotFound:
            for entry in entries:
                entry.outcome = DROPPED
        except Diverged:
            raise CannotFollow(
                f"This server's copy of the database with id {id} is not the one that the log goes on from. "
                "Join again with an empty directory."
            ) from None

    def await_applied(self, position: int, control: Control) -> None:
        for journal in self._all_journals():
            journal.follower.await_applied(position, control)

    def save_place(self) -> None:
        async def place() -> Place:
            return Place(self.id, self._floor(), self.members.live())

        found = self.link.run(place())
        for database in self._databases.all_open():
            with suppress(DatabaseNotFound), self._databases.borrowed(database.id, Control()):
                found.revisions[database.id] = database.store.revision
        if self.failure is None:
            found.save(self._directory.path)

    def _floor(self) -> int:
        return int(min(self.log.floor, *(journal.follower.floor for journal in self._all_journals())))

    def _describe(self) -> tuple[str, int, float]:
        return self.address, self._floor(), self._settings.history_seconds

    def _journal(self, database: str) -> Journal:
        with self._lock:
            if (journal := self._journals.get(database)) is None:
                journal = self._journals[database] = Journal(self, database, self._fail)
            return journal

    def _all_journals(self) -> list[Journal]:
        with self._lock:
            return list(self._journals.values())

    def tell_crowded(self, database: str, seconds: float) -> None:
        """See `Journal.crowd`."""
        self.link.send(f"{self.link.prefix}.crowded", pack([database, seconds]))

    async def _hear_crowded(self, message: Msg) -> None:
        database, seconds = unpack(message.data)
        self._journal(database).crowd(seconds)

    # What the engine asks of its peers

    @property
    def serving(self) -> bool:
        return monotonic() < self.members.until

    def require_current(self, control: Control) -> None:
        self._system.follower.require_current(control)

    def routes(self) -> list[str]:
        return sorted({self.address, *(beat.address for beat in self.members.live().values())} - {""})

    def ids(self) -> Iterator[int]:
        return count(self.number % 9_000_000 * 10**12 + 1)

    def ask(self, control: Control, number: int, question: str, *arguments: Any) -> Any:
        return self._questions.ask(control, number, question, *arguments)

    def ask_others(self, control: Control, question: str, *arguments: Any) -> list[Any]:
        answers = []
        for number in self.members.live().keys() - {self.number}:
            with suppress(Gone):
                answers.append(self.ask(control, number, question, *arguments))
        return answers

    def turns(self, database: str) -> TurnTaking:
        return self._turns.of(database)

    def _ask_keeper(self, control: Control, question: str, *arguments: Any) -> Any:
        return self.ask(control, self.members.keeper, question, *arguments)
