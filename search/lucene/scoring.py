"""Which documents a query matches, with the scores that Lucene gives them.

Each field is scored by BM25 on its own statistics, and a document's score is the sum over the clauses that
it matches. Postings hold no positions, so a phrase is looked for in the text of the documents that have all
its words. That is the slow step, so other clauses go first and narrow it down.

The default analyzer keeps stop words, which hold most of a query's postings and little of its score. So the
scores of *common* terms are remembered, and they are added last: once they could no longer lift a new
document among the best, they are only looked up for the documents still in the running.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from propcache.api import cached_property

from ..columns import NO_ROWS, distinct, kth_largest, run_starts
from ..members import first
from ..text import idf, saturation
from . import phrases
from .documents import Documents, Postings
from .tree import AnyTerm, Boolean, Boosted, Everything, Fuzzy, Phrase, Query, Term

MAX_FUZZY_TERMS = 50
COMMON = 2000  # Documents that hold a common term.

_REMEMBERED_POSTINGS = 4_000_000
_MARGIN = 1 - 1e-6  # Scores this close may tie once they are float32.
_MAX_SCORE = float(np.finfo(np.float32).max)
_TERMS_AT_ONCE = 2048
_EXACT_LENGTHS = 24


class Hits(NamedTuple):
    ids: np.ndarray  # Ascending.
    scores: np.ndarray

    def at(self, places: np.ndarray | slice) -> "Hits":
        return Hits(self.ids[places], self.scores[places])


class _Common(NamedTuple):
    hits: Hits
    best: float


_NOTHING = Hits(NO_ROWS, np.empty(0))


class Scorer:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._control = documents.control

    def best(self, query: Query, count: int | None) -> Hits:
        """The best hits that the caller may read, in order. Scores are float32, as Neo4j's are."""
        if self._documents.all_permitted:
            hits = self._any([query], None, count)
        else:
            hits = self._hits(query, None)
            hits = hits.at(self._documents.permitted(hits.ids))
        hits = Hits(hits.ids, np.minimum(hits.scores, _MAX_SCORE).astype(np.float32))
        return hits.at(first(hits.scores, hits.ids, count))

    def _hits(self, query: Query, within: np.ndarray | None) -> Hits:
        """Only the hits among `within` are wanted, but others may come too."""
        self._control.check()
        match query:
            case Term():
                return self._any([query], within)
            case Boolean():
                return self._boolean(query, within)
            case Boosted():
                hits = self._hits(query.query, within)
                return Hits(hits.ids, np.minimum(hits.scores * query.boost, _MAX_SCORE))
            case Phrase():
                return self._phrase(query, within)
            case Fuzzy():
                return self._fuzzy(query)
            case AnyTerm():
                return self._any_term(query)
            case Everything():
                return _constant(self._documents.ids())

    def _boolean(self, query: Boolean, within: np.ndarray | None) -> Hits:
        if query.required:
            leader, *others = sorted(query.required, key=_has_phrase)
            hits = self._hits(leader, within)
            for clause in others:
                hits = _joined(hits, self._hits(clause, hits.ids), required=True)
            hits = _joined(hits, self._any(query.optional, hits.ids), required=False)
        else:
            hits = self._any(query.optional, within)
        if query.prohibited:
            hits = hits.at(~np.isin(hits.ids, self._any(query.prohibited, hits.ids).ids))
        return hits

    def _any(self, clauses: Iterable[Query], within: np.ndarray | None, count: int | None = None) -> Hits:
        """Given a `count`, hits that cannot be among that many best may be left out."""
        terms: defaultdict[str, Counter[str]] = defaultdict(Counter)
        hits = _NOTHING
        for clause in _flattened(clauses):
            if isinstance(clause, Term):
                terms[clause.field][clause.term] += 1
            else:
                hits = _summed([hits, self._hits(clause, within)])
        parts, commons = [hits], []
        for field, repeats in terms.items():
            rare, common = self._terms(field, repeats)
            parts.append(rare)
            commons += [(each, repeats[term]) for term, each in sorted(common.items())]
        return self._with_commons(_summed(parts), commons, count)

    def _terms(self, field: str, repeats: Counter[str]) -> tuple[Hits, dict[str, _Common]]:
        """A score for each posting of the rare terms, and each common term's hits, counted once."""
        memo = self._documents.memo(field)
        common = {term: known for term in repeats if (known := memo.get(term))}
        terms = [term for term in repeats if term not in common]
        postings = self._documents.postings(field, terms)
        holders = np.bincount(postings.terms, minlength=len(terms)).tolist()
        rarities = self._rarities(field, holders)
        for position, term in enumerate(terms):
            if holders[position] >= COMMON:
                held = postings.terms == position
                hits = _summed([self._bm25(field, postings.at(held), rarities[position])])
                if sum(len(each.hits.ids) for each in list(memo.values())) > _REMEMBERED_POSTINGS:
                    memo.clear()
                memo[term] = common[term] = _Common(hits, float(hits.scores.max()))
                postings = postings.at(~held)
        weights = np.array([rarity * repeats[term] for term, rarity in zip(terms, rarities)])
        return self._bm25(field, postings, weights[postings.terms]), common

    def _with_commons(self, hits: Hits, commons: list[tuple[_Common, int]], count: int | None) -> Hits:
        commons.sort(key=lambda pair: -pair[0].best * pair[1])
        to_gain = sum(common.best * repeats for common, repeats in commons)
        for common, repeats in commons:
            self._control.check()
            more = common.hits if repeats == 1 else Hits(common.hits.ids, common.hits.scores * repeats)
            needed = _MARGIN * kth_largest(hits.scores, count) - to_gain if count else 0
            if needed > 0:
                hits = _joined(hits.at(hits.scores >= needed), more, required=False)
            else:
                hits = _summed([hits, more])
            to_gain -= common.best * repeats
        return hits

    def _phrase(self, phrase: Phrase, within: np.ndarray | None) -> Hits:
        repeats = Counter(phrase.terms)
        postings = self._documents.postings(phrase.field, list(repeats))
        holders = np.bincount(postings.terms, minlength=len(repeats)).tolist()
        weight = float(np.dot(self._rarities(phrase.field, holders), list(repeats.values())))
        _, places, held = np.unique(postings.ids, return_index=True, return_counts=True)
        places = places[held == len(repeats)]
        if within is not None:
            places = places[np.isin(postings.ids[places], within)]
        ids = postings.ids[places]
        texts = self._documents.words(phrase.field, ids)
        frequencies = np.array([phrases.frequency(phrase, words, self._control) for words in texts], float)
        occurrences = Postings(places, ids, frequencies, postings.lengths[places])
        return self._bm25(phrase.field, occurrences, weight).at(frequencies > 0)

    def _fuzzy(self, query: Fuzzy) -> Hits:
        """The nearest terms, each scored as itself and weighed by its nearness."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        near = process.extract(
            query.term, self._vocabulary, scorer=OSA.distance, score_cutoff=query.edits, limit=None
        )
        ranked = sorted((edits / max(1, min(len(term), len(query.term))), term) for term, edits, _ in near)
        postings = self._documents.postings(query.field, [term for _, term in ranked])
        postings = postings.at(np.isin(postings.terms, distinct(postings.terms)[:MAX_FUZZY_TERMS]))
        holders = np.bincount(postings.terms, minlength=len(ranked)).tolist()
        nearness = np.maximum(0, [1 - farness for farness, _ in ranked])
        weights = nearness * self._rarities(query.field, holders)
        return _summed([self._bm25(query.field, postings, weights[postings.terms])])

    def _any_term(self, query: AnyTerm) -> Hits:
        found = [NO_ROWS]
        for start in range(0, len(self._vocabulary), _TERMS_AT_ONCE):
            self._control.check()
            terms = self._vocabulary[start : start + _TERMS_AT_ONCE]
            if query.backtracks:
                terms = self._documents.readable(query.field, terms)
            if terms := list(filter(query.accepts, terms)):
                found.append(self._documents.postings(query.field, terms).ids)
        return _constant(distinct(*found))

    @cached_property
    def _vocabulary(self) -> list[str]:
        self._control.blocking()
        return self._documents.vocabulary()

    def _rarities(self, field: str, holders: list[int]) -> list[float]:
        count, _ = self._documents.statistics(field)
        return [idf(count, each) for each in holders]

    def _bm25(self, field: str, postings: Postings, weights: np.ndarray | float) -> Hits:
        """A score for each posting, in the postings' order."""
        if not len(postings.ids):
            return _NOTHING
        count, total = self._documents.statistics(field)
        lengths = _as_lucene_stores(postings.lengths)
        return Hits(postings.ids, saturation(postings.frequencies, lengths, total / count) * weights)


