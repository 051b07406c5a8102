"""From slots to hits: each is read at the stream's snapshot, and shown only if the caller may read it now."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import pairwise
from typing import Any

import numpy as np

from ..search.analyzers import analyzer
from ..search.embedding import EMBEDDING
from ..search.indexes import text_definition
from ..search.members import Members, select
from ..storage import Transaction
from ..storage.records import StoredNode
from ..storage.scoped import ScopedTransaction
from ..values.graph import Node
from .preparation import joined, searched_text
from .stream import Stream

Hit = dict[str, Any]

_QUICK_BYTES = 32 << 10
_CITED = ("document_id", "document_revision", "chunk_id", "start", "end")


class Presenter:
    def __init__(self, stream: Stream, then: Transaction, now: Transaction) -> None:
        """Both transactions have the caller's scope; `then` is at the stream's revision."""
        self._request = stream.request
        self._then = then
        self._now = now
        self.withheld = 0
        index = stream.request.vector_index
        self._vector = EMBEDDING if index is None else then.catalog.indexes[index].properties[0]
        # START admitted every member. An unchanged node needs another look only if the rules have changed.
        self._same_rules = now.scope is None or (
            now.scope.roles.issuperset(stream.roles) and now.catalog.settings == then.catalog.settings
        )

    def hits(self, members: Members, groups: list[int] | None) -> list[Hit]:
        if groups is None:
            return self._surviving(members)
        shown = (self._group(select(members, slice(*edges))) for edges in pairwise(groups))
        return [hit for hit in shown if hit]

    def _group(self, members: Members) -> Hit | None:
        count, most = len(members["id"]), self._request.max_passages
        passages: list[Hit] = []
        seen = 0
        while seen < count and len(passages) < most:
            some = slice(seen, seen + most - len(passages))
            passages += self._surviving(select(members, some))
            seen = some.stop
        if not passages:
            return None
        key = self._then.snapshot.entity(Node.kind, passages[0]["node"].id).get(self._request.group_by)
        return passages[0] | {"group_key": key, "passages": passages, "passage_count": count}

    def _surviving(self, members: Members) -> list[Hit]:
        request, ids = self._request, members["id"]
        self._then.control.check()
        if self._same_rules and request.include_properties is None and not request.exclude_properties:
            nodes = self._then.store.node_cache.without(
                self._vector, ids, self._then.snapshot, self._now.snapshot
            )
        else:
            nodes: list[Any] = [None] * len(ids)
        if not all(nodes):
            places = [place for place, node in enumerate(nodes) if node is None]
            for place, node in zip(places, self._checked(ids[places])):
                nodes[place] = node
            members, nodes = (
                select(members, np.array([node is not None for node in nodes])),
                list(filter(None, nodes)),
            )
            self.withheld += len(ids) - len(nodes)

        hits = [
            {"node": node, "score": score, "revision": node.revision, "phase": "ranked"}
            for node, score in zip(nodes, members["score"].tolist())
        ]
        if request.mode != "ranked":
            for hit in hits:
                if hit["score"] != hit["score"]:
                    hit["score"], hit["phase"] = None, "catalog"
        for name in list(members)[2:]:
            absent = np.isnan(members[name]) if members[name].dtype.kind == "f" else members[name] == 0
            for hit, value, lacking in zip(hits, members[name].tolist(), absent.tolist()):
                hit[name] = None if lacking else value
        if request.matches or request.citation:
            self._annotate(hits, self._then.snapshot.entities(Node.kind, members["id"]))
        return hits

    def _checked(self, ids: np.ndarray) -> Iterator[Node | None]:
        """Each node as it is to be shown, or None if it is to be withheld."""
        snapshot = self._then.snapshot
        records, changed = snapshot.records(Node.kind, ids)
        doubtful = set(changed) if self._same_rules else range(len(ids))
        for place, (id, record) in enumerate(zip(ids.tolist(), records)):
            node = StoredNode(snapshot, id, record)
            yield None if place in doubtful and not self._readable(node) else self._projected(node)

    def _readable(self, shown: Node) -> bool:
        """The node must still exist and be allowed, and so must the version that would be shown."""
        allowed_then = not isinstance(self._then, ScopedTransaction) or self._then.allows(shown)
        return allowed_then and self._now.node(shown.id) is not None

    # Projection

    def _projected(self, node: StoredNode) -> Node:
        unasked = self._vector if self._request.include_properties is None else None
        properties = {key: node.get(key) for key in node.keys if key != unasked and self._shows(key)}
        return Node(node.database, node.id, node.labels, properties, node.revision)

    def _shows(self, key: str) -> bool:
        included = self._request.include_properties
        return (included is None or key in included) and not self._excludes(key)

    def _excludes(self, key: str) -> bool:
        return key in (self._request.exclude_properties or ())

    # Matches and citations

    def _annotate(self, hits: list[Hit], nodes: Iterator[StoredNode]) -> None:
        request, catalog = self._request, self._then.catalog
        analyze = analyzer(text_definition(catalog, request.declared(catalog)[0]).method)
        wanted = set(analyze.terms(request.query or "")) if request.matches else set()
        for hit, node in zip(hits, nodes):
            self._then.control.check()
            if node.footprint() > _QUICK_BYTES:
                self._then.control.blocking()
            texts = searched_text(node, request, self._then)
            if request.matches:
                hit["matches"] = [
                    {"property": key, "start": token.start, "end": token.end, "term": token.term}
                    | ({"index": index} if type(node.get(key)) is list else {})
                    for key, strings in texts.items()
                    if wanted and self._shows(key)
                    for index, string in enumerate(strings)
                    for token in analyze.tokens(string)
                    if token.term in wanted
                ]
            if request.citation:
                source = {
                    key: node.get(key) for key in _CITED if key in node.keys and not self._excludes(key)
                }
                digest = sha256(joined(texts).encode()).hexdigest()
                hit["citation"] = {
                    "element_id": node.element_id,
                    "revision": node.revision,
                    "sha256": digest,
                    **source,
                }
