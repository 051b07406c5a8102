"""The memory that a statement holds, by estimate.

Whatever keeps rows opens a `Hold` and adds each to it. The memory is given back when the hold is dropped,
which happens as the operator that owns it ends.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from ...values.errors import MemoryLimitExceeded
from ...values.graph import Entity, Path
from ...values.vector import Vector

R = TypeVar("R", bound=Iterable[Any])

_ROW = 72
_TEXT = 56
_OBJECT = 120  # A point, or a temporal value.
_FIXED = {type(None): 8, bool: 8, int: 36, float: 32}
_COLLECTIONS = (list, tuple, frozenset, dict)
_SHARED = 1024  # A value this large may well be in many rows, so it is counted once.
_SAMPLE = 8
_DEPTH = 4


class Memory:
    __slots__ = ("limit", "used")

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = 0


class Hold:
    __slots__ = ("_counted", "_memory", "size")

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._counted: dict[int, Any] = {}
        self.size = 0

    def __del__(self) -> None:
        self._memory.used -= self.size

    def add(self, row: Iterable[Any]) -> None:
        size = _ROW
        for value in row:
            kind = type(value)
            if kind is str and len(value) < _SHARED:
                size += _TEXT + len(value)
            else:
                size += _FIXED.get(kind) or self._weigh(value, _DEPTH)
        self.charge(size)

    def charge(self, size: int) -> None:
        self.size += size
        memory = self._memory
        memory.used += size
        if memory.used > memory.limit:
            raise MemoryLimitExceeded(
                f"The query needs more than the {memory.limit:,} bytes of memory that one query may hold."
            )

    def _weigh(self, value: Any, depth: int) -> int:
        kind = type(value)
        if kind is str or kind is bytes:
            size = _TEXT + len(value)
        elif kind is Vector:
            size = _OBJECT + len(value.data)
        elif isinstance(value, Entity):
            return value.footprint()
        elif kind is Path:
            return sum(entity.footprint() for entity in (*value.nodes, *value.relationships))
        elif kind in _COLLECTIONS:
            if id(value) in self._counted:
                return 8
            sample = list(islice(value.values() if kind is dict else value, _SAMPLE if depth else 0))
            sampled = sum([_FIXED.get(type(item)) or self._weigh(item, depth - 1) for item in sample])
            size = 64 + len(value) * ((40 if kind is dict else 8) + sampled // (len(sample) or 1))
        else:
            return _OBJECT
        if size < _SHARED:
            return size
        if id(value) not in self._counted:
            self._counted[id(value)] = value
            self.charge(size)
        return 8


class Buffer(Hold):
    """Rows that are put in, and then read once."""

    __slots__ = ("_rows",)

    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self._rows: list[Iterable[Any]] = []

    def append(self, row: Iterable[Any]) -> None:
        self.add(row)
        self._rows.append(row)

    def __iter__(self) -> Iterator[Any]:
        yield from self._rows
        self._rows.clear()
        self._counted.clear()
        self.charge(-self.size)


def gather(rows: Iterable[R], hold: Hold) -> list[R]:
    held: list[R] = []
    for row in rows:
        hold.add(row)
        held.append(row)
    return held


def eagerly(rows: Iterable[R], memory: Memory) -> Iterator[R]:
    """Every row is computed before the first is given."""
    hold = Hold(memory)
    yield from gather(rows, hold)
