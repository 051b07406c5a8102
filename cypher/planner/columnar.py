"""Which operators of a statement that only reads can work on columns, many rows at a time.

The first long enough run of them becomes one `Columnar`. It gives the same rows in the same order as those
operators do one by one, so it is always free to leave the work to them.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from ..syntax import tree
from ..syntax.tree import Expression
from . import operators as op
from .graph import alternatives
from .terms import Body, IdOf, Operator, Slot, slots_used

LEAST_ROWS = 600  # With fewer, setting up arrays costs more than it saves.

_MOST_ROUNDS = 8
_SEEDS = (op.Scan, op.IdSeek, op.IndexSeek, op.SeekUnion, op.HashJoin, op.Resolve, op.Unwind)
_SEEDS += (op.Expand, op.Endpoints, op.Repeat, op.Filter, op.Project)
_SEEDS += (op.Distinct, op.Aggregation, op.Sort, op.Slice)

Deterministic = Callable[[tree.Node], bool]


def with_columns(body: Body, is_deterministic: Deterministic, least_rows: int) -> Body:
    operators = body.operators
    start = 0
    while start < len(operators) and isinstance(operators[start], _SEEDS):
        end = _end_of_run(body, start, is_deterministic, least_rows)
        steps, rest = operators[start:end], operators[end:]
        work = sum(step.rows for step in steps if isinstance(step, op.Scan | op.Expand | op.Repeat))
        thinned = rest[0] if rest and _can_thin(rest[0], is_deterministic) else None
        narrows = thinned or any(isinstance(step, op.Filter | op.Project | op.Aggregation) for step in steps)
        if steps and work >= least_rows and narrows and not _stops_early(operators[end - 1 :]):
            columnar = op.Columnar(operators[:start], steps, thinned, work, rows=steps[-1].rows)
            return replace(body, operators=(columnar, *rest))
        start = max(end, start + 1)
    return body


def _end_of_run(body: Body, start: int, is_deterministic: Deterministic, least_rows: int) -> int:
    operators, end = body.operators, start
    if not isinstance(operators[start], op.Scan if start == 0 else op.Expand | op.Repeat):
        return start
    while (
        end < len(operators)
        and _is_step(body, end, least_rows)
        and _can_compute(operators[end], is_deterministic)
    ):
        end += 1
        if isinstance(operators[end - 1], op.Aggregation):
            return end
    # What is only passed on is best read from the records of the rows that are left.
    if end == len(operators) or not isinstance(operators[end], op.Sort | op.Distinct):
        while end > start and isinstance(operators[end - 1], op.Project):
            end -= 1
    return end


def _is_step(body: Body, position: int, least_rows: int) -> bool:
    match body.operators[position]:
        case op.Scan(labels=labels):
            return position == 0 and len(labels) <= 1
        case op.Expand(into=False, others=others):
            return all(other.kind for other in others)
        case op.Endpoints(direction="out" | "in", left_bound=False, right_bound=False, others=()):
            return True
        case op.Repeat(leg, into=False, others=others, pruned=pruned, rows=rows):
            expand, *tests = leg.step.body.operators
            if tests or not isinstance(expand, op.Expand) or expand.into:
                return False
            if not 0 < (leg.maximum or 0) <= _MOST_ROUNDS:
                return False
            if pruned:  # It searches from one row at a time, so each search must be large.
                return (
                    expand.direction != "both" and rows >= least_rows / 4 * body.operators[position - 1].rows
                )
            later = slots_mentioned((*body.operators[position + 1 :], *body.outputs))
            fixed = leg.minimum == leg.maximum
            return fixed and later.isdisjoint((leg.trail, *leg.groups)) and all(x.kind for x in others)
        case op.Aggregation(aggregates=aggregates):
            more = (argument for each in aggregates for argument in each.arguments[1:])
            return all(isinstance(argument, tree.Literal | tree.Parameter) for argument in more)
        case operator:
            return isinstance(operator, op.Filter | op.Project)


def _can_thin(operator: Operator, is_deterministic: Deterministic) -> bool:
    match operator:
        case op.Sort((_, *later), limit=limit) if limit is not None:
            # The later keys of a dropped row are never computed, so they must be such as cannot fail.
            safe = all(isinstance(key.expression, Slot) or entity_of(key.expression) for key in later)
            return safe and _can_compute(operator, is_deterministic)
    return isinstance(operator, op.Distinct)


def _stops_early(operators: Sequence[Operator]) -> bool:
    """Whether a LIMIT may leave rows unread."""
    for operator in operators:
        if isinstance(operator, op.Sort) and operator.ranked_by is not None:
            return True
        if isinstance(operator, op.Sort | op.Aggregation):
            break
        if isinstance(operator, op.Slice) and operator.limit is not None:
            return True
    return False


def _can_compute(operator: Operator, is_deterministic: Deterministic) -> bool:
    """A column holds only the id of an entity, so no expression may want the whole of one."""
    for expression in expressions_of(operator):
        bound = {None, *slots_used(expression)}
        for node in tree.walk(expression, lambda node: entity_of(node) is None):
            if (
                isinstance(node, Body)
                or (isinstance(node, Slot) and node.found)
                or entity_of(node) not in bound
            ):
                return False
    return is_deterministic(operator)


def expressions_of(operator: Operator | None) -> Sequence[Expression]:
    """Those that are computed on columns."""
    match operator:
        case op.Filter(expressions) | op.Project(_, expressions):
            return expressions
        case op.Aggregation(_, aggregates):
            return [argument for each in aggregates for argument in each.arguments]
        case op.Sort(keys, skip, limit):
            return [x for x in (keys[0].expression, skip, limit) if x is not None]
    return ()


def entity_of(node: tree.Node) -> Slot | None:
    """The entity that an expression is about, if its value is in a column of the graph."""
    match node:
        case (
            IdOf(slot)
            | tree.Property(Slot(found=True) as slot)
            | tree.FunctionCall("id", (Slot(found=True) as slot,))
            | tree.FunctionCall("labels", (Slot(found=True, kind="NODE") as slot,))
            | tree.FunctionCall("type", (Slot(found=True, kind="RELATIONSHIP") as slot,))
        ):
            return slot
        case tree.HasLabels(Slot(found=True) as slot, labels) if alternatives(labels):
            return slot
    return None


def inputs_of(expression: Expression) -> list[Expression]:
    """The parts of an expression that are columns, once each."""
    outer = slots_used(expression)
    nodes = tree.walk(expression, lambda node: entity_of(node) is None)
    return list(dict.fromkeys(x for x in nodes if entity_of(x) or (isinstance(x, Slot) and x in outer)))  # type: ignore[misc]


def slots_mentioned(roots: Sequence[tree.Node]) -> set[Slot]:
    return {node for root in roots for node in tree.walk(root) if isinstance(node, Slot)}


def passed_on(operators: Sequence[Operator], wanted: Collection[Slot]) -> list[Slot]:
    """The slots that these operators bind, of those that are wanted after them."""
    bound = {slot for operator in operators for slot in slots_used(operator)}  # type: ignore[arg-type]
    nodes = (node for operator in operators for node in tree.walk(operator))
    return list(dict.fromkeys(x for x in nodes if isinstance(x, Slot) and x in bound and x in wanted))
