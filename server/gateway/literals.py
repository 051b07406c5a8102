"""Temporal values and points as a type name and text, spelled as in Neo4j's Query API."""

import re
from math import isfinite
from time import time_ns
from typing import Any

from ...values.chrono.formatting import format_duration, format_instant
from ...values.chrono.parsing import parse_duration, parse_instant
from ...values.errors import ArgumentError
from ...values.spatial import SYSTEMS, Point
from ...values.temporal import Date, DateTime, Duration, LocalDateTime, LocalTime, Time
from ...values.text import format_float

_INSTANTS = {
    "Date": Date,
    "LocalTime": LocalTime,
    "Time": Time,
    "LocalDateTime": LocalDateTime,
    "OffsetDateTime": DateTime,
    "ZonedDateTime": DateTime,
}
_POINT = re.compile(r"SRID=(\d{1,9});\s*POINT\s*(?:Z\s*)?\(([^()]*)\)")


def to_literal(value: Any) -> tuple[str, str]:
    match value:
        case Point():
            coordinates = " ".join(map(format_float, value.coordinates))
            return "Point", f"SRID={value.srid};POINT {'' if value.z is None else 'Z '}({coordinates})"
        case Duration():
            return "Duration", format_duration(value)
        case DateTime():
            return "OffsetDateTime" if value.zone is None else "ZonedDateTime", format_instant(value)
    return type(value).__name__, format_instant(value)


def from_literal(kind: str, text: str) -> Any:
    if kind in _INSTANTS:
        return parse_instant(_INSTANTS[kind], text, time_ns)
    if kind == "Duration":
        return parse_duration(text)
    if kind == "Point":
        return _parse_point(text)
    raise ArgumentError(f"A value of type `{kind[:40]}` cannot be sent to the server.")


def _parse_point(text: str) -> Point:
    if match := _POINT.fullmatch(text):
        srid, words = int(match[1]), match[2].split()
        try:
            coordinates = [float(word) for word in words]
        except ValueError:
            coordinates = []
        if (
            srid in SYSTEMS
            and len(coordinates) == SYSTEMS[srid].dimensions
            and all(map(isfinite, coordinates))
        ):
            return Point(srid, *coordinates)
    raise ArgumentError("A point is written like `SRID=7203;POINT (1.0 2.5)`, with a known SRID.")
