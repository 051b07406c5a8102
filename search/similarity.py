"""The vector branch of a search: the eligible vectors, and ways to shortlist them."""

from functools import partial

import numpy as np
from propcache.api import cached_property

from ..storage import Index
from .columns import among, near_largest
from .query import Eligibility
from .sharing import Meanwhile, beside
from .space import Space, unit
from .vectors import VectorView, wrong_dimension

_LEAST_SHARE = 0.1  # Of a graph's vectors that must be eligible for a walk to beat a scan.
_SCANNED_PER_VISIT = 200  # A walk spends as long on each result as a scan does on this many vectors.
_SHALLOW_WALK = 300


class Similarity:
    """A long query has a vector for each chunk; a node is as similar as it is to the nearest of them."""

    def __init__(self, eligibility: Eligibility, index: Index | None, queries: np.ndarray) -> None:
        self._threshold = eligibility.search.graph_threshold
        self._view = view = eligibility.search.vectors(eligibility.transaction, index)
        self._control = view.control
        dimension = queries.shape[1]
        declared = index and index.options.get("vector.dimensions")
        if declared and declared != dimension:
            raise wrong_dimension(dimension, declared)
        self._vectors = view.spaces.get(dimension) or Space(dimension, False).freeze()
        self._queries = queries if self._vectors.space.euclidean else unit(queries)
        self._uniform = len(self._vectors.rows) == view.count  # Then a row is its own slot.
        # When every live vector is eligible, a walk of the graph never needs them listed.
        self._eligibility = eligibility
        self._unfiltered = view.whole and self._uniform and eligibility.admits_all(view)
        self.size: int = view.totals[0] if self._unfiltered else len(self._listed)
        self._estimates = None if self.size else (np.empty(0, np.float32), 0.0)
        if not self.size and not declared:
            view.check_dimension(dimension)

    @cached_property
    def _listed(self) -> np.ndarray:
        rows = self._eligibility.rows(self._view)
        if self._uniform:
            return rows
        return self._view.slots[rows[self._view.sizes[rows] == self._vectors.space.dimension]]

    @property
    def _slots(self) -> np.ndarray | None:
        """The eligible slots; None if that is all of them."""
        return None if self._unfiltered and self._view.all_alive else self._listed

    def _slots_of(self, ids: np.ndarray) -> np.ndarray:
        view: VectorView = self._view
        rows = view.rows_of(ids)
        if self._uniform:
            return rows
        return np.where(
            (rows >= 0) & (view.sizes[rows] == self._vectors.space.dimension), view.slots[rows], -1
        )

    def _ids_at(self, places: np.ndarray | slice) -> np.ndarray:
        return self._vectors.ids[places if self._slots is None else self._slots[places]]

    def scan(self, meanwhile: Meanwhile = None) -> tuple[np.ndarray, float]:
        """Estimates for every eligible vector, and their error. Other cores may start during `meanwhile`."""
        if self._estimates is None:
            self._estimates = self._vectors.estimates(self._queries, self._slots, self._control, meanwhile)
        return self._estimates

    def scores_of(self, ids: np.ndarray) -> np.ndarray:
        """For eligible nodes. NaN for those that have no vector."""
        slots = self._slots_of(ids)
        found = np.flatnonzero(slots >= 0)
        if len(found) == len(ids):
            return self._vectors.scores(self._queries, slots, self._control)
        scores = np.full(len(ids), np.nan)
        scores[found] = self._vectors.scores(self._queries, slots[found], self._control)
        return scores

    def reaching(self, least: float | None) -> np.ndarray:
        """The ids of all that could be this similar."""
        if least is None:
            return self._ids_at(slice(None))
        estimates, error = self.scan()
        return self._ids_at(np.flatnonzero(estimates >= least - error))

    def contenders(self, count: int) -> np.ndarray:
        """The ids of all that could be among the best `count`."""
        estimates, error = self.scan()
        return self._ids_at(near_largest(estimates, count, 2 * error))

    def lifted(self, count: int, ids: np.ndarray, bonuses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The contenders when `ids` get these bonuses on top; and which of `ids` have no vector."""
        estimates, error = self.scan()
        slots = self._slots_of(ids)
        places = slots
        if self._slots is not None:  # They are not in order under a scope.
            order = self._slots.argsort(kind="stable")
            places = order.take(self._slots.searchsorted(slots, sorter=order), mode="clip")
        estimates, present = estimates.copy(), slots >= 0
        estimates[places[present]] += bonuses[present]
        error += 1e-6 * float(bonuses.max())
        return self._ids_at(near_largest(estimates, count, 2 * error)), ~present

    def neighbours(self, count: int, aside: Meanwhile = None) -> np.ndarray | None:
        """The ids of about the best `count`, by way of the graph. None where a scan is the better way.

        Only the whole database has a graph: under a scope, other tenants' vectors would shape the walk.
        """
        vectors, view = self._vectors, self._view
        share = self.size / max(len(vectors.rows), 1)
        breadth = count if share == 1 else int(1.25 * count / max(share, _LEAST_SHARE))
        if (
            view.scope
            or self.size < self._threshold
            or share < _LEAST_SHARE
            or breadth > max(_SHALLOW_WALK, self.size // _SCANNED_PER_VISIT)
        ):
            return None
        vectors.space.wants_graph = True
        graph = vectors.space.graph
        covered = graph.count if graph else 0
        if graph is None or self.size <= count or 2 * covered < len(vectors.rows) or breadth > covered:
            return None
        walk = partial(graph.nearest, self._queries, breadth, self._control)
        found = beside(aside, walk) if aside else walk()
        if found is None:
            return None
        slots = self._eligible(found[found < len(vectors.rows)])
        if len(slots) < count:
            return None
        if covered < len(vectors.rows):
            recent = self._eligible(np.arange(covered, len(vectors.rows)))
            estimates, error = vectors.estimates(self._queries, recent, self._control)
            slots = np.concatenate((slots, recent[near_largest(estimates, count, 2 * error)]))
        return vectors.ids[slots]

    def _eligible(self, slots: np.ndarray) -> np.ndarray:
        if self._unfiltered:
            return slots if self._view.all_alive else slots[self._view.alive(slots)]
        # With no scope, the listed slots are in ascending order.
        return slots[among(slots, self._listed)]
