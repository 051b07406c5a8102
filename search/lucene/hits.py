"""Scored documents, and how the scores of a query's clauses add up.

A few *common* terms hold most of a query's postings and little of its score. So their scores are only looked
up, for the documents that the other terms have found, and for those few more that could be among the best by
common terms alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...values.control import Control
from ..columns import NO_ROWS, among, distinct, kth_largest, run_starts

MARGIN = 1 - 1e-6  # Scores this close may tie once they are float32.
MAX_SCORE = float(np.finfo(np.float32).max)

_FEW = 64  # Dropping some of so few hits costs more than it saves.
_SORTED_AT_ONCE = 1000
_DENSE = 48  # Ids for each posting up to which a common term keeps a score for every id.


class Hits(NamedTuple):
    ids: np.ndarray  # Ascending, unless they are in the order of a result.
    scores: np.ndarray

    def at(self, places: np.ndarray | slice) -> "Hits":
        return Hits(self.ids[places], self.scores[places])

    def within(self, ids: np.ndarray | None) -> "Hits":
        return self if ids is None else self.at(np.isin(self.ids, ids))

    def scores_of(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Zero for each that is no hit, and which are hits. There must be some."""
        places = self.ids.searchsorted(ids)
        shared = self.ids.take(places, mode="clip") == ids
        return shared * self.scores.take(places, mode="clip"), shared

    def joined(self, others: "Hits", *, required: bool) -> "Hits":
        """With the scores of `others` added."""
        if not len(others.ids):
            return NOTHING if required else self
        scores, shared = others.scores_of(self.ids)
        joined = Hits(self.ids, self.scores + scores)
        return joined.at(shared) if required else joined

    def in_order(self, count: int | None = None) -> "Hits":
        """The best first, with float32 scores as Neo4j's are, and ties by id."""
        ids, scores = self
        if count is not None and len(ids) > _FEW:
            kept = (scores >= MARGIN * min(_kth_best(scores, count), MAX_SCORE)).nonzero()[0]
            ids, scores = ids.take(kept), scores.take(kept)
        scores = np.minimum(scores, MAX_SCORE).astype(np.float32)
        order = np.lexsort((ids, -scores))[:count]
        return Hits(ids.take(order), scores.take(order))


NOTHING = Hits(NO_ROWS, np.empty(0))


def chained(parts: Sequence[Hits]) -> Hits:
    return parts[0] if len(parts) == 1 else Hits(*map(np.concatenate, zip(NOTHING, *parts)))


def summed(parts: Sequence[Hits]) -> Hits:
    """The parts may be in any order and repeat an id. A stable sort makes each sum reproducible."""
    ids, scores = chained(parts)
    if not len(ids):
        return NOTHING
    order = ids.argsort(kind="stable")
    ids = ids.take(order)
    starts = run_starts(ids)
    return Hits(ids.take(starts), np.add.reduceat(scores.take(order), starts))


class Common:
    """The hits of a common term, ready for looking up."""

    def __init__(self, hits: Hits) -> None:
        ids, scores = self.hits = Hits(hits.ids, hits.scores.astype(np.float32))
        self.best = float(scores.max())
        self.bytes = ids.nbytes + scores.nbytes
        self._by_id: np.ndarray | None = None
        if ids[-1] < _DENSE * len(ids):
            by_id = self._by_id = np.zeros(ids[-1] + 2, np.float32)
            by_id[ids] = scores
            self.bytes += by_id.nbytes

    def reaching(self, score: float) -> np.ndarray:
        return self.hits.ids.compress(self.hits.scores >= score)

    def scores_of(self, ids: np.ndarray) -> np.ndarray:
        return self.hits.scores_of(ids)[0] if self._by_id is None else self._by_id.take(ids, mode="clip")


Asked = tuple[Common, int]  # And how often the query has it.


def with_commons(hits: Hits, commons: list[Asked], count: int | None, control: Control) -> Hits:
    """Given a `count`, hits that cannot be among that many best may be left out, and come in no order."""
    commons = sorted(commons, key=lambda each: -each[0].best * each[1])
    while commons and (count is None or len(hits.ids) <= count):
        control.check()
        common, repeats = commons.pop(0)
        hits = summed([hits, Hits(common.hits.ids, common.hits.scores * repeats)])
    if not commons or count is None:
        return hits
    found, hits = hits.ids, _completed(hits, commons, control)
    needed = MARGIN * min(_kth_best(hits.scores, count), MAX_SCORE)
    hits = hits.at((hits.scores >= needed).nonzero()[0])
    to_gain, hopeful = sum([common.best * repeats for common, repeats in commons]), []
    for common, repeats in commons:  # Each document that has none of those before it.
        if to_gain < needed:
            break
        to_gain -= common.best * repeats
        hopeful.append(common.reaching(MARGIN * (needed - to_gain) / repeats))
    if not hopeful:
        return hits
    ids = hopeful[0] if len(hopeful) == 1 else distinct(*hopeful)
    more = _completed(Hits(ids, np.zeros(len(ids))), commons, control)
    more = more.at((more.scores >= needed).nonzero()[0])
    return chained([hits, more.at(~among(more.ids, found))]) if len(more.ids) else hits


def _completed(hits: Hits, commons: list[Asked], control: Control) -> Hits:
    ids, scores = hits
    for common, repeats in commons:
        if len(ids) * len(commons) > _SORTED_AT_ONCE * _FEW:
            control.check()
        found = common.scores_of(ids)
        scores = scores + (found if repeats == 1 else found * repeats)
    return Hits(ids, scores)


def _kth_best(scores: np.ndarray, count: int) -> float:
    if not count < len(scores) <= _SORTED_AT_ONCE:
        return kth_largest(scores, count)
    ascending = scores.copy()
    ascending.sort()
    return ascending.item(-count)
