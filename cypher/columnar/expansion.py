"""Following relationships from every row of a batch at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...storage.adjacency import Adjacency
from ...storage.column import Column
from ...values.control import Control
from ..planner import operators as op
from ..planner.terms import Slot
from .batch import SIZE, Batch, alike


@dataclass(slots=True)
class Expansion:
    adjacency: Adjacency
    control: Control

    def once(
        self, batches: Iterable[Batch], near: Slot, link: Slot, far: Slot, others: Sequence[Slot]
    ) -> Iterator[Batch]:
        for batch in batches:
            for rows, places in self._places(batch.entities[near]):
                found = batch[rows]
                found.entities[link] = self.adjacency.relationships[places]
                found.entities[far] = self.adjacency.others[places]
                for other in others:
                    found = found.where(found.entities[link] != found.entities[other])
                if found.size:
                    yield found

    def repeated(self, batches: Iterable[Batch], repeat: op.Repeat) -> Iterable[Batch]:
        """A fixed number of times, and over no relationship twice."""
        near, others = repeat.start.slot, repeat.others
        for left in reversed(range(repeat.leg.minimum)):
            link, far = Slot(), Slot() if left else repeat.leg.end.slot
            batches = self.once(batches, near, link, far, others)
            near, others = far, (*others, link)
        return batches

    def reachable(self, batches: Iterable[Batch], repeat: op.Repeat) -> Iterator[Batch]:
        """As `traversal.reachable`, in one direction."""
        for batch in batches:
            for row, start in enumerate(batch.entities[repeat.start.slot].tolist()):
                ends = self._within_reach(start, repeat.leg)
                for first in range(0, len(ends), SIZE):
                    some = ends[first : first + SIZE]
                    found = batch[np.full(len(some), row)]
                    found.entities[repeat.leg.end.slot] = some
                    yield found

    def _within_reach(self, start: int, leg: op.Leg) -> np.ndarray:
        assert leg.maximum is not None
        frontier, seen = np.array([start]), np.zeros(max(len(self.adjacency.offsets), start + 1), bool)
        reached = [frontier[:0] if leg.minimum else frontier]
        seen[reached[0]] = True
        for _ in range(leg.maximum):
            known = len(reached)
            for _, places in self._places(frontier):
                ends = self.adjacency.others[places]
                if len(ends := ends[~seen[ends]]):
                    reached.append(ends[alike([Column.of_array(ends)], len(ends))[0]])
                    seen[ends] = True
            if len(reached) == known:
                break
            frontier = np.concatenate(reached[known:])
        return np.concatenate(reached)

    def _places(self, nodes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each relationship of each node: the node's row, and its own place in the adjacency."""
        low, degrees = self.adjacency.spans(nodes)
        ends = degrees.cumsum()  # Of each node's share of all that comes out.
        starts, total = ends - degrees, int(ends[-1])
        for first in range(0, total, SIZE):
            self.control.check()
            last = min(first + SIZE, total)
            shares = degrees if total <= SIZE else ends.clip(first, last) - starts.clip(first, last)
            rows = np.arange(len(nodes)).repeat(shares)
            yield rows, np.arange(first, last) + (low - starts)[rows]
