"""The server's live streams: admission, qids, and the windows that have been computed so far.

Admission refuses; it never evicts a stream that has not expired.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from math import inf
from pathlib import Path
from threading import Condition, Lock
from time import monotonic, time
from typing import Any
from weakref import WeakValueDictionary

from ..search import Window
from ..storage.records import pack
from ..values.control import Control
from ..values.errors import TimedOut
from ..values.scope import Scope
from . import qid as qids
from .cursor_file import CursorFile
from .errors import CapacityExceeded, InvalidQid, QuotaExceeded, StreamGone
from .latest import Latest
from .pages import Page
from .qid import KEYS_FILE, Position, Signer
from .recent import RecentStreams
from .stream import Slice, Stream, pack_window

_SERVER = b"server"
_KEY_LIFE = 24 * 3600
_SECOND_WINDOW, _WINDOW_GROWTH = 1000, 8
_BUILD_WAIT = 30
_FORESEEN = 64


@dataclass(frozen=True, slots=True)
class Limits:
    """By default a tenant can abandon 500 STARTs a second, and cannot fill its owner's quota by doing so."""

    ttl: float = 300
    max_ttl: float = 3600
    max_page: int = 500
    max_streams: int = 1_000_000
    max_bytes: int = 16 << 30
    owner_streams: int = 600_000
    owner_bytes: int = 10 << 30
    tenant_streams: int = 200_000
    tenant_bytes: int = 3 << 30
    max_builds: int = 8  # Windows being computed off the event loop at one time.
    build_seconds: float = 300


class Observer:
    """Hears what becomes of calls. This one does nothing with it."""

    tracing = False

    def outcome(self, outcome: str) -> None: ...

    def page(self, operation: str, seconds: float, returned: int, withheld: int) -> None: ...

    def trace(self, record: Mapping[str, Any]) -> None: ...


@lru_cache(1024)
def binding_of(owner: str, scope: Scope | None) -> bytes:
    """What a qid is bound to. Roles are not: they are checked afresh for each page."""
    return _digest(owner, *((scope.tenant, scope.subject) if scope else ()))


def _digest(*parts: str | None) -> bytes:
    return blake2b(pack(parts), digest_size=16).digest()


