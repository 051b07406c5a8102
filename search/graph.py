"""An HNSW graph over the first vectors of a space. It only nominates candidates, and never scores them."""

from pathlib import Path
from threading import Lock

import hnswlib
import numpy as np

from ..values.control import Control

_LINKS = 16
_BUILD_BREADTH = 100
_LEAST_BREADTH = 64
_QUICK = 400  # Results that a search may ask for on the event loop.


class Graph:
    def __init__(self, dimension: int, euclidean: bool, saved: Path | None = None) -> None:
        self._index = hnswlib.Index("l2" if euclidean else "ip", dimension)
        if saved:
            self._index.load_index(str(saved))
        else:
            self._index.init_index(1024, _LINKS, _BUILD_BREADTH)
        self._index.set_ef(_LEAST_BREADTH)  # A search for more than this widens itself.
        self.count: int = self._index.element_count  # It holds the slots below this.
        self._lock = Lock()  # hnswlib may not be searched while it grows.

    def extend(self, vectors: np.ndarray) -> None:
        end = self.count + len(vectors)
        with self._lock:
            if end > self._index.max_elements:
                self._index.resize_index(end + end // 2)
            self._index.add_items(vectors, np.arange(self.count, end))
            self.count = end

    def nearest(self, queries: np.ndarray, count: int, control: Control) -> np.ndarray | None:
        """The slots of about the `count` nearest to each query. None if it cannot reach that many."""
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

    def save(self, path: Path) -> None:
        self._index.save_index(str(path))
        if path.stat().st_size != self._index.index_file_size():  # hnswlib ignores a write that fails.
            raise OSError("the graph was not written whole")
