"""Cypher's standard functions."""

from .function import Aggregator, Function, Library, Signature

__all__ = ["FUNCTIONS", "Aggregator", "Function", "Library", "Signature"]

FUNCTIONS: tuple[Function, ...] = ()
