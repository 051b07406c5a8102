"""Values as text, spelled as Neo4j spells them."""

from decimal import Decimal
from math import isfinite
from typing import Any

from .chrono.formatting import format_duration, format_instant
from .spatial import SYSTEMS, Point
from .temporal import Duration, Instant


def format_float(number: float) -> str:
    """As Java does: plain from 0.001 up to 10,000,000, and otherwise like 1.0E7."""
    if 1e-3 <= abs(number) < 1e7 or number == 0:
        return repr(number)
    if not isfinite(number):
        return "NaN" if number != number else "Infinity" if number > 0 else "-Infinity"
    shortest = Decimal(repr(abs(number)))
    digits = "".join(map(str, shortest.as_tuple().digits)).rstrip("0")
    return f"{'-' if number < 0 else ''}{digits[0]}.{digits[1:] or 0}E{shortest.adjusted()}"


def to_text(value: Any) -> str | None:
    """What `toString` gives, or None for a value that has no text."""
    kind = type(value)
    if kind is str or kind is int:
        return str(value)
    if kind is float:
        return format_float(value)
    if kind is bool:
        return "true" if value else "false"
    if isinstance(value, Instant):
        return format_instant(value)
    if kind is Duration:
        return format_duration(value)
    if kind is Point:
        coordinates = "".join(f"{axis}: {format_float(x)}, " for axis, x in zip("xyz", value.coordinates))
        return f"point({{{coordinates}crs: '{SYSTEMS[value.srid].name}'}})"
    return None
