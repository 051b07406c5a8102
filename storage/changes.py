"""A transaction's private writes, and the change set that they become."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from sortedcontainers import SortedList

from ..values.graph import Entity, Node, Relationship
from ..values.vector import Vector
from . import keys, records
from .catalog import Catalog, labels_of
from .constraints import check_existence
from .errors import ConstraintViolation

# Groups of counters. The name "" counts all nodes or all relationships.
LABELS = {Node.kind: "n", Relationship.kind: "r"}
PROPERTY_KEYS = {Node.kind: "N", Relationship.kind: "R"}

# What a transaction conflicts on: a stored entity as (kind, id), or new entries as (ENTRIES, their prefix).
Claim = tuple[int, Any]
ENTRIES = 0


@dataclass(slots=True)
class Write:
    kind: int
    id: int
    new: bool
    record: bytes  # Less its revision, so a deletion's is empty.
    arrays: bytes | None


@dataclass(slots=True)
class ChangeSet:
    """All that a commit needs, as plain data: what to write, and what must not have happened meanwhile."""

    snapshot: int
    catalog_version: int
    catalog: bytes | None = None
    writes: list[Write] = field(default_factory=list)
    added: list[bytes] = field(default_factory=list)  # Entries.
    removed: list[bytes] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    claimed: list[bytes] = field(default_factory=list)  # Nobody else may have added an entry that starts so.
    linked: list[int] = field(default_factory=list)  # Nodes that must still exist.


class WriteSet:
    """The versions that a transaction has written, and how they change the entries and counters."""

    def __init__(self) -> None:
        self.versions: dict[int, dict[int, Any]] = {Node.kind: {}, Relationship.kind: {}}
        self.created: dict[int, set[int]] = {Node.kind: set(), Relationship.kind: set()}
        self.added: Any = SortedList()
        self.removed: set[bytes] = set()
        self.counts: Counter[str] = Counter()
        self.claims: list[Claim] = []  # In the order in which they were made.
        self.weight = 0  # Of `versions`.

    def put(self, old: Entity | None, new: Entity, gained: set[bytes], lost: set[bytes]) -> None:
        versions = self.versions[new.kind]
        if (earlier := versions.get(new.id)) is not None:
            self.weight -= weight_of(earlier)
        elif old is not None:
            self.claims.append((new.kind, new.id))
        self.weight += weight_of(new)
        versions[new.id] = new
        if old is None:
            self.created[new.kind].add(new.id)
        else:
            self.counts.subtract(counters_of(old))
        if not new.deleted:
            self.counts.update(counters_of(new))
        for entry in lost:
            if entry in self.added:
                self.added.remove(entry)
            else:
                self.removed.add(entry)
        for entry in gained:
            if entry in self.removed:
                self.removed.remove(entry)
            else:
                self.added.add(entry)

    def added_in(self, span: keys.Range) -> list[bytes]:
        return list(self.added.irange(*span, inclusive=(True, False)))

    def fill(self, changes: ChangeSet, catalog: Catalog, wire: records.WireEncoder | None) -> None:
        """Encode the writes. This is most of a commit's work, and needs no lock."""
        nodes, new_nodes, linked = self.versions[Node.kind], self.created[Node.kind], set()
        required = [rule for rule in catalog.constraints.values() if rule.kind != "UNIQUE"]
        for kind, versions in self.versions.items():
            for id, version in sorted(versions.items()):
                new = id in self.created[kind]
                if not version.deleted:
                    for rule in required:
                        check_existence(rule, version)
                    changes.writes.append(Write(kind, id, new, *records.encode(version, wire)))
                    if new and kind == Relationship.kind:
                        linked.update((version.start, version.end))
                elif not new:
                    changes.writes.append(Write(kind, id, False, b"", None))
        for id in linked:
            if id in nodes and nodes[id].deleted:
                raise still_linked(id)
        changes.added, changes.removed = list(self.added), sorted(self.removed)
        changes.counts = {name: step for name, step in self.counts.items() if step}
        changes.claimed = sorted({key for kind, key in self.claims if kind == ENTRIES})
        changes.linked = sorted(linked - new_nodes)


def weight_of(entity: Entity) -> int:
    """About the bytes of its names and values. In memory, many versions may share one long string."""
    weight = sum(map(len, labels_of(entity)))
    for key, value in entity.properties.items():
        kind = type(value)
        weight += len(key) + 8
        if kind is str or kind is bytes:
            weight += len(value)
        elif kind is list:
            weight += 8 * len(value) + (sum(map(len, value)) if value and type(value[0]) is str else 0)
        elif kind is Vector:
            weight += len(value.data)
    return weight


def counters_of(entity: Entity) -> tuple[str, ...]:
    """The counters that include this version."""
    names = entity.keys if isinstance(entity, records.Stored) else entity.properties
    return _counters(entity.kind, labels_of(entity), tuple(names))


@lru_cache(1024)
def _counters(kind: int, labels: tuple[str, ...], names: tuple[str, ...]) -> tuple[str, ...]:
    return *(LABELS[kind] + label for label in ("", *labels)), *(PROPERTY_KEYS[kind] + name for name in names)


def still_linked(node: int) -> ConstraintViolation:
    return ConstraintViolation(
        f"Cannot delete node<{node}>, because it still has relationships. "
        "To delete this node, you must first delete its relationships."
    )
