"""The common form of the five kinds of instant."""

from operator import add
from typing import NamedTuple

from ..errors import ArgumentError
from ..temporal import (
    NANOS_PER_DAY,
    NANOS_PER_SECOND,
    SECONDS_PER_DAY,
    Date,
    DateTime,
    Instant,
    LocalDateTime,
    LocalTime,
    Time,
)
from .calendar import MAX_DAY, MAX_YEAR, MIN_DAY, add_months
from .zones import Zone, from_local, from_utc

WITH_DATE = (Date, LocalDateTime, DateTime)
WITH_TIME = (LocalTime, Time, LocalDateTime, DateTime)
WITH_ZONE = (Time, DateTime)

UNIT_NANOS = {
    "hour": 3600 * NANOS_PER_SECOND,
    "minute": 60 * NANOS_PER_SECOND,
    "second": NANOS_PER_SECOND,
    "millisecond": 1_000_000,
    "microsecond": 1000,
    "nanosecond": 1,
}


class Moment(NamedTuple):
    """What a calendar and a clock on the wall show. A part that the value lacks is None."""

    days: int | None = None
    nanos: int | None = None  # Since midnight.
    offset: int | None = None
    zone: Zone | None = None


def split(value: Instant) -> Moment:
    match value:
        case Date():
            return Moment(value.days)
        case LocalTime():
            return Moment(None, value.nanos)
        case Time():
            return Moment(None, value.nanos, value.offset, value.offset)
        case LocalDateTime():
            return Moment(*divmod(value.seconds * NANOS_PER_SECOND + value.nanos, NANOS_PER_DAY))
        case DateTime():
            days, nanos = divmod(
                (value.seconds + value.offset) * NANOS_PER_SECOND + value.nanos, NANOS_PER_DAY
            )
            return Moment(days, nanos, value.offset, value.zone or value.offset)


def join(kind: type[Instant], moment: Moment) -> Instant:
    """The instant of this kind. Parts that it has no use for are dropped; missing ones are zero."""
    days, nanos = moment.days or 0, moment.nanos or 0
    if kind is LocalTime:
        return LocalTime(nanos)
    if kind is Time:
        return Time(nanos, moment.offset or 0)
    _check_day(days)
    if kind is Date:
        return Date(days)
    seconds, nanos = divmod(days * NANOS_PER_DAY + nanos, NANOS_PER_SECOND)
    if kind is LocalDateTime:
        return LocalDateTime(seconds, nanos)
    return from_local(seconds, nanos, moment.zone or 0, moment.offset)


def advanced(moment: Moment, months: int, days: int) -> Moment:
    """The same time on the clock, on a later date. The zone's rules apply after each of the two steps."""
    for step, amount in ((add_months, months), (add, days)):
        if amount:
            moment = moment._replace(days=step(moment.days or 0, amount))
            if isinstance(moment.zone, str):
                moment = split(join(DateTime, moment))
    return moment


def at_epoch(nanos: int, zone: Zone) -> DateTime:
    value = from_utc(*divmod(nanos, NANOS_PER_SECOND), zone)
    _check_day((value.seconds + value.offset) // SECONDS_PER_DAY)
    return value


def epoch_nanos(moment: Moment) -> int:
    """Missing parts count as zero."""
    return (moment.days or 0) * NANOS_PER_DAY + (moment.nanos or 0) - (moment.offset or 0) * NANOS_PER_SECOND


def _check_day(days: int) -> None:
    if not MIN_DAY <= days <= MAX_DAY:
        raise ArgumentError(f"The date is outside the years -{MAX_YEAR} to {MAX_YEAR}.")
