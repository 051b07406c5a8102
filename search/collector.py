"""The ordered collector: the one stage that orders members, groups them and cuts the result.

A query defines one sequence of *slots*, each a node or a group of nodes. `Collector.window` gives any stretch
of it. The sequence is a function of the snapshot, the scope and the `Preparation`, so windows that are
computed at different times, or by different processes, fit together.
"""

from dataclasses import dataclass, field

import numpy as np
from propcache.api import cached_property

from .attributes import MISSING
from .columns import among, run_starts
from .members import Members, first, select, with_unscored
from .query import Eligibility
from .ranking import Ranking

EXHAUSTED = "eligible_population_exhausted"
MAX_RESULTS = "max_results_reached"
BUDGET = "candidate_pool_exhausted"


@dataclass(slots=True)
class Preparation:
    """What is worked out once for a stream, and never again."""

    vectors: np.ndarray | None = None
    best_similarity: float | None = None
    # The first `reranked_count` members make way for these: ids in their new order, with their scores.
    reranked_count: int = 0
    reranked: dict[int, float] = field(default_factory=dict)
    nominated: np.ndarray | None = None  # The ids of a first window that was drawn from the graph.


@dataclass(slots=True)
class Window:
    start: int
    end: int
    members: Members
    groups: np.ndarray | None = None  # Where each slot's members begin, and then where the last one's end.
    total: int | None = None
    eligible_count: int | None = None
    ranked_count: int | None = None
    ranked_end: int | None = None  # The slot by which every match has come, if all do and that is known.
    ending: str = MAX_RESULTS  # Why there is nothing at `total`.


class Collector:
    def __init__(self, eligibility: Eligibility, preparation: Preparation) -> None:
        self._eligibility = eligibility
        self._query = eligibility.query
        self._preparation = preparation

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self._eligibility, self._preparation.vectors, self._preparation.best_similarity)

    @property
    def _plain(self) -> bool:
        """Whether the first slots can be known without ordering every member."""
        query = self._query
        return query.mode == "ranked" and query.order == "relevance" and query.group_by is None

    def leaders(self, count: int) -> np.ndarray:
        """The ids of the best members, for the reranker."""
        members, _ = self._ranking.shortlist(count)
        return members["id"][first(members["score"], members["id"], min(count, self._budget or count))]

    def first_window(self, size: int) -> Window:
        query, preparation = self._query, self._preparation
        size = min(size, query.max_results or size)
        may_walk = self._plain and not (
            query.exact or query.max_candidate_limit or preparation.reranked_count
        )
        members = self._ranking.nominated(size) if may_walk else None
        if members is None:
            window = self.window(0, size)
        else:
            members = select(members, first(members["score"], members["id"], size))
            preparation.nominated = members["id"]
            capped = query.max_results is not None and query.max_results < self._ranking.least_size
            window = Window(0, size, members, total=query.max_results if capped else None)
        preparation.best_similarity = self._ranking.best_similarity
        return window

    def window(self, start: int, size: int) -> Window:
        query = self._query
        end = min(start + size, query.max_results or start + size)
        members, ranked, cut = self._ranked(end if self._plain else None)
        if query.mode != "ranked":
            members = with_unscored(members, self._others(members["id"]))
        slots, groups = ranked if query.mode == "ranked" else len(members["id"]), None
        if query.group_by is not None:
            members, groups = self._grouped(members, query.group_by)
            slots = len(groups) - 1
            ranked = int(np.count_nonzero(~np.isnan(members["score"][groups[:-1]])))
        end = min(end, slots)
        if groups is None:
            members = select(self._after_nominated(members), slice(start, end))
        else:
            members = select(members, slice(groups[start], groups[end]))
            groups = groups[start : end + 1] - groups[start]
        total = min(slots, query.max_results or slots)
        return Window(
            start,
            end,
            members,
            groups,
            total,
            eligible_count=None if query.mode == "ranked" else slots,
            ranked_count=ranked,
            ranked_end=None if cut else ranked,
            ending=MAX_RESULTS if total < slots else BUDGET if cut and query.mode == "ranked" else EXHAUSTED,
        )

    @property
    def _budget(self) -> int | None:
        return min(filter(None, (self._query.max_candidate_limit, self._query.ranked_limit)), default=None)

    def _ranked(self, depth: int | None) -> tuple[Members, int, bool]:
        """The ranked members in order, to that depth at least; their number; whether a budget cut them."""
        preparation = self._preparation
        if depth is None:
            members = self._ranking.members()
            count = len(members["id"])
        else:
            depth += preparation.reranked_count
            members, count = self._ranking.shortlist(depth)
        kept = min(count, self._budget or count)
        order = first(self._keys(members["id"], members["score"]), members["id"], min(kept, depth or kept))
        members = select(members, order)
        if preparation.reranked_count:
            members = self._reranked(members)
        return members, kept - preparation.reranked_count + len(preparation.reranked), kept < count

    def _reranked(self, members: Members) -> Members:
        count, scores = self._preparation.reranked_count, self._preparation.reranked
        places = {id: place for place, id in enumerate(members["id"][:count].tolist())}
        rest = np.arange(count, len(members["id"]))
        members = select(members, np.concatenate((np.array([places[id] for id in scores], np.int64), rest)))
        return members | {"rerank_score": np.concatenate((list(scores.values()), np.full(len(rest), np.nan)))}

    def _others(self, ranked: np.ndarray) -> np.ndarray:
        """The eligible nodes that are not ranked, in order."""
        view = self._eligibility.search.nodes(self._eligibility.transaction)
        ids = view.ids[self._eligibility.rows(view)]
        ids = ids[~np.isin(ids, ranked)] if len(ranked) else ids
        return ids[first(self._keys(ids, None), ids)]

    def _keys(self, ids: np.ndarray, scores: np.ndarray | None) -> np.ndarray:
        """Greater comes first."""
        order = self._query.order
        if order in ("relevance", "id"):
            return -ids if order == "id" or scores is None else scores
        key, _, direction = order.rpartition(" ")
        codes, values = self._eligibility.search.attribute(self._eligibility.transaction, key, ids)
        codes, values = values.orderable(codes, self._eligibility.transaction.control)
        ranks = values.ordered()[1]
        return np.where(codes == MISSING, -len(ranks), ranks[codes] if direction == "DESC" else -ranks[codes])

    def _grouped(self, members: Members, key: str) -> tuple[Members, np.ndarray]:
        """Ordered members, rearranged so that each group stands together where its first member stood."""
        count = len(members["id"])
        if not count:
            return members, np.zeros(1, np.int64)
        codes, _ = self._eligibility.search.attribute(self._eligibility.transaction, key, members["id"])
        places = np.arange(count)
        by_code = np.sort(codes.astype(np.int64) * count + places)
        sorted_codes, sorted_places = np.divmod(by_code, count)
        starts = run_starts(sorted_codes)
        leaders = sorted_places[starts].repeat(np.diff(starts, append=count))
        leaders = np.where(sorted_codes == MISSING, sorted_places, leaders)  # Each is a group of its own.
        leaders, order = np.divmod(np.sort(leaders * count + sorted_places), count)
        return select(members, order), np.append(run_starts(leaders), count)

    def _after_nominated(self, members: Members) -> Members:
        """The exact order less the approximate first window's members, behind the places that they took."""
        nominated = self._preparation.nominated
        if nominated is None:
            return members
        rest = np.flatnonzero(~among(members["id"], np.sort(nominated)))
        return select(members, np.concatenate((np.zeros(len(nominated), np.int64), rest)))
