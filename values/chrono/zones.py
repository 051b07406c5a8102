"""Time zones. Their rules come from the `tzdata` package, so that every machine agrees."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from ..errors import ArgumentError, CypherSyntaxError
from ..temporal import NANOS_PER_SECOND, SECONDS_PER_DAY, DateTime
from .calendar import CYCLE_DAYS, from_calendar, in_range

Zone = int | str  # A fixed offset in seconds east of UTC, or the name of a region.
Clock = Callable[[], int]  # Nanoseconds since the epoch. Read only when needed: that stops caching.

MAX_OFFSET = 18 * 3600
OFFSET_PATTERN = r"[Zz]|[+-][0-9]{2}(?::?[0-9]{2}(?::?[0-9]{2})?)?"

_EPOCH = datetime(1970, 1, 1)
_CYCLE = CYCLE_DAYS * SECONDS_PER_DAY
_BEFORE_ALL_RULES = from_calendar(1000) * SECONDS_PER_DAY
_AFTER_ALL_RULES = from_calendar(2400) * SECONDS_PER_DAY


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in files("tzdata").joinpath("zones").read_text().split()}


def region(name: str) -> str:
    """The proper spelling of a region's name."""
    found = _names().get(name.replace(" ", "_").lower())
    if found is None:
        raise ArgumentError(f"Unknown time zone: '{name}'")
    return found


@cache
def _rules(name: str) -> ZoneInfo:
    with files("tzdata").joinpath("zoneinfo/" + region(name)).open("rb") as file:
        return ZoneInfo.from_file(file)


def parse_zone(text: str) -> Zone:
    """An offset or a region, as a query writes it."""
    if not re.fullmatch(OFFSET_PATTERN, text):
        try:
            return region(text)
        except ArgumentError as error:
            raise CypherSyntaxError(error.message) from None
    digits = text[1:].replace(":", "").ljust(6, "0")
    minutes = in_range("Zone offset minutes", int(digits[2:4]), 0, 59)
    seconds = in_range("Zone offset seconds", int(digits[4:]), 0, 59)
    offset = in_range("Zone offset", int(digits[:2]) * 3600 + minutes * 60 + seconds, 0, MAX_OFFSET)
    return -offset if text[0] == "-" else offset


def format_offset(offset: int) -> str:
    if not offset:
        return "Z"
    minutes, seconds = divmod(abs(offset), 60)
    text = f"{'-' if offset < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}"
    return f"{text}:{seconds:02}" if seconds else text


def _like(seconds: int, rules: ZoneInfo) -> datetime:
    """A time that the standard library can hold, and at which the same rules apply."""
    if seconds > _AFTER_ALL_RULES:
        seconds = _AFTER_ALL_RULES + (seconds - _AFTER_ALL_RULES) % _CYCLE
    return (_EPOCH + timedelta(seconds=max(seconds, _BEFORE_ALL_RULES))).replace(tzinfo=rules)


def _offset_of(time: datetime) -> int:
    return int((time.utcoffset() or timedelta()).total_seconds())


def offset_at(seconds: int, zone: Zone) -> int:
    """The zone's offset at `seconds` since the epoch in UTC."""
    if isinstance(zone, int):
        return zone
    rules = _rules(zone)
    return _offset_of(rules.fromutc(_like(seconds, rules)))


def offset_now(zone: Zone, clock: Clock) -> int:
    """What a region means for a time without a date."""
    return zone if isinstance(zone, int) else offset_at(clock() // NANOS_PER_SECOND, zone)


def from_utc(seconds: int, nanos: int, zone: Zone) -> DateTime:
    if isinstance(zone, int):
        return DateTime(seconds, nanos, zone)
    zone = region(zone)
    return DateTime(seconds, nanos, offset_at(seconds, zone), zone)


def from_local(seconds: int, nanos: int, zone: Zone, preferred_offset: int | None = None) -> DateTime:
    """From the wall clock's seconds since 1970-01-01T00:00.

    A time that the clocks skipped moves forward by the length of the gap. One that they showed twice has
    `preferred_offset` if that is one of its two, and is otherwise the earlier.
    """
    if isinstance(zone, int):
        return DateTime(seconds - zone, nanos, zone)
    zone = region(zone)
    offset = preferred_offset
    if offset is None or offset_at(seconds - offset, zone) != offset:
        offset = _offset_of(_like(seconds, _rules(zone)))
    return from_utc(seconds - offset, nanos, zone)
