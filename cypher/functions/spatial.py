"""Points."""

import math
from typing import Any

from ...values.errors import ArgumentError
from ...values.spatial import AXES, SYSTEMS, Point
from ...values.types import type_name
from ..context import Context
from .function import Library
from .graph import properties

library = Library("Spatial")

_EARTH_RADIUS = 6_378_140.0  # Metres; Neo4j's figure.
_SRIDS = {system.name: srid for srid, system in SYSTEMS.items()}


@library.function("point(input :: MAP | NODE | RELATIONSHIP) :: POINT", needs_context=True)
def point(context: Context, source: Any) -> Point | None:
    """A point from `x`, `y`, `z` or `longitude`, `latitude`, `height`, and optionally `crs` or `srid`."""
    given = properties(context, source)
    if any(value is None for value in given.values()):
        return None
    fields = {key.lower(): value for key, value in given.items()}
    geographic = not {"x", "y"} <= fields.keys()
    if geographic and not {"longitude", "latitude"} <= fields.keys():
        raise ArgumentError("A point must contain either 'x' and 'y' or 'latitude' and 'longitude'")
    for name in AXES.keys() & fields.keys():
        if type(fields[name]) not in (int, float) or not math.isfinite(fields[name]):
            raise ArgumentError(f"Cannot create a point: `{name}` must be a finite number.")
    names = ["longitude", "latitude", "z" if "z" in fields else "height"] if geographic else ["x", "y", "z"]
    x, y, *z = (float(fields[name]) for name in names if name in fields)

    srid = _stated_srid(fields) or _SRIDS[("wgs-84" if geographic else "cartesian") + ("-3d" if z else "")]
    system = SYSTEMS[srid]
    if geographic and not system.geographic:
        raise ArgumentError(
            f"Geographic points do not support the coordinate reference system {system.name}."
        )
    if system.dimensions != 2 + len(z):
        raise ArgumentError(f"Cannot create a {system.name} point from {2 + len(z)} coordinates.")
    if system.geographic:
        if abs(y) > 90:
            raise ArgumentError(f"Cannot create a WGS84 point: the latitude {y} is outside [-90, 90].")
        if abs(x) > 180:
            x = math.fmod(x, 360)
            x -= math.copysign(360, x) if abs(x) > 180 else 0
    return Point(srid, x, y, *z)


def _stated_srid(fields: dict[str, Any]) -> int | None:
    if "crs" in fields and "srid" in fields:
        raise ArgumentError("Cannot specify both CRS and SRID")
    if "crs" in fields:
        crs = fields["crs"]
        if type(crs) is not str or crs.lower() not in _SRIDS:
            raise ArgumentError(f"Unknown coordinate reference system. Known are: {', '.join(_SRIDS)}.")
        return _SRIDS[crs.lower()]
    srid = fields.get("srid")
    if srid is not None and (type(srid) is not int or srid not in SYSTEMS):
        shown = srid if type(srid) is int else type_name(srid)
        raise ArgumentError(f"Unknown coordinate reference system code: {shown}")
    return srid


def _comparable(*points: Any) -> bool:
    return all(type(point) is Point and point.srid == points[0].srid for point in points)


@library.function("point.distance(from :: ANY, to :: ANY) :: FLOAT")
def distance(start: Point, end: Point) -> float | None:
    """The distance between two points of one system: in metres along the Earth, if they are geographic."""
    if not _comparable(start, end):
        return None
    if not SYSTEMS[start.srid].geographic:
        return math.sqrt(sum((a - b) * (a - b) for a, b in zip(start.coordinates, end.coordinates)))
    x1, y1, x2, y2 = map(math.radians, (start.x, start.y, end.x, end.y))
    haversine = math.sin((y2 - y1) / 2) ** 2 + math.cos(y1) * math.cos(y2) * math.sin((x2 - x1) / 2) ** 2
    angle = 2 * math.atan2(math.sqrt(haversine), math.sqrt(max(0.0, 1 - haversine)))
    if start.z is None or end.z is None:
        return _EARTH_RADIUS * angle
    along, up = (_EARTH_RADIUS + (start.z + end.z) / 2) * angle, start.z - end.z
    return math.sqrt(along * along + up * up)


@library.function("point.withinBBox(point :: ANY, lowerLeft :: ANY, upperRight :: ANY) :: BOOLEAN")
def within_box(point: Point, lower: Point, upper: Point) -> bool | None:
    """Whether the point lies in the box. A geographic box may cross the 180th meridian."""
    if not _comparable(point, lower, upper):
        return None
    inside = [a <= x <= b for a, x, b in zip(lower.coordinates, point.coordinates, upper.coordinates)]
    if SYSTEMS[point.srid].geographic and lower.x > upper.x:
        inside[0] = point.x >= lower.x or point.x <= upper.x
    return all(inside)
