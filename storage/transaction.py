"""A snapshot of the graph with private writes laid over it."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from heapq import merge
from itertools import chain, islice, product
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from ..values.control import Control
from ..values.errors import EntityNotFound, MemoryLimitExceeded, Unsupported
from ..values.graph import Entity, Node, Relationship
from ..values.order import equals
from ..values.scope import Scope
from . import keys
from .catalog import KINDS, Catalog, Constraint, Index, Settings
from .changes import ENTRIES, LABELS, PROPERTY_KEYS, ChangeSet, Claim, WriteSet
from .columns import Frame, Needs, Part
from .constraints import duplicate
from .errors import MixedTransaction
from .lookup import Lookup
from .records import SINGLE, StoredNode, storable
from .snapshot import Snapshot

if TYPE_CHECKING:
    from .store import Store

E = TypeVar("E", Node, Relationship)
AnyEntity = TypeVar("AnyEntity", bound=Entity)
Direction = Literal["out", "in", "both"]

_SAMPLE = 256
_AT_ONCE = 128
_FRONTIER = 4  # Nodes. The neighbours of fewer are not worth asking for columns.
_ROWS_PER_EXPANSION = 4
_HUB = 32  # Relationships on one side of a node.
_EXACT_KEYS = frozenset({int, str})  # A value of these types equals all that shares its key.
_UNWRITTEN = WriteSet()  # Shared by transactions until their first write.


class _DeletedNode(Node):
    __slots__ = ()
    deleted = True


class _DeletedRelationship(Relationship):
    __slots__ = ()
    deleted = True


class Transaction:
    def __init__(self, store: "Store", snapshot: Snapshot, catalog: Catalog, scope: Scope | None) -> None:
        self.store = store
        self.snapshot = snapshot
        self.revision = snapshot.revision
        self.scope = scope
        self.catalog = self._committed_catalog = catalog
        # These two objects last as long as the transaction, so compiled code may hold on to them.
        self.written_nodes: dict[int, Node] = {}
        self.written_relationships: dict[int, Relationship] = {}
        self._writes = _UNWRITTEN
        self._lookups: dict[Hashable, Lookup] = {}
        self._ids: dict[int, list[int]] = {}  # Handed out so far.
        self._spare_ids: dict[int, deque[int]] = {}

    @property
    def control(self) -> Control:
        return self.snapshot.control

    @control.setter
    def control(self, control: Control) -> None:
        self.snapshot.control = control

    @property
    def changed(self) -> bool:
        return self._writes is not _UNWRITTEN or self.catalog is not self._committed_catalog

    @property
    def claims(self) -> list[Claim]:
        """What a concurrent writer would conflict on. The list only grows."""
        return self._writes.claims

    # Reading

    def node(self, id: int) -> Node | None:
        return self._entity(Node.kind, id)

    def relationship(self, id: int) -> Relationship | None:
        return self._entity(Relationship.kind, id)

    def _entity(self, kind: int, id: int) -> Any:
        written = self._writes.versions[kind].get(id)
        if written is None:
            return self.snapshot.entity(kind, id)
        return None if written.deleted else written

    def endpoint(self, id: int) -> Node:
        """An end of a relationship that this transaction sees. It is read when something is asked of it."""
        return self.written_nodes.get(id) or StoredNode(self.snapshot, id)

    def latest(self, entity: AnyEntity) -> AnyEntity:
        return self._writes.versions[entity.kind].get(entity.id, entity)

    def nodes(self, label: str | None = None) -> Iterator[Node]:
        return self._labelled(Node.kind, label)

    def relationships(self, type: str | None = None) -> Iterator[Relationship]:
        return self._labelled(Relationship.kind, type)

    def _labelled(self, kind: int, label: str | None) -> Iterator[Any]:
        if label is not None:
            return self._find(kind, keys.of_stem(keys.label_prefix(kind, label)))
        stored = self.snapshot.everything(kind)
        if self._writes is _UNWRITTEN:
            return stored
        return self._overlaid(kind, stored, sorted(self._writes.created[kind]))

    def _find(self, kind: int, span: keys.Range) -> Iterator[Any]:
        stored = self.snapshot.find(kind, span, self._writes.removed)
        return iter(self._with_added(kind, stored, span)) if self._writes.versions[kind] else stored

    def _with_added(self, kind: int, stored: Iterable[Any], span: keys.Range) -> Iterable[Any]:
        if added := self._writes.added.within(span):
            return self._overlaid(kind, stored, [int.from_bytes(entry[-8:]) for entry in added])
        return stored and self._overlaid(kind, stored, ())

    def _overlaid(self, kind: int, stored: Iterable[Any], added: Sequence[Any]) -> Iterator[Any]:
        """`added` are ids."""
        written = self._writes.versions[kind]
        for entity in stored:
            if not (entity := written.get(entity.id, entity)).deleted:
                yield entity
        for id in added:
            if not (entity := written[id]).deleted:
                yield entity

    def expand(
        self, node: int, direction: Direction, types: Sequence[str] = (), other: int | None = None
    ) -> Iterable[Relationship]:
        """A node's relationships, of any of these types, and only those to `other` if that is given."""
        if direction == "both":
            incoming = self.expand(node, "in", types, other)
            return chain(self.expand(node, "out", types, other), (r for r in incoming if r.start != r.end))
        side = keys.OUT if direction == "out" else keys.IN
        if len(types) == 1:
            return self._links(node, side, types[0], other)
        if types:
            return chain(*[self._links(node, side, type, other) for type in dict.fromkeys(types)])
        found = self._links(node, side, None, None)
        if other is None:
            return found
        if len(some := list(islice(found, _HUB))) == _HUB:  # A seek for each type is quicker than reading on.
            types = sorted(self._in_use(LABELS[Relationship.kind]), key=keys.name)
            return self.expand(node, direction, types, other)
        return [r for r in some if (r.end if side == keys.OUT else r.start) == other]

    def _links(self, node: int, side: bytes, type: str | None, other: int | None) -> Iterable[Any]:
        span = keys.links(node, side, type, other)
        stored = self.snapshot.links(node, side, type, span)
        return self._with_added(Relationship.kind, stored, span) if self.written_relationships else stored

    def neighbours(
        self, direction: Direction, types: tuple[str, ...], nodes: list[int]
    ) -> Iterator[list[int]]:
        """For each node, the far ends of `expand`. They come from the columns once those have paid."""
        adjacency = None
        if len(nodes) >= _FRONTIER:
            needs = Needs(frozenset((Part.START, Part.END)), frozenset([(direction, types)]))
            if frames := self.frames({Relationship.kind: needs}, _ROWS_PER_EXPANSION * len(nodes)):
                adjacency = frames[Relationship.kind].adjacencies[direction, types]
        for start in range(0, len(nodes), _AT_ONCE):
            if start:
                self.control.check()
            some = nodes[start : start + _AT_ONCE]
            if adjacency is not None:
                yield from adjacency.neighbours(some)
            else:
                for node in some:
                    yield [r.end if r.start == node else r.start for r in self.expand(node, direction, types)]

    def frames(self, needs: Mapping[int, Needs], rows: float) -> dict[int, Frame] | None:
        """The graph as columns, if those show what this transaction sees, and pay for so many rows."""
        if self._writes is not _UNWRITTEN:
            return None
        return self.store.columns.frames(self.snapshot, needs, rows)

    # An index narrows the search; the caller still tests its predicate on what comes.

    def seek(self, index: Index, values: Sequence[Any]) -> Iterator[Any]:
        """Entities with these values for the index's first properties."""
        if _EXACT_KEYS.issuperset(map(type, values)):
            return self.within(index, keys.equal_to(index, values))
        spans = (keys.equal_to(index, each) for each in product(*map(keys.spellings, values)))
        return chain.from_iterable([self.within(index, span) for span in spans])

    def seek_key(self, index: Index, values: Sequence[Any]) -> list[Node]:
        """The node that has this unique key. It is exact, and reads no record if the entry proves it."""
        if _EXACT_KEYS.issuperset(map(type, values)) and index.id in self._committed_catalog.stored_indexes:
            id = self._holder(keys.index_prefix(index, values))
            return [] if id is None else [self.endpoint(id)]
        found = self.seek(index, values)
        return [node for node in found if all(map(equals, map(node.get, index.properties), values))]

    def _holder(self, key: bytes) -> int | None:
        writes = self._writes
        entry = writes.added.one_of(key) or self.snapshot.unique_entry(key)
        return None if entry is None or entry in writes.removed else int.from_bytes(entry[-8:])

    def in_order(
        self, index: Index, key: str, spans: Sequence[keys.Range], descending: bool
    ) -> Iterator[Any]:
        """The entities in ascending ranges of an index, by the `keys.rank` of the property that varies."""
        kind, writes, way = KINDS[index.entity], self._writes, slice(None, None, -1 if descending else 1)
        for span in spans[way]:
            start, end = span[way]
            stored = self._overlaid(kind, self.snapshot.find(kind, (start, end), writes.removed), ())
            ids = [int.from_bytes(entry[-8:]) for entry in writes.added.within(span)[way]]
            added = self._overlaid(kind, (), ids)
            yield from merge(
                stored, added, key=lambda each: keys.rank(index, each.get(key)), reverse=descending
            )

    def look_up(
        self, kind: int, label: str | None, properties: tuple[str, ...], values: Sequence[Any]
    ) -> list[Any]:
        """Like `seek`, where there is no index. The first call scans, and keeps a table for later ones."""
        if (lookup := self._lookups.get(name := (kind, label, properties))) is None:
            lookup = self._lookups[name] = Lookup(*name, self._labelled(kind, label))
        return lookup.find(values, partial(self._entity, kind))

    def is_filled(self, index: Index) -> bool:
        """A new index is filled at commit."""
        return index.id in self._committed_catalog.stored_indexes

    def within(self, index: Index, span: keys.Range) -> Iterator[Any]:
        """Entities in a range of an index's entries."""
        if not self.is_filled(index):
            return self._labelled(KINDS[index.entity], index.labels[0])
        return self._find(KINDS[index.entity], span)

    # Statistics

    def count_nodes(self, label: str | None = None) -> int:
        return self._count(LABELS[Node.kind], label or "")

    def count_relationships(self, type: str | None = None) -> int:
        return self._count(LABELS[Relationship.kind], type or "")

    def _count(self, group: str, name: str) -> int:
        return self.snapshot.count(group, name) + self._writes.counts.get(group + name, 0)

    def estimate(self, index: Index) -> float:
        """How many entities share one key of an index, judged from its first entries."""
        if index.constraint or not index.has_entries:
            return 1.0
        sample = list(islice(self.snapshot.entries(keys.starting_with(keys.index_prefix(index))), _SAMPLE))
        return len(sample) / len({entry[:-8] for entry in sample}) if sample else 1.0

    def labels(self) -> list[str]:
        return self._in_use(LABELS[Node.kind])

    def relationship_types(self) -> list[str]:
        return self._in_use(LABELS[Relationship.kind])

    def property_keys(self) -> list[str]:
        return sorted({key for group in PROPERTY_KEYS.values() for key in self._in_use(group)})

    def _in_use(self, group: str) -> list[str]:
        counts = self.snapshot.counts(group)
        counts.update({key[1:]: step for key, step in self._writes.counts.items() if key[0] == group})
        return sorted(name for name, count in counts.items() if name and count)

    def any_node_has(self, key: str) -> bool:
        """Of the whole snapshot, whatever the scope."""
        return self.snapshot.count(PROPERTY_KEYS[Node.kind], key) > 0

    def has_tenants(self) -> bool:
        return self.any_node_has(self.catalog.settings.tenant_property)

    # Writing

    def create_node(self, labels: Iterable[str], properties: Mapping[str, Any]) -> Node:
        self._start_writing()
        kept = _changed({}, properties)
        return self._put(
            None, Node(self.store.id, self._new_id(Node.kind), tuple(dict.fromkeys(labels)), kept)
        )

    def create_relationship(
        self, type: str, start: int, end: int, properties: Mapping[str, Any]
    ) -> Relationship:
        self._start_writing()
        for id in (start, end) if self.written_nodes else ():
            if id in self.written_nodes and self.written_nodes[id].deleted:
                raise _gone("Node", id)
        kept = _changed({}, properties) if properties else {}
        return self._put(
            None, Relationship(self.store.id, self._new_id(Relationship.kind), type, start, end, kept)
        )

    def set_properties(self, entity: E, changes: Mapping[str, Any], replace: bool = False) -> E:
        """A None removes its property. This is a write even if it changes nothing: apps lock that way."""
        old = self._writable(entity)
        new = _copy(old, _changed({} if replace else old.properties, changes))
        return self._put(old, new, reindex=replace or not self.catalog.indexed_properties.isdisjoint(changes))

    def set_labels(self, node: Node, labels: Iterable[str]) -> Node:
        old = self._writable(node)
        return self._put(old, Node(old.database, old.id, tuple(dict.fromkeys(labels)), old.properties))

    def delete(self, entity: Node | Relationship) -> bool:
        """False if it was gone already. A node's relationships must be gone too by the time of commit."""
        self._start_writing()
        old = self._entity(entity.kind, entity.id)
        if isinstance(old, Node):
            self._put(old, _DeletedNode(old.database, old.id, (), {}))
        elif old is not None:
            self._put(old, _DeletedRelationship(old.database, old.id, old.type, old.start, old.end, {}))
        return old is not None

    def claim_link(self, start: int, type: str, end: int) -> None:
        """Conflict with any concurrent transaction that creates such a relationship and commits first."""
        self._start_writing()
        self._writes.claims.append((ENTRIES, keys.links(start, keys.OUT, type, end)[0]))

    def _start_writing(self) -> None:
        if self._writes is _UNWRITTEN:
            if self.changed:
                raise MixedTransaction("Tried to execute Write query after executing Schema modification")
            self.control.blocking()
            self._writes = WriteSet()
            self._writes.versions = {
                Node.kind: self.written_nodes,
                Relationship.kind: self.written_relationships,
            }
        elif len(self.written_nodes) + len(self.written_relationships) > self.store.max_writes:
            raise _too_large(f"{self.store.max_writes:,} nodes and relationships")

    def _writable(self, entity: E) -> E:
        """The version to build on. The caller's may be an older one, or a projection."""
        self._start_writing()
        current = self._writes.versions[entity.kind].get(entity.id) or self.snapshot.entity(
            entity.kind, entity.id
        )
        if current is None or current.deleted:
            raise _gone("Node" if entity.kind == Node.kind else "Relationship", entity.id)
        return current

    def _new_id(self, kind: int) -> int:
        spare = self._spare_ids.get(kind)
        id = spare.popleft() if spare else self.store.new_id(kind)
        self._ids.setdefault(kind, []).append(id)
        return id

    def _put(self, old: Entity | None, new: E, reindex: bool = True) -> E:
        writes = self._writes
        if reindex:
            gained, lost = keys.entries_of(new, self.catalog), ()
            if old is not None:
                before = keys.entries_of(old, self.catalog)
                gained, lost = gained - before, before - gained
            if new.kind in self.catalog.kinds_with_keys:
                self._claim_unique(new, gained)
            writes.reindex(gained, lost)
        writes.put(old, new)
        for lookup in self._lookups.values():
            lookup.add(new)
        if writes.weight > self.store.max_write_bytes:
            raise _too_large(f"{self.store.max_write_bytes:,} bytes")
        return new

    def _claim_unique(self, entity: Entity, gained: Set[bytes]) -> None:
        for entry in gained:
            id = keys.index_id(entry)
            if id is not None and (index := self.catalog.stored_indexes[id]).constraint:
                if (rival := self._holder(entry[:-8])) is not None:
                    raise duplicate(index, entity, rival)
                self._writes.claims.append((ENTRIES, entry[:-8]))

    # The catalog. Callers check names; the data is indexed and checked at commit.

    def create_index(self, index: Index) -> None:
        self._redefine(self.catalog.with_index(index))

    def drop_index(self, name: str) -> None:
        self._redefine(self.catalog.without_index(name))

    def create_constraint(self, constraint: Constraint) -> None:
        self._redefine(self.catalog.with_constraint(constraint))

    def drop_constraint(self, name: str) -> None:
        self._redefine(self.catalog.without_constraint(name))

    def configure(self, settings: Settings) -> None:
        self._redefine(self.catalog.with_settings(settings))

    def _redefine(self, catalog: Catalog) -> None:
        if self._writes is not _UNWRITTEN:
            raise MixedTransaction("Tried to execute Schema modification after executing Write query")
        if any(
            len(index.properties) > keys.MAX_INDEX_PROPERTIES for index in catalog.stored_indexes.values()
        ):
            raise Unsupported(
                f"An index or constraint may have at most {keys.MAX_INDEX_PROPERTIES} properties."
            )
        self.catalog = catalog

    # Ending

    def commit(self) -> int:
        """The revision that holds these writes, or the snapshot's if there were none."""
        if not self.changed:
            return self.revision
        self.control.blocking()
        changes = ChangeSet(self.revision, self._committed_catalog.version)
        if self._writes is _UNWRITTEN:
            changes.catalog = self.catalog.pack()
        else:
            self._writes.fill(changes, self.catalog, self.store.wire)
        self.control.check()
        return self.store.commit(changes)

    def retry(self) -> "Transaction":
        """A fresh start after a conflict. It hands out the same ids again, so that a replay can match."""
        again = self.store.begin(self.scope, self.control)
        for kind in KINDS.values():
            again._spare_ids[kind] = deque([*self._ids.get(kind, ()), *self._spare_ids.get(kind, ())])
        return again


def _changed(properties: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = properties.copy()
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = value if type(value) in SINGLE else storable(value)
    return result


def _copy(old: E, properties: dict[str, Any]) -> E:
    if isinstance(old, Node):
        return Node(old.database, old.id, old.labels, properties)
    return Relationship(old.database, old.id, old.type, old.start, old.end, properties)


def _too_large(limit: str) -> MemoryLimitExceeded:
    return MemoryLimitExceeded(
        f"A transaction may write at most {limit}. "
        "Split the work, for example with CALL { ... } IN TRANSACTIONS."
    )


def _gone(noun: str, id: int) -> EntityNotFound:
    return EntityNotFound(f"{noun} with id {id} has been deleted in this transaction")
