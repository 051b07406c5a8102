"""A real `pagebolt serve` process with default settings, except that its result cache is off."""

import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from neo4j.vector import Vector

from pagebolt.values.vector import Vector as ThinVector
from tests.support.server import Server

from ..corpora import Corpus, Query
from ..measure import settle
from ..thin_bolt import ThinBolt, first_string
from .bolt import BoltEngine
from .engine import PAGE, PAGES, Pager

RETRIEVE = "CALL db.retrieve($request) YIELD page RETURN page.qid, page"
CREATE = """UNWIND $rows AS row
CREATE (:Doc {key: row.key, text: row.text, tenant: row.tenant, embedding: row.embedding})"""
_BATCHES_PER_SEARCH = 10
_PACKED_KEY = re.compile(rb"\x83key(?:([\x00-\x7f])|\xc9(..)|\xca(....))", re.DOTALL)
THIN, DRIVER = "Pagebolt", "Pagebolt, official driver"


def scope(query: Query) -> dict[str, Any]:
    return {"tenant": query.tenant} if query.tenant else {"all_tenants": True}


def request(query: Query, form: Callable = np.ndarray.tolist, **options: Any) -> dict[str, Any]:
    """`form` makes of the vector what a client takes."""
    return {"query": query.text, "embedding": form(query.vector), **scope(query), **options}


def _thin_vector(numbers: np.ndarray) -> ThinVector:
    return ThinVector("f4", numbers.astype(">f4").tobytes())


class Pagebolt(BoltEngine):
    name = "Pagebolt"
    vector_form: Callable = Vector

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self.server = Server(directory, result_cache=0)
        self.start()

    def start(self) -> None:
        self.server.start()
        self.uri, self.auth, self.process = self.server.uri, self.server.auth, self.server.process.pid
        self.connect(self.server.driver())
        self.thin = ThinBolt(self.server.address(), self.auth)

    def close(self) -> None:
        self.thin.close()
        self.disconnect()
        self.server.stop()

    def load(self, corpus: Corpus) -> float:
        start = time.perf_counter()
        for number, rows in enumerate(corpus.batches(form=self.vector_form)):
            self.run(CREATE, rows=rows)
            if number % _BATCHES_PER_SEARCH == 0:  # The built-in indexes are kept up from their first use.
                self.first_page(corpus.queries[0])
        self.first_page(corpus.queries[0])
        self.searchable_seconds = time.perf_counter() - start
        return settle(self.process) - start

    def reopen(self, corpus: Corpus) -> None:
        self.first_page(corpus.queries[0])
        settle(self.process)

    def first_page(self, query: Query) -> bytes:
        return self.thin.run(RETRIEVE, {"request": request(query, _thin_vector, n=PAGE)})[0]

    def pagers(self) -> dict[str, Pager]:
        def thin(request: dict) -> tuple[str | None, bytes]:
            (record,) = self.thin.run(RETRIEVE, {"request": request})
            return first_string(record), record

        return {
            THIN: Pager(_following(thin, _thin_vector), _packed_keys),
            f"{THIN}, `limit: {PAGE * PAGES}`": Pager(
                _following(thin, _thin_vector, limit=PAGE * PAGES), _packed_keys, walks_only=True
            ),
            DRIVER: Pager(_following(lambda request: self.run(RETRIEVE, request=request)[0], Vector), _keys),
        }

    def exact(self, query: Query, depth: int) -> list[int]:
        statement = "CALL db.retrieve($request) YIELD node RETURN node.key"
        return [key for (key,) in self.run(statement, request=request(query, limit=depth, exact=True))]


class PageboltByLists(Pagebolt):
    """As a driver before Bolt 6 must load it."""

    name = "Pagebolt, vectors as lists"
    vector_form = staticmethod(np.ndarray.tolist)


def _following(
    call: Callable[[dict], Any], form: Callable, **options: Any
) -> Callable[[Query], Iterator[Any]]:
    def pages(query: Query) -> Iterator[Any]:
        qid, page = call(request(query, form, n=PAGE, **options))
        yield page
        while qid:
            qid, page = call({"qid": qid, **scope(query)})
            yield page

    return pages


def _packed_keys(record: bytes) -> list[int]:
    """Each `key` property in an undecoded page. The documents are ASCII, so no text looks like one."""
    return [int.from_bytes(b"".join(forms)) for forms in _PACKED_KEY.findall(record)]


def _keys(page: dict) -> list[int]:
    return [hit["node"].get("key") for hit in page["results"]]
