"""Temporal values exactly as a server sent them.

The driver's own classes drop the seconds of an offset and refuse years outside 1 to 9999, which would hide
differences. Connections opened under `exact_temporals()` give each value as its ISO 8601 text instead.
"""

import datetime
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from unittest.mock import patch
from zoneinfo import ZoneInfo

from neo4j._codec.hydration.bolt.v1 import temporal as since_bolt_3
from neo4j._codec.hydration.bolt.v2 import temporal as since_bolt_5

BILLION = 10**9
DAY = 86_400
CYCLE = 146_097  # The calendar repeats after 400 years, which have this many days.


@dataclass(frozen=True)
class Temporal:
    text: str

    def __repr__(self):
        return f"<{self.text}>"


@contextmanager
def exact_temporals():
    def reader(format_fields):
        return lambda *fields: Temporal(format_fields(*fields))

    with (
        patch.multiple(
            since_bolt_3,
            hydrate_date=reader(_date),
            hydrate_time=reader(_time),
            hydrate_duration=reader(_duration),
        ),
        patch.multiple(since_bolt_5, hydrate_datetime=reader(_datetime)),
    ):
        yield


def _date(days):
    cycles, days = divmod(days, CYCLE)
    date = datetime.date(1970, 1, 1) + datetime.timedelta(days)
    year = date.year + 400 * cycles
    return (f"{year:04}" if 0 <= year <= 9999 else f"{year:+05}") + f"-{date:%m-%d}"


def _time(nanos, offset=None):
    seconds, nanos = divmod(nanos, BILLION)
    text = _clock(seconds, always_seconds=nanos != 0)
    if nanos:
        text += "." + f"{nanos:09}".removesuffix("000").removesuffix("000")
    if offset is None:
        return text
    return text + ("Z" if offset == 0 else "+-"[offset < 0] + _clock(abs(offset)))


def _clock(seconds, always_seconds=False):
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}"
    return f"{text}:{seconds % 60:02}" if always_seconds or seconds % 60 else text


def _datetime(seconds, nanos, zone=None):
    named = isinstance(zone, str)
    offset = _offset(zone, seconds) if named else zone
    days, seconds = divmod(seconds + (offset or 0), DAY)
    return f"{_date(days)}T{_time(seconds * BILLION + nanos, offset)}" + (f"[{zone}]" if named else "")


def _offset(zone, seconds):
    # Outside Python's years, the rules are those of the same day in the nearest cycle.
    cycle = CYCLE * DAY
    seconds = seconds % cycle + cycle * min(max(seconds // cycle, -3), 3)
    return int(datetime.datetime.fromtimestamp(seconds, _zone(zone)).utcoffset().total_seconds())


@cache
def _zone(name):
    # Not the system's data, which before 1970 differs from one distribution to another.
    with files("tzdata").joinpath("zoneinfo", name).open("rb") as file:
        return ZoneInfo.from_file(file)


def _duration(months, days, seconds, nanos):
    years, months = _split(months, 12)
    hours, nanos = _split(seconds * BILLION + nanos, 3600 * BILLION)
    minutes, nanos = _split(nanos, 60 * BILLION)
    date = "".join(f"{count}{unit}" for count, unit in zip((years, months, days), "YMD") if count)
    time = "".join(f"{count}{unit}" for count, unit in zip((hours, minutes), "HM") if count)
    if nanos:
        digits = f"{abs(nanos) // BILLION}.{abs(nanos) % BILLION:09}".rstrip("0").rstrip(".")
        time += f"{'-' * (nanos < 0)}{digits}S"
    return f"P{date}{'T' * bool(time)}{time}" if date or time else "PT0S"


def _split(amount, unit):
    """Like divmod, but both parts keep the sign of `amount`."""
    whole, rest = divmod(abs(amount), unit)
    return (whole, rest) if amount >= 0 else (-whole, -rest)
