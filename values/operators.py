"""Cypher's operators, other than the comparisons in `order` and `=~` in `patterns`. Null gives null."""

import math
from typing import Any

from .chrono import durations
from .chrono.components import duration_component, instant_component
from .errors import CypherArithmeticError, CypherTypeError, EntityNotFound
from .graph import Entity, Node
from .limits import (
    MAX_INTEGER,
    MIN_INTEGER,
    check_extent,
    check_list_size,
    check_string_size,
    checked_integer,
)
from .order import as_list, equals
from .running import LARGE, pace
from .spatial import Point
from .temporal import Duration, Instant
from .text import to_text
from .types import type_mismatch, type_name

_NUMBERS = (int, float)
_LISTS = (list, bytes)


def _unsuited(verb: str, left: Any, right: Any) -> None:
    """The outcome for operands that no rule matched: null if one of them is, and otherwise an error."""
    if left is not None and right is not None:
        raise CypherTypeError(f"Cannot {verb} `{type_name(left)}` and `{type_name(right)}`")


def add(left: Any, right: Any) -> Any:
    kind, other = type(left), type(right)
    if kind is int and other is int:
        result = left + right
        return result if MIN_INTEGER <= result <= MAX_INTEGER else checked_integer(result)
    if kind in _NUMBERS and other in _NUMBERS:
        return left + right
    if kind is str and other is str:
        check_string_size(len(left) + len(right))
        return left + right
    if left is None or right is None:
        return None
    if kind in _LISTS or other in _LISTS:
        return concatenate(left if kind in _LISTS else [left], right if other in _LISTS else [right])
    if (kind is str or other is str) and None not in (texts := (to_text(left), to_text(right))):
        return concatenate(*texts)
    if kind is Duration and other is Duration:
        return durations.total(left, right)
    if other is Duration and isinstance(left, Instant):
        return durations.shifted(left, right)
    if kind is Duration and isinstance(right, Instant):
        return durations.shifted(right, left)
    return _unsuited("add", left, right)


def concatenate(left: Any, right: Any) -> Any:
    """`left || right`"""
    if type(left) is str and type(right) is str:
        check_string_size(len(left) + len(right))
        return left + right
    if type(left) in _LISTS and type(right) in _LISTS:
        check_list_size(len(left) + len(right))
        return as_list(left) + as_list(right)
    if all(side is None or type(side) in (str, *_LISTS) for side in (left, right)):
        return _unsuited("concatenate", left, right)
    raise CypherTypeError(f"Cannot concatenate `{type_name(left)}` and `{type_name(right)}`")


def subtract(left: Any, right: Any) -> Any:
    kind, other = type(left), type(right)
    if kind is int and other is int:
        result = left - right
        return result if MIN_INTEGER <= result <= MAX_INTEGER else checked_integer(result)
    if kind in _NUMBERS and other in _NUMBERS:
        return left - right
    if kind is Duration and other is Duration:
        return durations.total(left, durations.times(right, -1))
    if other is Duration and isinstance(left, Instant):
        return durations.shifted(left, right, -1)
    return _unsuited("subtract", left, right)


def multiply(left: Any, right: Any) -> Any:
    kind, other = type(left), type(right)
    if kind is int and other is int:
        result = left * right
        return result if MIN_INTEGER <= result <= MAX_INTEGER else checked_integer(result)
    if kind in _NUMBERS and other in _NUMBERS:
        return left * right
    if kind is Duration and other in _NUMBERS:
        return durations.times(left, right)
    if other is Duration and kind in _NUMBERS:
        return durations.times(right, left)
    return _unsuited("multiply", left, right)


def divide(left: Any, right: Any) -> Any:
    kind, other = type(left), type(right)
    if other is int and not right:
        raise CypherArithmeticError("/ by zero")
    if kind is int and other is int:
        if left >= 0 and right > 0:
            return left // right
        return checked_integer(durations.quotient(left, right))
    if kind in _NUMBERS and other in _NUMBERS:
        return left / right if right else left * math.copysign(math.inf, right)
    if kind is Duration and other in _NUMBERS:
        return durations.divided(left, right)
    return _unsuited("divide", left, right)


