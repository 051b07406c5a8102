"""Vector similarity, on the scale of a vector index's scores: from 0 to 1, in single precision."""

import math
from array import array
from typing import Any

import numpy as np

from ...values.errors import ArgumentError
from ...values.vector import Vector
from .function import Library

library = Library("Vector")

_ARGUMENTS = "(a :: LIST<INTEGER | FLOAT> | VECTOR, b :: LIST<INTEGER | FLOAT> | VECTOR) :: FLOAT"
_NUMBERS = {int, float}


def _invalid(function: str, reason: str) -> ArgumentError:
    return ArgumentError(f"Invalid input for 'vector.similarity.{function}()': {reason}.")


def _components(function: str, value: Any) -> np.ndarray:
    if type(value) is Vector:
        return value.array().astype(np.float32)
    if not value or not _NUMBERS.issuperset(map(type, value)):
        raise _invalid(function, "a vector is a list of one or more numbers")
    return np.frombuffer(array("f", value), np.float32)


def _pair(function: str, a: Any, b: Any) -> tuple[np.ndarray, np.ndarray]:
    a, b = _components(function, a), _components(function, b)
    if len(a) != len(b):
        raise _invalid(function, "the supplied vectors do not have the same number of dimensions")
    return a.astype(np.float64), b.astype(np.float64)


@library.function("vector.similarity.cosine" + _ARGUMENTS)
def cosine(a: Any, b: Any) -> float:
    """(1 + cosine) / 2."""
    a, b = _pair("cosine", a, b)
    norms = math.sqrt(a.dot(a) * b.dot(b))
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
