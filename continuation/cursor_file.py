"""The cursor file: streams and their windows, in an LMDB of their own that is never synced while it serves.

    streams     stream id -> the accounts that it is charged to, and its binding
                stream id, 0 -> the stream
                stream id, 1, first slot -> a window
    usage       account -> streams and bytes
                'label' -> the cluster whose streams these are, if any

It outlives a process, which leaves its writes with the operating system, but not the machine. Stream ids
begin with their expiry, so the expired are always at the front.

Several processes may have it open. Only the first to come judges it, and only the last to go vouches for it.
"""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from struct import Struct
from time import monotonic, time
from typing import Any, TypeVar

import lmdb
import msgpack

from ..storage.environment import is_short, open_environment, pad, sync
from ..storage.locks import FolderLock
from ..storage.tables import last_at_or_before
from .errors import CapacityExceeded, StreamGone

log = logging.getLogger(__name__)

T = TypeVar("T")
Admit = Callable[[int, int, int], None]  # Given an account's place in the list and its new usage; may refuse.

STREAMS_FILE = "streams.v1"

_MAP_SIZE = 1 << 37
_TABLES = b"streams", b"usage"
_USAGE = Struct(">qq")
_STREAM, _WINDOW = b"\0", b"\1"
_LABEL = b"label"
_ID_LENGTH = 23
_SWEEP_STEP = 100  # Streams freed in one write transaction, which a START may have to wait for.
_CLOCK_DRIFT = 10


