"""The vectors of one dimension, and the arithmetic on them.

A vector's place here is its *slot*. Each is kept as float32, and for cosine also as int8, which scans several
times faster. Rounding to int8 moves a dot product by no more than a bound that we know, so a scan can rule
vectors out for certain, and only the rest need scoring. A score is always computed by the same kernel from
one vector and one query: it never depends on which vectors were scored beside it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import simsimd

from ..values.control import Control
from .checkpoint import Blocks
from .columns import Column
from .graph import Graph
from .sharing import Meanwhile, shared

_CHUNK = 1 << 18  # Numbers gathered at a time, so that they stay in cache.
_QUICK = 1 << 22  # Bytes that a search may read on the event loop.
_ROUNDING = 1e-5  # Covers float32's own error.
_ARRAYS = {"rows": np.int64, "ids": np.int64, "steps": np.float32}


def unit(vectors: np.ndarray) -> np.ndarray:
    wide = vectors.astype(np.float64)
    return (wide / np.sqrt((wide * wide).sum(1, keepdims=True))).astype(np.float32)


def _quantise(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """int8 codes, each vector's step between codes, and the greatest distance from a vector to its codes."""
    steps = np.abs(vectors).max(1, keepdims=True) / 127
    codes = np.rint(vectors / steps)
    return codes.astype(np.int8), steps[:, 0], float(np.linalg.norm(vectors - codes * steps, axis=1).max())


class Space:
    def __init__(self, dimension: int, euclidean: bool, saved: dict[str, Any] | None = None) -> None:
        self.dimension = dimension
        self.euclidean = euclidean
        empty: dict[str, np.ndarray] = {name: np.empty(0, dtype) for name, dtype in _ARRAYS.items()}
        empty["codes"] = np.empty((0, dimension), np.int8)
        self._columns = {name: Column(saved[name] if saved else array) for name, array in empty.items()}
        self._mapped = saved["vectors"] if saved else np.empty((0, dimension), np.float32)
        self._recent = Column(np.empty((0, dimension), np.float32))  # The slots after the mapped ones.
        self._error: float = saved["error"] if saved else 0.0
        self.graph = Graph.restored(dimension, saved) if saved and "graph" in saved else None
        self.wants_graph = self.graph is not None  # Set by the first search that could have used one.

    def __len__(self) -> int:
        return len(self._columns["rows"].values)

    def extend(self, rows: np.ndarray, ids: np.ndarray, vectors: np.ndarray) -> None:
        self._columns["rows"].extend(rows)
        self._columns["ids"].extend(ids)
        if not self.euclidean:
            vectors = unit(vectors)
            codes, steps, error = _quantise(vectors)
            self._columns["codes"].extend(codes)
            self._columns["steps"].extend(steps)
            self._error = max(self._error, error)
        self._recent.extend(vectors)

    def freeze(self) -> "Vectors":
        columns = {name: column.values for name, column in self._columns.items()}
        return Vectors(self, self._mapped, self._recent.values, self._error, **columns)

    def saved(self) -> dict[str, Any]:
        saved: dict[str, Any] = {name: column.values for name, column in self._columns.items()}
        saved |= {"vectors": Blocks([self._mapped, self._recent.values]), "error": self._error}
        return saved | (self.graph.saved() if self.graph else {})

    def adopt(self, saved: dict[str, Any]) -> None:
        moved = len(saved["vectors"]) - len(self._mapped)
        self._mapped, self._recent = saved["vectors"], Column(self._recent.values[moved:].copy())


