"""Who the servers are, and the leases under which each reads its own copy without asking anybody.

A server puts a heartbeat in the log several times in each lease. When it reads one back, it has read all that
came before, and it may serve until a lease after it *sent* that heartbeat. The others count the same lease
from when they *read* it, which is later. So only the rates of clocks matter, never what they show.

Whoever writes a commit or a discard acknowledges it once every other server has confirmed it, or has run out
of the lease that it held when the entry was stored. A server that renews its lease after that has read the
entry, and `follower` holds back its reads until it is applied. So a request sees all that was acknowledged
before it.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from threading import Condition
from time import monotonic, time
from typing import NamedTuple

import msgpack
from nats.aio.msg import Msg

from ...storage.records import pack
from ...values.control import Control
from .errors import Unavailable
from .link import Link
from .log import Entry, Log
from .stream import PATIENCE

log = logging.getLogger(__name__)

HEARTBEAT, FAREWELL = "heartbeat", "farewell"
POLL = 0.05  # Seconds between a waiting request's looks at whether it has been stopped.

_BEATS_PER_LEASE = 5
_RENEWAL_SECONDS = 1.0
_SLOWEST_CLOCK = 0.95  # A holder gives up its lease this early.


class Heartbeat(NamedTuple):
    sent: float  # By its sender's monotonic clock.
    lease: float
    claims: bool  # Otherwise it only keeps its part of the log from being trimmed.
    address: str
    floor: int  # It needs the log after this.
    history_seconds: float


@dataclass(slots=True)
class Member:
    beat: Heartbeat
    heard: float
    until: float  # By then, its lease has surely ended.
    confirmed: dict[str, int] = field(default_factory=dict)  # Positions, by the follower that they are for.


class Receipt(NamedTuple):
    """Who may be serving without one of this server's entries, and until when."""

    follower: str
    position: int
    holders: list[tuple[Member, float]]


class Members:
    def __init__(self, link: Link, number: int, lease: float, earlier: dict[int, Heartbeat]) -> None:
        """`earlier` are those whose heartbeats lie before the place where this server starts to read."""
        self.number = number
        self.lease = lease
        self.until = 0.0  # When this server's lease ends.
        self.clock_offset = 0.0  # How far JetStream's clock was ahead of this one, at the last heartbeat.
        self._link = link
        self._left = False
        self._keeping_up_until = 0.0
        self._caught_up = asyncio.Event()
        now = monotonic()
        self._members = {number: Member(beat, now, now + beat.lease) for number, beat in earlier.items()}
        self._changed = Condition()

    def live(self) -> dict[int, Heartbeat]:
        now = monotonic()
        return {number: each.beat for number, each in list(self._members.items()) if each.until > now}

    @property
    def floor(self) -> float:
        """The log after this is needed by a server that is running, with a lease or without."""
        return min((each.beat.floor for each in list(self._members.values())), default=inf)

    @property
    def keeper(self) -> int:
        """The server that does what only one need do. There may be two for a moment, harmlessly."""
        return min(self.live(), default=self.number)

    # This server's lease

    def require_lease(self, control: Control) -> None:
        """Waits a little for a renewal, as the server may only have been busy, and longer for an election."""
        if monotonic() < self.until:
            return
        control.blocking()
        deadline = monotonic() + _RENEWAL_SECONDS
        with self._changed:
            while monotonic() >= self.until:
                electing = self._link.client.is_connected and monotonic() < self.until + PATIENCE
                if self._left or (monotonic() > deadline and not electing):
                    raise Unavailable("its lease has run out")
                control.check()
                self._changed.wait(POLL)

    async def keep_lease(self, commits: Log, describe: Callable[[], tuple[str, int, float]]) -> None:
        await self._link.listen(self._inbox(self.number), self._hear_confirmation)
        held = False
        while not self._left:
            # Writers would wait in vain for a server that is far back in the log, so that claims no lease.
            beat = Heartbeat(now := monotonic(), self.lease, now < self._keeping_up_until, *describe())
            self._link.start(commits.announce(HEARTBEAT, pack(list(beat))))
            self._caught_up.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._caught_up.wait(), self.lease / _BEATS_PER_LEASE)
            if held and monotonic() >= self.until and not self._left:
                log.warning("The lease has run out. Nothing is served until it is renewed.")
            held = monotonic() < self.until

    def give_up_lease(self) -> None:
        with self._changed:
            self._left, self.until = True, 0.0

    def take(self, entry: Entry) -> None:
        with self._changed:
            now = monotonic()
            if entry.topic == FAREWELL:
                if member := self._members.pop(entry.writer, None):
                    member.until = 0.0
            else:
                beat = Heartbeat(*msgpack.unpackb(entry.body))
                member = self._members.setdefault(entry.writer, Member(beat, now, 0.0))
                member.beat, member.heard = beat, now
                if beat.claims:
                    member.until = now + beat.lease
                if entry.writer == self.number and not self._left:
                    self._take_own(beat, now)
                    self.clock_offset = entry.time - time()
            self._members = {
                n: each for n, each in self._members.items() if each.heard + each.beat.lease > now
            }
            self._changed.notify_all()

    def _take_own(self, beat: Heartbeat, now: float) -> None:
        end = beat.sent + _SLOWEST_CLOCK * beat.lease
        if self._keeping_up_until <= now < end:
            self._caught_up.set()
        self._keeping_up_until = max(self._keeping_up_until, end)
        if beat.claims:
            self.until = max(self.until, end)

    # The others' leases

    def receipt(self, follower: str, entry: Entry) -> Receipt:
        """Call as the entry is taken, before any later heartbeat is."""
        others = [(each, each.until) for number, each in self._members.items() if number != self.number]
        return Receipt(follower, entry.position, others)

    def await_everywhere(self, receipt: Receipt) -> None:
        """Takes a lease at most, and cannot fail."""
        with self._changed:
            for member, until in receipt.holders:
                while member.confirmed.get(receipt.follower, 0) < receipt.position:
                    if (left := min(until, member.until) - monotonic()) <= 0:
                        break
                    self._changed.wait(left)

    def confirm(self, writer: int, follower: str, position: int) -> None:
        """Promise that no request starts here without that entry, or the follower's earlier ones."""
        if self.until and writer != self.number:  # Nobody waits for a server that has never had a lease.
            self._link.send(self._inbox(writer), pack([self.number, follower, position]))

    async def _hear_confirmation(self, message: Msg) -> None:
        number, follower, position = msgpack.unpackb(message.data)
        with self._changed:
            if member := self._members.get(number):
                member.confirmed[follower] = max(position, member.confirmed.get(follower, 0))
                self._changed.notify_all()

    def _inbox(self, number: int) -> str:
        return f"{self._link.prefix}.confirm.{number}"
