"""Some rows, as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...storage.column import Column
from ...values.control import Control
from ...values.order import sort_key
from ..planner.terms import Slot
from ..runtime.sorting import order_of

SIZE = 1 << 15  # The most rows in a batch: few enough to stay in the processor's cache, and to stop soon.


@dataclass(slots=True)
class Batch:
    size: int
    entities: dict[Slot, np.ndarray]  # Their ids.
    values: dict[Slot, Column]

    def __getitem__(self, rows: np.ndarray) -> "Batch":
        entities = {slot: ids[rows] for slot, ids in self.entities.items()}
        return Batch(len(rows), entities, {slot: column[rows] for slot, column in self.values.items()})

    def where(self, kept: np.ndarray) -> "Batch":
        return self if kept.all() else self[kept.nonzero()[0]]

    def column(self, slot: Slot) -> Column:
        return Column.of_array(self.entities[slot]) if slot.found else self.values[slot]


def alike(columns: Iterable[Column], size: int) -> tuple[np.ndarray, np.ndarray]:
    """Sets of identical rows, numbered as they appear. Gives each set's first row, and each row's set."""
    codes, width = np.zeros(size, np.int64), 1
    for column in columns:
        mixed = (column.tags != column.tags[0]).any()
        for array in (column.bits, column.tags.astype(np.int64)) if mixed else (column.bits,):
            digits, base = _compact(array)
            codes, width = (digits, base) if width == 1 else _compact(codes * base + digits)
    first = np.full(width, size)
    np.minimum.at(first, codes, np.arange(size))
    firsts = np.sort(first[first < size])
    first[codes[firsts]] = np.arange(len(firsts))
    return firsts, first[codes]


def _compact(array: np.ndarray) -> tuple[np.ndarray, int]:
    """Small numbers that are equal where these are, and a bound on them."""
    least = int(array.min())
    if (width := int(array.max()) - least + 1) <= 8 * len(array):
        return array - least, width
    different, codes = np.unique(array, return_inverse=True)
    return codes, len(different)


def ranks(column: Column, control: Control) -> np.ndarray:
    """Numbers that compare as ORDER BY does, except that a null may tie with the greatest possible number."""
    numbers = column.numbers()
    if numbers is not None and not np.isnan(numbers).any():
        return np.where(column.nulls, np.inf if numbers.dtype == float else np.iinfo(np.int64).max, numbers)
    firsts, sets = alike([column], len(column))
    keys: Sequence[tuple] = [sort_key(value) for value in column[firsts].values()]
    order = order_of(keys, False, control)
    rank = np.zeros(len(keys), np.int64)
    rank[order[1:]] = np.cumsum([keys[a] != keys[b] for a, b in pairwise(order)])
    return rank[sets]
