"""Fewer numbers for each vector, so that a graph over them is smaller, and quicker to build and to walk.

Embeddings vary far more along some directions than along others. A *sketch* is a vector's coordinates along
the directions that hold most of the variance, and then the length of what those leave out. Remainders are
close to orthogonal, so a query's squared distance to a sketch is about that to its vector, less a constant.
"""

from typing import NamedTuple

import numpy as np

SAMPLE = 8192  # Vectors that are enough to fit one.

_KEPT_VARIANCE = 0.9
_LANE = 16  # hnswlib is quickest on multiples of this.
_DIMENSIONS = range(96, 2049)  # Fewer are not worth it, and more take too long to fit.


class Projection(NamedTuple):
    centre: np.ndarray
    basis: np.ndarray  # A column for each direction, and then one of zeros, in the place of the remainder.
    loss: float  # The mean squared remainder, among vectors like those that it was fitted to.

    def sketches(self, vectors: np.ndarray) -> np.ndarray:
        centred = vectors - self.centre
        sketches = centred @ self.basis
        sketches[:, -1] = np.sqrt(np.maximum(_squared_lengths(centred) - _squared_lengths(sketches), 0))
        return sketches


def fit(sample: np.ndarray) -> Projection | None:
    """None if these vectors need most of their dimensions."""
    dimension = sample.shape[1]
    if dimension not in _DIMENSIONS or len(sample) < 2 * dimension:
        return None
    centre = sample.mean(0, dtype=np.float64)
    centred = sample - centre
    # What a direction holds is measured on vectors that had no part in choosing it.
    fitted, held_out = np.delete(centred, np.s_[::4], 0), centred[::4]
    directions = np.linalg.eigh(fitted.T @ fitted).eigenvectors[:, ::-1]
    held = np.square(held_out @ directions).mean(0).cumsum()
    width = -(-(int(held.searchsorted(_KEPT_VARIANCE * held[-1])) + 2) // _LANE) * _LANE
    if 3 * width > 2 * dimension or not 0 < held[-1] < np.finfo(np.float32).max / dimension:
        return None
    basis = directions[:, :width].astype(np.float32)
    basis[:, -1] = 0
    loss = max(held[-1] - held[width - 2], (1 - _KEPT_VARIANCE) / 2 * held[-1])
    return Projection(centre.astype(np.float32), basis, float(loss))


def _squared_lengths(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", vectors, vectors)
