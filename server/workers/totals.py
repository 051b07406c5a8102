"""Adding up the workers' metrics.

Prometheus takes a counter that falls for one that has begun again at zero. So what a worker had counted when
it was last asked stays in the totals after it has gone.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from operator import add
from threading import Lock

from prometheus_client import Metric
from prometheus_client.samples import Sample

_CUMULATIVE = ("counter", "histogram")


class Totals:
    def __init__(self) -> None:
        self._counted: dict[int, list[Metric]] = {}  # By worker.
        self._lock = Lock()

    def update(self, figures: Mapping[int, list[Metric]]) -> list[Metric]:
        """The totals, given the figures of the workers that have answered."""
        with self._lock:
            for number, families in figures.items():
                counts = [family for family in families if family.type in _CUMULATIVE]
                # Of two scrapes at once, the one that asked first may get here last.
                self._counted[number] = _combined([*self._counted.get(number, ()), *counts], max)
            counts = [family for families in self._counted.values() for family in families]
        levels = [each for families in figures.values() for each in families if each.type not in _CUMULATIVE]
        return _combined([*counts, *levels], add)


def _combined(families: Iterable[Metric], combine: Callable[[float, float], float]) -> list[Metric]:
    combined: dict[str, Metric] = {}
    samples: dict[str, dict[Hashable, Sample]] = {}
    for family in families:
        combined.setdefault(family.name, Metric(family.name, family.documentation, family.type))
        known = samples.setdefault(family.name, {})
        for sample in family.samples:
            key = sample.name, *sample.labels.items()
            if other := known.get(key):
                is_time = sample.name.endswith(("_created", "_start_time_seconds"))
                sample = sample._replace(value=(min if is_time else combine)(sample.value, other.value))
            known[key] = sample
    for name, family in combined.items():
        family.samples = list(samples[name].values())
    return list(combined.values())
