"""What this process remembers of the streams that are being paged, so that a page need not unpack them.

Neither a stream nor a window ever changes. Only whether a stream is still live must be asked of the file.
"""

from dataclasses import dataclass

from ..search import Window
from .cursor_file import CursorFile
from .latest import Latest
from .stream import Slice, Stream, unpack_window

_STREAMS = 512
_LARGEST = 64 << 10  # Packed bytes. A stream with a larger request is unpacked for each use.
_AHEAD = 1024  # Slots copied from the file at a time.


@dataclass(slots=True)
class _Memory:
    stream: Stream
    ahead: Slice | None = None


class RecentStreams:
    def __init__(self, file: CursorFile) -> None:
        self._file = file
        self._memories = Latest[bytes, _Memory](_STREAMS)

    def add(self, id: bytes, stream: Stream, size: int, first: Window) -> None:
        """Only for a stream that is in the file, where it takes `size` bytes."""
        small = len(first.members["id"]) <= _AHEAD
        self._remember(id, _Memory(stream, Slice.of(first).copy() if small else None), size)

    def stream(self, id: bytes) -> Stream:
        return self._recall(id).stream

    def slice(self, id: bytes, start: int, end: int) -> Slice:
        """As many of these slots as one window holds. None of them, if `start` is past the last window."""
        memory = self._recall(id)
        ahead = memory.ahead
        if ahead is not None and ahead.start <= start < ahead.end and min(end, ahead.window.end) <= ahead.end:
            self._file.check_live(id)
        elif memory.stream.request.group_by is None:
            ahead = memory.ahead = self._read(id, start, max(end, start + _AHEAD))
        else:  # A group may have any number of members.
            return self._read(id, start, end)
        return ahead.cut(start, end)

    def _read(self, id: bytes, start: int, end: int) -> Slice:
        return self._file.window(id, start, lambda data: Slice.of(unpack_window(data)).cut(start, end).copy())

    def _recall(self, id: bytes) -> _Memory:
        if (memory := self._memories.get(id)) is None:
            packed = self._file.stream(id)
            self._remember(id, memory := _Memory(Stream.unpack(packed)), len(packed))
        return memory

    def _remember(self, id: bytes, memory: _Memory, size: int) -> None:
        if size <= _LARGEST:
            self._memories.add(id, memory)
