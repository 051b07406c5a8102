"""Making durations, and sums of durations and instants."""

from typing import Any

from ..errors import ArgumentError, CypherArithmeticError
from ..limits import MAX_INTEGER, MIN_INTEGER
from ..temporal import (
    NANOS_PER_DAY,
    NANOS_PER_SECOND,
    SECONDS_PER_DAY,
    SECONDS_PER_MONTH,
    Date,
    Duration,
    Instant,
)
from ..types import type_mismatch
from .moment import Moment, advanced, at_epoch, epoch_nanos, join, split

# Each unit as a multiple of one of a duration's four fields.
UNITS = {
    "years": ("months", 12),
    "quarters": ("months", 3),
    "months": ("months", 1),
    "weeks": ("days", 7),
    "days": ("days", 1),
    "hours": ("seconds", 3600),
    "minutes": ("seconds", 60),
    "seconds": ("seconds", 1),
    "milliseconds": ("nanos", 1_000_000),
    "microseconds": ("nanos", 1000),
    "nanoseconds": ("nanos", 1),
}
_OVERFLOW = "Invalid value for duration, will cause overflow."


def quotient(dividend: int, divisor: int) -> int:
    """Division that rounds towards zero."""
    whole = abs(dividend) // abs(divisor)
    return whole if (dividend < 0) == (divisor < 0) else -whole


def exact(months: int = 0, days: int = 0, seconds: int = 0, nanos: int = 0) -> Duration:
    carry, nanos = divmod(nanos, NANOS_PER_SECOND)
    duration = Duration(months, days, seconds + carry, nanos)
    totals = (months * SECONDS_PER_MONTH, days * SECONDS_PER_DAY, duration.seconds, duration.average_seconds)
    if min(totals) < MIN_INTEGER or max(totals) > MAX_INTEGER:
        raise ArgumentError(_OVERFLOW)
    return duration


def approximate(months: float = 0, days: float = 0, seconds: float = 0, nanos: float = 0) -> Duration:
    """The fraction of each field is handed down to the next, at the average length of its unit."""
    whole: list[int] = []
    spare_nanos = 0.0
    for amount, unit in (
        (months, SECONDS_PER_MONTH * NANOS_PER_SECOND),
        (days, NANOS_PER_DAY),
        (seconds, NANOS_PER_SECOND),
        (nanos, 1),
    ):
        amount += spare_nanos / unit
        if not MIN_INTEGER <= amount <= MAX_INTEGER:
            raise ArgumentError(_OVERFLOW)
        whole.append(int(amount))
        spare_nanos = (amount - whole[-1]) * unit
    return exact(*whole)


def from_map(amounts: dict[str, Any]) -> Duration:
    if not amounts:
        raise ArgumentError("At least one temporal unit must be specified.")
    fields: dict[str, Any] = {}
    for unit, amount in amounts.items():
        if unit.lower() not in UNITS:
            raise ArgumentError(f"Unknown field: {unit}")
        if type(amount) not in (int, float):
            raise type_mismatch("INTEGER or FLOAT", amount, f"`{unit}`")
        field, factor = UNITS[unit.lower()]
        fields[field] = fields.get(field, 0) + amount * factor
        if type(amount) is float and abs(fields[field]) > MAX_INTEGER:
            raise CypherArithmeticError("long overflow")
    return approximate(**fields) if float in map(type, fields.values()) else exact(**fields)


def total(left: Duration, right: Duration) -> Duration:
    return exact(
        left.months + right.months,
        left.days + right.days,
        left.seconds + right.seconds,
        left.nanos + right.nanos,
    )


def times(duration: Duration, factor: Any) -> Duration:
    fields = (
        duration.months * factor,
        duration.days * factor,
        duration.seconds * factor,
        duration.nanos * factor,
    )
    return exact(*fields) if type(factor) is int else approximate(*fields)


def divided(duration: Duration, divisor: float) -> Duration:
    if not divisor:
        raise ArgumentError("A duration cannot be divided by zero.")
    return approximate(
        duration.months / divisor,
        duration.days / divisor,
        duration.seconds / divisor,
        duration.nanos / divisor,
    )


def shifted(value: Instant, duration: Duration, sign: int = 1) -> Instant:
    """Months and days move the calendar and leave the clock alone; seconds are time that passes."""
    kind = type(value)
    moment = split(value)
    elapsed = sign * (duration.seconds * NANOS_PER_SECOND + duration.nanos)
    if moment.days is None:
        return join(kind, moment._replace(nanos=((moment.nanos or 0) + elapsed) % NANOS_PER_DAY))
    if kind is Date:
        elapsed = sign * quotient(duration.seconds, SECONDS_PER_DAY) * NANOS_PER_DAY
    try:
        end = epoch_nanos(advanced(moment, sign * duration.months, sign * duration.days)) + elapsed
        return (
            join(kind, Moment(*divmod(end, NANOS_PER_DAY)))
            if moment.zone is None
            else at_epoch(end, moment.zone)
        )
    except ArgumentError as error:
        raise CypherArithmeticError(error.message) from None
