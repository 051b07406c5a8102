"""Prometheus metrics and the page trace. No label or line holds a qid, a query or a document's text.

Counts that others keep anyway are read when Prometheus asks, so a page pays only for its own few additions.
"""

import json
import logging
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from ..continuation import Observer
from ..values.control import Control

if TYPE_CHECKING:
    from .engine import Engine

MEDIA_TYPE = CONTENT_TYPE_PLAIN_0_0_4

OUTCOMES = (
    "started",
    "pulled",
    "exhausted",
    "discarded",
    "expired",
    "scope-rejected",
    "malformed",
    "saturated",
)
_OPERATIONS = ("start", "pull", "one_shot")
_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

_trace_log = logging.getLogger("pagebolt.trace")


class Metrics(Observer):
    """The observer of the server's streams."""

    def __init__(self, page_trace: bool) -> None:
        self.tracing = page_trace
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        outcomes = Counter(
            "pagebolt_cursor_outcomes", "What became of paged calls.", ["outcome"], registry=registry
        )
        latencies = Histogram(
            "pagebolt_retrieve_seconds",
            "Time spent in db.retrieve.",
            ["operation"],
            registry=registry,
            buckets=_BUCKETS,
        )
        self._outcomes = {outcome: outcomes.labels(outcome) for outcome in OUTCOMES}
        self._latencies = {operation: latencies.labels(operation) for operation in _OPERATIONS}
        self._withheld = Counter(
            "pagebolt_withheld_hits", "Hits left out as deleted or no longer readable.", registry=registry
        )
        self._empty = Counter("pagebolt_empty_pages", "Pages that had no hit.", registry=registry)
        if page_trace:
            _trace_log.setLevel(logging.INFO)  # Asked for by name, so whatever the general level.

    def watch(self, engine: "Engine") -> None:
        self._engine = engine
        engine.peers.answers["figures"] = lambda _: [*self._registry.collect(), *_of_process(engine)]

    def exposition(self, control: Control) -> bytes:
        figures = [*self._engine.peers.figures(control), *_of_cursor_file(self._engine)]
        return generate_latest(_Collected(figures))

    def outcome(self, outcome: str) -> None:
        self._outcomes[outcome].inc()

    def page(self, operation: str, seconds: float, returned: int, withheld: int) -> None:
        self._latencies[operation].observe(seconds)
        if withheld:
            self._withheld.inc(withheld)
        if not returned:
            self._empty.inc()

    def trace(self, record: Mapping[str, Any]) -> None:
        _trace_log.info("%s", json.dumps(record))


class _Collected(NamedTuple):
    figures: list[Metric]

    def collect(self) -> list[Metric]:
        return self.figures


def _of_process(engine: "Engine") -> Iterator[Metric]:
    yield GaugeMetricFamily("pagebolt_open_transactions", "Open transactions.", len(engine.transactions))
    yield CounterMetricFamily("pagebolt_result_cache_hits", "Results served again.", engine.results.hits)
    yield CounterMetricFamily("pagebolt_result_cache_misses", "Results computed.", engine.results.misses)


def _of_cursor_file(engine: "Engine") -> Iterator[Metric]:
    streams, retained = engine.streams.usage()
    yield GaugeMetricFamily("pagebolt_live_streams", "Streams that can still be pulled.", streams)
    yield GaugeMetricFamily("pagebolt_retained_bytes", "Bytes kept for live streams.", retained)
