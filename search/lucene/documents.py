"""A full-text index as one transaction sees it: the stored postings, with its own writes laid over them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from propcache.api import cached_property

from ...storage import Index, Transaction
from ...storage.catalog import KINDS
from ...values.graph import Node
from ..columns import NO_ROWS, distinct
from ..indexes import Search
from ..text import Boosts, Lengths, strings_of
from .drafts import Drafts


class Postings(NamedTuple):
    """One item for each term and document that holds it."""

    terms: np.ndarray  # The term's position among those asked for.
    ids: np.ndarray
    frequencies: np.ndarray
    lengths: np.ndarray  # Of the document's field.

    def at(self, places: np.ndarray) -> "Postings":
        return Postings(*(column[places] for column in self))


class _Field(NamedTuple):
    """What is known of a field while its index stays the same."""

    lengths: Lengths
    memo: dict[str, Any]
    ids: np.ndarray  # The view's: a new array whenever a row is born,
    totals: tuple[int, int]  # and these change whenever one dies.


_FIELDS: WeakKeyDictionary[Search, dict[tuple[int, str], _Field]] = WeakKeyDictionary()  # By index and name.


def entities(transaction: Transaction, kind: int, ids: np.ndarray) -> Iterator[Any]:
    """These entities as the transaction has them by now, less any that it has deleted."""
    written = transaction.written_nodes if kind == Node.kind else transaction.written_relationships
    if not written:
        return transaction.snapshot.entities(kind, ids)
    find = transaction.node if kind == Node.kind else transaction.relationship  # Some may exist nowhere else.
    return filter(None, map(find, ids.tolist()))


class Documents:
    """Under a scope these are the tenant's, and of those the caller may read only the `permitted`."""

    def __init__(self, search: Search, transaction: Transaction, index: Index) -> None:
        self._transaction = transaction
        self._kind = KINDS[index.entity]
        self._view = search.text(transaction, index)
        self.analyzer = self._view.analyzer
        self.control = transaction.control
        self._drafts = Drafts.of(transaction, index, self.analyzer)
        self.all_permitted = self._view.permits_all()
        self._search = search
        self._index = index
        self._fields: dict[str, _Field] = {}

    def postings(self, field: str, terms: Sequence[str]) -> Postings:
        if field not in self._index.properties:
            return Postings(NO_ROWS, NO_ROWS, NO_ROWS, NO_ROWS)
        which, rows, frequencies = self._view.frequencies(terms, self._boosts(field))
        lengths = self._field(field).lengths.by_row
        stored = Postings(which, self._view.ids.take(rows), frequencies, lengths.take(rows))
        if not (drafts := self._drafts):
            return stored
        current = ~np.isin(stored.ids, self._rewritten)
        fresh = [
            (position, id, frequency, drafts.lengths[field][id])
            for position, term in enumerate(terms)
            for id, frequency in drafts.postings.get((field, term), {}).items()
        ]
        columns = zip(stored, np.array(fresh, np.int64).reshape(-1, 4).T)
        return Postings(*(np.concatenate((old[current], new)) for old, new in columns))

    def statistics(self, field: str) -> tuple[int, float]:
        """How many documents have terms in this field, and how many terms they have in all."""
        if field not in self._index.properties:
            return 0, 0
        by_row, count, total = self._field(field).lengths
        if self._drafts:
            rows = self._view.rows_of(self._rewritten)
            old, new = by_row[rows[rows >= 0]], self._drafts.lengths[field].values()
            return count - int(np.count_nonzero(old)) + len(new), total - float(old.sum()) + sum(new)
        return count, total

    def vocabulary(self) -> list[str]:
        """A superset of the terms that these documents hold, in no order. It must never show in a result."""
        if self._drafts:
            return list({*self._view.vocabulary(), *(term for _, term in self._drafts.postings)})
        return list(self._view.vocabulary())

    def readable(self, field: str, terms: list[str]) -> list[str]:
        """These terms, less any that the caller's scope hides."""
        if self._view.scope is None:
            return terms
        postings = self.postings(field, terms)
        return [terms[place] for place in distinct(postings.terms[self.permitted(postings.ids)]).tolist()]

    def ids(self) -> np.ndarray:
        """Ascending."""
        stored = self._view.ids[self._view.population]
        if self._drafts:
            return distinct(
                np.setdiff1d(stored, self._rewritten), np.fromiter(self._drafts.indexed, np.int64)
            )
        return np.sort(stored)

    def permitted(self, ids: np.ndarray) -> np.ndarray:
        return self._view.permitted(self._view.rows_of(ids))

    def memo(self, field: str) -> dict[str, Any]:
        """A place for what follows from a field's postings, shared while the index stays the same."""
        if self._drafts or field not in self._index.properties:
            return {}
        return self._field(field).memo

    def words(self, field: str, ids: np.ndarray) -> Iterator[Iterator[str]]:
        """Each document's terms by position. The strings of a list follow one another without a gap."""
        for entity in entities(self._transaction, self._kind, ids):
            self.control.check()
            yield chain.from_iterable(map(self.analyzer.by_position, strings_of(entity.get(field))))

    def _boosts(self, field: str) -> Boosts:
        return {field: 1} if len(self._index.properties) > 1 else None

    def _field(self, name: str) -> _Field:
        if name not in self._fields:
            view, key = self._view, (self._index.id, name)
            shared = _FIELDS.setdefault(self._search, {}) if view.whole else {}
            field = shared.get(key)
            if field is None or field.ids is not view.ids or field.totals != view.totals:
                field = _Field(self._measure(name), {}, view.ids, view.totals)
                live = {index.id for index in self._transaction.catalog.indexes.values()}
                for dropped in [old for old in list(shared) if old[0] not in live]:
                    shared.pop(dropped, None)
                shared[key] = field
            self._fields[name] = field
        return self._fields[name]

    def _measure(self, field: str) -> Lengths:
        lengths = self._view.lengths(boosts := self._boosts(field))
        if boosts is None:  # Lucene does not count a text that has no terms.
            return lengths._replace(rows=int(np.count_nonzero(lengths.by_row[self._view.population])))
        return lengths

    @cached_property
    def _rewritten(self) -> np.ndarray:
        return np.fromiter(self._drafts.versions if self._drafts else (), np.int64)