def modulo(left: Any, right: Any) -> Any:
    """The remainder has the sign of `left`."""
    kind, other = type(left), type(right)
    if kind is int and other is int:
        if not right:
            raise CypherArithmeticError("/ by zero")
        return left % abs(right) if left >= 0 else -(-left % abs(right))
    if kind in _NUMBERS and other in _NUMBERS:
        return math.fmod(left, right) if right and not math.isinf(left) else math.nan
    return _unsuited("calculate the modulus of", left, right)


def power(left: Any, right: Any) -> float | None:
    if type(left) not in _NUMBERS or type(right) not in _NUMBERS:
        return _unsuited("raise", left, right)
    if abs(left) == 1 and not math.isfinite(right):
        return math.nan  # Java's answer; C's is 1.
    try:
        return math.pow(left, right)
    except (OverflowError, ValueError):
        if left < 0 and right % 1:
            return math.nan
        return math.copysign(math.inf, left) if float(right) % 2 == 1 else math.inf


def negate(value: Any) -> Any:
    return subtract(0, value)


def as_integer(value: Any, where: str) -> int:
    """A value where an integer is expected. A float is cut short and kept within 64 bits."""
    if type(value) is int:
        return value
    if type(value) is not float:
        raise type_mismatch("INTEGER", value, where)
    return 0 if math.isnan(value) else int(max(MIN_INTEGER, min(value, MAX_INTEGER)))


def truth(value: Any) -> bool | None:
    """A value where a predicate is expected."""
    if value is True or value is False or value is None:
        return value
    if type(value) in _LISTS:
        return len(value) > 0
    raise type_mismatch("BOOLEAN", value)


def is_in(value: Any, items: Any) -> bool | None:
    """`value IN items`"""
    if type(items) is not list:
        if items is None:
            return None
        items = as_list(items) if type(items) is bytes else [items]
    if len(items) > LARGE or type(value) in (list, dict):
        check_extent(items)
    if type(value) is str or (type(value) is int and value != 0 and value != 1):
        # Python's equality is Cypher's here: it goes wrong only for booleans, NaN and nested nulls.
        return value in items or (None if None in items else False)
    result = False
    for item in items:
        equal = equals(value, item)
        if equal:
            return True
        if equal is None:
            result = None
    return result


def starts_with(text: Any, prefix: Any) -> bool | None:
    return text.startswith(prefix) if type(text) is str and type(prefix) is str else None


def ends_with(text: Any, suffix: Any) -> bool | None:
    return text.endswith(suffix) if type(text) is str and type(suffix) is str else None


def contains(text: Any, part: Any) -> bool | None:
    if type(text) is not str or type(part) is not str:
        return None
    pace(len(text))
    return part in text


def alive(entity: Any) -> Any:
    """The entity, unless this version of it was left behind by DELETE."""
    if entity.deleted:
        kind = "Node" if isinstance(entity, Node) else "Relationship"
        raise EntityNotFound(f"{kind} with id {entity.id} has been deleted in this transaction")
    return entity


def get_property(value: Any, key: str) -> Any:
    """`value.key`. An entity is read as it is given: a plan that writes passes its latest version."""
    if type(value) is dict:
        return value.get(key)
    if isinstance(value, Entity):
        return (alive(value) if value.deleted else value).get(key)
    if value is None:
        return None
    if isinstance(value, Instant):
        return instant_component(value, key)
    if type(value) is Duration:
        return duration_component(value, key)
    if type(value) is Point:
        return value.component(key)
    raise type_mismatch("a map", value, f"`.{key}`")


def get_item(container: Any, index: Any) -> Any:
    """`container[index]`"""
    if container is None or index is None:
        return None
    if type(container) in _LISTS:
        if type(index) is not int:
            raise type_mismatch("INTEGER", index, "a list index")
        return as_list(container)[index] if -len(container) <= index < len(container) else None
    if type(container) is not dict and not isinstance(container, Entity):
        raise type_mismatch("a list or a map", container, "`[]`")
    if type(index) is not str:
        raise type_mismatch("STRING", index, "a property key")
    return get_property(container, index)


def get_slice(items: Any, start: Any = 0, end: Any = MAX_INTEGER) -> list[Any] | None:
    """`items[start..end]`. Leave out a bound that the query leaves out: None is null."""
    if items is None or start is None or end is None:
        return None
    if type(start) is not int or type(end) is not int:
        start, end = as_integer(start, "a list slice"), as_integer(end, "a list slice")
    part = (as_list(items) if type(items) in _LISTS else [items])[start:end]
    pace(len(part))
    return part
