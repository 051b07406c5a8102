"""Code for grouping. Counts and lists are kept in place; other aggregates by their function's own state."""

from ..planner.operators import Aggregation, keeps_values
from ..syntax import tree
from .expressions import Expressions
from .source import row_of


def aggregate(source: Expressions, operator: Aggregation) -> None:
    """Ends the loops that are open, and opens one over the groups."""
    initial = [_initial(source, each) for each in operator.aggregates]
    initial += ["set()" for each in operator.aggregates if each.distinct]
    holds = operator.keys or any(each.distinct or keeps_values(each) for each in operator.aggregates)
    hold = source.hold() if holds else ""
    groups, group = source.prepare("{}") if operator.keys else "", source.temporary()
    if operator.keys:
        values = [source.read(slot) for slot in operator.keys]
        keys = [source.group_key(value, slot) for value, slot in zip(values, operator.keys)]
        key = source.temporary()
        source.line(f"{group} = {groups}.get({key} := {keys[0] if len(keys) == 1 else row_of(keys)})")
        with source.block(f"if {group} is None"):
            source.line(f"{group} = {groups}[{key}] = [{', '.join(initial + values)}]")
            source.line(f"{hold}({group})")
        states = [f"{group}[{position}]" for position in range(len(initial))]
    else:
        states = [source.prepare(code) for code in initial]
    seen = iter(states[len(operator.aggregates) :])
    for each, state in zip(operator.aggregates, states):
        _add(source, each, state, next(seen) if each.distinct else "", hold)

    source.close_loops()
    if operator.keys:
        source.loop(group, f"{groups}.values()")
    for position, slot in enumerate(operator.keys, len(initial)):
        source.line(f"{source.bind(slot)} = {group}[{position}]")
    for slot, each, state in zip(operator.slots, operator.aggregates, states):
        source.line(
            f"{source.bind(slot)} = {state}{'' if each.name in ('count', 'collect') else '.result()'}"
        )


def _initial(source: Expressions, aggregate: tree.Aggregate) -> str:
    in_place = {"count": "0", "collect": "[]"}
    return in_place.get(aggregate.name) or source.call(source.functions[aggregate.name].call)


def _add(source: Expressions, aggregate: tree.Aggregate, state: str, seen: str, hold: str) -> None:
    if not aggregate.arguments:
        source.line(f"{state} += 1")
        return
    first, *more = aggregate.arguments
    value, key = source.temporary(), source.temporary()
    with source.block(f"if ({value} := {source.value(first)}) is not None"):
        if aggregate.distinct:
            source.open(f"if ({key} := {source.group_key(value, first)}) not in {seen}")
            source.line(f"{seen}.add({key})")
        if aggregate.distinct or keeps_values(aggregate):
            source.line(f"{hold}(({value},))")
        if aggregate.name == "count":
            source.line(f"{state} += 1")
        else:
            method = "append" if aggregate.name == "collect" else "add"
            source.line(f"{state}.{method}({', '.join([value, *source.values(more)])})")
