"""The latest versions of nodes, less their embeddings, ready to be sent as hits.

Most of a page's cost is finding fifty records and making objects of them. A version never changes, so the
object can be kept until the commit log says that its node was written. This holds records, never results:
what is on a page, and who may see it, is worked out for each call.

A node's place is its id modulo the number of places. So a page is a few gathers from arrays, whose cache
misses overlap, where a dict would take them one after another.
"""

from functools import lru_cache
from itertools import islice
from operator import attrgetter
from threading import Lock
from typing import Any

import numpy as np

from ..values.graph import Node
from .errors import SnapshotTooOld
from .records import SlimNode, pack
from .snapshot import Snapshot

_BYTES_PER_PLACE = 400
_SPARSEST = 4  # Ids are never reused, so places go by what is held too: about this many for each node.
_WARMING_STEP = 512
_EVICTED = 64  # Places emptied at a time.

_revision = attrgetter("revision")


class NodeCache:
    def __init__(self, capacity: int) -> None:
        self._room = self._capacity = capacity  # Bytes.
        self._most_places = max(1, capacity // _BYTES_PER_PLACE)
        self._nodes = np.empty(1, object)
        self._tags = np.zeros(1, np.int64)  # So that a page can be checked without a look at its nodes.
        self._revision = 0  # Each node here is the latest as of this.
        self._warmed = 0  # The revision up to which `warm` has looked.
        self._hand = 0  # The next place to be emptied for room.
        self._lock = Lock()

    def without(self, key: str, ids: np.ndarray, then: Snapshot, now: Snapshot) -> list[Any]:
        """Nodes of a snapshot, less one property. None for each that needs more work than that.

        Those are the nodes that have been written since, and the ones whose slim form would differ.
        """
        if self._revision < now.revision:
            self._follow(now)
        only_key, packed_key = _packed(key)
        with self._lock:
            places = ids % len(self._nodes)
            known, nodes, tags = self._revision, self._nodes.take(places).tolist(), self._tags.take(places)
        if (tags ^ _tag(0, only_key)).tobytes() == ids.tobytes() and (
            known <= then.revision or max(map(_revision, nodes), default=0) <= then.revision
        ):
            return nodes
        absent = [place for place, id in enumerate(ids.tolist()) if not nodes[place] or nodes[place].id != id]
        for place, node in zip(absent, self._load(ids[absent], then, known) if absent else ()):
            nodes[place] = node
        return [
            node
            if node
            and node.revision <= then.revision
            and (node.apart == only_key if node.apart else packed_key not in node.body)
            else None
            for node in nodes
        ]

    def warm(self, now: Snapshot) -> None:
        """Fill what room there is with the nodes that have been written since the last call."""
        self._follow(now)
        if self._has_room:
            try:
                ids = now.changed_since(Node.kind, self._warmed).tolist()
                nodes = (node for id in ids if (node := now.entity(Node.kind, id)))
            except SnapshotTooOld:
                nodes = now.everything(Node.kind)
            while self._has_room and (some := list(islice(nodes, _WARMING_STEP))):
                now.control.check()
                self._load(np.array([node.id for node in some]), now, self._revision)
        self._warmed = now.revision

    @property
    def _has_room(self) -> bool:
        return self._room > self._capacity // 16

    def _load(self, ids: np.ndarray, snapshot: Snapshot, known: int) -> list[SlimNode | None]:
        """None for a node that has been written since the snapshot."""
        records, changed = snapshot.records(Node.kind, ids)
        nodes: list[SlimNode | None] = [
            SlimNode(snapshot.database, *each) for each in zip(ids.tolist(), records)
        ]
        for place in changed:
            nodes[place] = None
        with self._lock:
            if self._revision == known:  # Otherwise the news of a write to one of them may have passed.
                held = (self._capacity - self._room) // _BYTES_PER_PLACE + len(ids)
                self._make_places(min(int(ids.max()) + 1, _SPARSEST * held))
                self._put(nodes)
        return nodes

    def _make_places(self, wanted: int) -> None:
        if len(self._nodes) < min(wanted, self._most_places):
            held, count = self._nodes.tolist(), min(2 * wanted, self._most_places)
            self._nodes, self._tags = np.empty(count, object), np.zeros(count, np.int64)
            self._room = self._capacity
            self._put(held)

    def _put(self, nodes: list[Any]) -> None:
        count = len(self._nodes)
        if by_place := {node.id % count: node for node in nodes if node}:
            places, placed = list(by_place), list(by_place.values())
            self._empty(places)
            self._nodes[places] = placed
            self._tags[places] = [_tag(node.id, node.apart) for node in placed]
            self._room -= sum(node.footprint() for node in placed)
        while self._room < 0:
            self._empty(slice(self._hand, self._hand + _EVICTED))
            self._hand = self._hand + _EVICTED if self._hand + _EVICTED < count else 0

    def _follow(self, now: Snapshot) -> None:
        try:
            written = now.changed_since(Node.kind, self._revision) if self._room < self._capacity else None
        except SnapshotTooOld:
            written = None
        with self._lock:
            if self._room < self._capacity:
                self._empty(slice(None) if written is None else np.unique(written % len(self._nodes)))
            self._revision = max(self._revision, now.revision)

    def _empty(self, places: Any) -> None:
        self._room += sum(node.footprint() for node in self._nodes[places].tolist() if node)
        self._nodes[places], self._tags[places] = None, 0


def _tag(id: int, apart: bytes) -> int:
    """Negative, so never that of an empty place."""
    return id ^ (hash(apart) | -(1 << 63))


@lru_cache(64)
def _packed(key: str) -> tuple[bytes, bytes]:
    return pack([key]), pack(key)
