"""Bolt 6's typed vector. Storage keeps its fields by position, so they are part of the data format."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True)
class Vector:
    dtype: str  # 'i1', 'i2', 'i4', 'i8', 'f4' or 'f8'.
    data: bytes  # Big-endian, as on the wire.

    def array(self) -> np.ndarray:
        return np.frombuffer(self.data, ">" + self.dtype)
