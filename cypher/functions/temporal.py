"""Dates, times and durations. The default zone is UTC."""

from functools import partial
from typing import Any

from ...values.chrono import between, construction, durations, parsing
from ...values.chrono.calendar import in_range
from ...values.chrono.moment import at_epoch
from ...values.errors import ProcedureCallFailed
from ...values.temporal import (
    NANOS_PER_SECOND,
    Date,
    DateTime,
    Duration,
    Instant,
    LocalDateTime,
    LocalTime,
    Time,
)
from ...values.types import TYPE_NAMES, type_name
from ..context import Context
from .function import Library

library = Library("Temporal")

_KINDS = {
    "date": Date,
    "localtime": LocalTime,
    "time": Time,
    "localdatetime": LocalDateTime,
    "datetime": DateTime,
}
_NOW: Any = object()


def _invalid_call(name: str, value: Any) -> ProcedureCallFailed:
    return ProcedureCallFailed(f"Invalid call signature for {name}: it cannot take a {type_name(value)}")


def _instant(kind: type[Instant], context: Context, value: Any = _NOW) -> Instant:
    clock = partial(context.now, "statement")
    if type(value) is str:
        return parsing.parse_instant(kind, value, clock)
    if type(value) is dict:
        return construction.from_map(kind, value, clock)
    if isinstance(value, Instant):
        return construction.convert(kind, value)
    if value is _NOW:
        return construction.current(kind, clock)
    raise _invalid_call(TYPE_NAMES[kind], value)


def _read_clock(kind: type[Instant], clock: Any, context: Context, zone: Any = "Z") -> Instant:
    if type(zone) is not str:
        raise _invalid_call(f"the {clock} clock", zone)
    return construction.current(kind, partial(context.now, clock), zone)


def _truncate(
    kind: type[Instant], context: Context, unit: Any, value: Any = _NOW, fields: Any = None
) -> Instant:
    clock = partial(context.now, "statement")
    if value is _NOW:
        value = construction.current(DateTime, clock)
    if unit is None or not isinstance(value, Instant):
        raise _invalid_call("truncate", None if unit is None else value)
    return construction.truncate(kind, unit, value, fields or {}, clock)


def _between(measure: Any, start: Any, end: Any) -> Duration:
    for value in (start, end):
        if not isinstance(value, Instant):
            raise _invalid_call("a duration between instants", value)
    return measure(start, end)


for _name, _kind in _KINDS.items():
    _type = TYPE_NAMES[_kind]
    library.function(
        f"{_name}(input? :: ANY) :: {_type}",
        description=f"A {_type} from text, a map of fields or another instant; by default the current one.",
        needs_context=True,
    )(partial(_instant, _kind))
    library.function(
        f"{_name}.truncate(unit :: STRING, input? :: ANY, fields? :: MAP) :: {_type}",
        description=f"The {_type} at which the unit that holds the input starts, with `fields` assigned.",
        propagates_null=False,
        needs_context=True,
    )(partial(_truncate, _kind))
    for _clock in ("statement", "transaction", "realtime"):
        library.function(
            f"{_name}.{_clock}(timezone? :: ANY) :: {_type}",
            description=f"The current {_type} by the {_clock} clock.",
            deterministic=False,
            needs_context=True,
        )(partial(_read_clock, _kind, _clock))

for _name, _measure, _units in (
    ("between", between.between, "months, days and seconds"),
    ("inMonths", between.in_months, "whole months"),
    ("inDays", between.in_days, "whole days"),
    ("inSeconds", between.in_seconds, "seconds"),
):
    library.function(
        f"duration.{_name}(from :: ANY, to :: ANY) :: DURATION",
        description=f"The DURATION from one instant to another, in {_units}.",
    )(partial(_between, _measure))


@library.function("duration(input :: ANY) :: DURATION")
def duration(value: Any) -> Duration:
    """A DURATION from text or from a map of amounts."""
    if type(value) is str:
        return parsing.parse_duration(value)
    if type(value) is dict:
        return durations.from_map(value)
    raise _invalid_call("DURATION", value)


@library.function(
    "datetime.fromepoch(seconds :: INTEGER | FLOAT, nanoseconds :: INTEGER | FLOAT) :: ZONED DATETIME",
    propagates_null=False,
)
def from_epoch(seconds: Any, nanos: Any) -> DateTime:
    """The instant at these seconds and nanoseconds since 1970, in UTC."""
    for value in (seconds, nanos):
        if type(value) is not int:
            raise _invalid_call("datetime.fromepoch", value)
    return at_epoch(seconds * NANOS_PER_SECOND + in_range("nanosecond", nanos, 0, NANOS_PER_SECOND - 1), 0)


@library.function(
    "datetime.fromepochmillis(milliseconds :: INTEGER | FLOAT) :: ZONED DATETIME", propagates_null=False
)
def from_epoch_millis(millis: Any) -> DateTime:
    """The instant at these milliseconds since 1970, in UTC."""
    if type(millis) is not int:
        raise _invalid_call("datetime.fromepochmillis", millis)
    return at_epoch(millis * 1_000_000, 0)


@library.function("timestamp() :: INTEGER", category="Scalar", deterministic=False, needs_context=True)
def timestamp(context: Context) -> int:
    """The milliseconds from 1970 to the start of the statement."""
    return context.now("statement") // 1_000_000
