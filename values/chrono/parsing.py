"""Temporal values from ISO 8601 text, in its basic and extended forms."""

from functools import cache
from typing import Any

import regex

from ..errors import ArgumentError, CypherSyntaxError
from ..temporal import Date, DateTime, Duration, Instant, LocalDateTime, LocalTime, Time
from ..types import TYPE_NAMES
from . import durations
from .calendar import in_range, to_week
from .components import TIME_RADIX
from .construction import DATE_FORMS
from .moment import UNIT_NANOS, Moment, join
from .zones import OFFSET_PATTERN, Clock, offset_now, parse_zone, region

_DATE = r"""(?:
    (?<year>\d{4}) (?: (?<month>\d\d) (?<day>\d\d)?
                     | W (?<week>\d\d) (?<dayofweek>\d)?
                     | Q (?<quarter>\d) (?<dayofquarter>\d\d)?
                     | (?<ordinalday>\d{3}) )
  | (?<year>\d{4}|[+-]\d{1,9}) (?: - (?<month>\d\d?) (?:- (?<day>\d\d?))?
                                 | -?W (?<week>\d\d?) (?:- (?<dayofweek>\d))?
                                 | -?Q (?<quarter>\d) (?:- (?<dayofquarter>\d\d?))?
                                 | - (?<ordinalday>\d{3}) )? )"""
_FRACTION = r"(?:[.,] (?<fraction>\d{1,9}))?"
_TIME = rf"""(?:
    (?<hour>\d\d?) (?:: (?<minute>\d\d?) (?:: (?<second>\d\d?) {_FRACTION})?)?
  | (?<hour>\d\d) (?<minute>\d\d) (?:(?<second>\d\d) {_FRACTION})? )"""
_ZONE = rf"(?<offset>{OFFSET_PATTERN})? (?:\[ (?<region>[\w~.\ /+-]+) \])?"
_AMOUNT = r"[+-]?\d{1,19}(?:[.,]\d{1,30})?"
_DURATION = rf"""(?<sign>[+-]?) P (?:
    (?:(?<years>{_AMOUNT})Y)? (?:(?<months>{_AMOUNT})M)? (?:(?<weeks>{_AMOUNT})W)? (?:(?<days>{_AMOUNT})D)?
  | (?<years>\d{{4}}) (?<dash>-?) (?<months>\d\d) \g<dash> (?<days>\d\d) )
  (?: T (?=.) (?:
    (?:(?<hours>{_AMOUNT})H)? (?:(?<minutes>{_AMOUNT})M)? (?:(?<seconds>[+-]?\d{{1,19}}) {_FRACTION} S)?
  | (?<hours>\d\d) (?<colon>:?) (?<minutes>\d\d) (?:\g<colon> (?<seconds>\d\d) {_FRACTION})? ) )?"""
_GRAMMARS = {
    Date: _DATE,
    LocalTime: "T?" + _TIME,
    Time: "T?" + _TIME + _ZONE,
    LocalDateTime: f"{_DATE} (?:T {_TIME})?",
    DateTime: f"{_DATE} (?:T {_TIME} {_ZONE})?",
    Duration: _DURATION,
}
# The highest amounts in a duration that is written like a date and a time.
_CLOCK_LIMITS = {"dash": {"months": 12, "days": 31}, "colon": {"hours": 24, "minutes": 60, "seconds": 60}}


@cache
def _pattern(kind: type) -> "regex.Pattern[str]":
    return regex.compile(_GRAMMARS[kind], regex.VERBOSE | regex.ASCII | regex.IGNORECASE)


def _unparsable(kind: type, text: str) -> CypherSyntaxError:
    return CypherSyntaxError(f"Text cannot be parsed to a {TYPE_NAMES[kind]}: {text[:100]!r}")


def _parts(kind: type, text: str) -> dict[str, Any]:
    match = _pattern(kind).fullmatch(text)
    if match is None:
        raise _unparsable(kind, text)
    return {name: part for name, part in match.groupdict().items() if part is not None}


def _fraction_nanos(parts: dict[str, str]) -> int:
    return int(parts.get("fraction", "").ljust(9, "0"))


def _days(parts: dict[str, str]) -> int | None:
    if "year" not in parts:
        return None
    form = next((form for form in DATE_FORMS if form[1] in parts), next(iter(DATE_FORMS)))
    return DATE_FORMS[form][1](*(int(parts[name]) for name in form if name in parts))


def _nanos(parts: dict[str, str]) -> int:
    return _fraction_nanos(parts) + sum(
        in_range(name, int(parts[name]), 0, TIME_RADIX[name] - 1) * UNIT_NANOS[name]
        for name in ("hour", "minute", "second")
        if name in parts
    )


def parse_instant(kind: type[Instant], text: str, clock: Clock) -> Instant:
    parts = _parts(kind, text)
    try:
        days, nanos = _days(parts), _nanos(parts)
        zone = region(parts["region"]) if "region" in parts else None
    except ArgumentError as error:
        raise CypherSyntaxError(f"{error}, in {text[:100]!r}") from None
    if days is not None and "week" in parts and to_week(days)[1] != int(parts["week"]):
        raise ArgumentError(f"Year {parts['year']} does not contain {parts['week']} weeks.")

    offset = int(parse_zone(parts["offset"])) if "offset" in parts else None
    if zone is None:
        return join(kind, Moment(days, nanos, offset, offset))
    value: Any = join(kind, Moment(days, nanos, offset_now(zone, clock) if kind is Time else offset, zone))
    if offset not in (None, value.offset):
        raise ArgumentError(f"Timezone and offset do not match: {text}")
    return value


def parse_duration(text: str) -> Duration:
    parts = _parts(Duration, text)
    written = [unit for unit in durations.UNITS if unit in parts]
    fractional = [unit for unit in written if not parts[unit].lstrip("+-").isdigit()]
    if not written or fractional not in ([], written[-1:]):  # Only the last amount may have a fraction.
        raise _unparsable(Duration, text)
    amounts: dict[str, Any] = {
        unit: float(parts[unit].replace(",", ".")) if unit in fractional else int(parts[unit])
        for unit in written
    }
    for separator, limits in _CLOCK_LIMITS.items():
        if separator in parts:
            for unit, highest in limits.items():
                in_range(unit, amounts.get(unit, 0), 0, highest)
    amounts["nanoseconds"] = _fraction_nanos(parts) * (-1 if parts.get("seconds", "").startswith("-") else 1)
    duration = durations.from_map(amounts)
    return durations.times(duration, -1) if parts["sign"] == "-" else duration
