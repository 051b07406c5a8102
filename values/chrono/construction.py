"""Instants from maps of fields, from other instants, and by truncation.

A map may *select* parts of other instants (`date`, `time`, `datetime`) and *assign* single fields over them.
What is not selected must be assigned from the largest unit down; the smaller units then start from zero.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from ..errors import ArgumentError, CypherTypeError
from ..temporal import NANOS_PER_DAY, NANOS_PER_SECOND, DateTime, Instant, Time
from ..types import TYPE_NAMES, type_name
from . import calendar
from .components import TIME_RADIX
from .moment import UNIT_NANOS, WITH_DATE, WITH_TIME, WITH_ZONE, Moment, at_epoch, epoch_nanos, join, split
from .zones import Clock, Zone, offset_now, parse_zone

Fields = dict[str, Any]  # By lower-case name.

# The ways to name a day within a year.
DATE_FORMS: dict[tuple[str, ...], tuple[Callable[[int], tuple[int, ...]], Callable[..., int]]] = {
    ("year", "month", "day"): (calendar.to_calendar, calendar.from_calendar),
    ("year", "week", "dayofweek"): (calendar.to_week, calendar.from_week),
    ("year", "quarter", "dayofquarter"): (calendar.to_quarter, calendar.from_quarter),
    ("year", "ordinalday"): (calendar.to_ordinal, calendar.from_ordinal),
}
_DATE_FIELDS = frozenset(name for form in DATE_FORMS for name in form)
_TIME_FIELDS = frozenset(UNIT_NANOS)
_FRACTIONS = ("millisecond", "microsecond", "nanosecond")
_EPOCH_NANOS = {"epochseconds": NANOS_PER_SECOND, "epochmillis": 1_000_000}
_SYNONYMS = {"weekday": "dayofweek", "quarterday": "dayofquarter"}
_NUMBERS = _DATE_FIELDS | _TIME_FIELDS | _EPOCH_NANOS.keys()
_YEARS_IN = {"millennium": 1000, "century": 100, "decade": 10, "year": 1}


def from_map(kind: type[Instant], given: dict[str, Any], clock: Clock) -> Instant:
    fields = _read(kind, given)
    zone = _zone(fields.pop("timezone")) if "timezone" in fields else None
    if not fields:
        if zone is None:
            raise ArgumentError("At least one temporal unit must be specified.")
        return current(kind, clock, zone)
    if zone is not None and kind not in WITH_ZONE:
        raise CypherTypeError("Cannot assign time zone if also assigning other fields.")
    selected = _selected(fields)
    moment = _assign(kind, selected, fields)
    if zone is None:
        return join(kind, moment)
    if kind is Time:
        offset = offset_now(zone, clock)
        shift = 0 if moment.offset is None else (offset - moment.offset) * NANOS_PER_SECOND
        return Time(((moment.nanos or 0) + shift) % NANOS_PER_DAY, offset)
    if selected.zone is None:
        return join(kind, moment._replace(zone=zone))
    return at_epoch(epoch_nanos(split(join(kind, moment))), zone)


def current(kind: type[Instant], clock: Clock, zone: Any = 0) -> Instant:
    return join(kind, split(at_epoch(clock(), parse_zone(zone) if isinstance(zone, str) else zone)))


def convert(kind: type[Instant], value: Instant) -> Instant:
    """The parts of `value` that this kind has."""
    if kind in WITH_DATE:
        _part("date", value)
    if kind in WITH_TIME:
        _part("time", value)
    return join(kind, split(value))


def truncate(kind: type[Instant], unit: str, value: Instant, given: dict[str, Any], clock: Clock) -> Instant:
    unit = unit.lower()
    moment = split(value)
    if unit in UNIT_NANOS:
        if kind not in WITH_TIME or moment.nanos is None:
            raise CypherTypeError(
                f"Cannot truncate a {type_name(value)} to the {unit} as a {TYPE_NAMES[kind]}."
            )
        moment = moment._replace(nanos=moment.nanos - moment.nanos % UNIT_NANOS[unit])
    else:
        moment = moment._replace(days=_first_day(unit, moment.days or 0), nanos=0)
        if kind not in WITH_DATE and unit != "day":
            raise CypherTypeError(f"Unit is too large to be used for truncation of a time: {unit}")
    if type(value) not in (WITH_DATE if kind in WITH_DATE else WITH_TIME):
        raise CypherTypeError(f"Cannot truncate a {type_name(value)} to a {TYPE_NAMES[kind]}.")

    fields = _read(kind, given)
    if not fields.keys() <= _DATE_FIELDS | _TIME_FIELDS | {"timezone"}:
        raise ArgumentError("A truncated value can only be given single fields and a time zone.")
    if "timezone" in fields:
        if kind not in WITH_ZONE:
            raise CypherTypeError("Cannot assign time zone if also assigning other fields.")
        zone = _zone(fields.pop("timezone"))
        moment = moment._replace(zone=zone, offset=offset_now(zone, clock) if kind is Time else moment.offset)
    if unit in _FRACTIONS and not fields.keys().isdisjoint(_FRACTIONS[_FRACTIONS.index(unit) + 1 :]):
        # The digits that the truncation kept stand in front of those assigned.
        for name in _FRACTIONS[: _FRACTIONS.index(unit) + 1]:
            fields.setdefault(name, (moment.nanos or 0) // UNIT_NANOS[name] % 1000)
    return join(kind, _assign(kind, moment, fields))


def _first_day(unit: str, days: int) -> int:
    if unit in _YEARS_IN:
        year = calendar.to_calendar(days)[0]
        return calendar.from_calendar(int(year / _YEARS_IN[unit]) * _YEARS_IN[unit])
    match unit:
        case "weekyear":
            return calendar.from_week(calendar.to_week(days)[0])
        case "quarter":
            return days - calendar.to_quarter(days)[2] + 1
        case "month":
            return days - calendar.to_calendar(days)[2] + 1
        case "week":
            return days - calendar.day_of_week(days) + 1
        case "day":
            return days
    raise ArgumentError(f"Unsupported unit: {unit}")


def _read(kind: type[Instant], given: dict[str, Any]) -> Fields:
    fields = {_SYNONYMS.get(key.lower(), key.lower()): value for key, value in given.items()}
    for name, value in fields.items():
        if name in _DATE_FIELDS or name == "date":
            fits = kind in WITH_DATE
        elif name in _TIME_FIELDS or name == "time":
            fits = kind in WITH_TIME
        elif name in _EPOCH_NANOS:
            fits = kind is DateTime
        elif name in ("datetime", "timezone"):
            fits = name == "timezone" or (kind in WITH_DATE and kind in WITH_TIME)
        else:
            raise ArgumentError(f"No such field: {name}")
        if not fits:
            raise CypherTypeError(f"Not supported for a {TYPE_NAMES[kind]}: {name}")
        if value is None and name != "year" and name in _DATE_FIELDS | _TIME_FIELDS:
            fields[name] = 1 if name in _DATE_FIELDS else 0
        elif name in _NUMBERS and type(value) is not int:
            raise ArgumentError(f"{name} must be an integer value, but was a {type_name(value)}")
    return fields


def _zone(value: Any) -> Zone:
    if type(value) is not str:
        raise ArgumentError(f"timezone must be a string, but was a {type_name(value)}")
    return parse_zone(value)


def _part(name: str, value: Any) -> Moment:
    if not isinstance(value, Instant):
        raise ArgumentError(f"Cannot construct a {name} from a {type_name(value)}")
    if type(value) not in (WITH_DATE if name == "date" else WITH_TIME):
        raise CypherTypeError(f"Cannot get the {name} of a {type_name(value)}")
    return split(value)


def _selected(fields: Fields) -> Moment:
    whole = [name for name in ("datetime", *_EPOCH_NANOS) if name in fields]
    if len(whole) > 1 or (whole and ("date" in fields or "time" in fields)):
        raise ArgumentError(f"{whole[0]} cannot be selected together with another date or time.")
    if whole and whole[0] in _EPOCH_NANOS:
        return split(at_epoch(fields[whole[0]] * _EPOCH_NANOS[whole[0]], 0))
    parts = {
        name: _part(name, fields[key])
        for name in ("date", "time")
        for key in whole or [name]
        if key in fields
    }
    return parts.get("time", Moment())._replace(days=parts.get("date", Moment()).days)


def _assign(kind: type[Instant], moment: Moment, fields: Fields) -> Moment:
    timed = not _TIME_FIELDS.isdisjoint(fields)
    if kind in WITH_DATE:
        moment = moment._replace(
            days=_assign_date(moment.days, fields, complete=timed or moment.nanos is not None)
        )
    return moment._replace(nanos=_assign_time(moment.nanos, fields)) if timed else moment


def _check_no_gap(present: dict[str, bool]) -> None:
    first = next(iter(present))
    if not present[first]:
        raise ArgumentError(f"{first} must be specified")
    for larger, smaller in pairwise(present):
        if present[smaller] and not present[larger]:
            raise ArgumentError(f"{smaller} cannot be specified without {larger}")


def _assign_date(days: int | None, fields: Fields, complete: bool) -> int:
    named = _DATE_FIELDS.intersection(fields)
    form = next((form for form in DATE_FORMS if named.issubset(form)), None)
    if form is None:
        raise CypherTypeError(
            f"These fields cannot be assigned together: {', '.join(sorted(named - {'year'}))}"
        )
    take_apart, put_together = DATE_FORMS[form]
    if days is None:
        _check_no_gap({name: name in named for name in form} | {"a time": complete})
        return put_together(*(fields[name] for name in form if name in named))
    if "week" not in named:
        # A move by years, quarters or months keeps the day of the month, as far as the new month has it.
        days = (
            calendar.add_months(days, 12 * (fields["year"] - calendar.to_calendar(days)[0]))
            if "year" in named
            else days
        )
        for name, months, count in (("quarter", 3, 4), ("month", 1, 12)):
            if name in named:
                target = calendar.in_range(name, fields[name], 1, count)
                days = calendar.add_months(days, months * (target - take_apart(days)[1]))
        named &= {form[-1]}
    return put_together(
        *(fields[name] if name in named else old for name, old in zip(form, take_apart(days)))
    )


def _assign_time(nanos: int | None, fields: Fields) -> int:
    fractions = [name for name in _FRACTIONS if name in fields]
    if nanos is None:
        _check_no_gap(
            {name: name in fields for name in ("hour", "minute", "second")} | {"subsecond": bool(fractions)}
        )
        nanos = 0
    for name in ("hour", "minute", "second"):
        if name in fields:
            unit, radix = UNIT_NANOS[name], TIME_RADIX[name]
            nanos += (calendar.in_range(name, fields[name], 0, radix - 1) - nanos // unit % radix) * unit
    if fractions:
        nanos -= nanos % NANOS_PER_SECOND
        for larger, name in pairwise(["second", *fractions]):
            highest = UNIT_NANOS[larger] // UNIT_NANOS[name] - 1
            nanos += calendar.in_range(name, fields[name], 0, highest) * UNIT_NANOS[name]
    return nanos
