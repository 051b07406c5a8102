"""An HNSW graph over the first vectors of a space. It only nominates candidates, and never scores them.

It goes by Euclidean distance, which orders unit vectors as cosine does. Where it can, it holds sketches.
"""

from pathlib import Path
from threading import Lock
from typing import Any

import hnswlib
import numpy as np

from ..values.control import Control
from .projection import Projection

_LINKS = 16
_BUILD_BREADTH = 64
_LEAST_BREADTH = 64
_QUICK = 500  # Results that a search may ask for on the event loop.
_SKETCH_MARGIN = 1.2  # Sketches blur the order, so more are nominated.
# As multiples of the projection's usual loss: that of a query which the graph cannot serve, and the mean of
# a graph whose vectors have moved on from those that it began with.
_FOREIGN, _DRIFTED = 5, 1.5


class Graph:
    def __init__(self, dimension: int, projection: Projection | None, path: Path | None = None) -> None:
        self._projection = projection
        self._index = hnswlib.Index("l2", projection.basis.shape[1] if projection else dimension)
        if path:
            self._index.load_index(str(path))
        else:
            self._index.init_index(1024, _LINKS, _BUILD_BREADTH)
        self._index.set_ef(_LEAST_BREADTH)  # A search for more than this widens itself.
        self.count: int = self._index.element_count  # It holds the slots below this.
        self.fitted_to = 0  # How many vectors there were when its projection was chosen.
        self._lost = 0.0  # The sum of its sketches' squared remainders.
        self._lock = Lock()  # hnswlib may not be searched while it grows.

    @property
    def outgrown(self) -> bool:
        """Whether a new projection would serve it much better. Building anew at most doubles the work."""
        projection, count = self._projection, self.count
        return bool(
            projection and count >= 2 * self.fitted_to and self._lost > _DRIFTED * projection.loss * count
        )

    def extend(self, vectors: np.ndarray) -> None:
        end = self.count + len(vectors)
        if self._projection:
            vectors = self._projection.sketches(vectors)
            self._lost += float(np.square(vectors[:, -1]).sum())
        with self._lock:
            if end > self._index.max_elements:
                self._index.resize_index(end + end // 2)
            self._index.add_items(vectors, np.arange(self.count, end))
            self.count = end

    def nearest(self, queries: np.ndarray, count: int, control: Control) -> np.ndarray | None:
        """Slots among which are about the `count` nearest to each query. None if it cannot tell."""
        if self._projection:
            queries = self._projection.sketches(queries)
            if max(queries[:, -1].tolist()) ** 2 > _FOREIGN * self._projection.loss:
                return None
            queries[:, -1] = 0
            count = min(max(int(count * _SKETCH_MARGIN), _LEAST_BREADTH), self.count)
        if count * len(queries) > _QUICK:
            control.blocking()
        while not self._lock.acquire(timeout=0.001):
            control.check()
        try:
            return self._index.knn_query(queries, count, num_threads=1)[0].ravel().astype(np.int64)
        except RuntimeError:  # Copies of one vector can cut parts of the graph off.
            return None
        finally:
            self._lock.release()

    def saved(self) -> dict[str, Any]:
        projection = self._projection._asdict() if self._projection else {}
        return {"graph": self._save, "fitted to": self.fitted_to, "lost": self._lost, **projection}

    @staticmethod
    def restored(dimension: int, saved: dict[str, Any]) -> "Graph":
        projection = Projection(*map(saved.__getitem__, Projection._fields)) if "basis" in saved else None
        graph = Graph(dimension, projection, saved["graph"])
        graph.fitted_to, graph._lost = saved["fitted to"], saved["lost"]
        return graph

    def _save(self, path: Path) -> None:
        self._index.save_index(str(path))
        if path.stat().st_size != self._index.index_file_size():  # hnswlib ignores a write that fails.
            raise OSError("the graph was not written whole")
