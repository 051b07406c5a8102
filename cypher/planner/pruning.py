"""Where only the set of nodes that a repetition reaches can matter, a breadth-first search replaces it.

`MATCH (a)-[*1..6]-(b) RETURN DISTINCT b` then costs as much as the neighbourhood, not as its paths.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..syntax import tree
from .operators import Aggregation, Distinct, Endpoints, Expand, Filter, Project, Repeat, Resolve
from .terms import Operator, PathOf, Slot

_ROW_BY_ROW = (Filter, Project, Expand, Endpoints, Repeat, Resolve)


def pruned(
    operators: list[Operator],
    outputs: Sequence[tree.Expression],
    as_set: bool,
    is_deterministic: Callable[[tree.Node], bool],
) -> list[Operator]:
    """Also drops the paths that are named and never used."""
    if not any(isinstance(operator, Repeat) for operator in operators):
        return operators
    result: list[Operator] = []
    used = {node for output in outputs for node in tree.walk(output) if isinstance(node, Slot)}
    for operator in reversed(operators):
        match operator:
            case Project((slot,), (PathOf(),)) if slot not in used:
                continue
            case Repeat(leg, others=()) if as_set and leg.step.width == 1 and leg.minimum <= 1:
                if used.isdisjoint((leg.trail, *leg.groups)) and _is_symmetric(operator):
                    operator = replace(operator, pruned=True)
            case Aggregation(aggregates=aggregates):
                as_set = all(each.distinct or each.name in ("min", "max") for each in aggregates)
            case Distinct():
                as_set = True
            case _ if not isinstance(operator, _ROW_BY_ROW):
                as_set = False
        as_set = as_set and is_deterministic(operator)
        used.update(node for node in tree.walk(operator) if isinstance(node, Slot))
        result.append(operator)
    return result[::-1]


def _is_symmetric(repeat: Repeat) -> bool:
    """Whether a relationship that can be walked either way passes the step's tests both ways, or neither."""
    operators = repeat.leg.step.body.operators
    expands = [operator for operator in operators if isinstance(operator, Expand)]
    if expands and expands[0].direction != "both":
        return True
    tests = (node for operator in operators if isinstance(operator, Filter) for node in tree.walk(operator))
    return bool(expands) and not any(isinstance(node, Slot) and node.kind == "NODE" for node in tests)
