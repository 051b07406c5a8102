"""Code that hands a run of operators to `columnar`, with all that rows would run in its place."""

from collections.abc import Collection

from ..columnar.steps import Steps
from ..planner import operators as op
from ..planner.columnar import passed_on, slots_mentioned
from ..planner.terms import Body, IdOf, Slot
from ..syntax import tree
from .expressions import Expressions
from .source import row_of


def run_on_columns(source: Expressions, operator: op.Columnar, used_later: Collection[Slot]) -> None:
    everything = (*operator.seed, *operator.steps)
    outputs = passed_on(everything, used_later)
    inputs = passed_on(operator.seed, {*used_later, *slots_mentioned(operator.steps)})
    whole = {slot: slot.found and not source.is_id(slot) for slot in outputs}
    steps = Steps(operator, source.functions, inputs, whole)
    tests = {id(test) for step in operator.steps if isinstance(step, op.Filter) for test in step.predicates}
    arguments = (
        f"context, {source.memory}, counts",
        source.callback(source.body(Body(everything, tuple(outputs)))),
        source.callback(source.body(Body(operator.seed, tuple(IdOf(x) if x.found else x for x in inputs)))),
        row_of(_row_code(source, each, parts, id(each) in tests) for each, parts in steps.expressions),
    )
    source.loop(source.bind_row(outputs), source.call(steps.rows, *arguments))


def _row_code(
    source: Expressions, expression: tree.Expression, inputs: list[tree.Expression], test: bool
) -> str:
    """A function from the values of an expression's inputs to its own."""
    given: dict[tree.Node, Slot] = {each: Slot() for each in inputs}
    expression = tree.rewrite(expression, given.get)

    def write() -> None:
        source.line(
            f"return bool({source.condition(expression)})" if test else f"return {source.value(expression)}"
        )

    return source.callback(source.define(write), *given.values())
