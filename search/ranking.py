"""Scoring: the text and vector branches, and their fusion.

There is one way to score a node, and three ways to choose which nodes to score: all that match, all that
could be among the best so many, and those that the HNSW graph and BM25 nominate. Only the last can miss one.
"""

import numpy as np
from propcache.api import cached_property

from .columns import NO_ROWS, distinct
from .members import Members, first, select
from .query import Eligibility
from .similarity import Similarity
from .text import TextMatches, TextView

_TEXT_NOMINEES = 2  # For each place in an approximate window.
_WORTH_SHORTLISTING = 4  # Vectors for each place; with fewer it is quicker to score them all.


class Ranking:
    def __init__(
        self, eligibility: Eligibility, vectors: np.ndarray | None, best_similarity: float | None
    ) -> None:
        self._query = query = eligibility.query
        self._eligibility = eligibility
        self._vector = None
        if vectors is not None:
            self._vector = Similarity(eligibility, eligibility.index(query.vector_index), vectors)
        # The graph may miss the best vector, so the first window's normaliser is kept for the whole stream.
        self.best_similarity = best_similarity
        self._hybrid = query.uses_text and self._vector is not None
        self._rrf = query.fusion == "rrf"

    @cached_property
    def _text_view(self) -> TextView:
        eligibility = self._eligibility
        return eligibility.search.text(eligibility.transaction, eligibility.index(self._query.text_index))

    @cached_property
    def _text_matches(self) -> TextMatches:
        """Eligible or not. Given the view, this is only arithmetic, which any thread may do."""
        query = self._query
        return self._text_view.search(query.query or "", query.search_properties, query.match == "all_terms")

    @cached_property
    def _text(self) -> TextMatches | None:
        if not self._query.uses_text:
            return None
        eligibility, view, text = self._eligibility, self._text_view, self._text_matches
        return text if eligibility.admits_all(view) else text.where(eligibility.admitted(view, text.rows))

    @property
    def _every_vector_matches(self) -> bool:
        return self._query.match == "any" and self._query.min_similarity is None

    @property
    def least_size(self) -> int:
        """A number of members that there are for certain, if `nominated` gave any."""
        return self._vector.size if self._vector else 0

    def members(self) -> Members:
        text, vector = self._text, self._vector
        if vector is None:
            ids, scores = (text.ids, text.scores) if text else (NO_ROWS, np.empty(0))
            return (
                self._fused(ids, np.full(len(ids), np.nan), scores)
                if self._rrf
                else {"id": ids, "score": scores}
            )
        if text and self._query.match != "any":
            return self._scored(text.ids)
        similar = vector.reaching(self._query.min_similarity)
        return self._scored(distinct(similar, text.ids) if text else similar)

    def shortlist(self, count: int) -> tuple[Members, int]:
        """Members among which the best `count` are sure to be, and how many members there are in all."""
        vector = self._vector
        if (
            not vector
            or self._rrf
            or not self._every_vector_matches
            or vector.size < _WORTH_SHORTLISTING * count
        ):
            members = self.members()
            return members, len(members["id"])
        vector.scan(meanwhile=lambda: self._text)
        text = self._text
        if not text or not len(text.rows):
            return self._scored(vector.contenders(count)), vector.size
        if self.best_similarity is None:
            self.best_similarity = float(vector.scores_of(vector.contenders(1)).max())
        bonuses = text.scores * (self._text_factor() / self._vector_factor())
        ids, lacking = vector.lifted(count, text.ids, bonuses)
        if not lacking.any():
            return self._scored(ids), vector.size
        text_only = text.where(lacking)
        return self._scored(distinct(ids, text_only.best(count))), vector.size + len(text_only.rows)

    def nominated(self, count: int) -> Members | None:
        """At least `count` members that are probably the best, or None if the graph is of no use here."""
        if self._vector is None or self._rrf or not self._every_vector_matches:
            return None
        has_text = self._hybrid and self._text_view.count
        near = self._vector.neighbours(count, (lambda: self._text_matches) if has_text else None)
        if near is None:
            return None
        members = self._scored(
            distinct(near, self._text.best(_TEXT_NOMINEES * count) if self._text else NO_ROWS)
        )
        return members if len(members["id"]) >= count else None

    def _text_factor(self) -> float:
        assert self._text is not None
        return self._query.bm25_weight / float(self._text.scores.max()) if len(self._text.rows) else 0.0

    def _vector_factor(self) -> float:
        return self._query.vector_weight / (self.best_similarity or 1.0)

    def _scored(self, ids: np.ndarray) -> Members:
        """Those of these eligible nodes that are members. The best vector must be among them."""
        assert self._vector is not None
        query, similarity = self._query, self._vector.scores_of(ids)
        bm25 = self._text.scores_of(ids) if self._text else np.full(len(ids), np.nan)
        if query.min_similarity is not None:
            similarity[similarity < query.min_similarity] = np.nan
            matched = ~(np.isnan(similarity) & np.isnan(bm25))
            ids, similarity, bm25 = ids[matched], similarity[matched], bm25[matched]
        return self._fused(ids, similarity, bm25)

    def _fused(self, ids: np.ndarray, similarity: np.ndarray, bm25: np.ndarray) -> Members:
        if self._rrf:
            return self._by_reciprocal_rank(ids, similarity, bm25)
        if not self._hybrid:
            return {"id": ids, "score": similarity}
        similarity, bm25 = np.fmax(similarity, 0), np.fmax(bm25, 0)  # No match adds nothing.
        if self.best_similarity is None:
            self.best_similarity = float(similarity.max(initial=0))
        return {"id": ids, "score": similarity * self._vector_factor() + bm25 * self._text_factor()}

    def _by_reciprocal_rank(self, ids: np.ndarray, similarity: np.ndarray, bm25: np.ndarray) -> Members:
        query = self._query
        fused = np.zeros(len(ids))
        members = {
            "id": ids,
            "score": fused if self._hybrid else np.fmax(similarity, bm25),
            "rrf_score": fused,
        }
        for name, scores, weight in (
            ("vector_rank", similarity, query.vector_weight),
            ("bm25_rank", bm25, query.bm25_weight),
        ):
            matched = np.flatnonzero(~np.isnan(scores))
            in_order, ranks = matched[first(scores[matched], ids[matched])], np.arange(1, len(matched) + 1)
            members[name] = np.zeros(len(ids), np.int64)
            members[name][in_order] = ranks
            fused[in_order] += weight / (query.rrf_k + ranks)
        return members if query.min_rrf_score is None else select(members, fused >= query.min_rrf_score)
