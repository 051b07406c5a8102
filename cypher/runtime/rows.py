"""Operators on whole streams of rows."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from sys import maxsize
from typing import Any

from ...values.control import Control
from ...values.errors import ArgumentError
from ...values.order import group_key
from ...values.types import type_mismatch
from .memory import Hold, Memory, gather
from .sorting import order_by

Row = tuple[Any, ...]

_FUEL = 250
_SPARE = 256  # A top-k keeps at least this many rows beyond k between two sorts.
_NATURAL = (int, float, str)  # Python orders each of these as Cypher does, NaN aside.


def refuel(control: Control) -> int:
    """Generated loops burn one unit of fuel a turn, and come here when it runs out."""
    control.check()
    return _FUEL


def row_count(value: Any, clause: str, least: int = 0) -> int:
    if type(value) is int and value >= least:
        return value
    if type(value) not in (int, float):
        raise type_mismatch("INTEGER", value, clause)
    wanted = "positive" if least else "non-negative"
    raise ArgumentError(
        f"{clause}: Invalid input. '{value}' is not a valid value. Must be a {wanted} integer."
    )


def or_nulls(rows: Iterable[Row], nulls: Row) -> Iterator[Row]:
    row = None
    for row in rows:
        yield row
    if row is None:
        yield nulls


def drain(rows: Iterable[Row]) -> None:
    deque(rows, 0)


def count_rows(rows: Iterable[Row]) -> int:
    return sum(1 for _ in rows)


def first_column(rows: Iterable[Row], memory: Memory) -> list[Any]:
    return [row[0] for row in gather(rows, Hold(memory))]


def sliced(rows: Iterable[Row], skip: int, limit: int | None) -> Iterator[Row]:
    return islice(rows, skip, None if limit is None else min(skip + limit, maxsize))


def sliced_after_writes(rows: Iterator[Row], skip: int, limit: int | None) -> Iterator[Row]:
    """A limit cuts rows, never the effects of the clauses before it."""
    yield from sliced(rows, skip, limit)
    drain(rows)


def ordered(
    rows: Iterator[Row],
    descending: Sequence[bool],
    skip: int,
    limit: int | None,
    memory: Memory,
    control: Control,
) -> Iterator[Row]:
    """Each row begins with its keys. Rows that tie stay in the order in which they came."""
    hold = Hold(memory)
    keep = maxsize if limit is None else min(skip + limit, maxsize)
    best = _sorted(gather(islice(rows, keep), hold), descending, control)
    if not keep:
        drain(rows)
    while len(best) == keep > 0 and (rivals := _rivals(rows, best[-1][0], descending, max(keep, _SPARE))):
        best = _sorted(best + rivals, descending, control)[:keep]
    yield from islice(best, skip, None)


def ordered_in_runs(
    rank: Callable[[Any], Any],
    rows: Iterator[Row],
    descending: Sequence[bool],
    skip: int,
    limit: int,
    memory: Memory,
    control: Control,
) -> Iterator[Row]:
    """`ordered`, for rows that come in the order of their first key's rank. It reads no more than it must."""
    runs = groupby(rows, lambda row: rank(row[0]))
    each = (ordered(run, descending, 0, skip + limit, memory, control) for _, run in runs)
    return sliced(chain.from_iterable(each), skip, limit)


def _rivals(rows: Iterator[Row], last: Any, descending: Sequence[bool], count: int) -> list[Row]:
    """The next rows that their first key does not rule out, beside the `last` one that is kept."""
    kind = type(last)
    if kind in _NATURAL and descending[0]:
        rows = (row for row in rows if type(row[0]) is not kind or not row[0] < last)
    elif kind in _NATURAL:
        rows = (row for row in rows if type(row[0]) is not kind or not row[0] > last)
    return list(islice(rows, count))


def _sorted(rows: list[Row], descending: Sequence[bool], control: Control) -> list[Row]:
    for position in reversed(range(len(descending) if len(rows) > 1 else 0)):
        order = order_by([row[position] for row in rows], descending[position], control)
        rows = [rows[place] for place in order]
    return rows


class HashTable:
    """The entities of a scan by key. It is filled at its first use."""

    def __init__(self, memory: Memory) -> None:
        self._hold = Hold(memory)
        self._entities: dict[Hashable, list[Any]] | None = None

    def find(self, scan: Callable[[], Iterable[Row]], key: Any) -> Sequence[Any]:
        if self._entities is None:
            self._entities = {}
            for row in scan():
                if row[0] is not None:
                    self._hold.add(row)
                    self._entities.setdefault(group_key(row[0]), []).append(row[1])
        return self._entities.get(group_key(key), ())
