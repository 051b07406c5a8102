"""Append-only containers that one thread grows while others read what they hold so far."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

NO_ROWS = np.empty(0, np.int64)

_FEW = 32
_FEW_VALUES = 4096
_STRIDE = 16


class Column:
    """A growing array. A reader keeps the `values` that it took, even if the column then moves."""

    __slots__ = ("_buffer", "values")

    def __init__(self, values: np.ndarray) -> None:
        self._buffer = self.values = values

    def extend(self, more: Any) -> None:
        start = len(self.values)
        end = start + len(more)
        if end > len(self._buffer):
            grown = np.empty((max(end, start + start // 2), *self.values.shape[1:]), self.values.dtype)
            grown[:start] = self.values
            self._buffer = grown
        if end > start:
            self._buffer[start:end] = more
            self.values = self._buffer[:end]


class Codes(dict[Hashable, int]):
    """Numbers distinct keys from 0. Indexing gives a new key the next number; `get` only looks."""

    def __init__(self, keys: Iterable[Hashable] = ()) -> None:
        self.by_code: list[Any] = list(keys)
        super().__init__(zip(self.by_code, range(len(self.by_code))))

    def __missing__(self, key: Hashable) -> int:
        self.by_code.append(key)
        code = self[key] = len(self.by_code) - 1
        return code

    def always(self, test: Callable[[Any], bool]) -> bool:
        """True if it is quick to see that every key passes."""
        return len(self.by_code) <= _FEW and all(map(test, self.by_code))

    def passing(self, codes: np.ndarray, test: Callable[[Any], bool]) -> np.ndarray:
        """For each code, whether its key passes. Each distinct one is tested once."""
        if len(self.by_code) <= _FEW:
            return np.array([test(key) for key in self.by_code], bool)[codes]
        distinct, positions = np.unique(codes, return_inverse=True)
        return np.array([test(self.by_code[code]) for code in distinct.tolist()], bool)[positions]


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """The positions at which any of these equally long columns differs from its previous value."""
    fresh = np.zeros(len(columns[0]), bool)
    fresh[:1] = True
    for column in columns:
        fresh[1:] |= column[1:] != column[:-1]
    return fresh.nonzero()[0]


def distinct(*parts: np.ndarray) -> np.ndarray:
    """The sorted union of these arrays."""
    values = np.concatenate(parts)
    values.sort()
    return values[run_starts(values)]


def among(values: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    """`np.isin` for a second array that is sorted and not empty, without its set-up."""
    return ascending.take(ascending.searchsorted(values), mode="clip") == values


def near_largest(values: np.ndarray, k: int, margin: float = 0) -> np.ndarray:
    """The positions of the `k` largest, and of all that come within `margin` of the least of those."""
    if len(values) > 2 * _STRIDE * k + _FEW_VALUES:
        # Selection is slow next to a comparison, so first drop what a sample shows to be far too small.
        floor = kth_largest(values[::_STRIDE], 2 * k // _STRIDE + 8)
        places = (values >= floor - margin).nonzero()[0]
        likely = values[places]
        if len(likely) >= k and (least := kth_largest(likely, k)) >= floor:
            return places[likely >= least - margin]
    return (values >= kth_largest(values, k) - margin).nonzero()[0]


def kth_largest(values: np.ndarray, k: int) -> float:
    """The least of the `k` largest; minus infinity if there are no more than `k`."""
    if len(values) <= k:
        return -np.inf
    if k == 1:
        return values.max().item()
    values = values.copy()
    values.partition(-k)
    return values.item(-k)
