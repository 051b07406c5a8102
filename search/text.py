"""The text index, and BM25 over it.

Statistics are counted over the rows that a view holds, so neither later writes, deleted rows nor other
tenants move a score. A field's length is kept as the frequency of a reserved term.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import log
from typing import Any, NamedTuple

import numpy as np
from propcache.api import cached_property

from ..storage import Transaction
from ..values.control import Control
from . import postings
from .analyzers import analyzer
from .columns import NO_ROWS, Codes, near_largest
from .derived import Definition, DerivedIndex
from .postings import TENANT_BITS, Segment
from .rows import Batch, FrozenRows, View

K1, B = 1.2, 0.75

Boosts = Mapping[str, float] | None  # The fields to search, each with its weight. None is all, equally.

_LENGTH = 0  # The reserved term.
_GROWTH = 4  # A segment is merged with later ones once it is no longer this many times their size.
_QUICK_MERGE = 8192  # Postings that a search may merge while it catches up.
_QUICK_SEARCH = 100_000  # Postings that a search may score on the event loop.
_DENSE = 12  # Rows for each posting up to which a sum for every row beats sorting the postings.
_REMEMBERED_LENGTHS = 32


def strings_of(value: Any) -> list[str]:
    """What a text index reads of a property."""
    if type(value) is str:
        return [value]
    return value if type(value) is list and value and type(value[0]) is str else []


def texts_of(entity: Any, definition: Definition) -> dict[str, list[str]]:
    """The strings that an index of this definition reads, by property."""
    return {
        key: strings
        for key, value in entity.inline.items()
        if (strings := strings_of(value)) and definition.reads(key)
    }


def idf(rows: int, holders: int) -> float:
    return log(1 + (rows - holders + 0.5) / (holders + 0.5))


def saturation(frequencies: np.ndarray, lengths: np.ndarray, average_length: float) -> np.ndarray:
    """BM25's term-frequency part as Lucene has it, without the constant factor of k1 + 1."""
    return frequencies / (frequencies + (lengths * (K1 * B / average_length) + K1 * (1 - B)))


class Lengths(NamedTuple):
    by_row: np.ndarray
    rows: int  # How many of the view's rows have any text in these fields.
    total: float


@dataclass(frozen=True, slots=True)
class _Contents:
    """It does not refer to its index: as a cycle, a replaced one would keep its memory and files for long."""

    segments: tuple[Segment, ...]
    lengths: dict[Any, Lengths] = field(default_factory=dict)  # Of whole views, by boosts.


