"""The four ways in which Cypher compares values.

- Equality (`=`) and comparison (`<`) are three-valued: None when a null decides, or types do not compare.
- Equivalence (`group_key`) serves DISTINCT and grouping: null is like null, and NaN like NaN.
- Order (`sort_key`) is total, across types too, with null last.

In all four, 1 is 1.0, true is not 1, and a byte array is a list of integers.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from .graph import Path
from .limits import check_extent
from .running import pace
from .spatial import Point
from .temporal import NANOS_PER_SECOND, Duration
from .types import TYPE_NAMES

_NUMBERS = (int, float)
_UNORDERED = ("DURATION", "POINT", "VECTOR")  # `<=` holds between equal ones; all else is null.


def equals(left: Any, right: Any) -> bool | None:
    kind = type(left)
    if kind is type(right) and (kind is str or kind is int or kind is float):
        return left == right
    if left is None or right is None:
        return None
    name = TYPE_NAMES[kind]
    if name != TYPE_NAMES[type(right)]:
        return kind in _NUMBERS and type(right) in _NUMBERS and left == right
    if name == "LIST":
        return len(left) == len(right) and _all_equal(as_list(left), as_list(right))
    if name == "MAP":
        return left.keys() == right.keys() and _all_equal(list(left.values()), [right[key] for key in left])
    return left == right


def not_equals(left: Any, right: Any) -> bool | None:
    equal = equals(left, right)
    return None if equal is None else not equal


def as_list(value: Any) -> list[Any]:
    """A value of type LIST as a Python list. Bytes are signed."""
    if not isinstance(value, bytes):
        return value
    pace(len(value))
    return memoryview(value).cast("b").tolist()


def _all_equal(left: Sequence[Any], right: Sequence[Any]) -> bool | None:
    result = True
    for equal in map(equals, check_extent(left), right):
        if equal is None:
            result = None
        elif not equal:
            return False
    return result


def compare(left: Any, right: Any) -> float | None:
    """Negative, zero or positive; None if the two do not compare; NaN if a NaN meets a number."""
    if left is None or right is None:
        return None
    if type(left) in _NUMBERS and type(right) in _NUMBERS:
        return -1 if left < right else 1 if left > right else 0 if left == right else float("nan")
    name = TYPE_NAMES[type(left)]
    if name != TYPE_NAMES[type(right)]:
        return None
    if name == "LIST":
        return _compare_lists(as_list(left), as_list(right))
    if name == "MAP":
        keys, other_keys = sorted(left), sorted(right)
        if keys != other_keys:
            return -1 if (len(keys), keys) < (len(other_keys), other_keys) else 1
        return _compare_lists([left[key] for key in keys], [right[key] for key in keys])
    if name in _UNORDERED:
        return 0 if left == right else None
    left, right = sort_key(left), sort_key(right)
    return (left > right) - (left < right)


def _compare_lists(left: list[Any], right: list[Any]) -> float | None:
    for outcome in map(compare, check_extent(left), right):
        if outcome != 0:
            return outcome if outcome == outcome else None
    return len(left) - len(right)


def less(left: Any, right: Any) -> bool | None:
    kind = type(left)
    if kind is type(right) and (kind is int or kind is float or kind is str):
        return left < right
    outcome = compare(left, right)
    return None if outcome is None or TYPE_NAMES[kind] in _UNORDERED else outcome < 0


def less_or_equal(left: Any, right: Any) -> bool | None:
    kind = type(left)
    if kind is type(right) and (kind is int or kind is float or kind is str):
        return left <= right
    outcome = compare(left, right)
    return None if outcome is None else outcome <= 0


def greater(left: Any, right: Any) -> bool | None:
    return less(right, left)


def greater_or_equal(left: Any, right: Any) -> bool | None:
    return less_or_equal(right, left)


def sort_key(value: Any) -> tuple[Any, ...]:
    """A key that Python orders as ORDER BY does. Equivalent values have equal keys."""
    kind = type(value)
    if kind is str:
        return _STRING, value
    if kind is int or kind is float:
        return (_NUMBER, value) if value == value else _NAN_LAST
    if value is None:
        return _NULL_LAST
    rank, key = _RANKED[TYPE_NAMES[kind]]
    return rank, key(value)


def _map_order(value: dict[str, Any]) -> Any:
    keys = sorted(check_extent(value))
    return len(keys), keys, [sort_key(value[key]) for key in keys]


def _path_order(path: Path) -> Any:
    return path.nodes[0].id, [relationship.id for relationship in path.relationships]


def _point_order(point: Point) -> Any:
    return point.srid, point.x, point.y, point.z or 0.0


def _duration_order(duration: Duration) -> Any:
    return duration.average_seconds, duration.nanos, duration.months, duration.days


_ASCENDING: dict[str, Callable[[Any], Any]] = {
    "MAP": _map_order,
    "NODE": lambda node: node.id,
    "RELATIONSHIP": lambda relationship: relationship.id,
    "LIST": lambda items: list(map(sort_key, as_list(check_extent(items)))),
    "PATH": _path_order,
    "VECTOR": lambda vector: (vector.dtype, len(vector.data), vector.array().tolist()),
    "POINT": _point_order,
    "ZONED DATETIME": lambda value: (value.seconds, value.nanos, value.offset, value.zone or ""),
    "LOCAL DATETIME": lambda value: (value.seconds, value.nanos),
    "DATE": lambda value: value.days,
    "ZONED TIME": lambda value: (value.nanos - value.offset * NANOS_PER_SECOND, value.offset),
    "LOCAL TIME": lambda value: value.nanos,
    "DURATION": _duration_order,
    "STRING": str,
    "BOOLEAN": bool,
}
_RANKED = {name: (rank, key) for rank, (name, key) in enumerate(_ASCENDING.items())}
_STRING = _RANKED["STRING"][0]
_NUMBER = len(_RANKED)
_NAN_LAST = (_NUMBER + 1,)
_NULL_LAST = (_NUMBER + 2,)

_TRUE, _FALSE, _NAN = object(), object(), object()


def group_key(value: Any) -> Hashable:
    """A key that is equal for equivalent values. A string, integer, null or entity is its own key."""
    kind = type(value)
    if kind is str or kind is int:
        return value
    if kind is float:
        return value if value == value else _NAN
    if kind is bool:
        return _TRUE if value else _FALSE
    if kind is list or kind is bytes:
        return tuple(map(group_key, as_list(check_extent(value))))
    if kind is dict:
        return frozenset(zip(value, map(group_key, check_extent(value).values())))
    return value