class Registry:
    def __init__(self, directory: Path, limits: Limits, observer: Observer | None = None) -> None:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.limits = limits
        self.observer = observer or Observer()
        self.signer = Signer(directory / KEYS_FILE, limits.max_ttl)
        self._file = CursorFile(directory)
        self._recent = RecentStreams(self._file)
        # The PULLs that would carry on from recent ones, each with its page if that has been made ahead.
        self.foreseen = Latest[tuple[Position, Scope | None, int], Page | None](_FORESEEN)
        self._builders: list[Hashable] = []
        self._built = Condition()
        self._expanding: WeakValueDictionary[bytes, Lock] = WeakValueDictionary()
        self._finding_lock = Lock()

    # Qids

    def verify(self, qid: str, binding: bytes) -> Position:
        outcome = "malformed"
        try:
            key_id, position = qids.parse(qid)
            if self.signer.verifies(qid, key_id, position, binding):
                return position
            rightful = self._file.binding(position.stream)
            if rightful and self.signer.verifies(qid, key_id, position, rightful):
                outcome = "scope-rejected"
            raise InvalidQid
        except InvalidQid:
            self.observer.outcome(outcome)
            raise

    def rotate_key(self) -> None:
        """Sign with a new key from now on. The old one verifies until its qids have expired."""
        self.signer.rotate()

    # Streams

    def add(self, stream: Stream, first: Window, owner: str, scope: Scope | None, expires: float) -> bytes:
        self.signer.refresh()  # No stream that starts after a rotation is signed with the old key.
        id = qids.new_stream_id(expires)
        accounts = [_SERVER, _digest(owner), *([_digest(stream.database, scope.tenant)] if scope else [])]
        binding, packed, window = binding_of(owner, scope), stream.pack(), pack_window(first)
        self._admitted(lambda: self._keep_stream(id, accounts, binding, packed, window))
        self._recent.add(id, stream, len(packed), first)
        return id

    def stream(self, id: bytes, database: str) -> Stream:
        """It may be one that has just been discarded: `slices` has the last word."""
        if qids.expiry(id) <= time() * 1000:
            raise StreamGone
        stream = self._recent.stream(id)
        if stream.database != database:
            self._file.check_live(id)  # Gone, if its database was dropped.
            self.observer.outcome("scope-rejected")
            raise InvalidQid
        return stream

    def check_live(self, id: bytes) -> None:
        self._file.check_live(id)

    def discard(self, id: bytes, database: str) -> None:
        with suppress(StreamGone):
            self.stream(id, database)
            self._release(id)

    def live(self, database: str) -> Iterator[tuple[bytes, Stream]]:
        """A database's streams with their ids, the last to expire first."""
        for id in reversed(self._file.ids()):
            with suppress(StreamGone):
                if (stream := Stream.unpack(self._file.stream(id))).database == database:
                    yield id, stream

    def forget_database(self, database: str) -> None:
        self._file.remove([id for id, _ in self.live(database)])

    # Windows

    def slices(
        self, position: Position, compute: Callable[[int, int], Window], control: Control
    ) -> list[Slice]:
        """A page's slots. Windows that it needs are computed first, on a schedule that ignores its size."""
        id, start, size = position
        end, found = start + size, []
        while True:
            piece = self._recent.slice(id, start, end)
            window = piece.window
            if piece.end > start:
                found.append(piece)
                start = piece.end
            else:
                self._expand(id, window, compute, control)
            if start >= (end if window.total is None else min(end, window.total)):
                return found

    def _expand(
        self, id: bytes, last: Window, compute: Callable[[int, int], Window], control: Control
    ) -> None:
        """Add the window after `last`. Concurrent pulls share one computation."""
        self.prepare_to_write(control)
        with self._finding_lock:
            lock = self._expanding.setdefault(id, Lock())
        while not lock.acquire(timeout=0.001):
            control.check()
        try:
            if self._recent.slice(id, last.end, last.end).window.start < last.end:
                size = _WINDOW_GROWTH * (last.end - last.start) if last.start else _SECOND_WINDOW
                packed = pack_window(compute(last.end, size))
                self._admitted(lambda: self._keep_window(id, last.end, packed))
        finally:
            lock.release()

    # Writes to the file. In a cluster, these go through its log.

    def prepare_to_write(self, control: Control) -> None:
        """Call before the work whose result is to be kept. A write to the file needs no thread."""

    def _keep_stream(
        self, id: bytes, accounts: list[bytes], binding: bytes, stream: bytes, window: bytes
    ) -> None:
        self._file.add_stream(id, accounts, binding, stream, window, self._admit)

    def _keep_window(self, id: bytes, start: int, window: bytes) -> None:
        self._file.add_window(id, start, window, self._admit)

    def _release(self, id: bytes) -> None:
        self._file.remove([id])

    # Admission

    @contextmanager
    def building(self, holder: Hashable, control: Control) -> Iterator[None]:
        """Bounds the number and the time of computations that are too long for the event loop.

        One tenant, or one user with no scope, gets at most half of the places.
        """
        if control.inline_until != inf:
            yield
            return
        patience, most = monotonic() + _BUILD_WAIT, self.limits.max_builds
        with self._built:
            while len(self._builders) >= most or self._builders.count(holder) >= max(1, most // 2):
                self._built.wait(0.02)
                control.check()
                if monotonic() > patience:
                    self.observer.outcome("saturated")
                    raise CapacityExceeded("The server is busy with other searches. Try again shortly.")
            self._builders.append(holder)
        deadline, limit = control.deadline, monotonic() + self.limits.build_seconds
        control.deadline = min(deadline, limit)
        try:
            yield
        except TimedOut:
            if deadline <= limit:
                raise
            seconds = self.limits.build_seconds
            raise TimedOut(
                f"The search took longer than the {seconds:g} s that one may. "
                "If it was the first to use an index, that is still being built: see db.awaitIndexes()."
            ) from None
        finally:
            control.deadline = deadline
            with self._built:
                self._builders.remove(holder)
                self._built.notify_all()

    def _admitted(self, write: Callable[[], None]) -> None:
        try:
            write()
        except (QuotaExceeded, CapacityExceeded):
            if not self._free_expired():
                self.observer.outcome("saturated")
                raise
            self._admitted(write)

    def _admit(self, account: int, streams: int, size: int) -> None:
        limits = self.limits
        holder, most_streams, most_bytes = (
            ("The server", limits.max_streams, limits.max_bytes),
            ("This user", limits.owner_streams, limits.owner_bytes),
            ("This tenant", limits.tenant_streams, limits.tenant_bytes),
        )[account]
        if streams > most_streams or size > most_bytes:
            limit = (
                f"{most_streams:,} live cursors"
                if streams > most_streams
                else f"{most_bytes:,} bytes of cursors"
            )
            error = QuotaExceeded if account else CapacityExceeded
            raise error(f"{holder} is at the limit of {limit}. Discard some, or wait for them to expire.")

    # Upkeep

    def sweep(self) -> None:
        self._file.forget_dead_readers()
        self._free_expired()
        self.signer.refresh()
        if self.signer.age > _KEY_LIFE:
            self.rotate_key()

    def _free_expired(self) -> bool:
        expired = self._file.ids(before=qids.new_stream_id(time()))
        self._file.remove(expired)
        return bool(expired)

    def usage(self) -> tuple[int, int]:
        """Live streams, and the bytes kept for them."""
        return self._file.usage(_SERVER)

    def close(self) -> None:
        self._file.close()
