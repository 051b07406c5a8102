"""`db.schema.*`: the shape of the data, read in full through the transaction."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..cypher.context import Context
from ..cypher.procedure import Row
from ..storage.catalog import Constraint, labels_of
from ..storage.transaction import Transaction
from ..values.graph import Entity, Node
from ..values.virtual import VirtualRelationship
from .declaration import Declarations

PROCEDURES = procedure = Declarations()

Pattern = tuple[str | None, str, str | None]  # Start label, type, end label. None stands for any node.

_PROPERTY = "propertyName :: STRING, propertyTypes :: LIST<STRING>, mandatory :: BOOLEAN"
_STORED_TYPES = {str: "String", int: "Long", float: "Double", bool: "Boolean", bytes: "ByteArray"}


def count_patterns(transaction: Transaction) -> Counter[Pattern]:
    """How many relationships of each type run from one label to another."""
    exact = Counter(
        (transaction.endpoint(link.start).labels, link.type, transaction.endpoint(link.end).labels)
        for link in transaction.relationships()
    )
    counts: Counter[Pattern] = Counter()
    for (starts, type, ends), count in exact.items():
        counts.update({(start, type, end): count for start in (None, *starts) for end in (None, *ends)})
    return counts


def schema_graph(
    transaction: Transaction,
    labels: dict[str, dict[str, Any]],
    patterns: Iterable[Pattern],
    describe: Callable[[Pattern], dict[str, Any]],
) -> list[Row]:
    """A virtual node for each label, with these properties, and a virtual relationship for each pattern."""
    nodes: dict[Any, Node] = {
        label: Node(transaction.store.id, -number, (label,), {"name": label, **properties})
        for number, (label, properties) in enumerate(labels.items(), 1)
    }
    drawn = sorted(pattern for pattern in patterns if pattern[0] in nodes and pattern[2] in nodes)
    relationships = [
        VirtualRelationship(-number, pattern[1], nodes[pattern[0]], nodes[pattern[2]], describe(pattern))
        for number, pattern in enumerate(drawn, 1)
    ]
    return [{"nodes": list(nodes.values()), "relationships": relationships}]


def constraint_type(constraint: Constraint) -> str:
    return {"UNIQUE": "UNIQUENESS", "KEY": "NODE_KEY", "EXISTS": "NODE_PROPERTY_EXISTENCE"}[constraint.kind]


def describe_rule(noun: str, name: str, type: str, labels: Iterable[str], properties: Iterable[str]) -> str:
    return f"{noun}( name='{name}', type='{type}', schema=(:{':'.join(labels)} {{{', '.join(properties)}}}) )"


@procedure(
    "db.schema.visualization() :: (nodes :: LIST<NODE>, relationships :: LIST<RELATIONSHIP>)", cacheable=True
)
def visualization(context: Context) -> list[Row]:
    """The labels as nodes, joined by the relationship types that occur between them."""
    transaction = context.transaction
    labels = {
        label: {
            "indexes": [
                ",".join(index.properties)
                for index in transaction.catalog.indexes.values()
                if index.entity == "NODE" and label in index.labels and not index.constraint
            ],
            "constraints": [
                describe_rule("Constraint", rule.name, constraint_type(rule), [label], rule.properties)
                for rule in transaction.catalog.constraints.values()
                if rule.entity == "NODE" and rule.label == label
            ],
        }
        for label in transaction.labels()
    }
    return schema_graph(
        transaction, labels, count_patterns(transaction), lambda pattern: {"name": pattern[1]}
    )


def _stored_type(value: Any) -> str:
    if type(value) is list:
        return _stored_type(value[0] if value else "") + "Array"
    return _STORED_TYPES.get(type(value), type(value).__name__)


def _type_properties(entities: Iterable[Entity]) -> Iterator[tuple[str, list[str], Row]]:
    """For each combination of labels: its name, the labels, and each property that occurs with it."""
    totals: Counter[tuple[str, ...]] = Counter()
    found: dict[tuple[str, ...], dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for entity in entities:
        labels = tuple(sorted(labels_of(entity)))
        totals[labels] += 1
        for key, value in entity.properties.items():
            found[labels][key][_stored_type(value)] += 1
    for labels, total in sorted(totals.items()):
        rows = [
            {"propertyName": key, "propertyTypes": sorted(types), "mandatory": types.total() == total}
            for key, types in sorted(found[labels].items())
        ]
        for row in rows or [{"propertyName": None, "propertyTypes": None, "mandatory": False}]:
            yield "".join(f":`{label}`" for label in labels), list(labels), row


@procedure(
    f"db.schema.nodeTypeProperties() :: (nodeType :: STRING, nodeLabels :: LIST<STRING>, {_PROPERTY})",
    cacheable=True,
)
def node_type_properties(context: Context) -> Iterator[Row]:
    """The properties of each combination of labels."""
    for name, labels, row in _type_properties(context.transaction.nodes()):
        yield {"nodeType": name, "nodeLabels": labels, **row}


@procedure(f"db.schema.relTypeProperties() :: (relType :: STRING, {_PROPERTY})", cacheable=True)
def relationship_type_properties(context: Context) -> Iterator[Row]:
    """The properties of each relationship type."""
    for name, _, row in _type_properties(context.transaction.relationships()):
        yield {"relType": name, **row}
