"""How large a value one operator or function may build, or go through."""

from typing import Any

from .errors import CypherArithmeticError, MemoryLimitExceeded, Unsupported
from .running import LARGE, pace

MIN_INTEGER = -(2**63)
MAX_INTEGER = 2**63 - 1
MAX_LIST_SIZE = 10_000_000
MAX_STRING_SIZE = 100_000_000
MAX_EXTENT = 32_000_000  # As many items as a Bolt message may bring.
MAX_NESTING = 200  # Room for the deepest parameter inside a few more lists.

_FEW = 16
_CHARACTERS_PER_ITEM = 64
_COLLECTIONS = frozenset({list, dict, tuple})
_SIZED = _COLLECTIONS | {str, bytes}


class NestedTooDeeply(Unsupported):
    pass


def checked_integer(number: int) -> int:
    if MIN_INTEGER <= number <= MAX_INTEGER:
        return number
    raise CypherArithmeticError("long overflow")


def check_list_size(size: int) -> None:
    """Call before building the list."""
    if size > LARGE:
        if size > MAX_LIST_SIZE:
            raise MemoryLimitExceeded(f"A list of {size:,} elements is over the limit of {MAX_LIST_SIZE:,}.")
        pace(size)


def check_string_size(size: int) -> None:
    """Call before building the string."""
    if size > LARGE:
        if size > MAX_STRING_SIZE:
            raise MemoryLimitExceeded(
                f"A string of {size:,} characters is over the limit of {MAX_STRING_SIZE:,}."
            )
        pace(size)


def check_extent(value: Any, most: int = MAX_EXTENT) -> Any:
    """Gives `value`, which may now be gone through to its leaves.

    Lists and maps share their items, so `reduce(a = [1], i IN range(1, 60) | [a, a])` is small in memory and
    endless when written out. Its *extent* is what it has written out: an item for each place in a list or
    map, and one more for every 64 characters. Measuring that takes time by its size in memory.
    """
    kind = type(value)
    if kind in _COLLECTIONS and (
        len(value) > _FEW
        or most < MAX_EXTENT
        or not _COLLECTIONS.isdisjoint(map(type, value.values() if kind is dict else value))
    ):
        _measure(value, MAX_NESTING, most, {})
    return value


def _measure(collection: Any, levels: int, most: int, known: dict[int, tuple[int, int]]) -> tuple[int, int]:
    """Its extent, and its height, which may be up to `levels`."""
    extent, height = len(collection), 0
    items = collection
    if type(collection) is dict:
        items = collection.values()
        extent += sum(map(len, collection)) // _CHARACTERS_PER_ITEM
    pace(extent)
    if levels and not _SIZED.isdisjoint(map(type, items)):
        for item in items:
            kind = type(item)
            if kind in _COLLECTIONS:
                inner, below = known.get(id(item)) or _measure(item, levels - 1, most, known)
                extent += inner
                height = max(height, below)
            elif kind in _SIZED:
                extent += len(item) // _CHARACTERS_PER_ITEM
    if height >= levels:
        raise NestedTooDeeply(f"A value is nested too deeply: the limit is {MAX_NESTING} levels.")
    if extent > _FEW:
        if extent > most:
            raise MemoryLimitExceeded(f"Written out in full, a value has more than {most:,} items.")
        known[id(collection)] = extent, height + 1
        pace(extent)
    return extent, height + 1