@dataclass(frozen=True, slots=True)
class Vectors:
    """A space as it stood. Where a method takes `slots`, None means all of them."""

    space: Space
    mapped: np.ndarray
    recent: np.ndarray
    error: float
    rows: np.ndarray
    ids: np.ndarray
    steps: np.ndarray
    codes: np.ndarray

    def take(self, slots: np.ndarray) -> np.ndarray:
        if not len(self.recent):
            return self.mapped.take(slots, 0)
        vectors = self.recent.take(slots - len(self.mapped), 0, mode="clip")
        if len(self.mapped):
            early = slots < len(self.mapped)
            vectors[early] = self.mapped.take(slots[early], 0)
        return vectors

    def scores(self, queries: np.ndarray, slots: np.ndarray | None, control: Control) -> np.ndarray:
        """Each vector's similarity to the nearest query, on Neo4j's scale from 0 to 1."""
        if slots is not None and self._most(slots):
            return self.scores(queries, None, control)[slots]
        self._admit(queries, slots, 4, control)
        euclidean = self.space.euclidean

        def measure(block: np.ndarray) -> np.ndarray:
            control.check()
            rows = (
                simsimd.cdist(query[None], block, "sqeuclidean" if euclidean else "dot") for query in queries
            )
            return _fold(np.minimum if euclidean else np.maximum, (np.asarray(row)[0] for row in rows))

        if slots is None:
            parts = shared(measure, [*_pieces(self.mapped), *_pieces(self.recent)])
        else:
            parts = shared(lambda some: measure(self.take(some)), self._chunks(slots))
        raw = np.concatenate([np.empty(0), *parts])
        return 1 / (1 + raw) if euclidean else (raw.clip(-1, 1) + 1) / 2

    def estimates(
        self,
        queries: np.ndarray,
        slots: np.ndarray | None,
        control: Control,
        meanwhile: Meanwhile = None,
    ) -> tuple[np.ndarray, float]:
        """Quicker than `scores`, with a bound on how far any of them is off."""
        if self.space.euclidean:
            return self.scores(queries, slots, control), _ROUNDING
        if slots is not None and self._most(slots):
            estimates, error = self.estimates(queries, None, control, meanwhile)
            return estimates[slots], error
        self._admit(queries, slots, 1, control)
        codes, steps, query_error = _quantise(queries)
        estimates = np.empty(len(self.rows if slots is None else slots), np.float32)

        def estimate(span: slice) -> None:
            control.check()
            block = self.codes[span] if slots is None else self.codes.take(slots[span], 0)
            best = estimates[span]
            simsimd.cdist(codes[:1], block, "dot", out=best[None])
            for query, step in zip(codes[1:], steps[1:]):  # In the first query's steps.
                dots = np.asarray(simsimd.cdist(query[None], block, "dot", out_dtype="float32"))[0]
                np.maximum(best, dots * (step / steps[0]), out=best)

        size = (_QUICK if slots is None else _CHUNK) // self.space.dimension
        shared(estimate, [slice(start, start + size) for start in range(0, len(estimates), size)], meanwhile)
        estimates *= steps[0] / 2
        estimates *= self.steps if slots is None else self.steps[slots]
        estimates += 0.5
        return estimates, (self.error + (1 + self.error) * query_error) / 2 + _ROUNDING

    def _most(self, slots: np.ndarray) -> bool:
        """Whether it is quicker to read every vector in place than to gather these."""
        return 2 * len(slots) > len(self.rows)

    def _chunks(self, slots: np.ndarray) -> list[np.ndarray]:
        size = max(1, _CHUNK // self.space.dimension)
        return [slots[start : start + size] for start in range(0, len(slots), size)]

    def _admit(self, queries: np.ndarray, slots: np.ndarray | None, width: int, control: Control) -> None:
        if len(self.rows if slots is None else slots) * queries.size * width > _QUICK:
            control.blocking()


def _pieces(block: np.ndarray) -> list[np.ndarray]:
    size = _QUICK // (block.shape[1] * block.itemsize)
    return [block[start : start + size] for start in range(0, len(block), size)]


def _fold(combine: np.ufunc, arrays: Iterator[np.ndarray]) -> np.ndarray:
    result = next(arrays)
    for array in arrays:
        result = combine(result, array)
    return result
