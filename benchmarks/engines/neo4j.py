"""Neo4j Community on loopback, with room for all of its data in memory, queried as neo4j-graphrag does."""

import os
import time
from pathlib import Path

import neo4j

from tests.support.neo4j_peer import Neo4jPeer

from ..corpora import Corpus, Query
from ..measure import settle
from .bolt import BoltEngine, escape
from .engine import Pager, by_offset, installed

# Each branch is scaled by its best score, and a document takes the higher of its two.
_HYBRID = """
CALL () {{
    {nearest}
    WITH collect({{node: node, score: score}}) AS hits, max(score) AS best
    UNWIND hits AS hit RETURN hit.node AS node, hit.score / best AS score
  UNION
    {matching}
    WITH collect({{node: node, score: score}}) AS hits, max(score) AS best
    UNWIND hits AS hit RETURN hit.node AS node, hit.score / best AS score
}}
WITH node, max(score) AS score ORDER BY score DESC SKIP $offset LIMIT $size
RETURN node.key, node.text, node.tenant, score
"""
_NEAREST = "CALL db.index.vector.queryNodes('vectors', $depth, $vector) YIELD node, score"
_MATCHING = "CALL db.index.fulltext.queryNodes('words', $text, {limit: $depth}) YIELD node, score"
# Neither index can filter. Given a filter, neo4j-graphrag scores the matching nodes one by one.
_SCANNED = """MATCH (node:Doc {within})
    WITH node, vector.similarity.cosine(node.embedding, $vector) AS score ORDER BY score DESC LIMIT $depth"""
_MATCHING_WITHIN = """CALL db.index.fulltext.queryNodes('words', $text) YIELD node, score
    WHERE node.tenant = $tenant WITH node, score LIMIT $depth"""

_WHOLE = _HYBRID.format(nearest=_NEAREST, matching=_MATCHING)
_EXACT = _HYBRID.format(nearest=_SCANNED.format(within=""), matching=_MATCHING)
_WITHIN = _HYBRID.format(nearest=_SCANNED.format(within="{tenant: $tenant}"), matching=_MATCHING_WITHIN)
_CREATE = """
UNWIND $rows AS row
CREATE (doc:Doc {key: row.key, text: row.text, tenant: row.tenant})
WITH doc, row CALL db.create.setNodeVectorProperty(doc, 'embedding', row.embedding)
"""


class Neo4j(BoltEngine):
    name = "Neo4j"

    def __init__(self, directory: Path, heap: str = "4g", page_cache: str = "3g") -> None:
        super().__init__(directory)
        # Of the versions that Neo4j supports, only Java 21 lets Lucene compare vectors with SIMD.
        os.environ["PATH"] = f"{installed('java', 'openjdk=21')}{os.pathsep}{os.environ['PATH']}"
        os.environ["JDK_JAVA_OPTIONS"] = "--add-modules=jdk.incubator.vector"
        self._peer = Neo4jPeer(home=directory, heap=heap, page_cache=page_cache)
        self.start()

    def start(self) -> None:
        self._peer.start()
        self.uri, self.auth, self.process = self._peer.uri, self._peer.auth, self._peer.process.pid
        self.connect(self._peer.driver())

    def close(self) -> None:
        self.disconnect()
        self._peer.stop()

    def load(self, corpus: Corpus) -> float:
        settle(self.process)
        start = time.perf_counter()
        for rows in corpus.batches():
            self.run(_CREATE, rows=rows)
        self.declare_search_indexes()
        return time.perf_counter() - start

    def reopen(self, corpus: Corpus) -> None:
        settle(self.process)

    def pagers(self) -> dict[str, Pager]:
        return {self.name: Pager(by_offset(self.search), _keys)}

    def exact(self, query: Query, depth: int) -> list[int]:
        return _keys(self.search(query, 0, depth, exact=True))

    def search(self, query: Query, offset: int, size: int, exact: bool = False) -> list[neo4j.Record]:
        return self.run(
            _WITHIN if query.tenant else _EXACT if exact else _WHOLE,
            text=escape(query.text),
            vector=query.vector.tolist(),
            tenant=query.tenant,
            depth=offset + size,
            offset=offset,
            size=size,
        )


def _keys(records: list[neo4j.Record]) -> list[int]:
    return [record[0] for record in records]
