"""A transaction's private writes, and the change set that they become."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from itertools import chain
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

Shape = tuple[int, tuple[str, ...], tuple[str, ...]]  # What counters see of a version: kind, labels and keys.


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


class Entries:
    """A set of entries. Most questions are about one stem, so stems are put in order only for a wider one."""

    def __init__(self) -> None:
        self._by_stem: dict[bytes, set[bytes]] = {}
        self._sorted: Any = None
        self._unsorted: list[bytes] = []

    def update(self, entries: Iterable[bytes]) -> None:
        by_stem = self._by_stem
        for entry in entries:
            if (stem := entry[:-8]) in by_stem:
                by_stem[stem].add(entry)
            else:
                by_stem[stem] = {entry}
                self._unsorted.append(stem)

    def discard(self, entry: bytes) -> bool:
        """Whether it was there."""
        entries = self._by_stem.get(stem := entry[:-8])
        if entries is None or entry not in entries:
            return False
        entries.remove(entry)
        if not entries:
            del self._by_stem[stem]
            self._in_order().remove(stem)
        return True

    def one_of(self, stem: bytes) -> bytes | None:
        return min(self._by_stem[stem]) if stem in self._by_stem else None

    def within(self, span: keys.Range) -> Sequence[bytes]:
        if span[1].endswith(keys.PAST_IDS):
            entries = self._by_stem.get(span[0])
            return sorted(entries) if entries else ()
        stems = self._in_order().irange(*span, inclusive=(True, False))
        return [entry for stem in stems for entry in sorted(self._by_stem[stem])]

    def all(self) -> list[bytes]:
        return sorted(chain.from_iterable(self._by_stem.values()))

    def _in_order(self) -> Any:
        if self._sorted is None:
            self._sorted = SortedList()
        if self._unsorted:
            self._sorted.update(self._unsorted)
            self._unsorted.clear()
        return self._sorted


class WriteSet:
    """The versions that a transaction has written, and how they change the entries and counters."""

    def __init__(self) -> None:
        self.versions: dict[int, dict[int, Any]] = {Node.kind: {}, Relationship.kind: {}}
        self.created: dict[int, set[int]] = {Node.kind: set(), Relationship.kind: set()}
        self.added = Entries()
        self.removed: set[bytes] = set()
        self.claims: list[Claim] = []  # In the order in which they were made.
        self.weight = 0  # Of `versions`.
        self._counts: dict[str, int] = {}
        # What was written since `_counts` was last made right, with the version that it still counts.
        self._uncounted: dict[int, dict[int, Entity | None]] = {Node.kind: {}, Relationship.kind: {}}

    def put(self, old: Entity | None, new: Entity) -> None:
        kind, id = new.kind, new.id
        versions = self.versions[kind]
        if old is None:
            self.created[kind].add(id)
        elif id in versions:
            self.weight -= weight_of(old)
        else:
            self.claims.append((kind, id))
        self.weight += weight_of(new)
        versions[id] = new
        self._uncounted[kind].setdefault(id, old)

    def reindex(self, gained: Set[bytes], lost: Iterable[bytes]) -> None:
        for entry in lost:
            if not self.added.discard(entry):
                self.removed.add(entry)
        if self.removed and (restored := gained & self.removed):
            self.removed -= restored
            gained = gained - restored
        self.added.update(gained)

    @property
    def counts(self) -> dict[str, int]:
        for kind, counted in self._uncounted.items():
            versions, steps = self.versions[kind], defaultdict(int)
            for id, old in counted.items():
                if not (new := versions[id]).deleted:
                    steps[shape_of(new)] += 1
                if old is not None:
                    steps[shape_of(old)] -= 1
            counted.clear()
            for shape, step in steps.items():
                for name in counters_of(shape) if step else ():
                    self._counts[name] = self._counts.get(name, 0) + step
        return self._counts

    def fill(self, changes: ChangeSet, catalog: Catalog, wire: records.WireEncoder | None) -> None:
        """Encode the writes. This is most of a commit's work, and needs no lock."""
        for kind, versions in self.versions.items():
            created = self.created[kind]
            for id in sorted(versions):
                if not (version := versions[id]).deleted:
                    for rule in catalog.existence_constraints:
                        check_existence(rule, version)
                    changes.writes.append(Write(kind, id, id in created, *records.encode(version, wire)))
                elif id not in created:
                    changes.writes.append(Write(kind, id, False, b"", None))
        changes.added, changes.removed = self.added.all(), sorted(self.removed)
        changes.counts = {name: step for name, step in self.counts.items() if step}
        if self.claims:
            changes.claimed = sorted({key for kind, key in self.claims if kind == ENTRIES})
        if self.created[Relationship.kind]:
            changes.linked = self._linked()

    def _linked(self) -> list[int]:
        """The stored nodes that new relationships join."""
        nodes, relationships = self.versions[Node.kind], self.versions[Relationship.kind]
        new = [each for id in self.created[Relationship.kind] if not (each := relationships[id]).deleted]
        linked = {each.start for each in new} | {each.end for each in new}
        for id in linked & nodes.keys():
            if nodes[id].deleted:
                raise still_linked(id)
        return sorted(linked - self.created[Node.kind])


def weight_of(entity: Any) -> int:
    """About the bytes of its names and values. In memory, many versions may share one long string."""
    weight = sum(map(len, entity.labels)) if entity.kind == Node.kind else len(entity.type)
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


def shape_of(entity: Entity) -> Shape:
    names = entity.keys if isinstance(entity, records.Stored) else entity.properties
    return entity.kind, labels_of(entity), tuple(names)


def counters_of(shape: Shape) -> list[str]:
    kind, labels, names = shape
    return [LABELS[kind] + label for label in ("", *labels)] + [PROPERTY_KEYS[kind] + name for name in names]


def still_linked(node: int) -> ConstraintViolation:
    return ConstraintViolation(
        f"Cannot delete node<{node}>, because it still has relationships. "
        "To delete this node, you must first delete its relationships."
    )
