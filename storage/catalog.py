"""A database's indexes, constraints and settings, as one immutable value per revision."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from itertools import count
from typing import Any, Literal

import msgpack
from propcache.api import cached_property

from ..values.graph import Entity, Node, Relationship

EntityType = Literal["NODE", "RELATIONSHIP"]
IndexKind = Literal["RANGE", "TEXT", "POINT", "LOOKUP", "FULLTEXT", "VECTOR"]

KINDS: dict[EntityType, int] = {"NODE": Node.kind, "RELATIONSHIP": Relationship.kind}

_drafts = count(-1, -1)


def labels_of(entity: Entity) -> tuple[str, ...]:
    """A node's labels, or a relationship's type as its one label."""
    return entity.labels if entity.kind == Node.kind else (entity.type,)  # type: ignore[attr-defined]


@dataclass(frozen=True, slots=True)
class Index:
    name: str
    kind: IndexKind
    entity: EntityType
    labels: tuple[str, ...]  # Or relationship types. An entity needs any one of them; none means all.
    properties: tuple[str, ...]
    options: dict[str, Any] = field(default_factory=dict, compare=False)  # Neo4j's `indexConfig`.
    constraint: str | None = None  # The uniqueness or key constraint that owns it.
    id: int = 0  # Given by the catalog, and never given again.

    @property
    def has_entries(self) -> bool:
        """Whether storage keeps it. The search layer derives full-text and vector indexes."""
        return self.kind in ("RANGE", "TEXT")

    def covers(self, labels: tuple[str, ...]) -> bool:
        return not self.labels or any(label in labels for label in self.labels)


@dataclass(frozen=True, slots=True)
class Constraint:
    name: str
    kind: Literal["UNIQUE", "KEY", "EXISTS"]
    entity: EntityType
    label: str  # Or relationship type.
    properties: tuple[str, ...]
    id: int = 0


@dataclass(frozen=True, slots=True)
class Settings:
    """What `db.configure` sets."""

    tenant_property: str = "tenant"
    roles_property: str = "allowed_roles"
    analyzer: str = "english"
    embedder: str | None = None
    embed_from: tuple[str, ...] | None = None
    unsearched_properties: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Catalog:
    version: int  # The revision that wrote it. A draft has a negative number of its own.
    indexes: dict[str, Index]
    constraints: dict[str, Constraint]
    settings: Settings
    tenant_index_id: int
    next_id: int

    @cached_property
    def tenant_index(self) -> Index:
        """The unlisted index that lets a scope find its nodes without reading anyone else's."""
        return Index("", "RANGE", "NODE", (), (self.settings.tenant_property,), id=self.tenant_index_id)

    @cached_property
    def stored_indexes(self) -> dict[int, Index]:
        return {index.id: index for index in (self.tenant_index, *self.indexes.values()) if index.has_entries}

    @cached_property
    def indexes_on(self) -> Callable[[int, tuple[str, ...]], list[Index]]:
        """The stored indexes that cover an entity of a kind with these labels."""
        indexes = list(self.stored_indexes.values())
        return lru_cache(1024)(
            lambda kind, labels: [x for x in indexes if KINDS[x.entity] == kind and x.covers(labels)]
        )

    @cached_property
    def existence_constraints(self) -> list[Constraint]:
        return [rule for rule in self.constraints.values() if rule.kind != "UNIQUE"]

    @cached_property
    def kinds_with_keys(self) -> frozenset[int]:
        """The kinds of entity that some uniqueness or key constraint is on."""
        return frozenset(KINDS[index.entity] for index in self.stored_indexes.values() if index.constraint)

    @cached_property
    def indexed_properties(self) -> frozenset[str]:
        return frozenset(key for index in self.stored_indexes.values() for key in index.properties)

    def with_index(self, index: Index) -> "Catalog":
        indexes = self.indexes | {index.name: replace(index, id=self.next_id)}
        return self._draft(indexes=indexes, next_id=self.next_id + 1)

    def without_index(self, name: str) -> "Catalog":
        return self._draft(indexes={key: index for key, index in self.indexes.items() if key != name})

    def with_constraint(self, constraint: Constraint) -> "Catalog":
        name, base = constraint.name, self
        if constraint.kind != "EXISTS":
            labels = (constraint.label,)
            base = self.with_index(
                Index(name, "RANGE", constraint.entity, labels, constraint.properties, constraint=name)
            )
        constraints = base.constraints | {name: replace(constraint, id=base.next_id)}
        return base._draft(constraints=constraints, next_id=base.next_id + 1)

    def without_constraint(self, name: str) -> "Catalog":
        return self._draft(
            indexes={key: index for key, index in self.indexes.items() if index.constraint != name},
            constraints={key: rule for key, rule in self.constraints.items() if key != name},
        )

    def with_settings(self, settings: Settings) -> "Catalog":
        if settings.tenant_property == self.settings.tenant_property:
            return self._draft(settings=settings)
        return self._draft(settings=settings, tenant_index_id=self.next_id, next_id=self.next_id + 1)

    def _draft(self, **changes: Any) -> "Catalog":
        return replace(self, version=next(_drafts), **changes)

    def pack(self) -> bytes:
        return msgpack.Packer().pack(asdict(self))

    @staticmethod
    def unpack(data: bytes, version: int) -> "Catalog":
        fields = msgpack.unpackb(data)

        def frozen(entry: dict[str, Any]) -> dict[str, Any]:
            return {key: tuple(value) if type(value) is list else value for key, value in entry.items()}

        return Catalog(
            version,
            {name: Index(**frozen(entry)) for name, entry in fields["indexes"].items()},
            {name: Constraint(**frozen(entry)) for name, entry in fields["constraints"].items()},
            Settings(**frozen(fields["settings"])),
            fields["tenant_index_id"],
            fields["next_id"],
        )


# A new Neo4j database lists these two, under these names. Label and type scans work without them.
_LOOKUPS = (
    Index("index_343aff4e", "LOOKUP", "NODE", (), (), id=1),
    Index("index_f7700477", "LOOKUP", "RELATIONSHIP", (), (), id=2),
)
INITIAL = Catalog(0, {index.name: index for index in _LOOKUPS}, {}, Settings(), tenant_index_id=0, next_id=3)
