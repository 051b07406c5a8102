"""WITH and RETURN."""

from collections.abc import Sequence
from math import sqrt

from ..syntax import tree
from . import operators as op
from .binding import CSV_NAMES, bind
from .ordering import read_in_order
from .pipeline import Pipeline
from .terms import IdOf, Slot, conjuncts, slot_for, slots_used


def plan_projection(clause: tree.Projection, pipeline: Pipeline) -> None:
    values = {item.name: bind(item.expression, pipeline) for item in clause.items}
    if any(isinstance(value, tree.Aggregate) for value in values.values()):
        _aggregate(values, pipeline)
        return
    earlier = pipeline.names
    # Items that take no part in choosing rows wait, and are computed only for the rows chosen.
    slots = {
        name: value if isinstance(value, Slot) else slot_for(name, value) for name, value in values.items()
    }
    waiting = {slots[name]: value for name, value in values.items() if slots[name] is not value}
    visible = earlier | slots

    def compute(wanted: Sequence[Slot]) -> None:
        if wanted:
            pipeline.add(op.Project(tuple(wanted), tuple(waiting.pop(slot) for slot in wanted)))

    if clause.distinct:
        compute(list(waiting))
        pipeline.add(op.Distinct(tuple(dict.fromkeys(slots.values()))), 0.75)
    skip, limit = bind(clause.skip, pipeline), bind(clause.limit, pipeline)
    kept = min(limit.value / (pipeline.rows or 1), 1) if _is_count(limit) else 1.0
    if clause.order_by:
        holding = {value: slot for slot, value in waiting.items()}
        keys = [bind(key, pipeline, visible) for key in clause.order_by]
        keys = [tree.SortKey(holding.get(key.expression) or key.expression, key.descending) for key in keys]
        needed = {slot for key in keys for slot in slots_used(key.expression)}
        compute([slot for slot in waiting if slot in needed])
        index = None if limit is None else read_in_order(keys[0], pipeline)
        pipeline.add(op.Sort(tuple(keys), skip, limit, index), kept)
    elif skip is not None or limit is not None:
        pipeline.add(op.Slice(skip, limit), kept)
    compute(list(waiting))
    pipeline.filter(conjuncts(bind(clause.where, pipeline, visible)))
    from_csv = {name: earlier[name] for name in CSV_NAMES.values() if name in earlier}
    pipeline.names = pipeline.kept | from_csv | slots


def _is_count(limit: tree.Expression | None) -> bool:
    return isinstance(limit, tree.Literal) and type(limit.value) is int


def _aggregate(values: dict[str, tree.Expression], pipeline: Pipeline) -> None:
    aggregates = {name: _simplest(x) for name, x in values.items() if isinstance(x, tree.Aggregate)}
    keys = pipeline.project({name: value for name, value in values.items() if name not in aggregates})
    slots = {name: slot_for(name, aggregate) for name, aggregate in aggregates.items()}
    operator = op.Aggregation(
        tuple(slots.values()), tuple(aggregates.values()), tuple(dict.fromkeys(keys.values()))
    )
    rows = pipeline.rows or 1
    pipeline.add(operator, 1 / (sqrt(rows) if keys else rows))
    pipeline.names = pipeline.kept | keys | slots


def _simplest(aggregate: tree.Aggregate) -> tree.Aggregate:
    match aggregate:
        case tree.Aggregate("count", (Slot(found=True) as slot,), distinct):
            return tree.Aggregate("count", (IdOf(slot),) if distinct else (), distinct)
    return aggregate


def count_from_store(clauses: Sequence[tree.Clause], pipeline: Pipeline) -> Sequence[tree.Clause]:
    """If a query opens by counting a label or a type, read the kept count. Gives the clauses left to plan."""
    match clauses:
        case [
            tree.Match((tree.PathPattern(elements, None, None, None),), None, False),
            tree.Projection((tree.Item(tree.Aggregate("count", arguments, False), name),)),
            *rest,
        ]:
            pass
        case _:
            return clauses
    match elements:
        case [tree.NodePattern(_, tree.Label() | None as label, None, None)]:
            entity = "NODE"
        case [
            tree.NodePattern(_, None, None, None),
            tree.RelationshipPattern(_, "out" | "in", tree.Label() | None as label, None, None, None),
            tree.NodePattern(_, None, None, None),
        ]:
            entity = "RELATIONSHIP"
        case _:
            return clauses
    variables = [element.variable for element in elements if element.variable is not None]
    all_new = len(set(variables) - pipeline.names.keys()) == len(variables)
    if not all_new or not all(isinstance(x, tree.Variable) and x.name in variables for x in arguments):
        return clauses
    slot = Slot(name, plain=True)
    pipeline.add(op.CountStore(slot, entity, label and label.name))
    pipeline.names = pipeline.kept | {name: slot}
    return rest
