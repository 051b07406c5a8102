"""Points. Storage keeps their fields by position, so the fields are part of the data format."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Point:
    srid: int
    x: float
    y: float
    z: float | None = None
