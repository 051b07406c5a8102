"""Mathematics. Outside a function's domain the answer is NaN or an infinity, as in IEEE 754."""

import decimal
import math
import random
from collections.abc import Callable
from functools import partial
from typing import Any

from ...values.errors import ArgumentError
from ...values.limits import checked_integer
from ...values.operators import divide
from .function import Library

library = Library("Numeric")

_ROUNDING_MODES = {
    mode: f"ROUND_{mode}" for mode in ("UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN")
}
_MAX_DIGITS = 400  # No float has digits further than this from its decimal point.
_DECIMALS = decimal.Context(prec=2 * _MAX_DIGITS)


def _total(function: Callable[[float], float], number: float) -> float:
    try:
        return function(number)
    except ValueError:
        return -math.inf if number == 0 else math.nan  # Only logarithms fail at zero.
    except OverflowError:
        return math.inf


for _category, _name, _function, _description in (
    ("Logarithmic", "exp", math.exp, "e to the power of a number."),
    ("Logarithmic", "log", math.log, "The natural logarithm."),
    ("Logarithmic", "log10", math.log10, "The logarithm to base 10."),
    ("Logarithmic", "sqrt", math.sqrt, "The square root."),
    ("Trigonometric", "sin", math.sin, "The sine of an angle in radians."),
    ("Trigonometric", "cos", math.cos, "The cosine of an angle in radians."),
    ("Trigonometric", "tan", math.tan, "The tangent of an angle in radians."),
    ("Trigonometric", "cot", lambda x: divide(1.0, math.tan(x)), "The cotangent of an angle in radians."),
    (
        "Trigonometric",
        "haversin",
        lambda x: (1 - math.cos(x)) / 2,
        "Half the versine of an angle in radians.",
    ),
    ("Trigonometric", "asin", math.asin, "The arcsine, in radians."),
    ("Trigonometric", "acos", math.acos, "The arccosine, in radians."),
    ("Trigonometric", "atan", math.atan, "The arctangent, in radians."),
    ("Trigonometric", "degrees", math.degrees, "Radians as degrees."),
    ("Trigonometric", "radians", math.radians, "Degrees as radians."),
):
    library.function(
        f"{_name}(input :: INTEGER | FLOAT) :: FLOAT", category=_category, description=_description
    )(partial(_total, _function))


@library.function("atan2(y :: INTEGER | FLOAT, x :: INTEGER | FLOAT) :: FLOAT", category="Trigonometric")
def atan2(y: float, x: float) -> float:
    """The angle of the point (x, y), in radians."""
    return math.atan2(y, x)


@library.function("pi() :: FLOAT", category="Trigonometric")
def pi() -> float:
    """The constant pi."""
    return math.pi


@library.function("e() :: FLOAT", category="Logarithmic")
def e() -> float:
    """The base of the natural logarithm."""
    return math.e


@library.function("rand() :: FLOAT", deterministic=False)
def rand() -> float:
    """A random number, at least 0 and less than 1."""
    return random.random()


@library.function("abs(input :: INTEGER | FLOAT) :: INTEGER | FLOAT")
def absolute(number: Any) -> float:
    """The absolute value."""
    return checked_integer(abs(number)) if type(number) is int else abs(number)


@library.function("sign(input :: INTEGER | FLOAT) :: INTEGER")
def sign(number: float) -> int:
    """-1, 0 or 1."""
    return (number > 0) - (number < 0)


@library.function("isNaN(input :: INTEGER | FLOAT) :: BOOLEAN")
def is_nan(number: float) -> bool:
    """Whether the number is NaN."""
    return number != number


@library.function("ceil(input :: INTEGER | FLOAT) :: FLOAT")
def ceil(number: float) -> float:
    """The nearest whole number that is not smaller."""
    return math.copysign(math.ceil(number), number) if math.isfinite(number) else number


@library.function("floor(input :: INTEGER | FLOAT) :: FLOAT")
def floor(number: float) -> float:
    """The nearest whole number that is not larger."""
    return math.copysign(math.floor(number), number) if math.isfinite(number) else number


@library.function("round(value :: INTEGER | FLOAT, precision? :: INTEGER | FLOAT, mode? :: STRING) :: FLOAT")
def rounded(number: float, precision: float = 0, mode: str | None = None) -> float:
    """The number rounded to `precision` decimal places."""
    if mode is not None and mode not in _ROUNDING_MODES:
        raise ArgumentError(f"Unknown rounding mode. Valid values are: {', '.join(_ROUNDING_MODES)}.")
    if precision <= -1:
        raise ArgumentError("Precision argument to 'round()' cannot be negative")
    if not math.isfinite(number):
        return number
    places = int(min(precision, _MAX_DIGITS)) if precision >= 1 else 0
    if places == 0 and mode is None:  # Only here does a tie go towards positive infinity.
        below = math.floor(number)
        return float(below + (number - below >= 0.5))
    step = decimal.Decimal(1).scaleb(-places)
    return (
        float(decimal.Decimal(repr(number)).quantize(step, _ROUNDING_MODES[mode or "HALF_UP"], _DECIMALS))
        + 0.0
    )
