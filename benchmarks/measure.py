"""Timing, and the tables that a run prints."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil

ROUNDS = 4


@dataclass(frozen=True)
class Options:
    scale: float  # Multiplies the size of every corpus and the number of calls.
    peers: tuple[str, ...]
    reuse: bool  # Keep what Pagebolt loaded in an earlier run. Peers always do, unless loading is timed.

    def scaled(self, count: float, least: int = 1) -> int:
        return max(least, round(count * self.scale))


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def side_by_side(
    contenders: Mapping[str, Callable[[Any], Any]], inputs: Sequence[Any], *, warm_up: int
) -> dict[str, list[Any]]:
    """What each contender gives for each input after the first `warm_up`. None sees an input twice.

    They take turns in rounds, so that a slow spell of the machine falls on all of them.
    """
    for call in contenders.values():
        for each in inputs[:warm_up]:
            call(each)
    results = {name: [] for name in contenders}
    for turn in range(ROUNDS):
        for name, call in contenders.items():
            results[name] += map(call, inputs[warm_up + turn :: ROUNDS])
    return results


def median_seconds(
    contenders: Mapping[str, Callable[[Any], Any]], inputs: Sequence[Any], *, warm_up: int
) -> dict[str, float]:
    timed = {name: lambda each, call=call: seconds(call, each) for name, call in contenders.items()}
    return {name: np.median(times) for name, times in side_by_side(timed, inputs, warm_up=warm_up).items()}


def settle(process: int, *, quiet_seconds: float = 3) -> float:
    """Wait until a server's background work is over, and give the `perf_counter` time at which it ended."""
    server, step = psutil.Process(process), 0.25
    busy_until, used = time.perf_counter(), sum(server.cpu_times()[:2])
    while time.perf_counter() - busy_until < quiet_seconds:
        time.sleep(step)
        before, used = used, sum(server.cpu_times()[:2])
        if used - before > step / 5:
            busy_until = time.perf_counter()
    return busy_until


def private_memory(process: int) -> int:
    """Resident bytes outside the page cache."""
    memory = psutil.Process(process).memory_info()
    return memory.rss - memory.shared


def recall(found: Iterable[int], wanted: Iterable[int]) -> float:
    wanted = set(wanted)
    return len(wanted.intersection(found)) / len(wanted) if wanted else 1.0


def duration(value: float) -> str:
    if value >= 1:
        return f"{value:.3g} s" if value < 1000 else f"{value:,.0f} s"
    return f"{value * 1000:.3g} ms"


def megabytes(value: float) -> str:
    return f"{value / 1e6:,.0f} MB"


def ratio(value: float) -> str:
    return f"{value:.2f}x"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As Markdown, ready for the manual."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for line in lines:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths)) + " |", flush=True)
