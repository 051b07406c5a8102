"""The sizes that a plan was chosen for."""

from math import sqrt
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...storage.catalog import Index
    from ...storage.transaction import Transaction

# Nothing is taken to be smaller than this: a plan made for an empty graph may be the one that fills it.
_LEAST = 10
_DRIFT = 4
# Under a scope these stand in for real counts. So one plan serves every tenant, and says nothing of any.
_ASSUMED = {"NODE": 1000, "RELATIONSHIP": 3000}

Counts = dict[tuple[str, str | None], int]


def _count(transaction: "Transaction", entity: str, label: str | None) -> int:
    count = transaction.count_nodes if entity == "NODE" else transaction.count_relationships
    return max(count(label), _LEAST)


def drifted(counts: Counts, transaction: "Transaction") -> bool:
    """Whether the graph has changed enough since these counts were taken that another plan may be better."""
    return any(
        not then / _DRIFT <= _count(transaction, *key) <= then * _DRIFT for key, then in counts.items()
    )


class Statistics:
    def __init__(self, transaction: "Transaction") -> None:
        self._transaction = transaction
        self.control = transaction.control
        self.scoped = transaction.scope is not None
        self._rows_per_key: dict[int, float] = {}
        self.counts: Counts = {}  # Those that were asked for.

    def count(self, entity: str, label: str | None = None) -> int:
        if self.scoped:
            return _ASSUMED[entity] // (1 if label is None else 2)
        if (entity, label) not in self.counts:
            self.counts[entity, label] = _count(self._transaction, entity, label)
        return self.counts[entity, label]

    def count_any(self, entity: str, labels: tuple[str, ...]) -> int:
        return sum(self.count(entity, label) for label in labels or (None,))

    def share(self, label: str) -> float:
        """The odds that a node in a pattern has a label: above chance, as types and labels go together."""
        return sqrt(self.count("NODE", label) / self.count("NODE"))

    def degree(self, labels: list[str], types: tuple[str, ...], direction: str) -> float:
        """Relationships of these types at one node that has all of these labels."""
        nodes = self.count("NODE") * min(map(self.share, labels), default=1.0)
        return self.count_any("RELATIONSHIP", types) / nodes * (2 if direction == "both" else 1)

    def rows_per_key(self, index: "Index") -> float:
        if index.id not in self._rows_per_key:
            self._rows_per_key[index.id] = self._transaction.estimate(index)
        return self._rows_per_key[index.id]

    def is_filled(self, index: "Index") -> bool:
        """False of one that this transaction has made: it gets its entries at commit."""
        return self._transaction.is_filled(index)

    def is_required(self, entity: str, label: str, key: str) -> bool:
        """Whether a constraint gives every committed entity of a label this property."""
        return any(
            (rule.entity, rule.label) == (entity, label) and key in rule.properties
            for rule in self._transaction.catalog.existence_constraints
        )

    def indexes(self, entity: str, label: str) -> list["Index"]:
        indexes = self._transaction.catalog.indexes.values()
        return [x for x in indexes if x.has_entries and x.entity == entity and x.labels == (label,)]
