"""Aggregation over batches. Each group has the states that rows would give it, fed in fewer, larger steps."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...storage.column import INTEGER, OTHER, Column
from ...values.control import Control
from ...values.limits import MAX_INTEGER
from ...values.order import group_key
from ..functions import Function
from ..planner.operators import Aggregation, keeps_values
from ..runtime.memory import Hold
from ..syntax import tree
from .batch import SIZE, Batch, alike, ranks
from .formulas import Formulas, magnitude

_HELD_NUMBER = 108  # Bytes, as `Hold.add` counts a row of one.


class Grouping:
    def __init__(
        self,
        operator: Aggregation,
        functions: Mapping[str, Function],
        formulas: Formulas,
        hold: Hold,
        control: Control,
    ) -> None:
        self._operator, self._formulas, self._hold, self._control = operator, formulas, hold, control
        self._makers = [functions[each.name].call for each in operator.aggregates]
        self._numbers: dict[Hashable, int] = {}
        self._groups: list[list[Any]] = []  # Of each: its states, and then its keys.
        self._seen: list[set[Hashable]] = [set() for _ in operator.aggregates]
        if not operator.keys:
            self._number(())

    def add(self, batch: Batch) -> None:
        groups, sets = self._groups_of(batch)
        for position, aggregate in enumerate(self._operator.aggregates):
            self._control.check()
            states = [self._groups[group][position] for group in groups]
            if not aggregate.arguments:
                _count(states, sets)
                continue
            column = self._formulas.column(aggregate.arguments[0], batch)
            rows = (~column.nulls).nonzero()[0]
            if aggregate.distinct and len(rows):
                rows = rows[self._unseen(self._seen[position], np.array(groups)[sets[rows]], column[rows])]
            if len(rows):
                self._feed(aggregate, states, sets[rows], column[rows])

    def batches(self) -> Iterator[Batch]:
        slots, keys = self._operator.slots, self._operator.keys
        for start in range(0, len(self._groups), SIZE):
            columns = list(zip(*self._groups[start : start + SIZE]))
            results = {
                x: Column.of([state.result() for state in states]) for x, states in zip(slots, columns)
            }
            given = list(zip(keys, columns[len(slots) :]))
            entities = {slot: np.array(ids) for slot, ids in given if slot.found}
            yield Batch(
                len(columns[0]), entities, results | {x: Column.of(v) for x, v in given if not x.found}
            )

    def _groups_of(self, batch: Batch) -> tuple[list[int], np.ndarray]:
        """The numbers of the groups that occur, and each row's place among those."""
        columns = [batch.column(slot) for slot in self._operator.keys]
        if not columns:
            return [0], np.zeros(batch.size, np.intp)
        firsts, sets = alike(columns, batch.size)
        numbers = [self._number(keys) for keys in zip(*[column[firsts].values() for column in columns])]
        groups, places = np.unique(numbers, return_inverse=True)  # 1 and 1.0 are two sets, but one group.
        return groups.tolist(), places[sets]

    def _number(self, keys: Sequence[Any]) -> int:
        number = self._numbers.setdefault(tuple(map(group_key, keys)), len(self._groups))
        if number == len(self._groups):
            self._groups.append([*[make() for make in self._makers], *keys])
            self._hold.add(self._groups[-1])
        return number

    def _unseen(self, seen: set[Hashable], groups: np.ndarray, column: Column) -> np.ndarray:
        firsts, _ = alike([Column.of_array(groups), column], len(column))
        keys = column[firsts].values()
        if column.kinds != INTEGER:
            keys = list(map(group_key, keys))
        pairs = zip(groups[firsts].tolist(), keys) if self._operator.keys else keys
        return firsts[np.array([pair not in seen and not seen.add(pair) for pair in pairs])]

    def _feed(self, aggregate: tree.Aggregate, states: list[Any], sets: np.ndarray, column: Column) -> None:
        """Each value, none of them null, is for the state at its place in `sets`."""
        name = aggregate.name
        if aggregate.distinct or keeps_values(aggregate):
            self._hold_values(column)
        if name == "count":
            _count(states, sets)
            return
        if name in ("sum", "avg") and _sum(states, sets, column):
            return
        if name in ("min", "max"):
            rank = ranks(column, self._control)
            best = np.full(len(states), rank.max() if name == "min" else rank.min())
            (np.minimum if name == "min" else np.maximum).at(best, sets, rank)
            rows = (rank == best[sets]).nonzero()[0]
            rows = rows[alike([Column.of_array(sets[rows])], len(rows))[0]]
            sets, column = sets[rows], column[rows]
        more = [self._formulas.constant(argument) for argument in aggregate.arguments[1:]]
        for place, value in zip(sets.tolist(), column.values()):
            states[place].add(value, *more)

    def _hold_values(self, column: Column) -> None:
        if column.kinds & OTHER:
            for value in column.values():
                self._hold.add((value,))
        else:
            self._hold.charge(_HELD_NUMBER * len(column))


def _count(states: list[Any], sets: np.ndarray) -> None:
    for state, count in zip(states, np.bincount(sets).tolist()):
        state.count += count


def _sum(states: list[Any], sets: np.ndarray, column: Column) -> bool:
    """Go on from each total, row after row, so that floats round as they would. False if it cannot."""
    numbers = column.numbers()
    if numbers is None:
        return False
    kind, zero = (float, -0.0) if numbers.dtype == float else (int, 0)
    totals = [zero if state.total is None else state.total for state in states]
    if any(type(total) is not kind for total in totals):
        return False
    if kind is int and max(map(abs, totals)) + magnitude(numbers) * len(numbers) > MAX_INTEGER:
        return False
    sums = np.array(totals, numbers.dtype)
    with np.errstate(all="ignore"):
        np.add.at(sums, sets, numbers)
    _count(states, sets)
    for state, total in zip(states, sums.tolist()):
        if state.count:
            state.total = total
    return True
