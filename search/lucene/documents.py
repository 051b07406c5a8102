"""A full-text index as one transaction sees it: the stored postings, with its own writes laid over them."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ...storage import Index, Transaction
from ...storage.catalog import KINDS
from ...values.graph import Node
from ..columns import distinct
from ..indexes import Search
from .drafts import Drafts, strings_of


class Postings(NamedTuple):
    """One item for each term and document that holds it."""

    terms: np.ndarray  # The term's position among those asked for.
    ids: np.ndarray
    frequencies: np.ndarray
    lengths: np.ndarray  # Of the document's field.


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
        self._lengths = cache(lambda field, view=self._view: view.lengths({field: 1}))

    def postings(self, field: str, terms: Sequence[str]) -> Postings:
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

    def ids(self) -> np.ndarray:
        """Ascending."""
        stored = self._view.ids[self._view.population]
        if self._drafts:
            return distinct(
                np.setdiff1d(stored, self._rewritten), np.fromiter(self._drafts.indexed, np.int64)
            )
        return np.sort(stored)

    def permitted(self, ids: np.ndarray) -> np.ndarray | slice:
        return slice(None) if self._view.permits_all() else self._view.permitted(self._view.rows_of(ids))

    def words(self, field: str, ids: np.ndarray) -> Iterator[Iterator[str]]:
        """Each document's terms by position. The strings of a list follow one another without a gap."""
        for entity in entities(self._transaction, self._kind, ids):
            self.control.check()
            yield chain.from_iterable(map(self.analyzer.by_position, strings_of(entity.get(field))))

    @cached_property
    def _rewritten(self) -> np.ndarray:
        return np.fromiter(self._drafts.versions if self._drafts else (), np.int64)
