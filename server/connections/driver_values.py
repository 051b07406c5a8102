"""Between the engine's values and the driver's, which hold only the years 1 to 9999."""

from datetime import date, tzinfo
from typing import Any

import pytz
from neo4j import graph, spatial, time
from neo4j.vector import Vector as DriverVector

from ...values.chrono import durations, zones
from ...values.graph import Node, Path, Relationship
from ...values.spatial import SYSTEMS, Point
from ...values.temporal import (
    NANOS_PER_SECOND,
    SECONDS_PER_DAY,
    Date,
    DateTime,
    Duration,
    LocalDateTime,
    LocalTime,
    Time,
)
from ...values.vector import Vector

_SAME = frozenset({str, int, float, bool, bytes, type(None)})
_EPOCH = date(1970, 1, 1).toordinal()
_DTYPES = {"i1": "i8", "i2": "i16", "i4": "i32", "i8": "i64", "f4": "f32", "f8": "f64"}
_OUR_DTYPES = {theirs: ours for ours, theirs in _DTYPES.items()}


def from_driver(value: Any) -> Any:
    if type(value) in _SAME:
        return value
    match value:
        case list():
            return value if _SAME.issuperset(map(type, value)) else list(map(from_driver, value))
        case dict():
            return {key: from_driver(item) for key, item in value.items()}
        case graph.Node():
            return Node(*_identity(value), tuple(sorted(value.labels)), from_driver(dict(value)))
        case graph.Relationship():
            start, end = (_identity(node)[1] for node in value.nodes if node is not None)
            return Relationship(*_identity(value), value.type, start, end, from_driver(dict(value)))
        case graph.Path():
            return Path(tuple(map(from_driver, value.nodes)), tuple(map(from_driver, value.relationships)))
        case time.Date():
            return Date(value.to_ordinal() - _EPOCH)
        case time.Time():
            offset = _offset(value)
            return LocalTime(value.ticks) if offset is None else Time(value.ticks, offset)
        case time.DateTime():
            seconds, nanos = divmod(value.time().ticks, NANOS_PER_SECOND)
            seconds += (value.date().to_ordinal() - _EPOCH) * SECONDS_PER_DAY
            if (offset := _offset(value)) is None:
                return LocalDateTime(seconds, nanos)
            # Only the instant and the zone's name are taken: pytz's rules end in 2037.
            return zones.from_utc(seconds - offset, nanos, getattr(value.tzinfo, "zone", None) or offset)
        case time.Duration():
            return durations.exact(value.months, value.days, value.seconds, value.nanoseconds)
        case spatial.Point():
            return Point(value.srid or 0, *value)
        case DriverVector():
            return Vector(_OUR_DTYPES[value.dtype], value.raw())
    return bytes(value)


def to_driver(value: Any) -> Any:
    if type(value) in _SAME:
        return value
    match value:
        case list():
            return value if _SAME.issuperset(map(type, value)) else list(map(to_driver, value))
        case dict():
            return {key: to_driver(item) for key, item in value.items()}
        case Date():
            return _date(value.days)
        case LocalTime():
            return time.Time.from_ticks(value.nanos)
        case Time():
            return time.Time.from_ticks(value.nanos, _fixed(value.offset))
        case LocalDateTime():
            return _date_time(value.seconds, value.nanos)
        case DateTime():
            zone = pytz.timezone(value.zone) if value.zone else _fixed(value.offset)
            return _date_time(value.seconds, value.nanos).replace(tzinfo=pytz.UTC).as_timezone(zone)
        case Duration():
            return time.Duration(
                months=value.months, days=value.days, seconds=value.seconds, nanoseconds=value.nanos
            )
        case Point():
            kind = spatial.WGS84Point if SYSTEMS[value.srid].geographic else spatial.CartesianPoint
            return kind(value.coordinates)
    return DriverVector(value.data, _DTYPES[value.dtype])  # pyright: ignore


def _identity(entity: graph.Entity) -> tuple[str, int]:
    """The database and the number in an element id. Before Neo4j 5 it is the number alone."""
    kind_and_database, _, number = entity.element_id.rpartition(":")
    return kind_and_database.partition(":")[2], int(number)


def _offset(value: time.Time | time.DateTime) -> int | None:
    offset = value.utcoffset()
    return None if offset is None else int(offset.total_seconds())


def _fixed(offset: int) -> tzinfo:
    if offset % 60:
        raise OverflowError("its offset from UTC is not whole minutes")
    return pytz.FixedOffset(offset // 60)


def _date(days: int) -> time.Date:
    if not 1 <= days + _EPOCH <= date.max.toordinal():
        raise OverflowError("its year is outside 1 to 9999")
    return time.Date.from_ordinal(days + _EPOCH)


def _date_time(seconds: int, nanos: int) -> time.DateTime:
    days, seconds = divmod(seconds, SECONDS_PER_DAY)
    return time.DateTime.combine(_date(days), time.Time.from_ticks(seconds * NANOS_PER_SECOND + nanos))
