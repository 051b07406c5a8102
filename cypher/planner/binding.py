"""Expressions as written, to expressions on slots."""

from collections.abc import Mapping
from typing import Any

from ..syntax import tree
from .pipeline import Pipeline
from .terms import Iteration, Nested, Slot, is_plain

# LOAD CSV binds what `file()` and `linenumber()` give under these names, which no query can spell.
CSV_NAMES = {"file": " file", "linenumber": " linenumber"}

_NESTED_RUNS = 10  # An expression is bound before it is placed, so how often it will run is a guess.


def bind(expression: Any, pipeline: Pipeline, names: Mapping[str, Slot] | None = None) -> Any:
    """`expression` (or None) with a slot for each variable and a plan for each subquery."""
    visible = pipeline.names if names is None else names

    def rule(node: tree.Node) -> tree.Node | None:
        match node:
            case tree.Variable(name):
                return visible[name]
            case tree.FunctionCall(name) if name in CSV_NAMES:
                return visible.get(CSV_NAMES[name], tree.Literal(None))
            case tree.ListComprehension(variable, source, where, result):
                return iteration("list", variable, source, where, result)
            case tree.Quantified(quantifier, variable, source, where):
                return iteration(quantifier, variable, source, where, None)
            case tree.Reduce(accumulator, initial, variable, source, step):
                initial, source = bind(initial, pipeline, visible), bind(source, pipeline, visible)
                total, item = Slot(accumulator), Slot(variable, plain=is_plain(source))
                step = bind(step, pipeline, {**visible, accumulator: total, variable: item})
                return Iteration("reduce", (item,), (source,), None, step, total, initial)
            case tree.Subquery(kind, query):
                return _nested(kind, query, pipeline, visible)
        return None

    def iteration(form: str, variable: str, source: Any, where: Any, result: Any) -> Iteration:
        source = bind(source, pipeline, visible)
        item = Slot(variable, plain=is_plain(source))
        inner = {**visible, variable: item}
        return Iteration(
            form, (item,), (source,), bind(where, pipeline, inner), bind(result, pipeline, inner)
        )

    return None if expression is None else tree.rewrite(expression, rule)


def _nested(kind: str, query: tree.Query, outer: Pipeline, visible: Mapping[str, Slot]) -> Nested:
    inner = outer.subquery()
    inner.names = {name: visible[name] for part in query.parts for name in part.imports}
    inner.rows = max(inner.rows, _NESTED_RUNS)
    imports = tuple(inner.names.values())
    columns = outer.planning.plan_query(query, inner)
    return Nested(kind, imports, inner.body(columns if kind == "COLLECT" else (), as_set=kind == "EXISTS"))
