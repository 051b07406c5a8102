"""Nodes, relationships and paths.

A node or relationship object is one immutable *version*. A write makes a new object, which
`Transaction.latest` finds. Versions of the same entity are equal.
"""

from dataclasses import dataclass
from typing import Any, ClassVar


class Entity:
    __slots__ = ("database", "id", "properties", "revision")

    kind: ClassVar[int]  # Leads the element id, as in Neo4j.
    deleted: ClassVar[bool] = False  # True of the version that a transaction's DELETE leaves behind.

    id: int
    database: str  # The permanent id of its database.
    revision: int  # The commit that wrote this version; 0 until it is committed.
    properties: dict[str, Any]

    @property
    def element_id(self) -> str:
        return f"{self.kind}:{self.database}:{self.id}"

    def get(self, key: str) -> Any:
        """One property, or None. On a stored version this decodes less than `properties` does."""
        return self.properties.get(key)

    def footprint(self) -> int:
        """Roughly the bytes that holding on to this version keeps in memory."""
        return 400

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entity) and self.id == other.id and self.kind == other.kind

    def __hash__(self) -> int:
        return self.id


class Node(Entity):
    __slots__ = ("labels",)
    kind = 4

    labels: tuple[str, ...]

    def __init__(
        self, database: str, id: int, labels: tuple[str, ...], properties: dict[str, Any], revision: int = 0
    ) -> None:
        self.database = database
        self.id = id
        self.labels = labels
        self.properties = properties
        self.revision = revision

    @property
    def wire(self) -> bytes | None:
        """This version as a Bolt 5 structure, if that was kept with it."""
        return None

    def __repr__(self) -> str:
        return f"Node({self.id})"


class Relationship(Entity):
    __slots__ = ("end", "start", "type")
    kind = 5

    def __init__(
        self,
        database: str,
        id: int,
        type: str,
        start: int,
        end: int,
        properties: dict[str, Any],
        revision: int = 0,
    ) -> None:
        self.database = database
        self.id = id
        self.type = type
        self.start = start  # Node ids.
        self.end = end
        self.properties = properties
        self.revision = revision

    def __repr__(self) -> str:
        return f"Relationship({self.id})"


@dataclass(frozen=True, slots=True)
class Path:
    """`relationships[i]` joins `nodes[i]` and `nodes[i + 1]`, in either direction."""

    nodes: tuple[Node, ...]
    relationships: tuple[Relationship, ...]