class TextIndex(DerivedIndex["TextView"]):
    def _restore(self, saved: dict[str, Any] | None) -> None:
        self.analyzer = analyzer(self.definition.method)
        self.terms = Codes(saved["terms"] if saved else [None])
        self.fields = Codes(saved["fields"] if saved else ())
        self._segments = _saved_segments(saved)
        self._reserved = 0  # This many segments are being merged or saved outside the lock.

    def _extract(self, entity: Any) -> Any:
        return texts_of(entity, self.definition) or None

    def _add(self, contents: list[Any], first_row: int, batch: Batch) -> np.ndarray:
        words: list[str] = []
        cells = []  # Row within the batch, field, length.
        for row, texts in enumerate(contents):
            for key, strings in texts.items():
                before = len(words)
                for string in strings:
                    words += self.analyzer.terms(string)
                if len(words) > before:
                    cells.append((row, self.fields[key], len(words) - before))
        if not cells:
            return np.zeros(len(contents), np.int32)
        rows, fields, lengths = np.array(cells, np.int32).T
        terms = np.fromiter(map(self.terms.__getitem__, words), np.int64, len(words))
        each = np.arange(len(cells))
        cell = np.concatenate((each, each.repeat(lengths)))
        keys = np.concatenate((np.full(len(cells), _LENGTH), terms << TENANT_BITS))
        keys |= batch.column("tenant")[rows][cell]
        counts = np.concatenate((lengths, np.ones(len(words), np.int32)))
        self._segments.append(postings.build(keys, (rows + first_row)[cell], fields[cell], counts))
        start = self._reserved + _due(self._segments[self._reserved :], _QUICK_MERGE)
        self._segments[start:] = [postings.merge(self._segments[start:])]
        return np.bincount(rows, lengths, len(contents)).astype(np.int32)

    def _freeze(self) -> _Contents:
        return _Contents(tuple(self._segments))

    def _view(self, rows: FrozenRows, contents: _Contents, transaction: Transaction) -> "TextView":
        return TextView(self, rows, contents, transaction)

    def tend(self, control: Control) -> None:
        with self.lock:
            segments = self._reserve()
        start = _due(segments, np.inf)
        self._replace(start, [postings.merge(segments[start:])] if segments else [])

    def saved(self) -> dict[str, Any]:
        saved = super().saved()
        segments = saved.pop("segments")
        return saved | (_named(postings.merge(segments)) if segments else {})

    def _saved(self) -> dict[str, Any]:
        return {
            "terms": self.terms.by_code.copy(),
            "fields": self.fields.by_code.copy(),
            "segments": self._reserve(),
        }

    def adopt(self, saved: dict[str, Any]) -> None:
        self._replace(0, _saved_segments(saved))

    def _reserve(self) -> list[Segment]:
        self._reserved = len(self._segments)
        return self._segments.copy()

    def _replace(self, start: int, merged: list[Segment]) -> None:
        with self.lock:
            changed = list(map(id, self._segments[start : self._reserved])) != list(map(id, merged))
            self._segments[start : self._reserved] = merged
            self._reserved = 0
            if changed:
                self._publish()


def _due(segments: list[Segment], limit: float) -> int:
    """Where the run of segments starts that should become one, so that their number stays logarithmic."""
    start, size = len(segments) - 1, segments[-1].size if segments else 0
    while start > 0 and segments[start - 1].size <= min(_GROWTH * size, limit - size):
        start -= 1
        size += segments[start].size
    return max(start, 0)


def _named(segment: Segment) -> dict[str, np.ndarray]:
    return {f"posting {name}": array for name, array in segment._asdict().items()}


def _saved_segments(saved: dict[str, Any] | None) -> list[Segment]:
    if not saved or "posting keys" not in saved:
        return []
    return [Segment(*(saved[f"posting {name}"] for name in Segment._fields))]


