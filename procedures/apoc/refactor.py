"""`apoc.refactor.mergeNodes`"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ...cypher.context import Context
from ...cypher.procedure import Row
from ...storage.transaction import Transaction
from ...values.errors import ProcedureCallFailed
from ...values.graph import Node, Relationship
from ...values.patterns import matches
from ..declaration import Declarations, read_config
from .functions import distinct
from .merge import stored_node

PROCEDURES = procedure = Declarations()

Properties = dict[str, Any]
Blend = Callable[[Properties, Properties], Properties]

_POLICIES = ("discard", "overwrite", "override", "combine")


@procedure(
    "apoc.refactor.mergeNodes(nodes :: LIST<NODE>, config = {} :: MAP) :: (node :: NODE)", mode="WRITE"
)
def merge_nodes(context: Context, nodes: list[Node] | None, config: dict[str, Any] | None) -> list[Row]:
    """Merges the nodes into the first, which takes over their labels, properties and relationships."""
    options = read_config(
        config,
        properties=None,
        mergeRels=False,
        produceSelfRel=True,
        preserveExistingSelfRels=True,
        singleElementAsArray=False,
    )
    if not nodes:
        return []
    transaction = context.transaction
    target, *sources = dict.fromkeys(stored_node(transaction, node) for node in nodes)
    if options["mergeRels"] and not options["preserveExistingSelfRels"]:
        for node in (target, *sources):
            for loop in list(transaction.expand(node.id, "out", other=node.id)):
                transaction.delete(loop)

    blend = _blender(context, options, "overwrite")
    for source in sources:
        context.control.check()
        _move_relationships(transaction, source.id, target.id, options["produceSelfRel"])
        transaction.delete(source)  # First, so that the target may take its unique values.
        target = transaction.set_properties(target, blend(target.properties, source.properties))
        target = transaction.set_labels(target, (*target.labels, *source.labels))
    if options["mergeRels"] and sources:
        _merge_parallel(transaction, target.id, _blender(context, options, "combine"))
    return [{"node": target}]


def _blender(context: Context, options: dict[str, Any], default: str) -> Blend:
    """The policy is one word, or a map from patterns of property names to such words."""
    policies = options["properties"] or default
    if type(policies) is not dict:
        policies = {"(?s).*": policies}
    if not all(type(policy) is str and policy.lower() in _POLICIES for policy in policies.values()):
        raise ProcedureCallFailed(f"`properties` must be one of {', '.join(_POLICIES)}, or a map to them.")

    def blend(kept: Properties, added: Properties) -> Properties:
        changes: Properties = {}
        for key, value in added.items():
            fitting = (
                policy for pattern, policy in policies.items() if matches(key, pattern, context.control)
            )
            policy = (policies.get(key) or next(fitting, "overwrite")).lower()
            if key in kept and policy == "combine":
                values = distinct(
                    x for side in (kept[key], value) for x in (side if type(side) is list else [side])
                )
                changes[key] = (
                    values[0] if len(values) == 1 and not options["singleElementAsArray"] else values
                )
            elif key not in kept or policy != "discard":
                changes[key] = value
        return changes

    return blend


def _move_relationships(transaction: Transaction, source: int, target: int, make_loops: bool) -> None:
    for link in list(transaction.expand(source, "both")):
        transaction.delete(link)
        start, end = (target if id == source else id for id in (link.start, link.end))
        if make_loops or start != end or link.start == link.end:
            transaction.create_relationship(link.type, start, end, link.properties)


def _merge_parallel(transaction: Transaction, node: int, blend: Blend) -> None:
    parallel: dict[tuple[int, str, int], list[Relationship]] = defaultdict(list)
    for link in transaction.expand(node, "both"):
        parallel[link.start, link.type, link.end].append(link)
    for kept, *others in parallel.values():
        for other in others:
            transaction.delete(other)
            kept = transaction.set_properties(kept, blend(kept.properties, other.properties))
