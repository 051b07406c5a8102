"""Which documents a query matches, with the scores that Lucene gives them.

Each field is scored by BM25 on its own statistics, and a document's score is the sum over the clauses that
it matches. Postings hold no positions, so a phrase is looked for in the text of the documents that have all
its words. That is the slow step. So postings first give each document a bound on its score, and texts are
read in the order of those bounds, only as far as hits are asked for.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from propcache.api import cached_property

from ..columns import NO_ROWS, distinct, run_starts
from ..text import idf, saturation
from . import phrases
from .documents import Documents, Postings
from .hits import MARGIN, MAX_SCORE, NOTHING, Asked, Common, Hits, chained, summed, with_commons
from .tree import AnyTerm, Boolean, Boosted, Everything, Fuzzy, Phrase, Query, Term

MAX_FUZZY_TERMS = 50
COMMON = 500  # Documents that hold a common term, whose hits are remembered.

_REMEMBERED_BYTES = 64 << 20  # Of common terms' hits, for each field.
_TERMS_AT_ONCE = 2048
_EXACT_LENGTHS = 24
_FIRST_READ = 32  # Documents.


class Scorer:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._control = documents.control
        self._hoping = False  # While it is, a phrase is taken to count the most that it could.
        self._candidates: dict[Phrase, tuple[Postings, float]] = {}

    def ranked(self, query: Query, count: int | None) -> Iterable[Hits]:
        """The hits that the caller may read, in order and in parts: all, or at least the best `count`."""
        if _has_phrase(query):
            return self._by_their_bounds(query)
        hits = self._readable(self._any([query], None, count if self._documents.all_permitted else None))
        return [hits.in_order(count)]

    def _readable(self, hits: Hits) -> Hits:
        return hits if self._documents.all_permitted else hits.at(self._documents.permitted(hits.ids))

    def _by_their_bounds(self, query: Query) -> Iterator[Hits]:
        """Read the most promising documents first. A hit is due once none that is unread could beat it."""
        self._hoping = True
        unread = self._readable(self._hits(query, None)).in_order()
        self._hoping, found, size = False, NOTHING, _FIRST_READ
        while len(unread.ids):
            some, unread = unread.ids[:size], unread.at(slice(size, None))
            found = chained([found, self._hits(query, some).within(some)]).in_order()
            due = (
                np.count_nonzero(found.scores * MARGIN > unread.scores[0])
                if len(unread.ids)
                else len(found.ids)
            )
            yield found.at(slice(due))
            found, size = found.at(slice(due, None)), 4 * size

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
                return Hits(hits.ids, np.minimum(hits.scores * query.boost, MAX_SCORE))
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
            hits = self._hits(leader, within).within(within)
            for clause in others:
                hits = hits.joined(self._hits(clause, hits.ids), required=True)
            hits = hits.joined(self._any(query.optional, hits.ids), required=False)
        else:
            hits = self._any(query.optional, within).within(within)
        if query.prohibited and not (self._hoping and any(map(_has_phrase, query.prohibited))):
            hits = hits.at(~np.isin(hits.ids, self._any(query.prohibited, hits.ids).ids))
        return hits

    def _any(self, clauses: Iterable[Query], within: np.ndarray | None, count: int | None = None) -> Hits:
        """Given a `count`, hits that cannot be among that many best may be left out."""
        terms: dict[str, dict[str, int]] = {}  # How often each is asked for, by field.
        parts: list[Hits] = []
        for clause in _flattened(clauses):
            if type(clause) is Term:
                repeats = terms.setdefault(clause.field, {})
                repeats[clause.term] = repeats.get(clause.term, 0) + 1
            else:
                parts = [summed([*parts, self._hits(clause, within)])]
        commons: list[Asked] = []
        for field, repeats in terms.items():
            parts += self._terms(field, repeats, commons)
        return with_commons(summed(parts), commons, count, self._control)

    def _terms(self, field: str, repeats: dict[str, int], commons: list[Asked]) -> list[Hits]:
        """A score for each posting of the rare terms. The others are added to `commons`."""
        memo = self._documents.memo(field)
        common = {term: known for term in repeats if (known := memo.get(term))}
        rare: list[Hits] = []
        if terms := [term for term in repeats if term not in common]:
            postings = self._documents.postings(field, terms)
            holders = np.bincount(postings.terms, minlength=len(terms)).tolist()
            rarities = self._rarities(field, holders)
            for position, term in enumerate(terms):
                if holders[position] >= COMMON:
                    held = postings.terms == position
                    hits = summed([self._bm25(field, postings.at(held), rarities[position])])
                    if sum([each.bytes for each in list(memo.values())]) > _REMEMBERED_BYTES:
                        memo.clear()
                    memo[term] = common[term] = Common(hits)
                    postings = postings.at(~held)
            weights = np.array([rarity * repeats[term] for term, rarity in zip(terms, rarities)])
            rare.append(self._bm25(field, postings, weights.take(postings.terms)))
        commons += [(common[term], times) for term, times in repeats.items() if term in common]
        return rare

    def _phrase(self, phrase: Phrase, within: np.ndarray | None) -> Hits:
        if phrase not in self._candidates:
            self._candidates[phrase] = self._having_its_words(phrase)
        candidates, weight = self._candidates[phrase]
        if not self._hoping:
            assert within is not None
            candidates = candidates.at(np.isin(candidates.ids, within))
            texts = self._documents.words(phrase.field, candidates.ids)
            frequencies = np.array(
                [phrases.frequency(phrase, words, self._control) for words in texts], float
            )
            candidates = candidates._replace(frequencies=frequencies).at(frequencies > 0)
        return self._bm25(phrase.field, candidates, weight)

    def _having_its_words(self, phrase: Phrase) -> tuple[Postings, float]:
        """Those documents by id, each with the most that the phrase could count there; and its weight."""
        repeats = Counter(phrase.terms)
        postings = self._documents.postings(phrase.field, list(repeats))
        holders = np.bincount(postings.terms, minlength=len(repeats)).tolist()
        weight = float(np.dot(self._rarities(phrase.field, holders), list(repeats.values())))
        order = postings.ids.argsort()
        starts = run_starts(postings.ids[order])
        # An exact occurrence takes one of each word. A loose one ends each time that some word moves on.
        most = (np.add if phrase.slop else np.minimum).reduceat(postings.frequencies[order], starts)
        if phrase.slop:
            most = most * max(repeats.values())
        holding = postings.at(order[starts])._replace(frequencies=most)
        return holding.at(np.diff(starts, append=len(order)) == len(repeats)), weight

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
        return summed([self._bm25(query.field, postings, weights[postings.terms])])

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
            return NOTHING
        count, total = self._documents.statistics(field)
        lengths = _as_lucene_stores(postings.lengths)
        return Hits(postings.ids, saturation(postings.frequencies, lengths, total / count) * weights)


def _cut(lengths: np.ndarray) -> np.ndarray:
    """Lucene keeps a field's length in one byte: what lies above 24 is cut to its four leading bits."""
    fractions, exponents = np.frexp(np.maximum(lengths - _EXACT_LENGTHS, 0))
    return np.minimum(lengths, np.ldexp(np.floor(fractions * 16), exponents - 4) + _EXACT_LENGTHS)


_USUAL_LENGTHS = _cut(np.arange(4096))


def _as_lucene_stores(lengths: np.ndarray) -> np.ndarray:
    try:
        return _USUAL_LENGTHS.take(lengths.astype(np.intp))
    except IndexError:
        return _cut(lengths)


def _constant(ids: np.ndarray) -> Hits:
    return Hits(ids, np.ones(len(ids)))


def _flattened(clauses: Iterable[Query]) -> list[Query]:
    flat: list[Query] = []
    for clause in clauses:
        if type(clause) is Boolean and not (clause.required or clause.prohibited):
            flat += _flattened(clause.optional)
        else:
            flat.append(clause)
    return flat


def _has_phrase(query: Query) -> bool:
    if type(query) is Boolean:
        clauses = query.optional + query.required + query.prohibited
        return any(_has_phrase(clause) for clause in clauses if type(clause) is not Term)
    return _has_phrase(query.query) if type(query) is Boosted else type(query) is Phrase
