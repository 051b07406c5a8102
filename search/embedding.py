"""Embedding on write: a node's vector is brought up to date in the commit that changes its text."""

from typing import Any

from ..storage import Transaction
from ..values.graph import Node
from .models import ModelError, Models

EMBEDDING = "embedding"  # The property that the built-in vector index reads.


def embed_changes(transaction: Transaction, models: Models) -> None:
    settings = transaction.catalog.settings
    if not settings.embed_from or not transaction.written_nodes:
        return
    texts: dict[Node, str] = {}
    for node in list(transaction.written_nodes.values()):
        if node.deleted:
            continue
        text = _source(node, settings.embed_from)
        if (vector := node.get(EMBEDDING)) is not None:
            before = transaction.snapshot.entity(Node.kind, node.id)
            if not before or _source(before, settings.embed_from) == text or before.get(EMBEDDING) != vector:
                continue  # The vector still fits, or the writer brought it.
        if text:
            texts[node] = text
        elif vector is not None:
            transaction.set_properties(node, {EMBEDDING: None})
    if not texts:
        return
    embedder = models.embedders.get(settings.embedder or "")
    if embedder is None:
        raise ModelError(f"This database embeds its writes with `{settings.embedder}`, which is not set up.")
    transaction.control.blocking()
    nodes, step = list(texts), 256
    for start in range(0, len(nodes), step):
        transaction.control.check()
        some = nodes[start : start + step]
        for node, vector in zip(some, embedder.embed([texts[node] for node in some]).tolist()):
            transaction.set_properties(node, {EMBEDDING: vector})


def _source(node: Node, keys: tuple[str, ...]) -> str:
    parts: list[Any] = []
    for value in map(node.get, keys):
        parts += value if type(value) is list else [value]
    return "\n".join(part for part in parts if type(part) is str and part.strip())
