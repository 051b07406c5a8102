"""The duration from one instant to another. A part that only one of them has, the other borrows."""

from ..errors import CypherTypeError
from ..temporal import NANOS_PER_DAY, DateTime, Duration, Instant
from .calendar import to_calendar
from .durations import exact, quotient
from .moment import Moment, advanced, at_epoch, epoch_nanos, join, split


def between(start: Instant, end: Instant) -> Duration:
    """Whole months, then whole days, then the time that is left."""
    first, last = split(start), split(end)
    months = days = 0
    if first.days is not None and last.days is not None:
        months = in_months(start, end).months
        first = advanced(first, months, 0)
        since, until = _whole_days(first, last)
        days = until - since
        first = advanced(first, 0, days)
    return exact(months, days, 0, _elapsed(first, last))


def in_months(start: Instant, end: Instant) -> Duration:
    first, last = map(to_calendar, _whole_days(split(start), split(end)))
    months = (last[0] - first[0]) * 12 + last[1] - first[1]
    return exact(months=quotient(months * 32 + last[2] - first[2], 32))


def in_days(start: Instant, end: Instant) -> Duration:
    first, last = _whole_days(split(start), split(end))
    return exact(days=last - first)


def in_seconds(start: Instant, end: Instant) -> Duration:
    return exact(nanos=_elapsed(split(start), split(end)))


def _completed(moment: Moment, other: Moment) -> Moment:
    days = other.days if moment.days is None else moment.days
    zone = other.zone if moment.zone is None else moment.zone
    return split(join(DateTime, Moment(days, moment.nanos, moment.offset, zone)))


def _elapsed(first: Moment, last: Moment) -> int:
    return epoch_nanos(_completed(last, first)) - epoch_nanos(_completed(first, last))


def _whole_days(first: Moment, last: Moment) -> tuple[int, int]:
    """The first day, and the furthest on which its time of day has come round, by the first one's clock."""
    if first.days is None and last.days is None:
        raise CypherTypeError("There are no days or months between two times without a date.")
    first, last = _completed(first, last), _completed(last, first)
    last = split(at_epoch(epoch_nanos(last), first.zone or 0))
    on_the_wall = epoch_nanos(last._replace(offset=0)) - epoch_nanos(first._replace(offset=0))
    since = first.days or 0
    return since, since + quotient(on_the_wall, NANOS_PER_DAY)
