"""`toInteger` and its kin. Text that does not parse gives null; a value of the wrong type is an error."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from ...values.errors import CypherTypeError
from ...values.limits import MAX_INTEGER, MIN_INTEGER, check_extent
from ...values.operators import as_integer
from ...values.text import to_text
from ...values.types import type_mismatch
from .function import Library

library = Library("Scalar")

_BLANKS = "".join(map(chr, range(33)))
_DECIMAL = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,9})?"
_INTEGER_TEXT = re.compile(_DECIMAL)
_FLOAT_TEXT = re.compile(rf"({_DECIMAL})[fFdD]?|([+-]?(?:NaN|Infinity))", re.ASCII)


@library.function("toBoolean(input :: BOOLEAN | STRING | INTEGER) :: BOOLEAN")
def to_boolean(value: Any) -> bool | None:
    """The value as a boolean."""
    if type(value) is str:
        return {"true": True, "false": False}.get(value.strip().lower())
    return bool(value) if type(value) in (bool, int) else None


@library.function("toInteger(input :: BOOLEAN | STRING | INTEGER | FLOAT) :: INTEGER")
def to_integer(value: Any) -> int | None:
    """The value as an integer, with any fraction dropped."""
    kind = type(value)
    if kind is str:
        if len(value) < 19 and value.isdecimal():
            return int(value)
        if not _INTEGER_TEXT.fullmatch(value):
            return None
        number = Decimal(value)
        if not MIN_INTEGER <= number <= MAX_INTEGER:
            raise CypherTypeError(f"integer, {value[:100]}, is too large")
        return int(number)
    if kind is float:
        return as_integer(value, "toInteger()")
    return int(value) if kind is int or kind is bool else None


@library.function("toFloat(input :: STRING | INTEGER | FLOAT) :: FLOAT")
def to_float(value: Any) -> float | None:
    """The value as a float."""
    if type(value) is str:
        match = _FLOAT_TEXT.fullmatch(value.strip(_BLANKS))
        return float(match[1] or match[2]) if match else None
    return float(value) if type(value) in (int, float) else None


@library.function("toString(input :: ANY) :: STRING", category="String")
def to_string(value: Any) -> str:
    """A number, boolean, point or temporal value as text."""
    text = to_text(value)
    if text is None:
        raise type_mismatch("a STRING, number, BOOLEAN, POINT or temporal value", value, "toString()")
    return text


def _or_null(convert: Callable[[Any], Any], value: Any) -> Any:
    try:
        return convert(value)
    except CypherTypeError:
        return None


def _each(convert: Callable[[Any], Any], values: list[Any]) -> list[Any]:
    return [_or_null(convert, value) for value in check_extent(values)]


for _name, _convert in (
    ("Boolean", to_boolean),
    ("Integer", to_integer),
    ("Float", to_float),
    ("String", to_text),
):
    _type = _name.upper()
    library.function(
        f"to{_name}OrNull(input :: ANY) :: {_type}", description=f"The value as {_type}, or else null."
    )(partial(_or_null, _convert))
    library.function(
        f"to{_name}List(input :: LIST<ANY>) :: LIST<{_type}>",
        category="List",
        description=f"Each element as {_type}, or else null.",
    )(partial(_each, _convert))
