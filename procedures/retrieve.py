"""`db.retrieve`, and the procedures that go with it."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..continuation import Retrieval, options
from ..continuation.errors import StreamGone
from ..continuation.options import PAGING_KEYS, SPELLINGS
from ..continuation.preparation import embedder_of
from ..cypher.context import Context
from ..cypher.procedure import Field, Procedure, Row
from ..search.models import ModelError
from ..values.errors import ArgumentError, EntityNotFound
from ..values.graph import Node
from .host import Host

_MAX_CANDIDATES = 1000
_PAGES_KEPT = 32

_HIT_COLUMNS = {
    "node": "NODE",
    "score": "FLOAT",
    "revision": "INTEGER",
    "phase": "STRING",
    "rrf_score": "FLOAT",
    "vector_rank": "INTEGER",
    "bm25_rank": "INTEGER",
    "rerank_score": "FLOAT",
    "group_key": "ANY",
    "passages": "LIST<MAP>",
    "passage_count": "INTEGER",
    "matches": "LIST<MAP>",
    "citation": "MAP",
    "search_method": "STRING",
    "fallback_triggered": "BOOLEAN",
    "fallback_reason": "STRING",
    "order": "STRING",
    "approximate": "BOOLEAN",
    "bounded": "BOOLEAN",
}
_BLANK_HIT = dict.fromkeys(_HIT_COLUMNS)


def _columns(arguments: Sequence[Any]) -> tuple[str, ...]:
    request = arguments[0]
    paged = type(request) is dict and not PAGING_KEYS.isdisjoint(map(SPELLINGS.get, request))
    return ("page",) if paged else tuple(_HIT_COLUMNS)


def _retrieve(
    reranking: bool, context: Context, request: Any, *, yielded: Sequence[str] | None, relayed: bool
) -> Iterable[Row]:
    host: Host = context.host
    given = options.read(request)
    defaults = {}
    if reranking:
        defaults["rerank"] = host.models.reranker is not None or bool(given.get("fail_closed"))
    retrieval = Retrieval(
        host.streams,
        host.search,
        context.transaction,
        host.user_id,
        context.parameters,
        host.compiler.predicate,
        relayed and host.takes_tables,
    )
    columns = yielded or _columns([request])
    if "page" in columns:
        if len(set(columns)) > 1:
            raise ArgumentError("A paged call has the one column `page`; its hits are in `page.results`.")
        page = _page(host, retrieval, given, defaults)
        if retrieval.ahead:
            host.work_ahead(retrieval.ahead)
        return [{"page": page}]
    if paging := sorted(key for key in PAGING_KEYS if given.get(key) is not None):
        raise ArgumentError(f"`{paging[0]}` makes this a paged call: YIELD page, and read `page.results`.")
    defaults |= {name: True for name in ("matches", "citation") if yielded and name in yielded}
    return [_BLANK_HIT | hit for hit in retrieval.rows(given, defaults)]


def _page(host: Host, retrieval: Retrieval, given: dict[str, Any], defaults: dict[str, Any]) -> Any:
    """START and DISCARD do not roll back, so a rerun of the statement pulls what the run before it got."""
    effects = host.effects
    ordinal = effects["calls", host.attempt] = effects.get(("calls", host.attempt), 0) + 1
    request, earlier = effects.get(("page", ordinal), (None, {}))
    if request != given or not earlier["page_qid"]:
        page = retrieval.page(given, defaults)
        effects["page", ordinal] = given, page if ordinal <= _PAGES_KEPT else {"page_qid": page["page_qid"]}
        return page
    try:
        return retrieval.page(given | {"qid": earlier["page_qid"]}, defaults)
    except StreamGone:  # That run went on to discard the stream.
        if ordinal > _PAGES_KEPT:
            raise
        return earlier


def _rerank(context: Context, request: Any) -> Iterable[Row]:
    if type(request) is not dict:
        raise ArgumentError("The request must be a map with `query` and `candidates`.")
    for key in request.keys() - {"query", "candidates"}:
        raise options.unknown("", key, ["query", "candidates"])
    query, candidates = options.CHECKS["query"]("query", request.get("query")), request.get("candidates")
    if type(candidates) is not list or not all(
        type(c) is dict and type(c.get("content")) is str for c in candidates
    ):
        raise options.refuse("candidates", "a list of maps, each with a string `content`")
    if len(candidates) > _MAX_CANDIDATES:
        raise options.refuse("candidates", f"at most {_MAX_CANDIDATES:,} in number")
    reranker = context.host.models.reranker
    if reranker is None:
        raise ModelError("This server has no reranker (no_reranker).")
    context.control.blocking()
    scores = reranker.score(query, [c["content"] for c in candidates]) if candidates else np.empty(0)
    return [
        {
            "id": candidates[place].get("id"),
            "content": candidates[place]["content"],
            "original_rank": place + 1,
            "new_rank": rank,
            "final_score": float(scores[place]),
        }
        for rank, place in enumerate(np.argsort(-scores, kind="stable").tolist(), 1)
    ]


def _embed(context: Context, text: str | None) -> Iterable[Row]:
    embedder = embedder_of(context.transaction, context.host.models)
    if embedder is None:
        raise ModelError(
            "This database has no embedder (no_embedder). An admin chooses one with db.configure."
        )
    context.control.blocking()
    return [{"embedding": None if text is None else embedder.embed([text])[0].tolist()}]


def _node_at(context: Context, element_id: str | None, revision: int | None) -> Iterable[Row]:
    transaction = context.transaction
    store = transaction.store
    if element_id is None or revision is None:
        raise ArgumentError("db.nodeAt needs an element id and a revision.")
    if not 0 <= revision <= store.revision:
        raise ArgumentError(f"This database has no revision {revision}.")
    prefix, _, id = element_id.rpartition(":")
    if prefix != f"{Node.kind}:{store.id}" or not (id.isascii() and id.isdigit() and len(id) < 19):
        raise ArgumentError("That is not the element id of a node in this database.")
    # A version that was written before the window began is kept for as long as it was current within it.
    oldest = store.oldest
    node = store.begin(transaction.scope, context.control, max(revision, oldest)).node(int(id))
    if revision < oldest and (node is None or node.revision > revision):
        raise EntityNotFound(f"That node's version at revision {revision} has left the history window.")
    return [] if node is None else [{"node": node}]


def _retriever(name: str, description: str, reranking: bool) -> Procedure:
    columns = (*(Field(*column) for column in _HIT_COLUMNS.items()), Field("page", "MAP"))
    run = partial(_retrieve, reranking)
    return Procedure(name, description, (Field("request", "ANY"),), columns, run, choose_columns=_columns)


PROCEDURES = (
    _retriever("db.retrieve", "Search by text and vector: rows at once, or pages through a cursor.", False),
    _retriever("db.rretrieve", "db.retrieve, with reranking on if the server has a reranker.", True),
    Procedure(
        "db.rerank",
        "Order the given candidates by how well the reranker finds that each answers the query.",
        (Field("request", "MAP"),),
        (
            Field("id", "ANY"),
            Field("content", "STRING"),
            Field("original_rank", "INTEGER"),
            Field("new_rank", "INTEGER"),
            Field("final_score", "FLOAT"),
        ),
        _rerank,
    ),
    Procedure(
        "db.index.vector.embed",
        "Embed a text as the database's embedder does its documents.",
        (Field("text", "STRING"),),
        (Field("embedding", "LIST<FLOAT>"),),
        _embed,
    ),
    Procedure(
        "db.nodeAt",
        "A node as it was at a revision within the history window.",
        (Field("element_id", "STRING"), Field("revision", "INTEGER")),
        (Field("node", "NODE"),),
        _node_at,
        admin=True,
    ),
)
