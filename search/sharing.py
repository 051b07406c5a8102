"""Spreading a scan over the cores. The kernels let go of the interpreter, so threads are enough."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

_CORES = min(os.cpu_count() or 1, 8)  # More would only wait for memory.
_WORTH_WAKING = 3  # Pieces for each helper.

_helpers = ThreadPoolExecutor(_CORES, "scan")


def shared(
    scan: Callable[[np.ndarray], np.ndarray],
    pieces: Sequence[np.ndarray],
    meanwhile: Callable[[], object] | None = None,
) -> list[np.ndarray]:
    """Each piece scanned, by whichever thread is free. This one joins in after `meanwhile`.

    It never waits for a helper that has not begun, so a busy pool costs nothing.
    """
    results, remaining = list(pieces), enumerate(pieces)

    def work() -> None:
        for place, piece in remaining:
            results[place] = scan(piece)

    helping = [_helpers.submit(work) for _ in range(min(_CORES - 1, len(pieces) // _WORTH_WAKING))]
    if meanwhile is not None:
        meanwhile()
    work()
    for helper in helping:
        if not helper.cancel():
            helper.result()
    return results
