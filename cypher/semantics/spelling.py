"""Warns of labels, types, keys and hinted indexes that are not there, which are usually slips of the pen."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..syntax import tree
from ..syntax.notifications import (
    MOST_NOTIFICATIONS,
    UNKNOWN_INDEX,
    UNKNOWN_KEY,
    UNKNOWN_LABEL,
    UNKNOWN_TYPE,
    Notification,
    Topic,
)
from .analysis import Analysis
from .queries import writes

if TYPE_CHECKING:
    from ...storage.transaction import Transaction


def unrecognized(analysis: Analysis, transaction: "Transaction") -> tuple[Notification, ...]:
    """This follows from data, so it must not be kept with a plan that other scopes share.

    A query that writes may be about to bring its names into use. Under a scope, finding what is in use
    would take a scan. Neither gets these warnings.
    """
    body = analysis.statement.body
    uses = [] if transaction.scope is not None or writes(body) else list(_uses(body))
    found: dict[tuple[Topic, str], Notification] = {}
    for topic, in_use in (
        (UNKNOWN_LABEL, transaction.labels),
        (UNKNOWN_TYPE, transaction.relationship_types),
        (UNKNOWN_KEY, transaction.property_keys),
        (UNKNOWN_INDEX, lambda: _indexes(transaction)),
    ):
        if relevant := [(name, at) for about, name, at in uses if about is topic]:
            known = set(in_use())
            for name, at in relevant:
                if name not in known and (topic, name) not in found and len(found) < MOST_NOTIFICATIONS:
                    found[topic, name] = topic.about(name, analysis.text, at)
    return tuple(found.values())


def _indexes(transaction: "Transaction") -> Iterator[str]:
    for index in transaction.catalog.indexes.values():
        yield from (_index_name(label, index.properties) for label in index.labels)


def _index_name(label: str, keys: tuple[str, ...]) -> str:
    return f":{label}({', '.join(keys)})"


def _uses(root: tree.Node) -> Iterator[tuple[Topic, str, tree.Node]]:
    for node in tree.walk(root):
        match node:
            case tree.Property(tree.Variable(kind="NODE" | "RELATIONSHIP"), key):
                yield UNKNOWN_KEY, key, node
            case tree.HasLabels(tree.Variable(kind="NODE"), labels):
                yield from _labels(UNKNOWN_LABEL, labels)
            case tree.Hint("INDEX", _, str(label), keys):
                yield UNKNOWN_INDEX, _index_name(label, keys), node
            case tree.NodePattern() | tree.RelationshipPattern():
                if isinstance(node, tree.NodePattern):
                    yield from _labels(UNKNOWN_LABEL, node.labels)
                else:
                    yield from _labels(UNKNOWN_TYPE, node.types)
                if isinstance(node.properties, tree.MapLiteral):
                    yield from ((UNKNOWN_KEY, key, node.properties) for key in node.properties.keys)


def _labels(topic: Topic, labels: tree.Labels | None) -> Iterator[tuple[Topic, str, tree.Node]]:
    for label in tree.walk(labels, lambda node: isinstance(node, tree.Labels)) if labels else ():
        if isinstance(label, tree.Label):
            yield topic, label.name, label
