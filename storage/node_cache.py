"""The latest versions of nodes, less their embeddings, ready to be sent as hits.

Most of a page's cost is finding fifty records and making objects of them. A version never changes, so the
object can be kept until the commit log says that its node was written. This holds records, never results: what
is on a page, and who may see it, is worked out for each call.
"""

from collections import OrderedDict
from functools import lru_cache
from itertools import islice
from threading import Lock
from typing import Any

import numpy as np

from ..values.graph import Node
from .errors import SnapshotTooOld
from .records import SlimNode, pack
from .snapshot import Snapshot

_WARMING_STEP = 512


class NodeCache:
    def __init__(self, capacity: int) -> None:
        self._room = self._capacity = capacity  # Bytes.
        self._nodes: OrderedDict[int, SlimNode] = OrderedDict()  # Each is the latest as of `_revision`.
        self._revision = 0
        self._warmed = 0  # The revision up to which `warm` has looked.
        self._lock = Lock()

    def without(self, key: str, ids: np.ndarray, then: Snapshot, now: Snapshot) -> list[Any]:
        """Nodes of a snapshot, less one property. None for each that needs more work than that.

        Those are the nodes that have been written since, and the ones whose slim form would differ.
        """
        if self._revision < now.revision:
            self._follow(now)
        known = self._revision
        nodes = list(map(self._nodes.get, ids.tolist()))
        if not all(nodes):
            places = [place for place, node in enumerate(nodes) if node is None]
            for place, node in zip(places, self._load(ids[places], then, known)):
                nodes[place] = node
        (only_key, packed_key), revision = _packed(key), then.revision
        return [
            node
            if node
            and node.revision <= revision
            and (node.apart == only_key if node.apart else packed_key not in node.body)
            else None
            for node in nodes
        ]

    def warm(self, now: Snapshot) -> None:
        """Fill what room there is with the nodes that have been written since the last call."""
        self._follow(now)
        if self._room <= self._capacity // 16:
            self._warmed = now.revision
            return
        try:
            ids = now.changed_since(Node.kind, self._warmed).tolist()
            nodes = (node for id in ids if (node := now.entity(Node.kind, id)))
        except SnapshotTooOld:
            nodes = now.everything(Node.kind)
        while self._room > self._capacity // 16 and (some := list(islice(nodes, _WARMING_STEP))):
            now.control.check()
            self._load(np.array([node.id for node in some]), now, self._revision)
        self._warmed = now.revision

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
                for node in filter(None, nodes):
                    self._forget(node.id)
                    self._nodes[node.id] = node
                    self._room -= node.footprint()
                while self._room < 0:
                    self._forget(next(iter(self._nodes)))
        return nodes

    def _follow(self, now: Snapshot) -> None:
        try:
            written = now.changed_since(Node.kind, self._revision).tolist() if self._nodes else None
        except SnapshotTooOld:
            written = None
        with self._lock:
            for id in list(self._nodes) if written is None else written:
                self._forget(id)
            self._revision = max(self._revision, now.revision)

    def _forget(self, id: int) -> None:
        if node := self._nodes.pop(id, None):
            self._room += node.footprint()


@lru_cache(64)
def _packed(key: str) -> tuple[bytes, bytes]:
    return pack([key]), pack(key)
