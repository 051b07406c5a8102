"""`apoc.merge.*` and `apoc.create.addLabels`: writes whose labels and types are values."""

from collections.abc import Iterable
from typing import Any

from ...cypher.context import Context
from ...cypher.procedure import Row
from ...storage.transaction import Transaction
from ...values.errors import EntityNotFound, ProcedureCallFailed
from ...values.graph import Entity, Node
from ...values.operators import alive
from ...values.order import equals
from ...values.types import type_name
from ..declaration import Declarations, require

PROCEDURES = procedure = Declarations()

Properties = dict[str, Any]


def _check_names(names: Iterable[Any]) -> None:
    if not all(type(name) is str and name and "\0" not in name for name in names):
        raise ProcedureCallFailed("A label or relationship type must be a string that is not empty.")


def _check_identity(identity: Properties) -> None:
    for key, value in identity.items():
        if value is None or value != value:
            raise ProcedureCallFailed(f"Cannot merge on a null or NaN value of the property `{key}`.")


def _has(entity: Entity, identity: Properties) -> bool:
    return all(equals(entity.get(key), value) for key, value in identity.items())


def _candidates(transaction: Transaction, labels: list[str], identity: Properties) -> Iterable[Node]:
    indexes = [
        index
        for index in transaction.catalog.indexes.values()
        if (index.kind, index.entity) == ("RANGE", "NODE")
        and index.labels[0] in labels
        and identity.keys() >= set(index.properties)
    ]
    if not indexes:
        label, keys = min(labels, key=transaction.count_nodes, default=None), tuple(sorted(identity))
        return transaction.look_up(Node.kind, label, keys, [identity[key] for key in keys])
    index = max(indexes, key=lambda index: (index.constraint is not None, len(index.properties)))
    return transaction.seek(index, [identity[key] for key in index.properties])


def _matched(transaction: Transaction, entities: list[Any], changes: Properties | None) -> list[Any]:
    return [transaction.set_properties(entity, changes) for entity in entities] if changes else entities


@procedure(
    "apoc.merge.node(labels :: LIST<STRING>, identProps :: MAP, onCreateProps = {} :: MAP,"
    " onMatchProps = {} :: MAP) :: (node :: NODE)",
    mode="WRITE",
)
def merge_node(
    context: Context,
    labels: Any,
    identity: Properties | None,
    on_create: Properties | None,
    on_match: Properties | None,
) -> list[Row]:
    """MERGE of a node with these labels and identifying properties."""
    if not identity:
        raise ProcedureCallFailed("apoc.merge.node needs at least one identifying property.")
    labels = labels or []
    _check_names(labels)
    _check_identity(identity)
    transaction = context.transaction
    found = [
        node
        for node in _candidates(transaction, labels, identity)
        if _has(node, identity) and all(label in node.labels for label in labels)
    ]
    nodes = _matched(transaction, found, on_match) or [
        transaction.create_node(labels, identity | (on_create or {}))
    ]
    return [{"node": node} for node in nodes]


@procedure(
    "apoc.merge.relationship(startNode :: NODE, relType :: STRING, identProps :: MAP, onCreateProps :: MAP,"
    " endNode :: NODE, onMatchProps = {} :: MAP) :: (rel :: RELATIONSHIP)",
    mode="WRITE",
)
def merge_relationship(
    context: Context,
    start: Node,
    type: str,
    identity: Properties | None,
    on_create: Properties | None,
    end: Node,
    on_match: Properties | None,
) -> list[Row]:
    """MERGE of a relationship with this type and identifying properties."""
    require(startNode=start, endNode=end)
    identity = identity or {}
    _check_names([type])
    _check_identity(identity)
    transaction = context.transaction
    start, end = stored_node(transaction, start), stored_node(transaction, end)
    found = [link for link in transaction.expand(start.id, "out", (type,), end.id) if _has(link, identity)]
    if found:
        return [{"rel": link} for link in _matched(transaction, found, on_match)]
    transaction.claim_link(start.id, type, end.id)
    return [{"rel": transaction.create_relationship(type, start.id, end.id, identity | (on_create or {}))}]


def stored_node(transaction: Transaction, reference: Any) -> Node:
    """The current version of a node that is given as itself, its id, or its element id."""
    if isinstance(reference, Node):
        id = alive(transaction.latest(reference)).id
    elif type(reference) is str:
        number = reference.removeprefix(f"{Node.kind}:{transaction.store.id}:")
        id = int(number) if number != reference and number.isdecimal() and len(number) < 19 else -1
    elif type(reference) is int:
        id = reference
    else:
        raise ProcedureCallFailed(f"Expected a node or the id of one, but got a {type_name(reference)}.")
    node = transaction.node(id) if id >= 0 else None
    if node is None:
        raise EntityNotFound(f"There is no such node: {reference}")
    return node


@procedure("apoc.create.addLabels(nodes :: ANY, labels :: LIST<STRING>) :: (node :: NODE)", mode="WRITE")
def add_labels(context: Context, nodes: Any, labels: Any) -> list[Row]:
    """Adds labels to a node, or to each in a list."""
    labels = [label for label in labels or () if label is not None]
    _check_names(labels)
    transaction = context.transaction
    references = nodes if type(nodes) is list else [] if nodes is None else [nodes]
    found = (stored_node(transaction, reference) for reference in references)
    return [{"node": transaction.set_labels(node, (*node.labels, *labels))} for node in found]
