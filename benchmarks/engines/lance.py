"""LanceDB, in this process: its full-text index and HNSW over int8 vectors, fused by RRF."""

import time

import lancedb
import numpy as np
import pyarrow as arrow
from lancedb.index import FTS, Bitmap, HnswSq

from ..corpora import DIMENSIONS, Corpus, Query
from .engine import Engine, Pager, by_offset


class LanceDB(Engine):
    name = "LanceDB"

    def load(self, corpus: Corpus) -> float:
        """In one write. LanceDB does not sync its files, so smaller batches would be no more durable."""
        start = time.perf_counter()
        documents = {
            "key": np.arange(len(corpus)),
            "text": corpus.texts,
            "tenant": corpus.tenants,
            "vector": arrow.FixedSizeListArray.from_arrays(corpus.vectors.ravel(), DIMENSIONS),
        }
        self._table = lancedb.connect(self.directory).create_table("docs", arrow.table(documents))
        self._table.create_index("text", config=FTS())
        self._table.create_index("tenant", config=Bitmap())
        self._table.create_index(
            "vector", config=HnswSq("cosine", num_partitions=1, m=16, ef_construction=100)
        )
        return time.perf_counter() - start

    def reopen(self, corpus: Corpus) -> None:
        self._table = lancedb.connect(self.directory).open_table("docs")

    def close(self) -> None:
        """A table holds nothing open."""

    def pagers(self) -> dict[str, Pager]:
        return {self.name: Pager(by_offset(self._search), _keys)}

    def exact(self, query: Query, depth: int) -> list[int]:
        return _keys(self._search(query, 0, depth, exact=True))

    def _search(self, query: Query, offset: int, size: int, exact: bool = False) -> arrow.Table:
        search = self._table.search(query_type="hybrid").vector(query.vector).text(query.text)
        search = search.distance_type("cosine").select(["key", "text", "tenant"])
        if query.tenant:
            search = search.where(f"tenant = '{query.tenant}'", prefilter=True)
        if exact:
            search = search.bypass_vector_index()
        return search.offset(offset).limit(size).to_arrow()


def _keys(hits: arrow.Table) -> list[int]:
    return hits["key"].to_pylist()
