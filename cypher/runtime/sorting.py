"""A stable sort in short steps. One call of `sorted` would keep every other thread waiting until it ends."""

from bisect import bisect_left
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np

from ...values.control import Control
from ...values.order import sort_key

_AT_ONCE = 2000  # Keys that `sorted` is given, and that may be sorted on the event loop.
_PILES = 256


def order_by(values: Sequence[Any], descending: bool, control: Control) -> list[int]:
    """The positions of these values as ORDER BY has them."""
    kinds = {type(value) for value in values}
    if len(values) > _AT_ONCE and kinds in ({int}, {float}):
        control.blocking()
        # numpy lets other threads run as it sorts, and so do loops in Python. It too puts NaN last.
        array = np.fromiter((value for value in values), type(values[0]), len(values))
        order = (
            (len(array) - 1 - array[::-1].argsort(kind="stable"))[::-1]
            if descending
            else array.argsort(kind="stable")
        )
        return [
            position for part in np.array_split(order, len(order) // _AT_ONCE) for position in part.tolist()
        ]
    natural = kinds == {str} or (kinds <= {int, float} and all(value == value for value in values))
    return order_of(values if natural else [sort_key(value) for value in values], descending, control)


def order_of(keys: Sequence[Any], descending: bool, control: Control) -> list[int]:
    """The positions of keys that Python can compare. Many are first dealt into piles, by a sample of them."""

    def ordered(positions: Sequence[int]) -> list[int]:
        control.check()
        if len(positions) <= _AT_ONCE:
            return sorted(positions, key=keys.__getitem__, reverse=descending)
        control.blocking()
        bounds = sorted(keys[position] for position in Random(0).sample(positions, _PILES))
        piles: list[list[int]] = [[] for _ in range(2 * _PILES + 1)]  # Each odd pile equals a bound.
        for position in positions:
            place = bisect_left(bounds, key := keys[position])
            piles[2 * place + (place < _PILES and bounds[place] == key)].append(position)
        piles = [pile if number % 2 else ordered(pile) for number, pile in enumerate(piles)]
        return [position for pile in (reversed(piles) if descending else piles) for position in pile]

    return ordered(range(len(keys)))
