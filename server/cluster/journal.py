"""One database's part of the cluster's log, as its `Replica` writes to it.

A commit is appended on the condition that it is next on the database's topic. Its writer learns what became
of it as every server does, by reading the log. A proposal that follows a commit which is no longer the latest
can never take effect, so one that is known to have lost is validated and sent again. One whose fate is not
known is reported as that, and never sent anew.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import get_ident
from time import monotonic
from typing import TYPE_CHECKING, Any

from ...storage.errors import OutcomeUnknown
from ...values.control import Control
from ...values.errors import DatabaseNotFound
from ...values.running import RUNNING
from .errors import Refused, Unanswered, Unavailable
from .follower import Follower
from .log import Entry
from .members import Receipt

if TYPE_CHECKING:
    from .cluster import Cluster

COMMIT, IDS = "commit", "ids"
DROPPED = object()  # The outcome of an entry whose database is gone.

_CROWDED_SECONDS = 10.0
_APPEND = "append"  # What a turn is taken for.


def current_control() -> Control:
    """That of this thread's request."""
    return RUNNING.get(get_ident()) or Control()


@dataclass(eq=False)
class _Appender:
    """What takes a turn for a group of commits. No single client may stop it."""

    control: Control = field(default_factory=Control)
    idle_since: float | None = None


class Journal:
    def __init__(self, cluster: "Cluster", database: str, fail: Callable[[Exception], None]) -> None:
        self.id = cluster.id
        self.follower = Follower(database, self._apply, cluster.members, cluster.applying, fail)
        self._cluster = cluster
        self._database = database
        self._last = 0  # The position of the last commit on the topic, as far as is known.
        self._receipt: Receipt | None = None
        self._crowded_until = 0.0

    def take(self, entry: Entry) -> None:
        self.follower.offer(entry)
        if entry.topic.startswith(COMMIT):
            self._last = entry.position
            if entry.writer == self._cluster.number:
                self._receipt = self._cluster.members.receipt(self._database, entry)

    def _apply(self, entries: Sequence[Entry]) -> None:
        self._cluster.apply(self._database, entries)

    # Reading

    def require_current(self, control: Control) -> None:
        self.follower.require_current(control)

    def catch_up(self, control: Control) -> None:
        control.blocking()
        self._cluster.link.run(self._cluster.log.catch_up())
        self.follower.await_applied(self.follower.received, control)

    # Writing

    def append(self, body: bytes) -> Any:
        return self._outcome(
            self._cluster.link.run(self._cluster.log.append(f"{IDS}.{self._database}", body))
        )

    def commit(self, propose: Callable[[], bytes | None]) -> None:
        self._cluster.members.require_lease(Control())
        if monotonic() < self._crowded_until or not self._try_to_commit(propose):
            with self._turn():
                while not self._try_to_commit(propose):
                    pass

    def await_everywhere(self) -> None:
        if self._receipt is not None:
            self._cluster.members.await_everywhere(self._receipt)

    def _try_to_commit(self, propose: Callable[[], bytes | None]) -> bool:
        """False if another server's commit came first."""
        cluster, began, last = self._cluster, monotonic(), self._last
        self.follower.await_applied(last, Control())
        if (body := propose()) is None:
            return True
        try:
            entry = cluster.link.run(cluster.log.append(f"{COMMIT}.{self._database}", body, after=last))
        except Unanswered:
            raise OutcomeUnknown from None
        except Refused as refusal:
            if not cluster.link.run(self._learn(refusal.last, last)):
                return False
        else:
            try:
                if self._outcome(entry):
                    return True
            except Unavailable:  # It is in the log, and the others will judge it.
                raise OutcomeUnknown from None
        cluster.tell_crowded(self._database, max(_CROWDED_SECONDS, 3 * (monotonic() - began)))
        return False

    async def _learn(self, last: int, expected: int) -> bool:
        """Whether a commit had come. If not, the topic was trimmed, or was last written before this start."""
        await self._cluster.log.reach(last)
        if self._last != expected:
            return True
        self._last = last
        return False

    def _outcome(self, entry: Entry) -> Any:
        self.follower.await_applied(entry.position, Control())
        if entry.outcome is DROPPED:
            raise DatabaseNotFound("The database has been dropped.")
        return entry.outcome

    # A large commit would lose every race with small ones. So a loser tells the others, and for a while all
    # servers take turns to append.

    def crowd(self, seconds: float) -> None:
        self._crowded_until = max(self._crowded_until, monotonic() + seconds)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        turns, appender = self._cluster.turns(self._database), _Appender()
        try:
            turns.take(appender, [_APPEND])
            yield
        finally:
            turns.release(appender)
