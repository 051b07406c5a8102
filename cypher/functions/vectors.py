"""Vector similarity, on the scale of a vector index's scores: from 0 to 1, in single precision."""

import math
import struct
from typing import Any

import numpy as np

from ...values.errors import ArgumentError
from ...values.vector import Vector
from .function import Library

library = Library("Vector")

_ARGUMENTS = "(a :: LIST<INTEGER | FLOAT> | VECTOR, b :: LIST<INTEGER | FLOAT> | VECTOR) :: FLOAT"
_NUMBERS = {int, float}
# The last value of each argument, converted: in a scan, one of the two is the same on every row.
_latest: list[tuple[Any, np.ndarray]] = [(None, np.empty(0))] * 2


def _invalid(function: str, reason: str) -> ArgumentError:
    return ArgumentError(f"Invalid input for 'vector.similarity.{function}()': {reason}.")


def _components(function: str, position: int, value: Any) -> np.ndarray:
    """Rounded to single precision, but held in double so that sums lose nothing."""
    seen, components = _latest[position]
    if value is seen:
        return components
    if type(value) is Vector:
        single = value.array().astype(np.float32)
    elif value and _NUMBERS.issuperset(map(type, value)):
        single = np.frombuffer(struct.pack(f"{len(value)}f", *value), np.float32)
    else:
        raise _invalid(function, "a vector is a list of one or more numbers")
    components = single.astype(np.float64)
    _latest[position] = (value, components)
    return components


def _pair(function: str, a: Any, b: Any) -> tuple[np.ndarray, np.ndarray]:
    a, b = _components(function, 0, a), _components(function, 1, b)
    if len(a) != len(b):
        raise _invalid(function, "the supplied vectors do not have the same number of dimensions")
    return a, b


@library.function("vector.similarity.cosine" + _ARGUMENTS)
def cosine(a: Any, b: Any) -> float:
    """(1 + cosine) / 2."""
    a, b = _pair("cosine", a, b)
    norms = math.sqrt(float(a.dot(a)) * float(b.dot(b)))
    if not 0 < norms < math.inf:
        raise _invalid("cosine", "a vector must have a positive and finite length")
    return float(np.float32(max(0.0, (1 + a.dot(b) / norms) / 2)))


@library.function("vector.similarity.euclidean" + _ARGUMENTS)
def euclidean(a: Any, b: Any) -> float:
    """1 / (1 + squared distance)."""
    a, b = _pair("euclidean", a, b)
    if not math.isfinite(a.dot(a) + b.dot(b)):
        raise _invalid("euclidean", "a vector must have finite components")
    difference = a - b
    return float(np.float32(1 / (1 + difference.dot(difference))))
