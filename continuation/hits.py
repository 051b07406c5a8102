"""From slots to hits: each is read at the stream's snapshot, and shown only if the caller may read it now."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import pairwise
from operator import attrgetter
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
from ..values.table import Table
from .preparation import joined, searched_text
from .stream import Stream

Hit = dict[str, Any]

_QUICK_BYTES = 32 << 10
_CITED = ("document_id", "document_revision", "chunk_id", "start", "end")

_revision = attrgetter("revision")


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

    def hits(self, members: Members, groups: np.ndarray | None) -> list[Hit]:
        if groups is None:
            return self.table(members).maps()
        shown = (self._group(select(members, slice(*edges))) for edges in pairwise(groups.tolist()))
        return [hit for hit in shown if hit]

    def _group(self, members: Members) -> Hit | None:
        count, most = len(members["id"]), self._request.max_passages
        passages: list[Hit] = []
        seen = 0
        while seen < count and len(passages) < most:
            some = slice(seen, seen + most - len(passages))
            passages += self.table(select(members, some)).maps()
            seen = some.stop
        if not passages:
            return None
        key = self._then.snapshot.entity(Node.kind, passages[0]["node"].id).get(self._request.group_by)
        return passages[0] | {"group_key": key, "passages": passages, "passage_count": count}

    def table(self, members: Members) -> Table:
        """The hits for those of these members that are to be shown."""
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
            members = select(members, np.array([node is not None for node in nodes]))
            nodes = list(filter(None, nodes))
            self.withheld += len(ids) - len(nodes)

        columns: dict[str, tuple[Sequence[Any], type | None]] = {
            "node": (nodes, Node),
            "score": (members["score"].tolist(), float),
            "revision": (list(map(_revision, nodes)), int),
            "phase": (["ranked"] * len(nodes), str),
        }
        if request.mode != "ranked":
            scores = _or_null(members["score"])
            phases = ["catalog" if score is None else "ranked" for score in scores]
            columns |= {"score": (scores, None), "phase": (phases, str)}
        if len(members) > 2:
            columns |= {name: (_or_null(members[name]), None) for name in list(members)[2:]}
        if request.matches or request.citation:
            columns |= self._annotations(members["id"])
        return Table(len(nodes), columns)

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

    def _annotations(self, ids: np.ndarray) -> dict[str, tuple[Sequence[Any], type | None]]:
        request, catalog = self._request, self._then.catalog
        analyze = analyzer(text_definition(catalog, request.declared(catalog)[0]).method)
        wanted = set(analyze.terms(request.query or "")) if request.matches else set()
        matches, citations = [], []
        for node in self._then.snapshot.entities(Node.kind, ids):
            self._then.control.check()
            if node.footprint() > _QUICK_BYTES:
                self._then.control.blocking()
            texts = searched_text(node, request, self._then)
            matches.append(
                [
                    {"property": key, "start": start, "end": end, "term": term}
                    | ({"index": index} if type(node.get(key)) is list else {})
                    for key, strings in texts.items()
                    if wanted and self._shows(key)
                    for index, string in enumerate(strings)
                    for term, start, end in analyze.find(string, wanted)
                ]
            )
            if request.citation:
                citations.append(self._citation(node, joined(texts)))
        both = {"matches": (matches, list), "citation": (citations, dict)}
        return {name: column for name, column in both.items() if getattr(request, name)}

    def _citation(self, node: StoredNode, text: str) -> dict[str, Any]:
        source = {key: node.get(key) for key in _CITED if key in node.keys and not self._excludes(key)}
        digest = sha256(text.encode()).hexdigest()
        return {"element_id": node.element_id, "revision": node.revision, "sha256": digest, **source}


def _or_null(column: np.ndarray) -> list[Any]:
    """NaN stands for no score, and 0 for no rank."""
    if column.dtype.kind == "f":
        return [value if value == value else None for value in column.tolist()]
    return [value or None for value in column.tolist()]
