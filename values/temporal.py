"""Temporal values. Storage keeps their fields by position, so the fields are part of the data format."""

from dataclasses import dataclass

NANOS_PER_SECOND = 1_000_000_000
SECONDS_PER_DAY = 86_400
NANOS_PER_DAY = SECONDS_PER_DAY * NANOS_PER_SECOND
SECONDS_PER_MONTH = 2_629_746  # On average, over the calendar's 400 years.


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

    @property
    def average_seconds(self) -> int:
        return self.months * SECONDS_PER_MONTH + self.days * SECONDS_PER_DAY + self.seconds


Instant = Date | LocalTime | Time | LocalDateTime | DateTime
