"""PackStream to Cypher values. Whatever the bytes, the outcome is a value or a client error."""

from struct import Struct
from struct import error as StructError
from typing import Any

import numpy as np

from ..values.errors import InvalidRequest
from .errors import MalformedMessage
from .hydration import hydrate
from .limits import Limits
from .structures import Dialect

_ARRAY_LENGTH = 16  # From here, a list of numbers is worth a look by numpy.

_CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
_NUMBERS = {
    0xC1: Struct(">d"),
    0xC8: Struct(">b"),
    0xC9: Struct(">h"),
    0xCA: Struct(">i"),
    0xCB: Struct(">q"),
}
_TINY_INTEGERS = bytes((*range(0x80), *range(0xF0, 0x100)))

# A sized value's kind is named by the marker of its tiny form; byte arrays have none.
_STRING, _LIST, _MAP, _STRUCTURE, _BYTES = 0x80, 0x90, 0xA0, 0xB0, 0xCC
_SIZED = {
    marker + step: (kind, Struct(">" + code))
    for kind, marker in ((_BYTES, 0xCC), (_STRING, 0xD0), (_LIST, 0xD4), (_MAP, 0xD8))
    for step, code in enumerate("BHI")
}


class Unpacker:
    """Reads the messages of one connection."""

    __slots__ = ("_allowance", "_dialect", "_limits")

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._dialect = Dialect()  # That of the message being read,
        self._allowance = 0  # and how many more items it may hold.

    def fields(self, message: bytes, dialect: Dialect) -> list[Any]:
        """The fields of a message, whose two-byte header the caller has checked."""
        self._dialect, self._allowance = dialect, self._limits.message_values
        fields = []
        at = 2
        try:
            for _ in range(message[0] - _STRUCTURE):
                field, at = self._value(message, at, self._limits.nesting)
                fields.append(field)
        except (IndexError, StructError):
            raise MalformedMessage("The message ends in the middle of a value.") from None
        except UnicodeDecodeError:
            raise MalformedMessage("A string in the message is not valid UTF-8.") from None
        if at != len(message):  # Also catches a string that was cut short.
            raise MalformedMessage("The message's length does not match its fields.")
        return fields

    def _value(self, data: bytes, at: int, depth: int) -> tuple[Any, int]:
        """The value that starts at `at`, and where it ends. It may nest `depth` levels."""
        marker = data[at]
        at += 1
        if marker < 0x80:
            return marker, at
        if marker < 0xC0:
            kind, size = marker & 0xF0, marker & 0x0F
        elif number := _NUMBERS.get(marker):
            return number.unpack_from(data, at)[0], at + number.size
        elif sized := _SIZED.get(marker):
            kind, length = sized
            (size,) = length.unpack_from(data, at)
            at += length.size
        elif marker >= 0xF0:
            return marker - 0x100, at
        elif marker in _CONSTANTS:
            return _CONSTANTS[marker], at
        else:
            raise MalformedMessage(f"0x{marker:02X} is not a PackStream marker.")

        if kind == _STRING:
            return data[at : at + size].decode(), at + size
        if kind == _BYTES:
            return data[at : at + size], at + size

        self._allowance -= size
        if not depth or self._allowance < 0 or size > len(data) - at:
            raise self._refusal(size > len(data) - at)
        depth -= 1

        if kind == _MAP:
            entries = {}
            for _ in range(size):
                marker = data[at]
                if 0x80 <= marker < 0x90:  # Nearly every key is a tiny string: save the call.
                    start, at = at + 1, at + marker - 0x7F
                    key = data[start:at].decode()
                else:
                    key, at = self._value(data, at, depth)
                    if type(key) is not str:
                        raise MalformedMessage("A map's keys must be strings.")
                entries[key], at = self._value(data, at, depth)
            return entries, at

        if kind == _STRUCTURE:
            at += 1
        elif size >= _ARRAY_LENGTH and (numbers := _numbers(data, at, size)):
            return numbers
        start = at
        items = []
        for _ in range(size):
            item, at = self._value(data, at, depth)
            items.append(item)
        return items if kind == _LIST else hydrate(data[start - 1], items, self._dialect), at

    def _refusal(self, truncated: bool) -> InvalidRequest:
        if truncated:
            return MalformedMessage("A list or map claims more items than the message holds.")
        if self._allowance < 0:
            return InvalidRequest(f"The message holds more than {self._limits.message_values:,} values.")
        return InvalidRequest(f"The message nests lists and maps more than {self._limits.nesting} deep.")


def _numbers(data: bytes, at: int, size: int) -> tuple[list[Any], int] | None:
    """The `size` items from `at` and their end, if they are numbers that all have the same encoding."""
    marker = data[at]
    if number := _NUMBERS.get(marker):
        stride = number.size + 1
        end = at + stride * size
        if end <= len(data) and data[at:end:stride].count(marker) == size:
            return np.ndarray(size, number.format, data, at + 1, (stride,)).tolist(), end
    elif marker in _TINY_INTEGERS and not data[at : at + size].lstrip(_TINY_INTEGERS):
        return np.frombuffer(data, np.int8, size, at).tolist(), at + size
    return None
