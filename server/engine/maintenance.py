"""What the server does on its own, about once a second."""

import logging
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from time import monotonic
from typing import TYPE_CHECKING

from ...storage.errors import Conflict
from ...values.control import Control
from ...values.errors import DatabaseNotFound, PageboltError, TimedOut
from ..accounts.records import DroppedDatabase, Records
from ..settings import MEBIBYTE
from . import memory
from .errors import BusyTooLong, IdleTooLong

if TYPE_CHECKING:
    from .engine import Engine

log = logging.getLogger(__name__)

_INTERVAL = 1.0
_AFTER_START = 0.3  # What can wait this long does not slow the start.


class Maintenance:
    """A thread for each chore, so that a long index build does not hold up what is due at a set time."""

    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._stopping = Event()
        engine.peers.answers["retire dropped"] = lambda _: self.retire_dropped_here()
        self._threads = [
            Thread(target=self._repeat, args=[chore], name=chore.__name__, daemon=True)
            for chore in (self._expire, self._tend_databases)
        ]
        self._threads.append(Thread(target=self._watch_memory, name="_watch_memory", daemon=True))
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def retire_dropped(self) -> None:
        """End the cursors and transactions of dropped databases now, in every process.

        Their files go in the next round.
        """
        if self.retire_dropped_here():
            with suppress(PageboltError):  # One that does not hear will see for itself within a round.
                self._engine.peers.ask_others(Control(monotonic() + _INTERVAL), "retire dropped")

    def retire_dropped_here(self) -> bool:
        """Whether there are any."""
        dropped = self._dropped()
        for id in dropped:
            _attempt(self._retire, id)
        return bool(dropped)

    def _dropped(self) -> set[str]:
        engine = self._engine
        return engine.databases.unlisted() | {
            each.id for each in engine.accounts.records().all(DroppedDatabase)
        }

    def _repeat(self, chore: Callable[[], None], interval: float = _INTERVAL) -> None:
        while not self._stopping.wait(interval):
            _attempt(chore)

    def _watch_memory(self) -> None:
        if not self._stopping.wait(_AFTER_START):
            settings = self._engine.settings
            watch = memory.MemoryWatch(settings.max_memory * MEBIBYTE, settings.workers)
            self._repeat(watch.look, memory.INTERVAL)

    def _expire(self) -> None:
        engine, now = self._engine, monotonic()
        limit, longest = engine.settings.idle_transaction_timeout, engine.settings.query_timeout
        for transaction in list(engine.transactions.values()):
            if (idle_since := transaction.idle_since) is not None:
                try:
                    if limit and now - idle_since > limit:
                        raise IdleTooLong(
                            f"The transaction has been terminated: it was idle for {limit:g} s."
                        )
                    if now > transaction.control.deadline:
                        transaction.control.check()
                except (IdleTooLong, TimedOut) as reason:
                    transaction.terminate(reason)
            elif longest and now - transaction.busy_since > longest:
                message = (
                    f"The request has been terminated: it ran past the --query-timeout of {longest:g} s."
                )
                transaction.terminate(BusyTooLong(message))
        engine.streams.sweep()

    def _tend_databases(self) -> None:
        """The only thread that closes a database, so none is closed while it is being tended."""
        for id in self._dropped():
            _attempt(self._destroy, id)
        for database in self._engine.databases.all_open():
            if not self._stopping.is_set():
                _attempt(database.search.maintain)
                _attempt(database.store.collect)

    def _retire(self, id: str) -> bool:
        """Whether nothing was using it."""
        engine = self._engine
        if database := engine.databases.retire(id):
            engine.streams.forget_database(database.store.id)
        users = [t for t in list(engine.transactions.values()) if t.authority.database.id == id]
        for transaction in users:
            transaction.terminate(DatabaseNotFound("The transaction's database has been dropped."))
        borrowers = engine.databases.borrowers(id)
        for control in borrowers:
            control.stop(DatabaseNotFound("The database has been dropped."))
        return not (users or borrowers)

    def _destroy(self, id: str) -> None:
        engine = self._engine
        if not (self._retire(id) and engine.databases.destroy(id)):
            return  # Its users will have gone by the next round.
        transaction = engine.accounts.store.begin()
        records = Records(transaction)
        if dropped := records.with_id(DroppedDatabase, id):
            records.delete(dropped)
            with suppress(Conflict):  # Another process was quicker.
                transaction.commit()


def _attempt(chore: Callable[..., object], *arguments: object) -> None:
    try:
        chore(*arguments)
    except Exception:
        log.exception("Maintenance failed, and will be tried again.")
