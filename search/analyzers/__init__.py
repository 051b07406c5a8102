"""Analyzers turn text into the terms that are indexed and searched. Their names are Neo4j's."""

from .named import ANALYZERS, analyzer
from .pipeline import Analyzer, Token

__all__ = ["ANALYZERS", "Analyzer", "Token", "analyzer"]