class TextView(View):
    def __init__(
        self, index: TextIndex, rows: FrozenRows, contents: _Contents, transaction: Transaction
    ) -> None:
        super().__init__(rows, transaction, index.definition.kind)
        self._contents = contents
        self._index = index
        self.analyzer = index.analyzer

    def vocabulary(self) -> Iterator[str]:
        """Every term of every row, field and tenant; `frequencies` tells which of them this view holds."""
        return iter(self._index.terms.by_code[1:])

    def frequencies(self, terms: Sequence[str], boosts: Boosts = None) -> tuple[np.ndarray, ...]:
        """For each term and live row that holds it: the term's position in `terms`, the row, how often."""
        absent = len(self._index.terms) + (1 << 30)
        return self._frequencies([self._index.terms.get(term, absent) for term in terms], boosts)

    def _frequencies(self, terms: list[int], boosts: Boosts) -> tuple[np.ndarray, ...]:
        places = postings.find(self._contents.segments, terms, self.tenants)
        if not places:
            return NO_ROWS, NO_ROWS, NO_ROWS
        sizes = [span.stop - span.start for *_, span in places]
        if sum(sizes) > _QUICK_SEARCH:
            self.control.blocking()

        def column(name: str, dtype: type | None = None) -> np.ndarray:
            return np.concatenate([getattr(segment, name)[span] for _, segment, span in places], dtype=dtype)

        which = np.array([position for position, *_ in places]).repeat(sizes)
        rows, counts = column("rows", np.int64), column("sums")
        if boosts is not None:
            fields, weighted = column("fields"), np.zeros(len(rows))
            for key, boost in boosts.items():
                weighted[fields == self._index.fields.get(key, -1)] = boost
            firsts = counts.nonzero()[0]
            counts = np.add.reduceat(weighted * column("frequencies"), firsts)
            which, rows = which[firsts], rows[firsts]
        keep = counts > 0
        if not self.all_alive:
            keep &= self.alive(rows)
        kept = keep.nonzero()[0]
        return (which, rows, counts) if len(kept) == len(rows) else (which[kept], rows[kept], counts[kept])

    def lengths(self, boosts: Boosts = None) -> Lengths:
        if boosts is None:
            return Lengths(self.sizes, *self.totals)
        remembered = self._contents.lengths if self.whole else {}
        key = tuple(boosts.items())
        if key not in remembered:
            _, rows, lengths = self._frequencies([_LENGTH], boosts)
            by_row = np.zeros(self.count)
            by_row[rows] = lengths
            # Summed in a fixed order, so that the result does not depend on how rows lie in segments.
            found = Lengths(by_row, len(rows), float(np.sort(lengths).sum()))
            if len(remembered) >= _REMEMBERED_LENGTHS:
                return found
            remembered[key] = found
        return remembered[key]

    def search(self, text: str, boosts: Boosts = None, all_terms: bool = False) -> "TextMatches":
        """BM25F over the population: a field's boost multiplies its term frequencies and its length."""
        repeats = Counter(self.analyzer.terms(text))
        which, rows, frequencies = self.frequencies(list(repeats), boosts)
        if not len(rows):
            return TextMatches(self, NO_ROWS, np.empty(0))
        lengths = self.lengths(boosts)
        holders = np.bincount(which, minlength=len(repeats)).tolist()
        weights = np.array([times * idf(lengths.rows, n) for times, n in zip(repeats.values(), holders)])
        parts = saturation(frequencies, lengths.by_row[rows], lengths.total / lengths.rows) * weights[which]
        # Either way a row's parts are added in the order of the query's terms, so the sums are the same.
        if len(rows) * _DENSE > self.count:
            sums = np.bincount(rows, parts)
            matched = (sums > 0).nonzero()[0]
            cells, wanted = rows, matched
        else:
            keys = (rows << 32) | np.arange(len(rows))
            keys.sort()
            rows = keys >> 32
            fresh = np.ones(len(rows), bool)
            np.not_equal(rows[1:], rows[:-1], fresh[1:])
            matched, cells, wanted = rows[fresh], fresh.cumsum(), slice(1, None)
            sums = np.bincount(cells, parts[keys & 0xFFFF_FFFF])
        matches = TextMatches(self, matched, sums[wanted])
        return matches.where(np.bincount(cells)[wanted] == len(repeats)) if all_terms else matches


@dataclass
class TextMatches:
    view: TextView
    rows: np.ndarray  # Ascending.
    scores: np.ndarray

    @cached_property
    def ids(self) -> np.ndarray:
        return self.view.ids[self.rows]

    def where(self, mask: np.ndarray) -> "TextMatches":
        return TextMatches(self.view, self.rows[mask], self.scores[mask])

    def best(self, count: int) -> np.ndarray:
        """The ids of that many best matches, and of all that tie with the last."""
        return self.view.ids[self.rows[near_largest(self.scores, count)]]

    def scores_of(self, ids: np.ndarray) -> np.ndarray:
        """NaN for those that do not match."""
        if not len(self.rows):
            return np.full(len(ids), np.nan)
        rows = self.view.rows_of(ids)
        places = self.rows.searchsorted(rows)
        return np.where(
            self.rows.take(places, mode="clip") == rows, self.scores.take(places, mode="clip"), np.nan
        )
