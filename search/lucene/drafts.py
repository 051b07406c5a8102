"""A small index of what one transaction has written and not yet committed."""

from collections import Counter, defaultdict
from weakref import WeakKeyDictionary

from ...storage import Index, Transaction
from ...storage.catalog import labels_of
from ...values.graph import Entity
from ..analyzers import Analyzer
from ..text import strings_of


class Drafts:
    def __init__(self, index: Index, analyzer: Analyzer) -> None:
        self._index = index
        self._analyzer = analyzer
        self.versions: dict[int, Entity] = {}  # Each hides its stored version, even if it has no text itself.
        self.indexed: set[int] = set()
        self.lengths: defaultdict[str, dict[int, int]] = defaultdict(dict)  # By field and id.
        self.postings: defaultdict[tuple[str, str], dict[int, int]] = defaultdict(dict)  # By field, term, id.

    @staticmethod
    def of(transaction: Transaction, index: Index, analyzer: Analyzer) -> "Drafts | None":
        """Kept with the transaction, so that a version is analyzed once however often it is searched."""
        written = transaction.written_nodes if index.entity == "NODE" else transaction.written_relationships
        if not written:
            return None
        drafts = _KEPT.setdefault(transaction, {}).setdefault(index.id, Drafts(index, analyzer))
        for entity in [each for id, each in written.items() if drafts.versions.get(id) is not each]:
            transaction.control.check()
            drafts._replace(entity)
        return drafts

    def _replace(self, entity: Entity) -> None:
        id = entity.id
        if id in self.indexed:
            self.indexed.remove(id)
            for field, counts in self._counts(self.versions[id]).items():
                self.lengths[field].pop(id, None)
                for term in counts:
                    del self.postings[field, term][id]
        self.versions[id] = entity
        for field, counts in self._counts(entity).items():
            self.indexed.add(id)
            if counts:
                self.lengths[field][id] = counts.total()
            for term, count in counts.items():
                self.postings[field, term][id] = count

    def _counts(self, entity: Entity) -> dict[str, Counter[str]]:
        if not self._index.covers(labels_of(entity)):
            return {}
        return {
            field: Counter(term for string in strings for term in self._analyzer.terms(string))
            for field in self._index.properties
            if (strings := strings_of(entity.get(field)))
        }


_KEPT: WeakKeyDictionary[Transaction, dict[int, Drafts]] = WeakKeyDictionary()
