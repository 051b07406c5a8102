"""The cluster's log: entries of any size, which every server takes in the same order.

**Reading.** JetStream echoes each message as it stores it. Positions have no gaps, so an echo that was lost
shows at the next one, and is fetched. There is no consumer whose state could be lost with a NATS node.

**Large entries.** All but the last piece go ahead as messages of their own. The entry's place in the log, and
its condition, are those of the last. Other entries pass between its pieces.

**Marks.** A snapshot stands for the log up to a mark. No entry may straddle one, as a server that starts
there would lack its first pieces. So every server drops the pieces that it holds at a mark, and their writer
sends the entry again.

Everything here runs on the link's thread.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from time import monotonic
from typing import Any

import msgpack
from nats.aio.msg import Msg

from ...storage.records import pack
from .errors import CannotFollow, Refused, Unanswered, Unavailable
from .link import Link
from .stream import PATIENCE, Stream

_PIECE, _MARK, _BARRIER = "piece", "mark", "barrier"
_FETCHED_AT_ONCE = 32
_MOST_EARLY = 256  # Messages kept that came before their turn. Later ones are fetched again.
_ABANDONED_SECONDS = 4 * PATIENCE


@dataclass(slots=True)
class Entry:
    topic: str
    body: bytes
    writer: int  # The server's number.
    position: int
    start: int  # The position of its first piece.
    time: float  # By JetStream's clock.
    outcome: Any = None  # For its writer, from whoever took it.


@dataclass(slots=True)
class _Pieces:
    start: int
    heard: float = 0
    by_index: dict[int, bytes] = field(default_factory=dict)


class Log:
    def __init__(
        self,
        link: Link,
        stream: Stream,
        writer: int,
        position: int,
        take: Callable[[Entry], None],
        has_room: Callable[[], bool],
    ) -> None:
        """`take` is given each entry after `position`, whenever `has_room` says that it can be held."""
        self.stream = stream
        self.position = position  # Everything up to here has been taken.
        self.time = 0.0  # When that was stored.
        self._link = link
        self._writer = writer
        self._take = take
        self._has_room = has_room
        self._end = position  # The log is known to reach this far.
        self._behind = asyncio.Event()
        self._early: dict[int, tuple[dict[str, str], bytes]] = {}
        self._pieces: dict[tuple[int, int], _Pieces] = {}
        self._numbers = count()
        self._awaited: dict[int, asyncio.Future[Entry | None]] = {}
        self._barrier: asyncio.Task[Entry] | None = None
        self._barriers = asyncio.Lock()
        self._error: Exception | None = None

    # Writing

    async def append(self, topic: str, body: bytes, after: int | None = None) -> Entry:
        """Returns once this server has taken the entry, and so all before it. See `Stream.append`."""
        while (entry := await self._try_to_append(topic, body, after)) is None:
            pass
        return entry

    async def _try_to_append(self, topic: str, body: bytes, after: int | None) -> Entry | None:
        """None if a mark cut it."""
        number, size = next(self._numbers), self._link.piece_size
        ahead = max(len(body) - 1, 0) // size

        def piece(index: int) -> bytes:
            return pack([self._writer, number, index, body[index * size : (index + 1) * size]])

        try:
            for index in range(ahead):
                await self.stream.append(_PIECE, piece(index))
        except Unanswered as error:
            raise Unavailable("JetStream does not answer") from error  # Pieces alone are nothing.
        taken = self._awaited[number] = asyncio.get_running_loop().create_future()
        try:
            try:
                position = await self.stream.append(topic, piece(ahead), after)
            except Refused as refusal:
                if not refusal.in_doubt:
                    raise
                # An earlier copy is at or before the message that was found, or else can never be stored.
                with suppress(Unavailable):
                    await self.reach(refusal.last)
                if not taken.done() and (after or 0) < refusal.last <= self.position:
                    raise Refused(refusal.last, in_doubt=False) from None
            except Unanswered:
                pass
            else:
                if not taken.done():
                    self._expect(position)
                    await asyncio.wait([taken], timeout=PATIENCE)
            if not taken.done():
                raise Unanswered("JetStream does not answer")
            return taken.result()
        finally:
            del self._awaited[number]

    async def announce(self, topic: str, body: bytes) -> None:
        """One try, for a small entry that is soon out of date."""
        read = self.position
        try:
            position = await self.stream.append(topic, pack([self._writer, -1, 0, body]), patience=0)
        except Unavailable:
            return
        if position <= read:
            raise CannotFollow(
                f"JetStream has lost entries: its log ends at {position}, and this server has read {read}. "
                "Found a new cluster from a backup of the most advanced server."
            )
        self._expect(position)

    async def mark(self) -> int:
        return (await self.append(_MARK, b"")).position

    async def reach(self, position: int) -> None:
        """Take everything up to a position that has been stored."""
        self._expect(position)
        deadline, pause = monotonic() + PATIENCE, 0.0005
        while self.position < position:
            if monotonic() > deadline:
                raise Unavailable("it cannot read the log")
            await asyncio.sleep(pause := min(2 * pause, 0.05))

    async def catch_up(self) -> None:
        """Take all that was stored before this call. Calls that wait together share one entry."""
        earlier = self._barrier  # It may have been stored too early.
        async with self._barriers:
            if self._barrier is earlier or self._barrier is None:
                self._barrier = asyncio.create_task(self.append(_BARRIER, b""))
            await self._barrier

    # Reading

    @property
    def floor(self) -> int:
        """Reading on from here would find every entry that has not been taken."""
        return min([self.position, *(pieces.start - 1 for pieces in self._pieces.values())])

    async def unfinished(self) -> tuple[int, bool]:
        """The bytes held of entries that are being written, and whether another has been abandoned."""
        recent = monotonic() - _ABANDONED_SECONDS
        live = [pieces for pieces in self._pieces.values() if pieces.heard > recent]
        return sum(len(p.by_index) for p in live) * self._link.piece_size, len(live) < len(self._pieces)

    async def follow(self) -> None:
        """Until it fails."""
        await self._link.listen(f"{self.stream.echo}.>", self._hear)
        while True:
            await self._behind.wait()
            await asyncio.sleep(0.002)  # The echo is most likely on its way.
            while self._error is None and self.position < self._end:
                await self._fetch()
            if self._error is not None:
                raise self._error
            self._behind.clear()

    def stop(self) -> None:
        """Take no further entry."""
        self._has_room = lambda: False

    async def _hear(self, message: Msg) -> None:
        try:
            self._receive(message.headers or {}, message.data)
        except Exception as error:  # The client would only log it.
            self._error = error
            self._behind.set()

    async def _fetch(self) -> None:
        first = self.position + 1
        wanted = [at for at in range(first, self._end + 1)[:_FETCHED_AT_ONCE] if at not in self._early]
        for message in await asyncio.gather(*map(self.stream.get, wanted)):
            if message is not None:
                self._receive(message.headers or {}, message.data or b"")
        self._advance()
        if self.position < first:
            await asyncio.sleep(0.05)
            await self._require_kept(first)

    async def _require_kept(self, position: int) -> None:
        try:
            state = await self.stream.state()
        except Unavailable:
            return
        if state is not None and self.position < position < state.first_seq and position not in self._early:
            raise CannotFollow(
                "The log was trimmed past what this server has read. Start it again: it will load a snapshot."
            )

    def _expect(self, position: int) -> None:
        self._end = max(self._end, position)
        if self.position < self._end:
            self._behind.set()

    def _receive(self, headers: dict[str, str], data: bytes) -> None:
        position = int(headers["Nats-Sequence"])
        if self.position < position <= self.position + _MOST_EARLY:
            self._early[position] = headers, data
            self._advance()
        self._expect(position)

    def _advance(self) -> None:
        while self._error is None and self.position + 1 in self._early and self._has_room():
            self._read(self.position + 1, *self._early.pop(self.position + 1))
            self.position += 1

    def _read(self, position: int, headers: dict[str, str], data: bytes) -> None:
        topic = headers["Nats-Subject"][len(self.stream.prefix) + 1 :]
        self.time = datetime.fromisoformat(headers["Nats-Time-Stamp"]).timestamp()
        writer, number, index, body = msgpack.unpackb(data)
        if topic == _PIECE:
            pieces = self._pieces.setdefault((writer, number), _Pieces(position))
            pieces.by_index[index], pieces.heard = body, monotonic()
            return
        pieces, entry = self._pieces.pop((writer, number), None) or _Pieces(position), None
        if len(pieces.by_index) == index:
            body = b"".join([*(pieces.by_index.pop(each) for each in range(index)), body])
            entry = Entry(topic, body, writer, position, pieces.start, self.time)
            if topic == _MARK:
                self._pieces.clear()
            elif topic != _BARRIER:
                self._take(entry)
        if writer == self._writer and (taken := self._awaited.get(number)) and not taken.done():
            taken.set_result(entry)
