"""The graph under a scope: the nodes that it allows, the relationships between them, and no writes.

This is the one place where a scope is enforced on stored data. Nothing here, not even an estimate or the
order of rows, depends on what the scope may not see.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import merge
from operator import attrgetter
from typing import Any, NoReturn

from ..values.errors import Forbidden
from ..values.graph import Node, Relationship
from ..values.scope import SHARED
from . import keys
from .catalog import Catalog, Index
from .changes import LABELS
from .columns import Needs
from .transaction import Transaction

_ROWS_PER_KEY = 4.0


class ScopedTransaction(Transaction):
    def allows(self, node: Node) -> bool:
        assert self.scope is not None
        settings = self.catalog.settings
        return self.scope.allows(node.get(settings.tenant_property), node.get(settings.roles_property))

    def _sees(self, entity: Node | Relationship) -> bool:
        if isinstance(entity, Node):
            return self.allows(entity)
        return self.allows(self.endpoint(entity.start)) and self.allows(self.endpoint(entity.end))

    def _entity(self, kind: int, id: int) -> Any:
        entity = super()._entity(kind, id)
        return entity if entity is not None and self._sees(entity) else None

    def _find(self, kind: int, span: keys.Range) -> Iterator[Any]:
        return filter(self._sees, super()._find(kind, span))

    def _links(self, node: int, side: bytes, type: str | None, other: int | None) -> Iterable[Any]:
        return filter(self._sees, super()._links(node, side, type, other))

    def in_order(
        self, index: Index, key: str, spans: Sequence[keys.Range], descending: bool
    ) -> Iterator[Any]:
        return filter(self._sees, super().in_order(index, key, spans, descending))

    def _holder(self, key: bytes) -> int | None:
        id = super()._holder(key)
        return id if id is not None and self.allows(self.endpoint(id)) else None

    def frames(self, needs: Mapping[int, Needs], rows: float) -> None:
        return None

    def _labelled(self, kind: int, label: str | None) -> Iterator[Any]:
        """Start from the tenant's own nodes, so that a scan costs what the tenant's size warrants."""
        assert self.scope is not None
        owned = [self.seek(self.catalog.tenant_index, [tenant]) for tenant in {self.scope.tenant, SHARED}]
        nodes = merge(*owned, key=attrgetter("id"))
        if kind == Node.kind:
            return nodes if label is None else (node for node in nodes if label in node.labels)
        types = () if label is None else (label,)
        return (relationship for node in nodes for relationship in self.expand(node.id, "out", types))

    def _count(self, group: str, name: str) -> int:
        kind = Node.kind if group == LABELS[Node.kind] else Relationship.kind
        return sum(1 for _ in self._labelled(kind, name or None))

    def estimate(self, index: Index) -> float:
        return 1.0 if index.constraint else _ROWS_PER_KEY

    def labels(self) -> list[str]:
        return sorted({label for node in self.nodes() for label in node.labels})

    def relationship_types(self) -> list[str]:
        return sorted({relationship.type for relationship in self.relationships()})

    def property_keys(self) -> list[str]:
        kinds = (Node.kind, Relationship.kind)
        return sorted({key for kind in kinds for entity in self._labelled(kind, None) for key in entity.keys})

    def _start_writing(self) -> NoReturn:
        raise Forbidden("The graph is read-only under a tenant scope.")

    def _redefine(self, catalog: Catalog) -> NoReturn:
        self._start_writing()
