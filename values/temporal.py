"""Temporal values. Storage keeps their fields by position, so the fields are part of the data format."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Date:
    days: int  # Since 1970-01-01.


@dataclass(frozen=True, slots=True)
class LocalTime:
    nanos: int  # Since midnight.


@dataclass(frozen=True, slots=True)
class Time:
    nanos: int  # Since local midnight.
    offset: int  # Seconds east of UTC.


@dataclass(frozen=True, slots=True)
class LocalDateTime:
    seconds: int  # Since 1970-01-01T00:00.
    nanos: int


@dataclass(frozen=True, slots=True)
class DateTime:
    seconds: int  # Since the epoch, in UTC.
    nanos: int
    offset: int  # Seconds east of UTC; with a zone, its offset at this instant.
    zone: str | None = None


@dataclass(frozen=True, slots=True)
class Duration:
    months: int
    days: int
    seconds: int
    nanos: int  # From 0 to 999,999,999.
