"""Messages as chunks. A chunk is a 16-bit length and that many bytes; an empty one ends the message."""

from struct import Struct

_LONGEST_CHUNK = 0xFFFF
_END = b"\x00\x00"
_length = Struct(">H").pack

TOO_LARGE = b""  # Stands for a message past the size limit. No real message is empty.


def frame(message: bytes) -> bytes:
    size = len(message)
    if size <= _LONGEST_CHUNK:
        return _length(size) + message + _END
    view = memoryview(message)
    parts: list[bytes | memoryview] = []
    for start in range(0, size, _LONGEST_CHUNK):
        chunk = view[start : start + _LONGEST_CHUNK]
        parts += _length(len(chunk)), chunk
    return b"".join((*parts, _END))


def frame_all(messages: list[bytes]) -> bytes:
    sizes = list(map(len, messages))
    if len(sizes) < 4 or max(sizes) > _LONGEST_CHUNK:
        return b"".join(map(frame, messages))
    parts = [_END] * (3 * len(messages))
    parts[0::3] = map(_length, sizes)
    parts[1::3] = messages
    return b"".join(parts)


class Reader:
    """Bytes in, messages out."""

    __slots__ = ("_data", "_message", "_position", "_skipping")

    def __init__(self) -> None:
        self._data = b""
        self._position = 0  # What lies before it in `_data` has been read.
        self._message = bytearray()  # The chunks so far of an unfinished message.
        self._skipping = False  # The unfinished message has been reported as too large.

    @property
    def unread(self) -> int:
        return len(self._data) - self._position

    @property
    def empty(self) -> bool:
        return not self.unread and not self._message

    def feed(self, data: bytes) -> None:
        self._data = self._data[self._position :] + data
        self._position = 0

    def next(self, limit: int) -> bytes | None:
        """The next whole message, if any. `TOO_LARGE` comes as soon as one passes `limit`."""
        data = self._data
        available = len(data)
        while (start := self._position + 2) <= available:
            size = data[start - 2] << 8 | data[start - 1]
            end = start + size
            if not size:
                self._position = end
                self._skipping = False
                if self._message:  # Otherwise a keep-alive.
                    message, self._message = bytes(self._message), bytearray()
                    return message
            elif len(self._message) + size > limit and not self._skipping:
                self._message = bytearray()
                self._skipping = True
                return TOO_LARGE
            elif end > available:
                break
            elif self._skipping:
                self._position = end
            elif not self._message and data[end : end + 2] == _END:  # The usual case: one chunk.
                self._position = end + 2
                return data[start:end]
            else:
                self._message += data[start:end]
                self._position = end
        return None
