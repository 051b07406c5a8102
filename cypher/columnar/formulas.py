"""Expressions over a batch.

Comparisons, arithmetic and logic have *kernels*. A kernel never fails: it declines, by giving None, whatever
might overflow, lose precision or be an error. The whole expression is then left to its row code.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ...storage.column import BOOLEAN, OTHER, Column
from ...storage.columns import Frame, Part
from ...values.limits import MAX_INTEGER
from ..planner.columnar import entity_of
from ..planner.graph import alternatives
from ..planner.terms import Slot, kind_of
from ..syntax import tree
from ..syntax.tree import Expression
from .batch import Batch, alike

_COMPARISONS = {
    "=": np.equal,
    "<>": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
_ON_FLOATS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_ON_INTEGERS = _ON_FLOATS | {"/": np.floor_divide, "%": np.remainder}
_EXACT = 1 << 53  # Every integer up to this is a float too.


class RowCode(NamedTuple):
    inputs: Sequence[Expression]
    compute: Callable[..., Any]  # From the value of each input.


class Formulas:
    """`row_code` is by the `id` of each expression."""

    def __init__(
        self, frames: Mapping[int, Frame], parameters: Mapping[str, Any], row_code: Mapping[int, RowCode]
    ) -> None:
        self._frames, self._parameters, self._row_code = frames, parameters, row_code

    def column(self, expression: Expression, batch: Batch) -> Column:
        column = self._kernel(expression, batch)
        return self._by_rows(expression, batch) if column is None else _filled(column, batch.size)

    def holds(self, predicate: Expression, batch: Batch) -> np.ndarray:
        column = self._kernel(predicate, batch)
        if column is None or column.kinds & ~BOOLEAN:
            column = self._by_rows(predicate, batch)
        return _is(True, _filled(column, batch.size))

    def constant(self, expression: Expression) -> Any:
        return self._row_code[id(expression)].compute()

    def _by_rows(self, expression: Expression, batch: Batch) -> Column:
        inputs, compute = self._row_code[id(expression)]
        columns = [self._input(each, batch) for each in inputs]
        firsts, sets = alike(columns, batch.size)
        rows = zip(*[column[firsts].values() for column in columns]) if columns else [()]
        return Column.of([compute(*row) for row in rows])[sets]

    def _input(self, expression: Expression, batch: Batch) -> Column:
        if isinstance(expression, Slot):
            return batch.column(expression)
        entity = entity_of(expression)
        assert entity is not None
        ids, kind = batch.entities[entity], kind_of(entity)
        match expression:
            case tree.Property(key=key):
                return self._frames[kind].columns[key][ids]
            case tree.HasLabels(labels=labels):
                return Column.of_array(self._frames[kind].having(alternatives(labels), ids))
            case tree.FunctionCall("labels" | "type"):
                return self._frames[kind].columns[Part.LABELS][ids]
        return Column.of_array(ids)

    def _kernel(self, expression: Expression, batch: Batch) -> Column | None:
        """A constant gives a column of one row."""
        if isinstance(expression, Slot) or entity_of(expression):
            return self._input(expression, batch)
        match expression:
            case tree.Literal(value):
                return Column.of([value])
            case tree.Parameter(name):
                return Column.of([self._parameters[name]])
            case tree.Binary() | tree.IsNull() | tree.Not() | tree.And() | tree.Or():
                operands: list[Any] = [self._kernel(x, batch) for x in tree.children(expression)]  # type: ignore[arg-type]
                if all(operand is not None for operand in operands):
                    return _combined(expression, operands)
        return None


def _filled(column: Column, size: int) -> Column:
    return column if len(column) == size else column[np.zeros(size, np.intp)]


def _is(truth: bool, column: Column) -> np.ndarray:
    return (column.tags == BOOLEAN) & (column.bits == truth)


def _combined(expression: Expression, operands: list[Column]) -> Column | None:
    match expression:
        case tree.Binary(operator):
            return _binary(operator, *operands)
        case tree.IsNull(negated=negated):
            return Column.of_array(operands[0].nulls != negated)
        case _ if any(operand.kinds & ~BOOLEAN for operand in operands):
            return None
        case tree.Not():
            return Column.of_array(_is(False, operands[0]), operands[0].nulls)
    decisive = isinstance(expression, tree.Or)
    decided = reduce(np.logical_or, [_is(decisive, operand) for operand in operands])
    unknown = reduce(np.logical_or, [operand.nulls for operand in operands])
    return Column.of_array(decided == decisive, unknown & ~decided)


def _binary(operator: str, left: Column, right: Column) -> Column | None:
    if operator in ("=", "<>") and len(right) == 1 and type(text := right.values()[0]) is str:
        equal = (left.tags == OTHER) & (left.bits == left.dictionary.codes.get(text, -1))
        return Column.of_array(equal == (operator == "="), left.nulls)
    a, b = left.numbers(), right.numbers()
    if a is None or b is None:
        return None
    if operator in _COMPARISONS:
        exact = a.dtype == b.dtype or magnitude(b if a.dtype == float else a) <= _EXACT
        kernel = _COMPARISONS[operator] if exact else None
    elif a.dtype == float or b.dtype == float:
        kernel = _ON_FLOATS.get(operator) if operator != "/" or b.all() else None
    elif operator in ("/", "%"):  # Cypher rounds towards zero, and numpy down.
        kernel = _ON_INTEGERS[operator] if a.min() >= 0 and b.min() > 0 else None
    else:
        kernel = (
            _ON_INTEGERS.get(operator) if (magnitude(a) + 1) * (magnitude(b) + 1) <= MAX_INTEGER else None
        )
    with np.errstate(all="ignore"):
        return None if kernel is None else Column.of_array(kernel(a, b), left.nulls | right.nulls)


def magnitude(integers: np.ndarray) -> int:
    return max(int(integers.max()), -int(integers.min()))
