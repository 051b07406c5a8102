"""A START or one-shot request: its options and their defaults, checked as a whole."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..search import Query
from ..search.indexes import text_definition
from ..storage import Catalog, Index
from ..values.errors import ArgumentError
from ..values.order import group_key
from .options import refuse, widening

PAGE_SIZE = 50

_WIDENING = ("tenant", "labels", "where", "filters")
_DEPENDENT = {
    "params": "where",
    "max_passages": "group_by",
    "rerank_top_k": "rerank",
    "rerank_min_score": "rerank",
}
_PER_CALL = frozenset({"n", "qid", "discard", "tenant", "roles", "subject"})  # Not fixed by START.


@dataclass(kw_only=True)
class Request(Query):
    embedding: bytes | None = None  # float32.
    where: str | None = None
    params: dict[str, Any] | None = None
    all_tenants: bool = False
    limit: int = 100
    ttl: float = 0.0
    max_passages: int = 10
    rerank: bool = False
    rerank_top_k: int = 50
    rerank_min_score: float | None = None
    fail_closed: bool = False
    include_properties: list[str] | None = None
    exclude_properties: list[str] | None = None
    matches: bool = False
    citation: bool = False

    def declared(self, catalog: Catalog) -> tuple[Index | None, Index | None]:
        """The text and vector indexes that it names."""
        return _index(catalog, "text_index", self.text_index), _index(
            catalog, "vector_index", self.vector_index
        )

    def check_repeated(self, options: dict[str, Any]) -> None:
        """A PULL may repeat the options of its START, but not change them."""
        for key, value in options.items():
            if value is not None and key not in _PER_CALL and not _same(value, getattr(self, key)):
                raise ArgumentError(
                    f"`{key}` differs from this stream's START. Only `n` may change between pages."
                )


def check_parameters(request: Request, at_start: dict[str, Any], given: Mapping[str, Any]) -> None:
    """Nor may it change the statement's parameters that a repeated `where` reads."""
    for name in (at_start.keys() & given.keys()) - (request.params or {}).keys():
        if not _same(given[name], at_start[name]):
            raise ArgumentError(f"`${name}`, which `where` reads, differs from this stream's START.")


def _same(one: Any, other: Any) -> bool:
    return one is other or group_key(one) == group_key(other)


def fixed(options: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """The options that START fixes, as `Request` takes them."""
    for key in _WIDENING:
        if key in options and options[key] is None:
            raise widening(key)
    given = {key: value for key, value in options.items() if value is not None and key not in _PER_CALL}
    if given.get("mode") == "id":
        given.setdefault("order", "id")
    if "rrf_k" in given or "min_rrf_score" in given:
        given.setdefault("fusion", "rrf")
        if given["fusion"] != "rrf":
            raise ArgumentError("`rrf_k` and `min_rrf_score` apply only when `fusion` is 'rrf'.")
    for key, needed in _DEPENDENT.items():
        if key in given and needed not in options and needed not in defaults:
            raise ArgumentError(f"`{key}` applies only with `{needed}`.")
    return defaults | given


def check(request: Request, catalog: Catalog) -> None:
    if request.ranked_limit is not None and request.mode != "ranked_then_id":
        raise ArgumentError("`ranked_limit` applies only when `mode` is 'ranked_then_id'.")
    text_index, _ = request.declared(catalog)
    for key in request.search_properties or ():
        if not text_definition(catalog, text_index).reads(key):
            raise ArgumentError(f"`search_properties` names `{key}`, which the text index does not hold.")
    if request.rerank and (request.query is None or request.order != "relevance"):
        raise ArgumentError("`rerank` needs a `query`, and results in order of relevance.")
    if request.mode == "id":
        if request.order == "relevance":
            raise refuse("order", "'id' or a property when `mode` is 'id', as nothing is ranked")
        return
    if request.query is None and request.embedding is None:
        raise ArgumentError("A search needs `query` or `embedding`, unless `mode` is 'id'.")
    if not request.uses_text and not request.vector_weight:
        raise ArgumentError("`vector_weight` and `bm25_weight` leave nothing to search by.")
    if request.match != "any" and not request.uses_text:
        raise ArgumentError(
            f"`match` is '{request.match}', which needs a `query` and a `bm25_weight` above 0."
        )


def search_method(request: Request, has_vectors: bool) -> str | None:
    """Which branches it comes to, now that it is known whether there is a query vector."""
    if (
        has_vectors
        and request.order != "relevance"
        and request.match == "any"
        and request.min_similarity is None
    ):
        raise ArgumentError(
            "Every vector matches a little, so `order` on a vector search needs `min_similarity`, "
            "or `match` set to 'text' or 'all_terms'."
        )
    if request.mode == "id":
        return None
    return "vector" if not request.uses_text else "hybrid" if has_vectors else "bm25"


def _index(catalog: Catalog, key: str, name: str | None) -> Index | None:
    if name is None:
        return None
    index, kind = catalog.indexes.get(name), "FULLTEXT" if key == "text_index" else "VECTOR"
    if index is None or index.kind != kind or index.entity != "NODE":
        raise ArgumentError(f"`{key}` names `{name}`, but there is no {kind} index on nodes by that name.")
    return index
