"""Cypher's standard functions. Those with a syntax of their own, such as `reduce`, are the compiler's."""

from . import aggregates, conversions, graph, lists, numbers, scalars, spatial, strings, temporal, vectors
from .function import Aggregator, Function, Library, Signature

__all__ = ["FUNCTIONS", "Aggregator", "Function", "Library", "Signature"]

FUNCTIONS: tuple[Function, ...] = tuple(
    function
    for module in (
        aggregates,
        conversions,
        graph,
        lists,
        numbers,
        scalars,
        spatial,
        strings,
        temporal,
        vectors,
    )
    for function in module.library
)
