"""What a sample of the graph shows about each label and relationship type."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from ...storage.transaction import Transaction
from ...values.graph import Entity, Node
from .functions import apoc_type


@dataclass(slots=True)
class Links:
    """The relationships of one type that leave the sampled nodes of one label."""

    degrees: list[int] = field(default_factory=list)  # Of each node that has any.
    arrivals: Counter[int] = field(default_factory=Counter)  # By end node.
    end_labels: set[str] = field(default_factory=set)


class Survey:
    """Reads about `sample` nodes of each label, evenly spaced, and from each `maxRels` links of a type.

    Under APOC's options, -1 means all, and an empty list of names means every name.
    """

    def __init__(self, transaction: Transaction, options: dict[str, Any]) -> None:
        self.transaction = transaction
        self.labels = chosen(transaction.labels(), options, "Labels")
        # Neo4j lists labels in order of first use. The oldest node of each is the nearest that we know.
        self.labels.sort(key=lambda label: next(transaction.nodes(label)).id)
        self.types = chosen(transaction.relationship_types(), options, "Rels")
        # APOC's type name by property, as first seen.
        self.node_properties: dict[str, dict[str, str]] = {label: {} for label in self.labels}
        self.relationship_properties: dict[str, dict[str, str]] = {type: {} for type in self.types}
        self.other_labels: dict[str, set[str]] = {label: set() for label in self.labels}
        self.links: dict[str, dict[str, Links]] = {label: defaultdict(Links) for label in self.labels}
        for label in self.labels:
            step = max(1, transaction.count_nodes(label) // options["sample"]) if options["sample"] > 0 else 1
            for node in islice(transaction.nodes(label), 0, None, step):
                self._visit(label, node, options["maxRels"])

    def _visit(self, label: str, node: Node, most: int) -> None:
        _note_properties(self.node_properties[label], node)
        self.other_labels[label].update(other for other in node.labels if other != label)
        degrees: Counter[str] = Counter()
        for link in self.transaction.expand(node.id, "out"):
            if link.type in self.relationship_properties:
                degrees[link.type] += 1
                if most < 0 or degrees[link.type] <= most:
                    links = self.links[label][link.type]
                    links.arrivals[link.end] += 1
                    links.end_labels.update(self.transaction.endpoint(link.end).labels)
                    _note_properties(self.relationship_properties[link.type], link)
        for type, degree in degrees.items():
            self.links[label][type].degrees.append(degree)


def chosen(names: list[str], options: dict[str, Any], noun: str) -> list[str]:
    included, excluded = options[f"include{noun}"], options[f"exclude{noun}"]
    return [name for name in names if (not included or name in included) and name not in excluded]


def _note_properties(types: dict[str, str], entity: Entity) -> None:
    for key, value in entity.properties.items():
        if key not in types:
            types[key] = apoc_type(value)
