"""Points. Storage keeps their fields by position, so the fields are part of the data format."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .errors import ArgumentError


class CoordinateSystem(NamedTuple):
    name: str
    dimensions: int
    geographic: bool


SYSTEMS = {
    4326: CoordinateSystem("wgs-84", 2, geographic=True),
    4979: CoordinateSystem("wgs-84-3d", 3, geographic=True),
    7203: CoordinateSystem("cartesian", 2, geographic=False),
    9157: CoordinateSystem("cartesian-3d", 3, geographic=False),
}
AXES = {"x": 0, "y": 1, "z": 2, "longitude": 0, "latitude": 1, "height": 2}


@dataclass(frozen=True, slots=True)
class Point:
    srid: int
    x: float
    y: float
    z: float | None = None

    @property
    def coordinates(self) -> tuple[float, ...]:
        return (self.x, self.y) if self.z is None else (self.x, self.y, self.z)

    def component(self, key: str) -> Any:
        """As in `place.latitude`. Names ignore case."""
        name = key.lower()
        system = SYSTEMS[self.srid]
        if name == "srid":
            return self.srid
        if name == "crs":
            return system.name
        if name not in AXES:
            raise ArgumentError(f"No such field of a POINT: {key}")
        if AXES[name] >= system.dimensions or not (system.geographic or name in "xyz"):
            raise ArgumentError(f"Field: {key} is not available on a {system.name} point")
        return self.coordinates[AXES[name]]
