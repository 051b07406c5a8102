"""Changing the graph, and counting the changes as Neo4j does."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from ...values.errors import ArgumentError, CypherTypeError, EntityNotFound, SemanticError
from ...values.graph import Entity, Node, Path, Relationship
from ...values.operators import alive
from ...values.types import type_mismatch, type_name
from ..context import Context
from .errors import ExecutionFailed, TokenNameError
from .evaluation import label_names, properties_of
from .finding import refetched


class Writer:
    __slots__ = ("_context", "counters")

    def __init__(self, context: Context) -> None:
        self._context = context
        self.counters: defaultdict[str, int] = defaultdict(int)

    def create_node(self, labels: Iterable[str], properties: Any, merging: bool) -> Node:
        node = self._context.transaction.create_node(labels, _initial(properties, merging, "node"))
        counters = self.counters
        counters["nodes-created"] += 1
        counters["labels-added"] += len(node.labels)
        counters["properties-set"] += len(node.properties)
        return node

    def create_relationship(
        self, type: str, start: int, end: int, properties: Any, merging: bool
    ) -> Relationship:
        transaction = self._context.transaction
        if merging:
            transaction.claim_link(start, type, end)
        properties = _initial(properties, merging, "relationship")
        relationship = transaction.create_relationship(type, start, end, properties)
        self.counters["relationships-created"] += 1
        self.counters["properties-set"] += len(relationship.properties)
        return relationship

    def end_id(self, value: Any, name: str) -> int:
        """For a new relationship, the id of a node that this statement did not match or make."""
        if value is None:
            raise ArgumentError(f"Failed to create relationship: node `{name}` is missing.")
        if not isinstance(value, Node):
            raise type_mismatch("NODE", value)
        return self._current(value).id

    def set_property(self, subject: Any, key: str, value: Any) -> None:
        """Alone, a removal counts only if there was something to remove."""
        if (subject := self._entity(subject)).deleted:
            self.counters["properties-set"] += value is not None
        else:
            self.counters["properties-set"] += (
                value is not None or self._current(subject).get(key) is not None
            )
            self._context.transaction.set_properties(subject, {key or token(key): value})

    def set_properties(self, subject: Any, value: Any, replace: bool) -> None:
        if subject is None:
            return
        subject, changes = self._entity(subject), _keyed(value)
        self.counters["properties-set"] += len(changes)
        if not subject.deleted:
            if replace:
                self.counters["properties-set"] += len(self._current(subject).properties.keys() - changes)
            self._context.transaction.set_properties(subject, changes, replace)

    def set_labels(self, subject: Any, labels: Iterable[str], remove: bool) -> None:
        if subject is None:
            return
        if not isinstance(subject, Node):
            raise type_mismatch("NODE", subject)
        before, named = self._current(subject).labels, dict.fromkeys(labels)
        after = [label for label in before if label not in named] if remove else [*before, *named]
        changed = len(self._context.transaction.set_labels(subject, after).labels) - len(before)
        self.counters["labels-removed" if remove else "labels-added"] += abs(changed)

    def delete(self, target: Any, detach: bool) -> None:
        transaction = self._context.transaction
        if isinstance(target, Relationship):
            self.counters["relationships-deleted"] += transaction.delete(target)
        elif isinstance(target, Node):
            for relationship in transaction.expand(target.id, "both") if detach else ():
                self.delete(relationship, False)
            self.counters["nodes-deleted"] += transaction.delete(target)
        elif isinstance(target, Path):
            for entity in (*target.relationships, *target.nodes):
                self.delete(entity, detach)
        elif target is not None:
            raise CypherTypeError(f"Expected a Node, Relationship or Path, but got {type_name(target)}")

    def _entity(self, subject: Any) -> Any:
        if not isinstance(subject, Entity):
            raise ArgumentError(
                f"Only a node or a relationship has properties to set, not {type_name(subject)}"
            )
        return self._context.transaction.latest(subject)

    def _current(self, entity: Any) -> Any:
        """What a procedure gave may be an older version, or a projection."""
        transaction = self._context.transaction
        current = refetched(transaction, alive(transaction.latest(entity)))
        if current is None:
            raise EntityNotFound(f"{type_name(entity).title()} with id {entity.id} no longer exists")
        return current


def token(name: Any) -> str:
    """A computed label, type or property key."""
    if type(name) is not str:
        raise type_mismatch("STRING", name, "a property key")
    if not name or "\0" in name:
        raise TokenNameError(
            f"{name!r} is not a valid token name. Token names cannot be empty or contain any null-bytes."
        )
    return name


def label_tokens(value: Any) -> list[str]:
    return [token(name) for name in label_names(value)]


def type_token(value: Any) -> str:
    names = label_tokens(value)
    if len(names) != 1:
        raise ExecutionFailed(
            f"Exactly one relationship type must be specified, but {len(names)} were found."
        )
    return names[0]


def _keyed(value: Any) -> Mapping[str, Any]:
    properties = value if type(value) is dict else properties_of(value)
    if "" in properties:
        token("")
    return properties


def _initial(value: Any, merging: bool, noun: str) -> Mapping[str, Any]:
    properties = _keyed(value)
    for key, item in properties.items() if merging else ():
        if item is None or item != item:
            cause = "null" if item is None else "NaN"
            raise SemanticError(
                f"Cannot merge the following {noun} because of {cause} property value for '{key}'"
            )
    return properties
