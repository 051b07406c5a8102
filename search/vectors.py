"""The vector index.

The built-in one has no declared dimension, and one tenant's vectors must not decide what another may store.
So an index holds a space for each dimension that it meets, and a query searches the space of its own.
"""

from array import array
from collections import defaultdict
from contextlib import nullcontext
from typing import Any

import numpy as np
import simsimd

from ..storage import Transaction
from ..values.control import Control
from ..values.errors import ArgumentError
from ..values.vector import Vector
from . import projection
from .columns import Column
from .derived import DerivedIndex
from .graph import Graph
from .rows import Batch, FrozenRows, View
from .space import Space, Vectors

MAX_DIMENSION = 4096

_NUMBERS = frozenset({int, float})
_GRAPH_STEP = 32, 512  # The fewest and most vectors added to a graph while searches of it wait.


def as_vector(value: Any, euclidean: bool) -> np.ndarray | None:
    """A value as float32, if it is a vector that has a direction, or for Euclidean distance a place."""
    if type(value) is list and _NUMBERS.issuperset(map(type, value)):
        vector = np.frombuffer(array("f", value), np.float32)
    elif isinstance(value, Vector | np.ndarray):
        numbers = value.array() if isinstance(value, Vector) else value
        with np.errstate(over="ignore") if numbers.itemsize > 4 else nullcontext():
            vector = numbers.astype(np.float32)
    else:
        return None
    if not 0 < len(vector) <= MAX_DIMENSION:
        return None
    square: Any = simsimd.dot(vector, vector)
    if 0 < square < np.inf:  # The quick way to tell, unless the square leaves float32's range.
        return vector
    largest = float(np.abs(vector).max())
    return vector if largest < np.inf and (largest or euclidean) else None


class VectorIndex(DerivedIndex["VectorView"]):
    def _restore(self, saved: dict[str, Any] | None) -> None:
        self.euclidean = self.definition.method == "EUCLIDEAN"
        self._slots = Column(saved["slots"] if saved else np.empty(0, np.int64))  # By row, within its space.
        self._spaces = {
            dimension: Space(dimension, self.euclidean, parts)
            for dimension, parts in _by_space(saved).items()
        }

    def _extract(self, entity: Any) -> bytes | None:
        (key,) = self.definition.properties
        value = entity.inline.get(key)
        vector = as_vector(entity.array(key) if value is None else value, self.euclidean)
        return None if vector is None else vector.tobytes()

    def _add(self, contents: list[Any], first_row: int, batch: Batch) -> np.ndarray:
        dimensions = np.array([len(content) // 4 for content in contents], np.int32)
        ids, slots = batch.column("id"), np.empty(len(contents), np.int64)
        for dimension in set(dimensions.tolist()):
            if dimension not in self._spaces:
                self._spaces[dimension] = Space(dimension, self.euclidean)
            space, members = self._spaces[dimension], np.flatnonzero(dimensions == dimension)
            slots[members] = len(space) + np.arange(len(members))
            vectors = np.frombuffer(b"".join([contents[i] for i in members.tolist()]), np.float32)
            space.extend(members + first_row, ids[members], vectors.reshape(-1, dimension))
        self._slots.extend(slots)
        return dimensions

    def _freeze(self) -> tuple[np.ndarray, dict[int, Vectors]]:
        return self._slots.values, {dimension: space.freeze() for dimension, space in self._spaces.items()}

    def _view(self, rows: FrozenRows, contents: Any, transaction: Transaction) -> "VectorView":
        return VectorView(rows, transaction, self.definition.kind, *contents)

    def tend(self, control: Control) -> None:
        """Bring the graphs up to date. Until then, searches scan what a graph lacks."""
        for vectors in self._published[1][1].values():
            space = vectors.space
            if not space.wants_graph:
                continue
            graph = space.graph = space.graph or _empty_graph(vectors)
            self._grow(graph, vectors, control)
            if graph.outgrown:
                space.graph = self._grow(_empty_graph(vectors), vectors, control)

    def _grow(self, graph: Graph, vectors: Vectors, control: Control) -> Graph:
        while (missing := len(vectors.rows) - graph.count) > 0:
            control.check()
            step = min(missing, int(np.clip(missing // 16, *_GRAPH_STEP)))
            graph.extend(vectors.take(np.arange(graph.count, graph.count + step)))
            self.unsaved += step
        return graph

    @property
    def wants_graph(self) -> bool:
        return any(space.wants_graph for space in list(self._spaces.values()))

    def want_graphs(self, least: int) -> None:
        for space in list(self._spaces.values()):
            space.wants_graph |= len(space) >= least

    def _saved(self) -> dict[str, Any]:
        spaces = self._spaces.items()
        return {"slots": self._slots.values} | {
            f"{dimension}/{name}": value
            for dimension, space in spaces
            for name, value in space.saved().items()
        }

    def adopt(self, saved: dict[str, Any]) -> None:
        with self.lock:
            for dimension, parts in _by_space(saved).items():
                self._spaces[dimension].adopt(parts)
            self._publish()


def _empty_graph(vectors: Vectors) -> Graph:
    count = len(vectors.rows)
    sample = np.random.default_rng(count).choice(count, min(count, projection.SAMPLE), replace=False)
    graph = Graph(vectors.space.dimension, projection.fit(vectors.take(sample)))
    graph.fitted_to = count
    return graph


def _by_space(saved: dict[str, Any] | None) -> dict[int, dict[str, Any]]:
    spaces = defaultdict(dict)
    for key, value in (saved or {}).items():
        dimension, _, name = key.partition("/")
        if name:
            spaces[int(dimension)][name] = value
    return spaces


class VectorView(View):
    def __init__(
        self,
        rows: FrozenRows,
        transaction: Transaction,
        kind: int,
        slots: np.ndarray,
        spaces: dict[int, Vectors],
    ) -> None:
        super().__init__(rows, transaction, kind)
        self.slots = slots
        self.spaces = spaces

    def check_dimension(self, dimension: int) -> None:
        """Refuse a query that could match none of the vectors that the caller can see."""
        if not self.spaces.keys() - {dimension}:
            return
        visible = self.sizes[self.population[self.permitted(self.population)]]
        if len(visible) and not (visible == dimension).any():
            raise wrong_dimension(dimension, int(np.bincount(visible).argmax()))


def wrong_dimension(given: int, expected: int) -> ArgumentError:
    return ArgumentError(f"Index query vector has {given} dimensions, but indexed vectors have {expected}.")
