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
from ..text import Lengths, strings_of
from .drafts import Drafts


class Postings(NamedTuple):
    """One item for each term and document that holds it."""

    terms: np.ndarray  # The term's position among those asked for.
    ids: np.ndarray
    frequencies: np.ndarray
    lengths: np.ndarray  # Of the document's field.

    def at(self, places: np.ndarray) -> "Postings":
        return Postings(*(column[places] for column in self))


# For each field of each index: its lengths, which are a new array whenever the index changes, and its memo.
_MEMOS: WeakKeyDictionary[Search, dict[tuple[int, str], tuple[np.ndarray, dict]]] = WeakKeyDictionary()


def entities(transaction: Transaction, kind: int, ids: np.ndarray) -> Iterator[Any]:
    """These entities as the transaction has them by now, less any that it has deleted."""
    written = transaction.written_nodes if kind == Node.kind else transaction.written_relationships
    if written:  # Some may exist nowhere else.
        find = transaction.node if kind == Node.kind else transaction.relationship
        return filter(None, map(find, ids.tolist()))
    return (
        each for each in map(transaction.latest, transaction.snapshot.entities(kind, ids)) if not each.deleted
    )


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
        self._known_lengths: dict[str, Lengths] = {}

    def postings(self, field: str, terms: Sequence[str]) -> Postings:
        if field not in self._index.properties:
            return Postings(NO_ROWS, NO_ROWS, NO_ROWS, NO_ROWS)
        which, rows, frequencies = self._view.frequencies(terms, {field: 1})
        stored = Postings(which, self._view.ids[rows], frequencies, self._lengths(field).by_row[rows])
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
        by_row, count, total = self._lengths(field)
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
        if self._drafts or not self._view.whole or field not in self._index.properties:
            return {}
        memos, key = _MEMOS.setdefault(self._search, {}), (self._index.id, field)
        lengths, kept = self._lengths(field).by_row, memos.get(key)
        if kept is None or kept[0] is not lengths:
            live = {index.id for index in self._transaction.catalog.indexes.values()}
            kept = lengths, {}
            _MEMOS[self._search] = {old: memos[old] for old in memos if old[0] in live} | {key: kept}
        return kept[1]

    def words(self, field: str, ids: np.ndarray) -> Iterator[Iterator[str]]:
        """Each document's terms by position. The strings of a list follow one another without a gap."""
        for entity in entities(self._transaction, self._kind, ids):
            self.control.check()
            yield chain.from_iterable(map(self.analyzer.by_position, strings_of(entity.get(field))))

    def _lengths(self, field: str) -> Lengths:
        if field not in self._known_lengths:
            self._known_lengths[field] = self._view.lengths({field: 1})
        return self._known_lengths[field]

    @cached_property
    def _rewritten(self) -> np.ndarray:
        return np.fromiter(self._drafts.versions if self._drafts else (), np.int64)
