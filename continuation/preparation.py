"""The model calls of a search. Each is made once for a stream, and may fail without ending it."""

import logging
from collections.abc import Callable

import numpy as np

from ..search import Preparation
from ..search.indexes import text_definition
from ..search.models import Embedder, ModelError, Models
from ..search.text import texts_of
from ..storage import Transaction
from ..values.errors import ArgumentError
from ..values.graph import Node
from .request import Request

log = logging.getLogger(__name__)


def embedder_of(transaction: Transaction, models: Models) -> Embedder | None:
    """The model that the database's documents are embedded by. No other may stand in for it."""
    return models.embedders.get(transaction.catalog.settings.embedder or "")


def searched_text(node: Node, request: Request, transaction: Transaction) -> dict[str, list[str]]:
    """The strings of a stored node that a request searches, by property, in order of name."""
    catalog = transaction.catalog
    texts = texts_of(node, text_definition(catalog, request.declared(catalog)[0]))
    return {key: texts[key] for key in sorted(texts) if key in (request.search_properties or texts)}


def joined(texts: dict[str, list[str]]) -> str:
    return "\n".join(string for strings in texts.values() for string in strings)


def query_vectors(
    request: Request, transaction: Transaction, models: Models
) -> tuple[np.ndarray | None, str | None]:
    """A row for each chunk of the query, or None; and the reason, if the search must do without."""
    if request.mode == "id" or not request.vector_weight:
        return None, None
    if request.embedding is not None:
        vectors = np.frombuffer(request.embedding, np.float32)[None]
        index = request.declared(transaction.catalog)[1]
        if not vectors.any() and not (
            index and index.options.get("vector.similarity_function") == "EUCLIDEAN"
        ):
            raise ArgumentError("`embedding` is all zeros, so it has no direction to compare by cosine.")
        return vectors, None
    embedder, must = embedder_of(transaction, models), request.fail_closed or not request.uses_text
    if embedder is None:
        if must:
            raise ModelError(
                "This database has no embedder, and the request has no `embedding` (no_embedder)."
            )
        return None, "no_embedder"
    if not request.query or request.query.isspace():
        return None, None
    transaction.control.blocking()
    try:
        return embedder.embed(embedder.chunks(request.query), query=True), None
    except ModelError as error:
        if must:
            raise
        log.warning("A search fell back to text alone: %s", error)
        return None, "query_embedding_failed"


def rerank(
    request: Request,
    transaction: Transaction,
    models: Models,
    leaders: Callable[[], np.ndarray],
    preparation: Preparation,
) -> str | None:
    """Pin the reranked head of a stream in its preparation. Gives the reason, if that cannot be done."""
    if models.reranker is None:
        if request.fail_closed:
            raise ModelError("This server has no reranker (no_reranker).")
        return "no_reranker"
    transaction.control.blocking()
    ids = leaders()
    nodes = transaction.snapshot.entities(Node.kind, ids)
    texts = [joined(searched_text(node, request, transaction)) for node in nodes]
    try:
        scores = models.reranker.score(request.query or "", texts) if texts else np.empty(0)
    except ModelError as error:
        if request.fail_closed:
            raise
        log.warning("A search fell back to its fused order: %s", error)
        return "rerank_failed"
    order = np.argsort(-scores, kind="stable")
    if request.rerank_min_score is not None:
        order = order[scores[order] >= request.rerank_min_score]
    preparation.reranked_count = len(ids)
    preparation.reranked = dict(zip(ids[order].tolist(), scores[order].tolist()))
    return None
