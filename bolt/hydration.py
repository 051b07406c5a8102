"""The structures that a client may send, checked and turned into values."""

from collections.abc import Callable
from typing import Any

from ..values.chrono import durations, zones
from ..values.chrono.calendar import MAX_DAY, MIN_DAY
from ..values.errors import ArgumentError, CypherTypeError
from ..values.spatial import SYSTEMS, Point
from ..values.temporal import NANOS_PER_SECOND, SECONDS_PER_DAY, Date, LocalDateTime, LocalTime, Time
from ..values.vector import Vector
from . import structures as tags
from .errors import MalformedMessage
from .structures import Dialect

_DAYS = range(MIN_DAY, MAX_DAY + 1)
_SECONDS = range(_DAYS.start * SECONDS_PER_DAY, _DAYS.stop * SECONDS_PER_DAY)
_NANOS = range(NANOS_PER_SECOND)
_NANOS_OF_DAY = range(SECONDS_PER_DAY * NANOS_PER_SECOND)
_OFFSETS = range(-zones.MAX_OFFSET, zones.MAX_OFFSET + 1)
_VECTOR_TYPES = {marker: dtype for dtype, marker in tags.VECTOR_TYPES.items()}


def _zoned(make: Callable[[int, int, zones.Zone], Any]) -> Callable[[int, int, str], Any]:
    """A zone's name may spell an offset, such as '+01:00'."""
    return lambda seconds, nanos, name: make(seconds, nanos, zones.parse_zone(name))


def _point(srid: int, *coordinates: float) -> Point:
    if srid not in SYSTEMS or SYSTEMS[srid].dimensions != len(coordinates):
        raise ArgumentError(f"{srid} is not the SRID of a {len(coordinates)}D coordinate reference system.")
    return Point(srid, *coordinates)


def _vector(marker: bytes, data: bytes) -> Vector:
    dtype = _VECTOR_TYPES.get(marker)
    if dtype is None or len(data) % int(dtype[1]):
        raise ArgumentError("A Vector's element type is unknown, or its data is not whole elements.")
    return Vector(dtype, data)


# By tag: a name, a maker, and for each field its type or, if it is an integer, its range.
_STRUCTURES: dict[int, tuple[str, Callable[..., Any], tuple[type | range, ...]]] = {
    tags.DATE: ("Date", Date, (_DAYS,)),
    tags.TIME: ("Time", Time, (_NANOS_OF_DAY, _OFFSETS)),
    tags.LOCAL_TIME: ("LocalTime", LocalTime, (_NANOS_OF_DAY,)),
    tags.LOCAL_DATE_TIME: ("LocalDateTime", LocalDateTime, (_SECONDS, _NANOS)),
    tags.DATE_TIME: ("DateTime", zones.from_utc, (_SECONDS, _NANOS, _OFFSETS)),
    tags.ZONED_DATE_TIME: ("DateTime", _zoned(zones.from_utc), (_SECONDS, _NANOS, str)),
    tags.LEGACY_DATE_TIME: ("DateTime", zones.from_local, (_SECONDS, _NANOS, _OFFSETS)),
    tags.LEGACY_ZONED_DATE_TIME: ("DateTime", _zoned(zones.from_local), (_SECONDS, _NANOS, str)),
    tags.DURATION: ("Duration", durations.exact, (int, int, int, int)),
    tags.POINT_2D: ("Point", _point, (int, float, float)),
    tags.POINT_3D: ("Point", _point, (int, float, float, float)),
    tags.VECTOR: ("Vector", _vector, (bytes, bytes)),
}
_GRAPH_TAGS = (tags.NODE, tags.RELATIONSHIP, tags.UNBOUND_RELATIONSHIP, tags.PATH)


def _exists(tag: int, dialect: Dialect) -> bool:
    if tag in (tags.DATE_TIME, tags.ZONED_DATE_TIME):
        return dialect.utc
    if tag in (tags.LEGACY_DATE_TIME, tags.LEGACY_ZONED_DATE_TIME):
        return not dialect.utc
    return dialect.vectors if tag == tags.VECTOR else tag in _STRUCTURES


def hydrate(tag: int, fields: list[Any], dialect: Dialect) -> Any:
    if tag in _GRAPH_TAGS:
        raise CypherTypeError("A node, relationship or path cannot be a parameter. Pass its element id.")
    if not _exists(tag, dialect):
        raise MalformedMessage(f"0x{tag:02X} is not the tag of a structure in this version of Bolt.")
    name, make, expected = _STRUCTURES[tag]
    if list(map(type, fields)) != [int if isinstance(rule, range) else rule for rule in expected]:
        raise MalformedMessage(f"A {name} structure has the wrong fields.")
    for field, rule in zip(fields, expected):
        if isinstance(rule, range) and field not in rule:
            raise ArgumentError(f"{field} is out of range in a {name}.")
    return make(*fields)
