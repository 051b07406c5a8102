"""PackStream's encoding of scalars, of container headers and of lists of numbers. Always the shortest."""

from collections.abc import Callable, Sequence
from functools import partial
from struct import Struct, pack
from typing import Any

import numpy as np

_int8, _int16, _int32, _int64 = (Struct(">B" + code).pack for code in "bhiq")
_size8, _size16, _size32 = (Struct(">B" + code).pack for code in "BHI")

pack_float: Callable[[float], bytes] = partial(Struct(">Bd").pack, 0xC1)
pack_constant: Callable[[bool | None], bytes] = {None: b"\xc0", False: b"\xc2", True: b"\xc3"}.__getitem__


class _Integers(dict[int, bytes]):
    """The small ones, which are most, are looked up without a Python call."""

    def __missing__(self, number: int) -> bytes:
        if -0x8000 <= number < 0x8000:
            return _int8(0xC8, number) if -0x80 <= number < 0 else _int16(0xC9, number)
        if -0x8000_0000 <= number < 0x8000_0000:
            return _int32(0xCA, number)
        return _int64(0xCB, number)


pack_integer: Callable[[int], bytes] = _Integers(
    {number: bytes([number & 0xFF]) if number < 0x80 else _int16(0xC9, number) for number in range(-16, 2048)}
).__getitem__


def _sized(marker: int, size: int) -> bytes:
    """`marker` is that of the 8-bit size; those of the 16- and 32-bit sizes follow it."""
    if size < 0x100:
        return _size8(marker, size)
    return _size16(marker + 1, size) if size < 0x10000 else _size32(marker + 2, size)


def _header(tiny_marker: int, marker: int) -> Callable[[int], bytes]:
    short = [bytes([tiny_marker + size]) if size < 16 else _sized(marker, size) for size in range(0x100)]
    return lambda size: short[size] if size < 0x100 else _sized(marker, size)


list_header = _header(0x90, 0xD4)
map_header = _header(0xA0, 0xD8)
_STRING_HEADERS = list(map(_header(0x80, 0xD0), range(0x100)))

LONG = 0x4000  # Bytes. Up to this, even a full batch of copies of one value is small.


def string_packer(meter: Callable[[bytes], bytes]) -> Callable[[str], bytes]:
    """Long strings pass through `meter`."""

    def pack_string(text: str) -> bytes:
        try:
            data = text.encode()
        except UnicodeEncodeError:  # Half a surrogate pair, which Java too writes as '?'.
            data = text.encode(errors="replace")
        size = len(data)
        if size < 0x100:
            return _STRING_HEADERS[size] + data
        return _sized(0xD0, size) + (data if size < LONG else meter(data))

    return pack_string


pack_string = string_packer(bytes)


def pack_bytes(data: bytes) -> bytes:
    return _sized(0xCC, len(data)) + data


class Memo(dict[Any, bytes]):
    """Remembers what `encode` gave. Unlike `lru_cache` it keeps only short results, to bound its size."""

    def __init__(self, encode: Callable[[Any], bytes]) -> None:
        self._encode = encode

    def __missing__(self, key: Any) -> bytes:
        encoded = self._encode(key)
        if len(encoded) <= 512:
            if len(self) >= 4096:
                self.clear()
            self[key] = encoded
        return encoded


pack_name: Callable[[str], bytes] = Memo(pack_string).__getitem__  # For strings that recur: keys, labels.


def _map_form(keys: tuple[str, ...]) -> bytes:
    """A map with these keys, as a format that takes its packed values."""
    parts = [pack_name(key).replace(b"%", b"%%") + b"%b" for key in keys]
    return map_header(len(keys)).replace(b"%", b"%%") + b"".join(parts)


map_form: Callable[[tuple[str, ...]], bytes] = Memo(_map_form).__getitem__

_FLOAT_CELL = np.dtype([("marker", "u1"), ("value", ">f8")])


def pack_floats(numbers: Sequence[float]) -> bytes:
    """The items of a list, without its header."""
    cells = np.empty(len(numbers), _FLOAT_CELL)
    cells["marker"] = 0xC1
    cells["value"] = np.frombuffer(pack(f"{len(numbers)}d", *numbers))  # Quicker than numpy's conversion.
    return cells.tobytes()


_WIDTH_BOUNDS = np.array([1 << 7, 1 << 15, 1 << 31])
_BYTES_KEPT = np.arange(9) >= 9 - np.array([[1], [2], [4], [8]])


def pack_integers(numbers: Sequence[int]) -> bytes:
    """The items of a list, without its header: each as a marker and 8 bytes, less those it does not need."""
    array = np.array(numbers, np.int64)
    widths = np.searchsorted(_WIDTH_BOUNDS, np.maximum(array, ~array), "right")
    cells = np.empty((len(array), 9), np.uint8)
    cells[:, 0] = 0xC8 + widths
    cells[:, 1:] = array.astype(">i8").view(np.uint8).reshape(-1, 8)
    kept = _BYTES_KEPT[widths]
    kept[:, 0] = (array < -16) | (array > 127)
    return cells[kept].tobytes()
