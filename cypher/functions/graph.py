"""Nodes, relationships and paths. What can change is read through the transaction."""

from typing import Any

from ...values.graph import Entity, Node, Path, Relationship
from ...values.operators import alive
from ...values.virtual import VirtualRelationship
from ..context import Context
from .function import Library

library = Library("Scalar")


@library.function("id(input :: NODE | RELATIONSHIP) :: INTEGER")
def numeric_id(entity: Entity) -> int:
    """The entity's number."""
    return entity.id


@library.function("elementId(input :: NODE | RELATIONSHIP) :: STRING")
def element_id(entity: Entity) -> str:
    """The entity's id, unique across databases."""
    return entity.element_id


@library.function("type(input :: RELATIONSHIP) :: STRING")
def relationship_type(relationship: Relationship) -> str:
    """The relationship's type."""
    return relationship.type


@library.function("labels(input :: NODE) :: LIST<STRING>", category="List", needs_context=True)
def labels(context: Context, node: Node) -> list[str]:
    """The node's labels."""
    return list(alive(context.transaction.latest(node)).labels)


@library.function("properties(input :: NODE | RELATIONSHIP | MAP) :: MAP", needs_context=True)
def properties(context: Context, value: Any) -> dict[str, Any]:
    """All properties, as a map."""
    return value if type(value) is dict else context.transaction.latest(value).properties


@library.function(
    "keys(input :: NODE | RELATIONSHIP | MAP) :: LIST<STRING>", category="List", needs_context=True
)
def keys(context: Context, value: Any) -> list[str]:
    """The names of all properties."""
    return list(properties(context, value))


@library.function("startNode(input :: RELATIONSHIP) :: NODE", needs_context=True)
def start_node(context: Context, relationship: Relationship) -> Node:
    """The node that the relationship leaves."""
    if type(relationship) is VirtualRelationship:
        return relationship.ends[0]
    return context.transaction.endpoint(relationship.start)


@library.function("endNode(input :: RELATIONSHIP) :: NODE", needs_context=True)
def end_node(context: Context, relationship: Relationship) -> Node:
    """The node that the relationship points to."""
    if type(relationship) is VirtualRelationship:
        return relationship.ends[1]
    return context.transaction.endpoint(relationship.end)


@library.function("length(input :: PATH) :: INTEGER")
def length(path: Path) -> int:
    """The number of relationships in the path."""
    return len(path.relationships)


@library.function("nodes(input :: PATH) :: LIST<NODE>", category="List")
def nodes(path: Path) -> list[Node]:
    """The path's nodes, in order."""
    return list(path.nodes)


@library.function("relationships(input :: PATH) :: LIST<RELATIONSHIP>", category="List")
def relationships(path: Path) -> list[Relationship]:
    """The path's relationships, in order."""
    return list(path.relationships)
