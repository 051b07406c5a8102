"""Postings in immutable segments.

A posting says how often a term stands in one field of one row. Postings are sorted by term, then tenant, then
row, so a tenant's share of a term is one slice however large the other tenants are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .columns import run_starts

TENANT_BITS = 32


class Segment(NamedTuple):
    keys: np.ndarray  # term << TENANT_BITS | tenant: distinct and ascending.
    starts: np.ndarray  # Where each key's postings begin, and then where the last one's end.
    rows: np.ndarray
    fields: np.ndarray
    frequencies: np.ndarray
    sums: (
        np.ndarray
    )  # The term's frequency over all of the row's fields, on its first posting; 0 on the rest.

    @property
    def size(self) -> int:
        return len(self.rows)


def build(keys: np.ndarray, rows: np.ndarray, fields: np.ndarray, counts: np.ndarray) -> Segment:
    """From occurrences, which for each key come in order of row, with a row's fields one after another."""
    order = np.argsort(keys, kind="stable")
    keys, rows, fields = keys[order], rows[order], fields[order]
    postings = run_starts(keys, rows, fields)
    frequencies = np.add.reduceat(counts[order], postings, dtype=np.int32)
    keys, rows, fields = keys[postings], rows[postings], fields[postings]
    firsts = run_starts(keys, rows)
    sums = np.zeros_like(frequencies)
    sums[firsts] = np.add.reduceat(frequencies, firsts)
    return _segment(keys, rows, fields, frequencies, sums)


def merge(segments: Sequence[Segment]) -> Segment:
    """Segments of successive rows, as one."""
    if len(segments) == 1:
        return segments[0]
    keys = np.concatenate([np.repeat(segment.keys, np.diff(segment.starts)) for segment in segments])
    order = np.argsort(keys, kind="stable")
    return _segment(keys[order], *(np.concatenate(parts)[order] for parts in list(zip(*segments))[2:]))


def _segment(keys: np.ndarray, *columns: np.ndarray) -> Segment:
    starts = run_starts(keys)
    return Segment(keys[starts], np.append(starts, len(keys)), *columns)


def find(
    segments: Sequence[Segment], terms: Sequence[int], tenants: Sequence[int] | None
) -> list[tuple[int, Segment, slice]]:
    """Where the postings of these terms lie, each place with its term's position in `terms`."""
    spans = [(0, 1 << TENANT_BITS)] if tenants is None else [(tenant, tenant + 1) for tenant in tenants]
    needles = np.array(
        [(term << TENANT_BITS) + edge for term in terms for span in spans for edge in span], np.int64
    )
    places = []
    for segment in segments:
        edges = segment.starts[segment.keys.searchsorted(needles)].tolist()
        for i, (start, end) in enumerate(zip(edges[::2], edges[1::2])):
            if start < end:
                places.append((i // len(spans), segment, slice(start, end)))
    return places