class CursorFile:
    def __init__(self, directory: Path) -> None:
        self._path = directory / STREAMS_FILE
        # Stands until a clean close, dated to the machine's boot. Being empty, it fits on a full disk.
        self._running = directory / "running"
        booted = time() - monotonic()
        self._users = FolderLock(directory)
        if self._users.try_to_own():
            self._recover(booted)
        self._users.share()
        self._open()
        self._running.touch(0o600)
        os.utime(self._running, (booted, booted))
        sync(directory)

    def _recover(self, booted: float) -> None:
        if self._running.exists() and abs(self._running.stat().st_mtime - booted) > _CLOCK_DRIFT:
            self._start_afresh("the machine stopped while it was open")
        try:
            with self._environment() as env:
                if is_short(env, self._path):
                    raise lmdb.CorruptedError("it is truncated")
                for name in _TABLES:
                    env.open_db(name)
        except lmdb.Error as error:
            self._start_afresh(str(error))

    def _start_afresh(self, cause: str) -> None:
        log.warning("The cursor file cannot be trusted (%s). Its cursors are lost; no data is.", cause)
        self._path.unlink(missing_ok=True)

    def _environment(self) -> Any:
        return open_environment(self._path, _MAP_SIZE, subdir=False, sync=False, max_dbs=len(_TABLES))

    def _open(self) -> None:
        self._env = self._environment()
        self._streams, self._usage = map(self._env.open_db, _TABLES)

    # Reading

    def binding(self, id: bytes) -> bytes | None:
        with self._env.begin(self._streams) as txn:
            entry = txn.get(id)
        return entry and msgpack.unpackb(entry)[1]

    def check_live(self, id: bytes) -> None:
        with self._env.begin(self._streams) as txn:
            if txn.get(id) is None:
                raise StreamGone

    def stream(self, id: bytes) -> bytes:
        with self._env.begin(self._streams) as txn:
            data = txn.get(id + _STREAM)
        if data is None:
            raise StreamGone
        return data

    def window(self, id: bytes, slot: int, read: Callable[[memoryview], T]) -> T:
        """What `read` makes of the last window that starts at or before a slot. The bytes are only lent."""
        with self._env.begin(self._streams, buffers=True) as txn:
            cursor = txn.cursor()
            if (
                not last_at_or_before(cursor, id + _WINDOW + slot.to_bytes(8))
                or cursor.key()[:_ID_LENGTH] != id
            ):
                raise StreamGone
            return read(cursor.value())

    def accounts(self, id: bytes) -> list[bytes]:
        with self._env.begin(self._streams) as txn:
            entry = txn.get(id)
        if entry is None:
            raise StreamGone
        return msgpack.unpackb(entry)[0]

    def usage(self, account: bytes) -> tuple[int, int]:
        with self._env.begin(self._usage) as txn:
            return self._usage_of(txn, account)

    def _usage_of(self, txn: Any, account: bytes) -> tuple[int, int]:
        return _USAGE.unpack(txn.get(account, bytes(_USAGE.size), self._usage))

    # Writing

    def add_stream(
        self,
        id: bytes,
        accounts: Sequence[bytes],
        binding: bytes,
        stream: bytes,
        window: bytes,
        admit: Admit | None,
    ) -> None:
        entry = msgpack.Packer(buf_size=512).pack([accounts, binding])
        items = [(id, entry), (id + _STREAM, stream), (id + _WINDOW + bytes(8), window)]
        with self._writing() as txn:
            self._charge(txn, accounts, 1, len(entry) + len(stream) + len(window), admit)
            txn.cursor().putmulti(items)

    def add_window(self, id: bytes, start: int, window: bytes, admit: Admit | None) -> None:
        """The first writer of a window wins."""
        with self._writing() as txn:
            entry = txn.get(id)
            if entry is None:
                raise StreamGone
            if txn.put(id + _WINDOW + start.to_bytes(8), window, overwrite=False):
                self._charge(txn, msgpack.unpackb(entry)[0], 0, len(window), admit)

    def remove(self, ids: Sequence[bytes]) -> None:
        for start in range(0, len(ids), _SWEEP_STEP):
            with self._writing() as txn:
                cursor = txn.cursor()
                for id in ids[start : start + _SWEEP_STEP]:
                    if cursor.set_key(id):
                        accounts, size = msgpack.unpackb(cursor.value())[0], 0
                        while cursor.key().startswith(id):
                            size += len(cursor.value())
                            cursor.delete()
                        self._charge(txn, accounts, -1, -size, None)
            pad(self._env, self._path)

    def ids(self, before: bytes = b"\xff") -> list[bytes]:
        """The streams whose ids sort before that."""
        with self._env.begin(self._streams) as txn:
            keys = takewhile(before.__gt__, txn.cursor().iternext(values=False))
            return [key for key in keys if len(key) == _ID_LENGTH]

    def _charge(
        self, txn: Any, accounts: Sequence[bytes], streams: int, size: int, admit: Admit | None
    ) -> None:
        for place, account in enumerate(accounts):
            held_streams, held_size = self._usage_of(txn, account)
            usage = held_streams + streams, held_size + size
            if admit:
                admit(place, *usage)
            if usage[0]:
                txn.put(account, _USAGE.pack(*usage), db=self._usage)
            else:
                txn.delete(account, db=self._usage)

    @contextmanager
    def _writing(self) -> Iterator[Any]:
        try:
            with self._env.begin(self._streams, write=True) as txn:
                yield txn
        except lmdb.Error as error:
            raise CapacityExceeded(f"The cursor file cannot be written: {error}") from error

    @property
    def label(self) -> bytes | None:
        """A file that had to be started afresh has none."""
        with self._env.begin(self._usage) as txn:
            return txn.get(_LABEL)

    @label.setter
    def label(self, label: bytes) -> None:
        with self._writing() as txn:
            txn.put(_LABEL, label, db=self._usage)

    def copy(self, directory: Path) -> None:
        self._env.copy(str(directory / STREAMS_FILE), compact=True)

    def forget_dead_readers(self) -> None:
        """A process that was killed while it read would keep every freed page from being reused."""
        self._env.reader_check()

    def close(self) -> None:
        with self._users:
            if self._users.try_to_own():
                self._env.sync(True)
                self._running.unlink(missing_ok=True)
            self._env.close()
