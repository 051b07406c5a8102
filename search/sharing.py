"""Spreading a search over the cores. The kernels let go of the interpreter, so threads are enough.

A search never waits for a helper that has not begun, so a busy pool costs nothing.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
Meanwhile = Callable[[], object] | None  # What the calling thread has to do before it joins in.

_CORES = min(os.cpu_count() or 1, 8)  # More would only wait for memory.
_WORTH_WAKING = 3  # Pieces for each helper.

_helpers = ThreadPoolExecutor(_CORES, "scan")


def shared(scan: Callable[[Any], T], pieces: Sequence[Any], meanwhile: Meanwhile = None) -> list[T]:
    """Each piece scanned, by whichever thread is free."""
    return _with_helpers(len(pieces) // _WORTH_WAKING, scan, pieces, meanwhile)


def beside(aside: Callable[[], object], work: Callable[[], T]) -> T:
    """What `work` gives. It must let go of the interpreter, so that another core can do `aside` meanwhile."""
    results: list[T] = []
    _with_helpers(1, lambda job: job(), [aside], lambda: results.append(work()))
    return results[0]


def _with_helpers(count: int, do: Callable[[Any], T], pieces: Sequence[Any], meanwhile: Meanwhile) -> list[T]:
    results, remaining = list(pieces), enumerate(pieces)

    def work() -> None:
        for place, piece in remaining:
            results[place] = do(piece)

    helping = [_helpers.submit(work) for _ in range(min(_CORES - 1, count))]
    if meanwhile is not None:
        meanwhile()
    work()
    for helper in helping:
        if not helper.cancel():
            helper.result()
    return results
