"""Lists."""

from typing import Any

from ...values.chrono.durations import quotient
from ...values.errors import ArgumentError
from ...values.limits import check_list_size
from ...values.operators import as_integer
from .function import Library

library = Library("List")

library.function(
    "size(input :: STRING | LIST<ANY>) :: INTEGER",
    category="Scalar",
    description="The number of elements in a list, or of characters in a string.",
)(len)


@library.function("head(list :: LIST<ANY>) :: ANY", category="Scalar")
def head(items: list[Any]) -> Any:
    """The first element."""
    return items[0] if items else None


@library.function("last(list :: LIST<ANY>) :: ANY", category="Scalar")
def last(items: list[Any]) -> Any:
    """The last element."""
    return items[-1] if items else None


@library.function("tail(input :: LIST<ANY>) :: LIST<ANY>")
def tail(items: list[Any]) -> list[Any]:
    """All but the first element."""
    return items[1:]


@library.function("isEmpty(input :: STRING | MAP | LIST<ANY>) :: BOOLEAN", category="Predicate")
def is_empty(value: Any) -> bool:
    """Whether a string, map or list has nothing in it."""
    return not value


def integer_range(start: Any, end: Any, step: Any = 1) -> range:
    """`range()` as a lazy sequence, which may be of any size.

    As in Neo4j, the number of steps is rounded towards zero, so `range(0, -1, 2)` is `[0]`.
    """
    step = as_integer(step, "range()")
    if not step:
        raise ArgumentError("Step argument to 'range()' cannot be zero")
    start = as_integer(start, "range()")
    size = quotient(as_integer(end, "range()") - start, step) + 1
    return range(start, start + size * step, step)


@library.function(
    "range(start :: INTEGER, end :: INTEGER, step? :: INTEGER) :: LIST<INTEGER>", propagates_null=False
)
def range_list(start: Any, end: Any, step: Any = 1) -> list[int]:
    """The integers from `start` to `end`, both included."""
    integers = integer_range(start, end, step)
    check_list_size((integers.stop - integers.start) // integers.step)
    return list(integers)
