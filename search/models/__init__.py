"""Embedders and rerankers. Their runtimes are imported only when the operator sets one up."""

from .interface import Embedder, ModelError, Models, Reranker
from .loading import load_embedder, load_models, load_reranker

__all__ = ["Embedder", "ModelError", "Models", "Reranker", "load_embedder", "load_models", "load_reranker"]
