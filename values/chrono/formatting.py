"""Temporal values as ISO 8601 text."""

from ..temporal import NANOS_PER_SECOND, Duration, Instant
from .calendar import to_calendar
from .durations import quotient
from .moment import split
from .zones import format_offset


def format_instant(value: Instant) -> str:
    days, nanos, offset, zone = split(value)
    parts = []
    if days is not None:
        year, month, day = to_calendar(days)
        year_text = f"{year:04}" if 0 <= year <= 9999 else f"{year:+05}"
        parts.append(f"{year_text}-{month:02}-{day:02}")
    if nanos is not None:
        seconds, nanos = divmod(nanos, NANOS_PER_SECOND)
        parts.append(f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{_fraction(nanos)}")
    text = "T".join(parts)
    if offset is not None:
        text += format_offset(offset)
    return f"{text}[{zone}]" if isinstance(zone, str) else text


def format_duration(duration: Duration) -> str:
    years = quotient(duration.months, 12)
    amounts = {"Y": years, "M": duration.months - years * 12, "D": duration.days}
    date = "".join(f"{amount}{unit}" for unit, amount in amounts.items() if amount)

    elapsed = duration.seconds * NANOS_PER_SECOND + duration.nanos
    sign = "-" if elapsed < 0 else ""
    seconds, nanos = divmod(abs(elapsed), NANOS_PER_SECOND)
    amounts = {"H": seconds // 3600, "M": seconds // 60 % 60}
    time = "".join(f"{sign}{amount}{unit}" for unit, amount in amounts.items() if amount)
    if seconds % 60 or nanos or not (date or time):
        time += f"{sign}{seconds % 60}{_fraction(nanos)}S"
    return f"P{date}T{time}" if time else f"P{date}"


def _fraction(nanos: int) -> str:
    return f".{nanos:09}".rstrip("0") if nanos else ""
