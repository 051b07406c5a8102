"""Models behind an OpenAI-compatible embeddings endpoint or a Cohere-style rerank endpoint."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...values.running import checkpoint
from .chunking import split_to_fit
from .endpoint import Endpoint
from .interface import unit_rows
from .spec import CONNECTION_OPTIONS, Spec


class RemoteEmbedder:
    """The provider's tokenizer is unknown here, so a text is taken to have a token for each of its bytes."""

    def __init__(self, spec: Spec) -> None:
        spec.allow((*CONNECTION_OPTIONS, "dimensions", "max_tokens", "query_prefix", "passage_prefix"))
        self.name = spec.name(spec.model)
        self._endpoint = Endpoint(spec, "embedding")
        self._request: dict[str, Any] = {"model": spec.model, "encoding_format": "float"}
        self._dimensions = None  # Learnt from the first reply, unless the operator has chosen.
        if "dimensions" in spec.options:
            self._dimensions = self._request["dimensions"] = spec.count("dimensions", 0)
        # With the defaults, a request stays under OpenAI's 8,192 tokens a text and 300,000 in all.
        self._batch_size = spec.count("batch_size", 32)
        self._max_bytes = spec.count("max_tokens", 8190, least=8)
        self._query_prefix = spec.options.get("query_prefix", "")
        self._passage_prefix = spec.options.get("passage_prefix", "")

    def embed(self, texts: Sequence[str], *, query: bool = False) -> np.ndarray:
        prefix = self._query_prefix if query else self._passage_prefix
        # An empty input is refused by the protocol.
        inputs = [
            (prefix + text).encode()[: self._max_bytes].decode(errors="ignore") or " " for text in texts
        ]
        batches = [self._embed_batch(batch) for batch in _batches(inputs, self._batch_size)]
        return np.concatenate(batches) if batches else np.empty((0, self._dimensions or 0), np.float32)

    def chunks(self, text: str) -> list[str]:
        room = self._max_bytes - max(len(self._query_prefix.encode()), len(self._passage_prefix.encode()))
        return split_to_fit(text, lambda piece: len(piece.encode()) <= room)

    def _embed_batch(self, batch: Sequence[str]) -> np.ndarray:
        checkpoint()
        reply = self._endpoint.post({**self._request, "input": batch})
        vectors = _numbers_in_order(reply, "data", "embedding", len(batch))
        if vectors is None or vectors.ndim != 2:
            raise self._endpoint.error("did not send one vector for each text")
        if self._dimensions not in (None, vectors.shape[1]):
            raise self._endpoint.error(f"sent {vectors.shape[1]} dimensions instead of {self._dimensions}")
        vectors = unit_rows(vectors)
        self._dimensions = vectors.shape[1]
        return vectors


class RemoteReranker:
    def __init__(self, spec: Spec) -> None:
        spec.allow(CONNECTION_OPTIONS)
        self._model = spec.model
        self._endpoint = Endpoint(spec, "rerank")
        self._batch_size = spec.count("batch_size", 100)

    def score(self, query: str, texts: Sequence[str]) -> np.ndarray:
        batches = [self._score_batch(query, batch) for batch in _batches(texts, self._batch_size)]
        return np.concatenate(batches) if batches else np.empty(0)

    def _score_batch(self, query: str, batch: Sequence[str]) -> np.ndarray:
        documents = [text or " " for text in batch]
        request = {"model": self._model, "query": query, "documents": documents, "top_n": len(batch)}
        scores = _numbers_in_order(self._endpoint.post(request), "results", "relevance_score", len(batch))
        if scores is None or scores.ndim != 1:
            raise self._endpoint.error("did not send one score for each text")
        return scores


def _batches(texts: Sequence[str], size: int) -> list[Sequence[str]]:
    return [texts[start : start + size] for start in range(0, len(texts), size)]


def _numbers_in_order(reply: Any, items: str, field: str, count: int) -> np.ndarray | None:
    """`field` of each of the reply's items, placed by its `index`. None unless all are there and finite."""
    try:
        by_index = {item["index"]: item[field] for item in reply[items]}
        numbers = np.array([by_index[index] for index in range(count)])
    except (KeyError, TypeError, ValueError):
        return None
    complete = len(reply[items]) == count and numbers.dtype.kind in "if" and np.isfinite(numbers).all()
    return numbers.astype(np.float64) if complete else None
