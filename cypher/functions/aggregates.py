"""Aggregates. Each class is the state of one group, and skips nulls."""

import math
from typing import Any

from ...values.chrono import durations
from ...values.errors import ArgumentError, CypherTypeError
from ...values.limits import MAX_INTEGER, MAX_LIST_SIZE, MIN_INTEGER, check_list_size
from ...values.operators import add
from ...values.order import sort_key
from ...values.temporal import SECONDS_PER_DAY, Duration
from ...values.types import type_mismatch
from .function import Library

library = Library("Aggregating")

_NUMBERS = (int, float)


def _number(value: Any, function: str) -> float:
    if type(value) not in _NUMBERS:
        raise type_mismatch("INTEGER or FLOAT", value, function)
    return value


def _check_summand(value: Any, so_far: Any) -> None:
    if type(value) is not Duration:
        _number(value, "sum() or avg()")
    if so_far is not None and (type(value) is Duration) != (type(so_far) is Duration):
        raise CypherTypeError("sum() and avg() cannot mix numbers and durations")


@library.function("count(input :: ANY) :: INTEGER", aggregate=True)
class Count:
    """The number of values."""

    __slots__ = ("count",)

    def __init__(self) -> None:
        self.count = 0

    def add(self, value: Any) -> None:
        if value is not None:
            self.count += 1

    def result(self) -> int:
        return self.count


@library.function("collect(input :: ANY) :: LIST<ANY>", aggregate=True)
class Collect:
    """The values, as a list."""

    __slots__ = ("values",)

    def __init__(self) -> None:
        self.values: list[Any] = []

    def add(self, value: Any) -> None:
        if value is not None:
            self.values.append(value)
            if len(self.values) > MAX_LIST_SIZE:
                check_list_size(len(self.values))

    def result(self) -> Any:
        return self.values


@library.function("sum(input :: INTEGER | FLOAT | DURATION) :: INTEGER | FLOAT | DURATION", aggregate=True)
class Sum:
    """The sum of numbers or of durations. A sum too large for an integer is a float."""

    __slots__ = ("count", "total")

    def __init__(self) -> None:
        self.count = 0
        self.total: Any = None  # A sum of integers stays exact, beyond 64 bits too.

    def add(self, value: Any) -> None:
        if value is None:
            return
        total = self.total
        if type(value) is not type(total):
            _check_summand(value, total)
        self.count += 1
        self.total = (
            value if total is None else add(total, value) if type(value) is Duration else total + value
        )

    def result(self) -> Any:
        total = self.total or 0
        return float(total) if type(total) is int and not MIN_INTEGER <= total <= MAX_INTEGER else total


@library.function("avg(input :: INTEGER | FLOAT | DURATION) :: INTEGER | FLOAT | DURATION", aggregate=True)
class Average(Sum):
    """The mean of numbers or of durations."""

    __slots__ = ()

    def result(self) -> Any:
        if type(self.total) is Duration:
            mean = durations.divided(self.total, self.count)
            days = max(0, mean.seconds // SECONDS_PER_DAY)  # As Neo4j does, for positive hours only.
            return durations.exact(
                mean.months, mean.days + days, mean.seconds - days * SECONDS_PER_DAY, mean.nanos
            )
        return self.total / self.count if self.count else None


@library.function("min(input :: ANY) :: ANY", aggregate=True)
class Minimum:
    """The value that ORDER BY would put first."""

    __slots__ = ("key", "value")

    def __init__(self) -> None:
        self.key: Any = None
        self.value: Any = None

    def add(self, value: Any) -> None:
        if value is not None:
            key = sort_key(value)
            if self.key is None or key < self.key:
                self.key, self.value = key, value

    def result(self) -> Any:
        return self.value


@library.function("max(input :: ANY) :: ANY", aggregate=True)
class Maximum(Minimum):
    """The value that ORDER BY would put last."""

    __slots__ = ()

    def add(self, value: Any) -> None:
        if value is not None:
            key = sort_key(value)
            if self.key is None or key > self.key:
                self.key, self.value = key, value


@library.function("stdev(input :: INTEGER | FLOAT) :: FLOAT", aggregate=True)
class SampleDeviation:
    """The standard deviation of a sample."""

    __slots__ = ("count", "mean", "squares")
    lost_degrees = 1

    def __init__(self) -> None:
        self.count = 0
        self.mean = self.squares = 0.0

    def add(self, value: Any) -> None:
        if value is not None:  # Welford's method.
            step = _number(value, "a standard deviation") - self.mean
            self.count += 1
            self.mean += step / self.count
            self.squares += step * (value - self.mean)

    def result(self) -> float | None:
        if self.count < 2:
            return 0.0 if self.count else None
        return math.sqrt(self.squares / (self.count - self.lost_degrees)) if self.squares >= 0 else math.nan


@library.function("stdevp(input :: INTEGER | FLOAT) :: FLOAT", aggregate=True)
class PopulationDeviation(SampleDeviation):
    """The standard deviation of a whole population."""

    __slots__ = ()
    lost_degrees = 0


@library.function(
    "percentileDisc(input :: INTEGER | FLOAT, percentile :: INTEGER | FLOAT) :: INTEGER | FLOAT",
    aggregate=True,
)
class DiscretePercentile:
    """The smallest value at or below which this share of the values lie."""

    __slots__ = ("numbers", "share")

    def __init__(self) -> None:
        self.numbers: list[float] = []
        self.share = 0.0

    def add(self, value: Any, share: Any) -> None:
        if value is None:
            return
        self.numbers.append(_number(value, "a percentile"))
        if len(self.numbers) == 1:
            self.share = _number(share, "a percentile")
            if not 0 <= share <= 1:
                raise ArgumentError(f"Invalid input '{share}': a percentile must be in the range 0.0 to 1.0")
        check_list_size(len(self.numbers))

    def result(self) -> float | None:
        return self.pick(sorted(self.numbers, key=sort_key)) if self.numbers else None

    def pick(self, ordered: list[float]) -> float:
        return ordered[max(0, math.ceil(self.share * len(ordered)) - 1)]


@library.function(
    "percentileCont(input :: INTEGER | FLOAT, percentile :: INTEGER | FLOAT) :: FLOAT", aggregate=True
)
class ContinuousPercentile(DiscretePercentile):
    """The percentile, interpolated between the two nearest values."""

    __slots__ = ()

    def pick(self, ordered: list[float]) -> float:
        position = self.share * (len(ordered) - 1)
        below, above = math.floor(position), math.ceil(position)
        if below == above:
            return ordered[below]
        return ordered[below] * (above - position) + ordered[above] * (position - below)
