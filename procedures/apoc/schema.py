"""`apoc.schema.*`: indexes and constraints on nodes."""

from collections import Counter
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from ...cypher.context import Context
from ...cypher.procedure import Row
from ...storage.catalog import Index
from ...storage.transaction import Transaction
from ...values.order import group_key
from ..declaration import Declarations, read_config, require
from ..schema import constraint_type, describe_rule
from .functions import distinct

PROCEDURES = procedure = Declarations()


def _statistics(transaction: Transaction, index: Index) -> Row:
    keys: Counter[Any] = Counter()
    if index.kind == "RANGE":
        values = ([node.get(key) for key in index.properties] for node in transaction.nodes(index.labels[0]))
        keys.update(group_key(key) for key in values if None not in key)
    selectivity = len(keys) / keys.total() if keys else 1.0
    return {
        "status": "ONLINE",
        "populationProgress": 100.0,
        "size": keys.total(),
        "valuesSelectivity": selectivity,
    }


def _rule(noun: str, name: str, type: str, labels: tuple[str, ...], properties: tuple[str, ...]) -> Row:
    labels = labels or ("<any-labels>",)
    return {
        "name": f":{','.join(labels)}({','.join(properties)})",
        "label": labels[0] if len(labels) == 1 else list(labels),
        "properties": list(properties),
        "type": type,
        "failure": "NO FAILURE",
        "userDescription": describe_rule(noun, name, type, labels, properties),
    }


@procedure(
    "apoc.schema.nodes(config = {} :: MAP) :: (name :: STRING, label :: ANY, properties :: LIST<STRING>,"
    " status :: STRING, type :: STRING, failure :: STRING, populationProgress :: FLOAT, size :: INTEGER,"
    " valuesSelectivity :: FLOAT, userDescription :: STRING)",
    cacheable=True,
)
def nodes(context: Context, config: dict[str, Any] | None) -> Iterator[Row]:
    """The constraints and indexes on nodes by label, with the size and selectivity of each range index."""
    options = read_config(config, labels=[], excludeLabels=[])
    transaction = context.transaction

    def wanted(labels: tuple[str, ...]) -> bool:
        included = not options["labels"] or any(label in options["labels"] for label in labels)
        return included and not any(label in options["excludeLabels"] for label in labels)

    for rule in sorted(transaction.catalog.constraints.values(), key=attrgetter("label")):
        if rule.entity == "NODE" and wanted((rule.label,)):
            described = _rule("Constraint", rule.name, constraint_type(rule), (rule.label,), rule.properties)
            yield {**described, "status": "", "populationProgress": 0.0, "size": 0, "valuesSelectivity": 0.0}
    for index in sorted(transaction.catalog.indexes.values(), key=attrgetter("labels")):
        if index.entity == "NODE" and wanted(index.labels):
            described = _rule("Index", index.name, index.kind, index.labels, index.properties)
            yield {**described, **_statistics(transaction, index)}


@procedure(
    "apoc.schema.properties.distinct(label :: STRING, key :: STRING) :: (value :: LIST<ANY>)", cacheable=True
)
def distinct_values(context: Context, label: str, key: str) -> list[Row]:
    """The distinct values of one property among the nodes with a label."""
    require(label=label, key=key)
    values = (node.get(key) for node in context.transaction.nodes(label))
    return [{"value": distinct(value for value in values if value is not None)}]
