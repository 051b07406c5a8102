"""Writers of the same thing take turns.

Storage lets the first committer win. That is safe, but under contention most writers would lose, and a
client that has been sent rows can only be told to retry, which drivers do after a second or more. So a
writer queues for what it has written before it sends any row, and keeps its turn until it ends.

A turn is advice, not a lock: correctness rests on the commit alone. So a holder whose client has gone quiet
simply loses its turn, and a writer whose waiting would close a cycle goes ahead without one.
"""

from collections.abc import Hashable, Iterable
from threading import Event, Lock
from time import monotonic
from typing import Protocol

from ...values.control import Control

PATIENCE = 0.5  # Seconds for which an idle holder keeps others waiting.
_POLL = 0.02


class Writer(Protocol):
    control: Control
    idle_since: float | None  # None while a request of its is running.


class Turns:
    """Those of one database."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._queues: dict[Hashable, list[Writer]] = {}  # The first of each has the turn.
        self._joined: dict[Writer, list[Hashable]] = {}
        self._waiting: dict[Writer, tuple[Hashable, Event]] = {}

    def take(self, writer: Writer, keys: Iterable[Hashable]) -> None:
        for key in keys:
            with self._lock:
                queue = self._queues.setdefault(key, [])
                if writer in queue or (queue and self._waits_for(queue[0], writer)):
                    continue
                queue.append(writer)
                self._joined.setdefault(writer, []).append(key)
                if len(queue) == 1:
                    continue
                self._waiting[writer] = (key, called := Event())
                # Those far back look up less often, or hundreds of them would starve the holder.
                poll = min(_POLL * (len(queue) - 1), PATIENCE)
            try:
                while not called.wait(poll):
                    writer.control.check()
                    self._pass_over_stuck_holder(key, writer)
            finally:
                with self._lock:
                    del self._waiting[writer]

    def release(self, writer: Writer) -> None:
        with self._lock:
            for key in self._joined.pop(writer, ()):
                self._leave(key, writer)

    def _pass_over_stuck_holder(self, key: Hashable, writer: Writer) -> None:
        with self._lock:
            holder = self._queues[key][0]
            idle_since = holder.idle_since
            idle = idle_since is not None and monotonic() - idle_since > PATIENCE
            if idle or (holder is not writer and self._waits_for(holder, writer)):
                self._leave(key, holder)

    def _waits_for(self, waiter: Writer, target: Writer) -> bool:
        """Whether a chain of waiting leads from one writer to the other."""
        for _ in self._waiting:
            if waiter not in self._waiting:
                break
            waiter = self._queues[self._waiting[waiter][0]][0]
            if waiter is target:
                return True
        return False

    def _leave(self, key: Hashable, writer: Writer) -> None:
        queue = self._queues.get(key)
        if queue and writer in queue:
            queue.remove(writer)
            if not queue:
                del self._queues[key]
            elif (waiting := self._waiting.get(queue[0])) and waiting[0] == key:
                waiting[1].set()
