"""`apoc.meta.*`: the shape of the data, as libraries describe it to a language model."""

from collections.abc import Iterator
from typing import Any

from ...cypher.context import Context
from ...cypher.procedure import Row
from ...storage.catalog import Catalog, EntityType
from ..declaration import Declarations, read_config
from ..schema import Pattern, count_patterns, schema_graph
from .survey import Links, Survey, chosen

PROCEDURES = procedure = Declarations()

Config = dict[str, Any] | None

_GRAPH = "(nodes :: LIST<NODE>, relationships :: LIST<RELATIONSHIP>)"
_BLANK_ROW = {
    **dict.fromkeys(("unique", "index", "existence", "array"), False),
    **dict.fromkeys(("count", "left", "right"), 0),
    "sample": None,
    "other": [],
    "otherLabels": [],
}


def _options(config: Config) -> dict[str, Any]:
    return read_config(
        config, sample=1000, maxRels=100, includeLabels=[], excludeLabels=[], includeRels=[], excludeRels=[]
    )


def _rules(catalog: Catalog, entity: EntityType, label: str, key: str) -> tuple[bool, bool, bool]:
    """Whether the property is indexed, unique, and required."""
    kinds = {
        rule.kind
        for rule in catalog.constraints.values()
        if (rule.entity, rule.label) == (entity, label) and key in rule.properties
    }
    indexed = any(
        index.entity == entity and label in index.labels and key in index.properties
        for index in catalog.indexes.values()
    )
    return indexed, bool(kinds - {"EXISTS"}), bool(kinds - {"UNIQUE"})


def _link_row(links: Links) -> Row:
    return _BLANK_ROW | {
        "type": "RELATIONSHIP",
        "count": len(links.degrees),
        "array": max(links.degrees) > 1,
        "left": sum(links.degrees) // len(links.degrees),
        "right": links.arrivals.total() // max(1, len(links.arrivals)),
        "other": sorted(links.end_labels),
    }


@procedure(
    "apoc.meta.data(config = {} :: MAP) :: (label :: STRING, property :: STRING, count :: INTEGER,"
    " unique :: BOOLEAN, index :: BOOLEAN, existence :: BOOLEAN, type :: STRING, array :: BOOLEAN,"
    " sample :: LIST<ANY>, left :: INTEGER, right :: INTEGER, other :: LIST<STRING>,"
    " otherLabels :: LIST<STRING>, elementType :: STRING)",
    cacheable=True,
)
def data(context: Context, config: Config) -> Iterator[Row]:
    """A row for each property of each label and relationship type, and for each label's relationships."""
    survey = Survey(context.transaction, _options(config))
    owners: dict[EntityType, Any] = {
        "RELATIONSHIP": survey.relationship_properties,
        "NODE": survey.node_properties,
    }
    for entity, properties in owners.items():
        for label, types in properties.items():
            for key, type in types.items():
                indexed, unique, required = _rules(context.transaction.catalog, entity, label, key)
                yield _BLANK_ROW | {
                    **{"label": label, "property": key, "elementType": entity.lower()},
                    **{"type": type, "array": type == "LIST"},
                    **{"index": indexed, "unique": unique, "existence": required},
                }
    for label, by_type in survey.links.items():
        for type, links in by_type.items():
            yield {**_link_row(links), "label": label, "property": type, "elementType": "node"}
            yield {**_link_row(links), "label": type, "property": label, "elementType": "relationship"}


@procedure("apoc.meta.schema(config = {} :: MAP) :: (value :: MAP)", cacheable=True)
def schema(context: Context, config: Config) -> list[Row]:
    """One map that describes each label and relationship type."""
    transaction = context.transaction
    survey = Survey(transaction, _options(config))

    def describe(entity: EntityType, label: str, types: dict[str, str]) -> dict[str, Any]:
        described = {}
        for key, type in types.items():
            indexed, unique, required = _rules(transaction.catalog, entity, label, key)
            extra = {"unique": unique} if entity == "NODE" else {"array": type == "LIST"}
            described[key] = {"type": type, "indexed": indexed, "existence": required, **extra}
        return described

    value: dict[str, Any] = {
        label: {
            "type": "node",
            "count": transaction.count_nodes(label),
            "labels": sorted(survey.other_labels[label]),
            "properties": describe("NODE", label, types),
            "relationships": {},
        }
        for label, types in survey.node_properties.items()
    }
    of_type = {
        type: describe("RELATIONSHIP", type, types) for type, types in survey.relationship_properties.items()
    }

    def link(label: str, type: str, direction: str, others: list[str], count: int) -> None:
        """A type has one entry for each label. Where it runs both ways, that is the outgoing one."""
        blank = {"direction": direction, "count": 0, "labels": [], "properties": of_type[type]}
        entry = value[label]["relationships"].setdefault(type, blank)
        if entry["direction"] == direction:
            entry["count"] += count
            entry["labels"] += others

    outgoing = [
        (label, type, links) for label, by_type in survey.links.items() for type, links in by_type.items()
    ]
    for label, type, links in outgoing:
        link(label, type, "out", sorted(links.end_labels), sum(links.degrees))
    for label, type, links in outgoing:
        for end in links.end_labels & value.keys():
            link(end, type, "in", [label], sum(links.degrees))
    for type, properties in of_type.items():
        name = f"{type} (RELATIONSHIP)" if type in value else type
        value[name] = {
            "type": "relationship",
            "count": transaction.count_relationships(type),
            "properties": properties,
        }
    return [{"value": value}]


@procedure(f"apoc.meta.subGraph(config :: MAP) :: {_GRAPH}", cacheable=True)
@procedure(f"apoc.meta.graph(config = {{}} :: MAP) :: {_GRAPH}", cacheable=True)
def graph(context: Context, config: Config) -> list[Row]:
    """The labels as nodes, joined by the relationship types that occur between them, with exact counts."""
    transaction = context.transaction
    options = _options(config)
    counts = count_patterns(transaction)
    types = set(chosen(transaction.relationship_types(), options, "Rels"))
    labels = {
        label: {"count": transaction.count_nodes(label)}
        for label in chosen(transaction.labels(), options, "Labels")
    }

    def describe(pattern: Pattern) -> dict[str, Any]:
        start, type, end = pattern
        return {
            "type": type,
            "count": counts[None, type, None],
            "out": counts[start, type, None],
            "in": counts[None, type, end],
        }

    return schema_graph(transaction, labels, (pattern for pattern in counts if pattern[1] in types), describe)
