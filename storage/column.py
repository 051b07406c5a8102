"""A column: any Cypher values, as two arrays.

Each row has a *tag*, and 64 *bits*: an integer, a boolean, a float's bits, or a place in a dictionary.
Rows with the same tag and bits hold the same value. The converse is not promised: 1 and 1.0 differ here.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

NULL, BOOLEAN, INTEGER, FLOAT, OTHER = 1, 2, 4, 8, 16  # Flags, so that a column's tags can be or-ed.

_TAGS = {type(None): NULL, bool: BOOLEAN, int: INTEGER, float: FLOAT}


class Dictionary:
    """It only grows, so the versions of a column can share one. Strings and lists of them are kept once."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.codes: dict[Hashable, int] = {}

    def code(self, value: Any) -> int:
        code = len(self.values)
        if type(value) is str:
            code = self.codes.setdefault(value, code)
        elif type(value) is list and all(type(item) is str for item in value):
            code = self.codes.setdefault(tuple(value), code)
        if code == len(self.values):
            self.values.append(value)
        return code


_EMPTY = Dictionary()


@dataclass(slots=True)
class Column:
    tags: np.ndarray
    bits: np.ndarray
    dictionary: Dictionary = _EMPTY

    @classmethod
    def of(cls, values: Sequence[Any], dictionary: Dictionary | None = None) -> "Column":
        dictionary = dictionary or Dictionary()
        tags = np.array([_TAGS.get(type(value), OTHER) for value in values], np.uint8)
        column = cls(tags, np.zeros(len(tags), np.int64), dictionary)
        for tag, rows in column._by_tag():
            some = values if len(rows) == len(values) else [values[row] for row in rows.tolist()]
            target = column.bits.view(np.float64) if tag == FLOAT else column.bits
            target[rows] = [dictionary.code(value) for value in some] if tag == OTHER else some
        return column

    @classmethod
    def of_array(cls, array: np.ndarray, nulls: np.ndarray | None = None) -> "Column":
        """From booleans, int64 or float64."""
        tags = np.full(len(array), {"b": BOOLEAN, "i": INTEGER, "f": FLOAT}[array.dtype.kind], np.uint8)
        if nulls is not None:
            tags[nulls] = NULL
        return cls(tags, array.astype(np.int64) if array.dtype == bool else array.view(np.int64))

    def __len__(self) -> int:
        return len(self.tags)

    def __getitem__(self, rows: np.ndarray | slice) -> "Column":
        return Column(self.tags[rows], self.bits[rows], self.dictionary)

    @property
    def kinds(self) -> int:
        """The tags that occur, NULL aside."""
        return int(np.bitwise_or.reduce(self.tags)) & ~NULL

    @property
    def nulls(self) -> np.ndarray:
        return self.tags == NULL

    def numbers(self) -> np.ndarray | None:
        """If it holds only integers or only floats. What stands in the rows of nulls means nothing."""
        kinds = self.kinds
        return self.bits if kinds == INTEGER else self.bits.view(np.float64) if kinds == FLOAT else None

    def values(self) -> list[Any]:
        values: list[Any] = [None] * len(self)
        for tag, rows in self._by_tag():
            bits = self.bits[rows]
            some = (bits.view(np.float64) if tag == FLOAT else bits != 0 if tag == BOOLEAN else bits).tolist()
            if tag == OTHER:
                some = list(map(self.dictionary.values.__getitem__, some))
            if len(some) == len(values):
                return some
            for row, value in zip(rows.tolist(), some):
                values[row] = value
        return values

    def _by_tag(self) -> list[tuple[int, np.ndarray]]:
        kinds = self.kinds
        return [
            (tag, (self.tags == tag).nonzero()[0]) for tag in (BOOLEAN, INTEGER, FLOAT, OTHER) if tag & kinds
        ]

    def resized(self, size: int) -> "Column":
        """A longer copy, filled up with nulls."""
        more = (0, size - len(self))
        return Column(np.pad(self.tags, more, constant_values=NULL), np.pad(self.bits, more), self.dictionary)

    def put(self, rows: np.ndarray, values: "Column") -> None:
        self.tags[rows], self.bits[rows] = values.tags, values.bits

    def same_as(self, other: "Column") -> bool:
        return np.array_equal(self.tags, other.tags) and np.array_equal(self.bits, other.bits)
