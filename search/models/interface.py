"""What search asks of a model. Every call blocks, and is safe from any thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ...values.errors import ProcedureCallFailed


class ModelError(ProcedureCallFailed):
    """A model failed to load or to answer. Holds no secret, and no provider's or user's text."""


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """The model, and every option that changes its vectors. It is recorded with the data."""
        ...

    def embed(self, texts: Sequence[str], *, query: bool = False) -> np.ndarray:
        """One float32 row of unit length for each text. What does not fit the model is cut off."""
        ...

    def chunks(self, text: str) -> list[str]:
        """`text` in consecutive pieces that each fit the model."""
        ...


class Reranker(Protocol):
    def score(self, query: str, texts: Sequence[str]) -> np.ndarray:
        """How well each text answers the query: higher is better, on the model's own scale."""
        ...


@dataclass(frozen=True, slots=True)
class Models:
    """The models that the operator has set up. Embedders are keyed by their `name`."""

    embedders: Mapping[str, Embedder] = field(default_factory=dict)
    reranker: Reranker | None = None


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """A model's vectors as embedders return them."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise ModelError("The embedder gave a vector that is zero or not finite.")
    return (vectors / lengths).astype(np.float32, copy=False)
