"""Every node's relationships of some types and one direction, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Links(NamedTuple):
    """Relationships, by id."""

    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    ranks: np.ndarray  # Of their types, in the order in which a node's are given.


@dataclass(frozen=True, slots=True)
class Adjacency:
    """Node n's relationships are at `offsets[n]:offsets[n + 1]`, in the order of `Transaction.expand`."""

    offsets: np.ndarray
    relationships: np.ndarray
    others: np.ndarray

    @classmethod
    def of(cls, links: Links, direction: str) -> "Adjacency":
        near, ids, far = _in_order(links, direction)
        return cls(_offsets(np.bincount(near, minlength=far.max(initial=0) + 1)), ids, far)

    def spans(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each node's begin, and how many there are."""
        low = self.offsets.take(nodes, mode="clip")
        return low, self.offsets.take(nodes + 1, mode="clip") - low

    def neighbours(self, nodes: list[int]) -> Iterator[list[int]]:
        low, counts = self.spans(np.array(nodes))
        return (self.others[start:end].tolist() for start, end in zip(low.tolist(), (low + counts).tolist()))

    def places(self, nodes: np.ndarray) -> np.ndarray:
        low, counts = self.spans(nodes)
        return (low - _offsets(counts)[:-1]).repeat(counts) + np.arange(counts.sum())

    def patched(self, nodes: np.ndarray, links: Links, direction: str) -> "Adjacency":
        """A copy in which these nodes have just those of `links` that are theirs. Only those are sorted."""
        near, ids, far = _in_order(links, direction)
        theirs, outdated = np.isin(near, nodes), self.places(nodes)
        near, degrees = near[theirs], np.diff(self.offsets)
        degrees = np.pad(degrees, (0, max(0, nodes.max(initial=0) + 1 - len(degrees))))
        degrees[nodes] = 0
        places = _offsets(degrees)[near]
        relationships, others = (
            np.insert(np.delete(old, outdated), places, new[theirs])
            for old, new in ((self.relationships, ids), (self.others, far))
        )
        return Adjacency(_offsets(degrees + np.bincount(near, minlength=len(degrees))), relationships, others)


def _offsets(counts: np.ndarray) -> np.ndarray:
    return np.concatenate(([0], counts.cumsum()))


def _in_order(links: Links, direction: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The near node, the id and the far node of each."""
    ids, near, far, part = links
    parts = int(part.max(initial=0)) + 1
    if direction == "in":
        near, far = far, near
    elif direction == "both":
        back = near != far  # A loop comes once.
        pairs = (ids, ids), (near, far), (far, near), (part, part + parts)
        ids, near, far, part = (np.concatenate((outwards, inwards[back])) for outwards, inwards in pairs)
    order = np.lexsort((far, near * (2 * parts) + part))
    return near[order], ids[order], far[order]
