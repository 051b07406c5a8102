"""A store whose new ids rise in the order in which they are asked for, whichever worker asks.

With a lease for each worker, a node made later could get a lower id, and results are often in id order. So
the workers draw on one lease, whose unused part is kept in a mapped file beside the store. Taking its lock
for each id would slow a bulk load. So a worker takes a block, which grows with the number of ids that it has
drawn undisturbed, and drops the rest of it once it sees that another has drawn since.
"""

import fcntl
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from struct import Struct
from threading import Lock
from typing import Any

from ...storage import Store
from ...storage.catalog import KINDS
from ...values.errors import PageboltError

# The first unused id, the lease's end, and when the server started. The file is never synced, so what an
# earlier server left is not trusted. That time comes last, so that a write which is cut short does not count.
_LEASE = Struct("qqd")
_SIZE = _LEASE.size * (max(KINDS.values()) + 1)
_DRAWN_PER_SPARE = 16  # So at most one id in this many is skipped.


@dataclass(frozen=True, slots=True)
class _Block:
    ids: Iterator[int]
    end: int
    drawn: int  # By this worker since another last did.


class SharedStore(Store):
    def __init__(self, path: Path, server_started: float, **options: Any) -> None:
        super().__init__(path, **options)
        self._server_started = server_started
        self._blocks = {kind: _Block(iter(()), -1, 0) for kind in KINDS.values()}
        self._drawing = Lock()
        try:
            self._file = os.open(path.with_name("ids"), os.O_RDWR | os.O_CREAT, 0o600)
            with self._alone():
                if os.fstat(self._file).st_size < _SIZE:
                    os.write(self._file, bytes(_SIZE))
            self._shared = mmap.mmap(self._file, _SIZE)
        except OSError as error:
            super().close()
            raise PageboltError(f"The database cannot be opened: {error}") from error

    def new_id(self, kind: int) -> int:
        block, (unused, _, _) = self._blocks[kind], _LEASE.unpack_from(self._shared, kind * _LEASE.size)
        if unused == block.end and (id := next(block.ids, None)) is not None:
            return id
        with self._alone():
            return self._draw(kind)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._drawing:
            fcntl.flock(self._file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.flock(self._file, fcntl.LOCK_UN)

    def _draw(self, kind: int) -> int:
        first, end, started = _LEASE.unpack_from(self._shared, kind * _LEASE.size)
        if first == end or started != self._server_started:
            lease = self._lease(kind)
            first, end = lease.start, lease.stop
        last = self._blocks[kind]
        drawn = last.drawn if last.end == first else 0
        size = min(1 + drawn // _DRAWN_PER_SPARE, end - first)
        _LEASE.pack_into(self._shared, kind * _LEASE.size, first + size, end, self._server_started)
        self._blocks[kind] = _Block(iter(range(first + 1, first + size)), first + size, drawn + size)
        return first

    def close(self) -> None:
        super().close()
        self._shared.close()
        os.close(self._file)
