"""The components of temporal values, as in `born.year` and `wait.minutesOfHour`. Names ignore case."""

from collections.abc import Callable

from ..errors import CypherTypeError
from ..limits import checked_integer
from ..temporal import NANOS_PER_SECOND, DateTime, Duration, Instant
from ..types import type_name
from .calendar import day_of_week, to_calendar, to_ordinal, to_quarter, to_week
from .durations import UNITS, quotient
from .moment import UNIT_NANOS, split
from .zones import format_offset

_OF_DATE: dict[str, Callable[[int], int]] = {
    "year": lambda days: to_calendar(days)[0],
    "month": lambda days: to_calendar(days)[1],
    "day": lambda days: to_calendar(days)[2],
    "weekyear": lambda days: to_week(days)[0],
    "week": lambda days: to_week(days)[1],
    "dayofweek": day_of_week,
    "weekday": day_of_week,
    "quarter": lambda days: to_quarter(days)[1],
    "dayofquarter": lambda days: to_quarter(days)[2],
    "quarterday": lambda days: to_quarter(days)[2],
    "ordinalday": lambda days: to_ordinal(days)[1],
}
_OF_OFFSET: dict[str, Callable[[int], int | str]] = {
    "timezone": format_offset,
    "offset": format_offset,
    "offsetminutes": lambda offset: quotient(offset, 60),
    "offsetseconds": int,
}
# How many of a unit there are before it starts again from zero.
TIME_RADIX = {
    "hour": 24,
    "minute": 60,
    "second": 60,
    "millisecond": 1000,
    "microsecond": 1_000_000,
    "nanosecond": NANOS_PER_SECOND,
}
_DURATION_REMAINDERS = {
    "quartersofyear": ("quarters", 4),
    "monthsofyear": ("months", 12),
    "monthsofquarter": ("months", 3),
    "daysofweek": ("days", 7),
    "minutesofhour": ("minutes", 60),
    "secondsofminute": ("seconds", 60),
}


def instant_component(value: Instant, key: str) -> int | str:
    name = key.lower()
    days, nanos, offset, zone = split(value)
    if name in _OF_DATE and days is not None:
        return _OF_DATE[name](days)
    if name in TIME_RADIX and nanos is not None:
        return nanos // UNIT_NANOS[name] % TIME_RADIX[name]
    if name in _OF_OFFSET and offset is not None:
        return zone if name == "timezone" and isinstance(zone, str) else _OF_OFFSET[name](offset)
    if isinstance(value, DateTime):
        if name == "epochseconds":
            return value.seconds
        if name == "epochmillis":
            return checked_integer(value.seconds * 1000 + value.nanos // 1_000_000)
    raise CypherTypeError(f"No such field of a {type_name(value)}: {key}")


def duration_component(duration: Duration, key: str) -> int:
    name = key.lower()
    if name in _DURATION_REMAINDERS:
        unit, radix = _DURATION_REMAINDERS[name]
        amount = duration_component(duration, unit)
        return amount - quotient(amount, radix) * radix
    unit = name.removesuffix("ofsecond")
    field, factor = UNITS.get(unit, ("", 0))
    if field == "nanos":
        seconds = duration.seconds if unit == name else 0
        return checked_integer((seconds * NANOS_PER_SECOND + duration.nanos) // factor)
    if field and unit == name:
        return quotient(getattr(duration, field), factor)
    raise CypherTypeError(f"No such field of a DURATION: {key}")
