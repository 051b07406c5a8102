"""Applies one database's entries in order, on a thread, so that a large commit holds up no other database.

Reads go on meanwhile, under the lease that this server held when the oldest unapplied entry came: for that
long, its writer has not acknowledged it. After that they wait until it has been applied.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from math import inf
from threading import Condition
from time import monotonic

from ...values.control import Control
from .errors import Unavailable
from .log import Entry
from .members import POLL, Members

_BATCH_BYTES = 8 << 20  # Entries that are waiting share a write transaction, and its sync, up to this.


class Follower:
    def __init__(
        self,
        name: str,
        apply: Callable[[Sequence[Entry]], None],
        members: Members,
        executor: Executor,
        fail: Callable[[Exception], None],
    ) -> None:
        self.name = name
        self.received = 0  # The position of its latest entry.
        self._apply = apply
        self._members = members
        self._executor = executor
        self._fail = fail
        self._promised = 0  # Confirmed before it was applied.
        self._readable_until = inf
        self._queue: deque[tuple[Entry, float]] = deque()  # Each with the lease that was held when it came.
        self._stopped = False
        self._changed = Condition()

    @property
    def floor(self) -> float:
        """Reading the log on from here would find every entry that has not been applied."""
        with self._changed:
            return min((entry.start - 1 for entry, _ in self._queue), default=inf)

    def offer(self, entry: Entry) -> None:
        with self._changed:
            if monotonic() >= self._readable_until:  # Reads wait already, so writers need not.
                self._promised = entry.position
                self._members.confirm(entry.writer, self.name, entry.position)
            self._queue.append((entry, self._members.until))
            self._readable_until = min(self._readable_until, self._members.until)
            self.received = entry.position
            if len(self._queue) == 1 and not self._stopped:
                self._executor.submit(self._work)

    def require_current(self, control: Control) -> None:
        """What is read after this call includes all that was acknowledged, by any server, before it."""
        self._members.require_lease(control)
        if monotonic() >= self._readable_until:
            self.await_applied(self.received, control)

    def await_applied(self, position: int, control: Control) -> None:
        """For the entries that have been offered, up to that position."""
        with self._changed:
            while self._queue and self._queue[0][0].position <= position:
                if self._stopped:
                    raise Unavailable("it has stopped applying the log")
                control.blocking()
                control.check()
                self._changed.wait(POLL)

    def stop(self) -> None:
        with self._changed:
            self._stopped = True

    def _work(self) -> None:
        try:
            more = True
            while more and not self._stopped:
                self._apply(batch := self._batch())
                more = self._finish(batch)
        except Exception as error:
            if not self._stopped:
                self.stop()
                self._fail(error)

    def _batch(self) -> list[Entry]:
        batch, size = [], 0
        with self._changed:
            for entry, _ in self._queue:
                if size > _BATCH_BYTES:
                    break
                batch.append(entry)
                size += len(entry.body)
        return batch

    def _finish(self, batch: list[Entry]) -> bool:
        """Whether more are waiting."""
        with self._changed:
            for _ in batch:
                self._queue.popleft()
            if not self._queue:
                self._readable_until = inf
            elif batch[-1].position >= self._promised:
                self._readable_until = self._queue[0][1]
            for writer in {entry.writer for entry in batch}:
                self._members.confirm(writer, self.name, batch[-1].position)
            self._changed.notify_all()
            return bool(self._queue)
