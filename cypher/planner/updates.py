"""CREATE, MERGE and SET."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from ..syntax import tree
from . import operators as op
from .binding import bind
from .graph import GraphBuilder
from .matching import solve
from .pipeline import Pipeline
from .terms import Current, PathOf, Slot


def plan_create(patterns: Sequence[tree.PathPattern], pipeline: Pipeline, merging: bool = False) -> None:
    for pattern in patterns:
        elements = pattern.elements
        start = left = _create_node(elements[0], pipeline, merging)
        relationships: list[Slot] = []
        for element, far in zip(elements[1::2], elements[2::2]):
            assert isinstance(element, tree.RelationshipPattern) and element.types is not None
            right = _create_node(far, pipeline, merging)
            ends = (right, left) if element.direction == "in" else (left, right)
            type, properties = bind(element.types, pipeline), bind(element.properties, pipeline)
            relationships.append(_declare(element.variable, "RELATIONSHIP", pipeline))
            pipeline.add(op.CreateRelationship(relationships[-1], type, *ends, properties, merging))
            left = right
        if pattern.variable is not None:
            pipeline.names |= pipeline.project({pattern.variable: PathOf(start, tuple(relationships))})


def _declare(name: str | None, kind: str, pipeline: Pipeline) -> Slot:
    slot = Slot(name or "", kind, found=True)
    if name is not None:
        pipeline.names[name] = slot
    return slot


def _create_node(element: tree.PathElement, pipeline: Pipeline, merging: bool) -> Slot:
    assert isinstance(element, tree.NodePattern)
    if element.variable is not None and element.variable in pipeline.names:
        return pipeline.names[element.variable]
    labels, properties = tuple(_each(bind(element.labels, pipeline))), bind(element.properties, pipeline)
    slot = _declare(element.variable, "NODE", pipeline)
    pipeline.add(op.CreateNode(slot, labels, properties, merging))
    return slot


def _each(labels: tree.Labels | None) -> Iterator[tree.Labels]:
    if isinstance(labels, tree.AllLabels):
        for operand in labels.operands:
            yield from _each(operand)
    elif labels is not None:
        yield labels


def plan_merge(clause: tree.Merge, pipeline: Pipeline) -> None:
    match = pipeline.subquery()
    builder = GraphBuilder(match)
    builder.add([clause.pattern])
    solve(builder.graph, match)
    pipeline.take_up_matched(match)
    create = pipeline.subquery()
    plan_create([clause.pattern], create, merging=True)
    new = [name for name in create.names if name not in pipeline.names]
    plan_set(clause.on_create, create)
    slots = {name: replace(create.names[name]) for name in new}
    pipeline.names |= slots
    on_match = pipeline.subquery()
    plan_set(clause.on_match, on_match)
    found, made = (branch.body(branch.names[name] for name in new) for branch in (match, create))
    pipeline.add(op.Merge(tuple(slots.values()), found, on_match.body(), made))


def plan_set(items: Sequence[tree.SetItem], pipeline: Pipeline) -> None:
    for subject, run in groupby(items, _assigned_subject):
        bound = [_reading_its_subject_afresh(bind(item, pipeline), pipeline) for item in run]
        if subject is not None:
            keys, values = zip(*((item.key, item.value) for item in bound))
            pipeline.add(op.SetProperty(bound[0].subject, keys, values))
            continue
        for item in bound:
            match item:
                case tree.SetProperty(target, key, value):
                    pipeline.add(op.SetProperty(target, (key,), (value,)))
                case tree.SetProperties(target, value, replaces):
                    pipeline.add(op.SetProperties(target, value, replaces))
                case tree.SetLabels(target, labels, remove):
                    pipeline.add(op.SetLabels(target, tuple(_each(labels)), remove))


def _reading_its_subject_afresh(item: Any, pipeline: Pipeline) -> Any:
    """`SET hit.views = hit.views + 1` must not build on what the hit's snapshot or projection had."""
    subject = item.subject
    if not pipeline.planning.foreign_entities or (isinstance(subject, Slot) and subject.found):
        return item
    return tree.rewrite(item, lambda node: Current(node) if node == subject else None)


def _assigned_subject(item: tree.SetItem) -> tree.Expression | None:
    """As in Neo4j, a run of assignments to one subject is one write: `SET n.a = n.b, n.b = n.a` swaps."""
    return item.subject if isinstance(item, tree.SetProperty) and not item.remove else None
