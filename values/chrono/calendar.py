"""The proleptic Gregorian calendar, on days since 1970-01-01.

The calendar repeats every 400 years, weekdays included, so any date can be worked out by the standard
library after a shift by whole cycles.
"""

from calendar import isleap
from datetime import date

from ..errors import ArgumentError

MAX_YEAR = 999_999_999
CYCLE_DAYS = 146_097
_EPOCH_ORDINAL = date(1970, 1, 1).toordinal()
_MONTH_DAYS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


def in_range(field: str, value: int, lowest: int, highest: int) -> int:
    if not lowest <= value <= highest:
        raise ArgumentError(f"Invalid value for {field} (valid values {lowest} - {highest}): {value}")
    return value


def month_length(year: int, month: int) -> int:
    return _MONTH_DAYS[month - 1] + (month == 2 and isleap(year))


def _first_of_month(year: int, month: int) -> int:
    cycles, year = divmod(year - 1, 400)
    return date(year + 1, month, 1).toordinal() - _EPOCH_ORDINAL + cycles * CYCLE_DAYS


MIN_DAY = _first_of_month(-MAX_YEAR, 1)
MAX_DAY = _first_of_month(MAX_YEAR + 1, 1) - 1


def to_calendar(days: int) -> tuple[int, int, int]:
    """Year, month and day."""
    cycles, days = divmod(days + _EPOCH_ORDINAL - 1, CYCLE_DAYS)
    shifted = date.fromordinal(days + 1)
    return shifted.year + 400 * cycles, shifted.month, shifted.day


def from_calendar(year: int, month: int = 1, day: int = 1) -> int:
    in_range("Year", year, -MAX_YEAR, MAX_YEAR)
    in_range("MonthOfYear", month, 1, 12)
    return _first_of_month(year, month) + in_range("DayOfMonth", day, 1, month_length(year, month)) - 1


def day_of_week(days: int) -> int:
    """Monday is 1."""
    return (days + 3) % 7 + 1


def to_week(days: int) -> tuple[int, int, int]:
    """ISO week-based year, week, and day of the week. A week belongs to the year of its Thursday."""
    weekday = day_of_week(days)
    year, day = to_ordinal(days - weekday + 4)
    return year, (day + 6) // 7, weekday


def from_week(year: int, week: int = 1, day: int = 1) -> int:
    fourth = from_calendar(year, 1, 4)
    in_range("WeekOfWeekBasedYear", week, 1, 53)
    return fourth - day_of_week(fourth) + (week - 1) * 7 + in_range("DayOfWeek", day, 1, 7)


def to_quarter(days: int) -> tuple[int, int, int]:
    """Year, quarter, and day of the quarter."""
    year, month, _ = to_calendar(days)
    quarter = (month + 2) // 3
    return year, quarter, days - _first_of_month(year, quarter * 3 - 2) + 1


def from_quarter(year: int, quarter: int = 1, day: int = 1) -> int:
    month = in_range("QuarterOfYear", quarter, 1, 4) * 3 - 2
    length = sum(month_length(year, month + ahead) for ahead in range(3))
    return from_calendar(year, month) + in_range("DayOfQuarter", day, 1, length) - 1


def to_ordinal(days: int) -> tuple[int, int]:
    """Year, and day of the year."""
    year = to_calendar(days)[0]
    return year, days - _first_of_month(year, 1) + 1


def from_ordinal(year: int, day: int = 1) -> int:
    return from_calendar(year) + in_range("DayOfYear", day, 1, 365 + isleap(year)) - 1


def add_months(days: int, months: int) -> int:
    """A day that the new month lacks becomes its last."""
    if not months:
        return days
    year, month, day = to_calendar(days)
    year, month = divmod(year * 12 + month - 1 + months, 12)
    return _first_of_month(year, month + 1) + min(day, month_length(year, month + 1)) - 1
