"""Qdrant Edge, in this process: BM25 sparse vectors and HNSW in one segment, fused by RRF."""

import time

import qdrant_edge as edge

from ..corpora import DIMENSIONS, Corpus, Query
from .engine import PAGE, PAGES, Engine, Pager, by_offset

_FLOAT32 = edge.SearchParams(quantization=edge.QuantizationSearchParams(ignore=True))
_INT8 = edge.SearchParams(quantization=edge.QuantizationSearchParams(rescore=True))
_EXACT = edge.SearchParams(exact=True, quantization=edge.QuantizationSearchParams(ignore=True))


class QdrantEdge(Engine):
    name = "Qdrant Edge"

    def load(self, corpus: Corpus) -> float:
        sample = corpus.texts[:1000]
        length = sum(len(edge.Bm25().embed_document(text).indices) for text in sample) / len(sample)
        start = time.perf_counter()
        self._bm25 = edge.Bm25(edge.Bm25Config(language="english", avg_len=length))
        config = edge.EdgeConfig(
            vectors={"dense": edge.EdgeVectorParams(DIMENSIONS, edge.Distance.Cosine, on_disk=False)},
            sparse_vectors={"bm25": edge.EdgeSparseVectorParams(on_disk=False, modifier=edge.Modifier.Idf)},
            on_disk_payload=False,
            quantization_config=edge.ScalarQuantizationConfig(edge.ScalarType.Int8, always_ram=True),
            optimizers=edge.EdgeOptimizersConfig(default_segment_number=1, max_segment_size=1 << 24),
        )
        (self.directory / "shard").mkdir()
        self._shard = edge.EdgeShard.create(str(self.directory / "shard"), config)
        self._shard.update(
            edge.UpdateOperation.create_field_index("tenant", edge.KeywordIndexParams(is_tenant=True))
        )
        for rows in corpus.batches():
            self._shard.update(edge.UpdateOperation.upsert_points([self._point(row) for row in rows]))
            self._shard.flush()
        self._shard.optimize()
        return time.perf_counter() - start

    def reopen(self, corpus: Corpus) -> None:
        self._bm25 = edge.Bm25(edge.Bm25Config(language="english"))
        self._shard = edge.EdgeShard.load(str(self.directory / "shard"))

    def close(self) -> None:
        self._shard.close()

    def pagers(self) -> dict[str, Pager]:
        return {
            "Qdrant Edge": Pager(by_offset(self._search, _FLOAT32), _keys),
            "Qdrant Edge, int8": Pager(by_offset(self._search, _INT8), _keys),
            "Qdrant Edge, int8, fixed depth": Pager(
                by_offset(self._search, _INT8, PAGE * PAGES), _keys, walks_only=True
            ),
        }

    def exact(self, query: Query, depth: int) -> list[int]:
        return _keys(self._search(query, 0, depth, _EXACT))

    def _point(self, row: dict) -> edge.Point:
        vectors = {"dense": row["embedding"], "bm25": self._bm25.embed_document(row["text"])}
        return edge.Point(row["key"], vectors, {"text": row["text"], "tenant": row["tenant"]})

    def _search(
        self, query: Query, offset: int, size: int, params: edge.SearchParams, depth: int = 0
    ) -> list[edge.ScoredPoint]:
        depth = depth or offset + size
        within = query.tenant and edge.Filter([edge.FieldCondition("tenant", edge.MatchValue(query.tenant))])
        dense = edge.Query.Nearest(query.vector.tolist(), "dense")
        sparse = edge.Query.Nearest(self._bm25.embed_query(query.text), "bm25")
        branches = [
            edge.Prefetch(depth, dense, params=params, filter=within),
            edge.Prefetch(depth, sparse, filter=within),
        ]
        return self._shard.query(
            edge.QueryRequest(
                size, offset, edge.Fusion.Rrf(60), branches, with_vector=False, with_payload=True
            )
        )


def _keys(points: list[edge.ScoredPoint]) -> list[int]:
    return [point.id for point in points]