def _as_lucene_stores(lengths: np.ndarray) -> np.ndarray:
    """Lucene keeps a field's length in one byte: what lies above 24 is cut to its four leading bits."""
    if lengths.max() < _EXACT_LENGTHS + 16:
        return lengths
    fractions, exponents = np.frexp(np.maximum(lengths - _EXACT_LENGTHS, 0))
    return np.minimum(lengths, np.ldexp(np.floor(fractions * 16), exponents - 4) + _EXACT_LENGTHS)


def _constant(ids: np.ndarray) -> Hits:
    return Hits(ids, np.ones(len(ids)))


def _summed(parts: Sequence[Hits]) -> Hits:
    """The parts may be in any order and repeat an id. A stable sort makes each sum reproducible."""
    ids, scores = map(np.concatenate, zip(*parts))
    if not len(ids):
        return _NOTHING
    order = ids.argsort(kind="stable")
    ids = ids[order]
    starts = run_starts(ids)
    return Hits(ids[starts], np.add.reduceat(scores[order], starts))


def _joined(hits: Hits, others: Hits, *, required: bool) -> Hits:
    """`hits`, with the scores of `others` added."""
    if not len(others.ids):
        return _NOTHING if required else hits
    places = others.ids.searchsorted(hits.ids)
    shared = others.ids.take(places, mode="clip") == hits.ids
    joined = Hits(hits.ids, hits.scores + shared * others.scores.take(places, mode="clip"))
    return joined.at(shared) if required else joined


def _flattened(clauses: Iterable[Query]) -> Iterator[Query]:
    for clause in clauses:
        if isinstance(clause, Boolean) and not (clause.required or clause.prohibited):
            yield from _flattened(clause.optional)
        else:
            yield clause


def _has_phrase(query: Query) -> bool:
    if isinstance(query, Boolean):
        return any(map(_has_phrase, query.optional + query.required + query.prohibited))
    return _has_phrase(query.query) if isinstance(query, Boosted) else isinstance(query, Phrase)
