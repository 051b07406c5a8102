"""Lucene's classic query language, which Neo4j's full-text procedures take, on our own text index."""

from .documents import Documents, entities
from .parser import parse
from .scoring import Scorer

__all__ = ["Documents", "Scorer", "entities", "parse"]
