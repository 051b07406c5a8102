"""From a checked statement to its `Plan`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from .codegen.program import generate
from .context import Context
from .execution import ChoosingCall, Query, run_schema_command
from .functions import Function
from .plan import Plan, Result
from .planner import operators as op
from .planner.binding import bind
from .planner.columnar import with_columns
from .planner.explain import describe, describe_command
from .planner.pipeline import Pipeline, Planning
from .planner.queries import plan_query
from .planner.statistics import Statistics
from .planner.terms import Body
from .runtime.calls import coercion
from .semantics import Analysis
from .syntax import tree

_UPDATES = (tree.Create, tree.Merge, tree.Set, tree.Delete)


def new_pipeline(statistics: Statistics, functions: Mapping[str, Function], writes: bool = False) -> Pipeline:
    return Pipeline(Planning(statistics, functions, plan_query, writes))


def assemble(
    analysis: Analysis,
    statistics: Statistics,
    functions: Mapping[str, Function],
    check_parameters: Callable[[Context], object],
    columnar_rows: int,
) -> Plan:
    statement, notifications = analysis.statement, analysis.notifications
    command = statement.body
    new_plan = partial(
        Plan, analysis.text, parameters=analysis.parameters, mode=statement.mode, use=statement.use
    )
    if statement.mode == "EXPLAIN":
        new_plan = partial(new_plan, parameters=frozenset())
    if not isinstance(command, tree.Query):
        run = _explaining(analysis, describe_command(type(command).__name__))
        if isinstance(command, tree.AdministrationCommand):
            return new_plan("s", run, command=command)
        if isinstance(command, tree.SchemaCommand) and statement.mode != "EXPLAIN":
            run = partial(run_schema_command, command, partial(_evaluate, functions), notifications)
        return new_plan("s", run)

    nodes = list(tree.walk(command))
    calls = [node for node in nodes if isinstance(node, tree.ProcedureCall)]
    procedures = tuple({call.name: call.procedure for call in calls if call.procedure}.values())
    modes = {procedure.mode for procedure in procedures}
    writes = any(isinstance(node, _UPDATES) for node in nodes) or not modes.isdisjoint(("WRITE", "SCHEMA"))
    batched = any(isinstance(node, tree.Batching) for node in nodes)
    reads_files = any(isinstance(node, tree.LoadCsv) for node in nodes)
    pipeline = new_pipeline(statistics, functions, writes)
    body = pipeline.body(plan_query(command, pipeline))
    if not (writes or batched or calls or statistics.scoped):
        body = with_columns(body, pipeline.planning.is_deterministic, columnar_rows)

    profiled = statement.mode == "PROFILE"
    if statement.mode == "EXPLAIN":
        run = _explaining(analysis, describe(body, analysis.columns))
    elif calls and calls[0].yields is None:
        (call,) = body.operators
        assert isinstance(call, op.Call)
        arguments = generate(Body((), call.arguments), functions)
        coercions = tuple(coercion(call.procedure, field) for field in call.procedure.arguments)
        run = ChoosingCall(body, call.procedure, arguments, coercions, notifications, profiled).run
    else:
        if not (writes or profiled) and _only_relays(command):
            call, *rest = body.operators
            body = replace(body, operators=(replace(call, relayed=True), *rest))
        program = generate(body, functions, profiled)
        query = Query(body, program, analysis.columns, notifications, profiled, check_parameters)
        run = query.complete if writes or batched or profiled or not analysis.columns else query.stream
    return new_plan(
        "s" if "SCHEMA" in modes else "r" if not writes else "rw" if analysis.columns else "w",
        run,
        notifications=notifications,
        procedures=procedures,
        cacheable=not (writes or batched or reads_files or statement.mode)
        and all(procedure.cacheable for procedure in procedures)
        and pipeline.planning.is_deterministic(command),
        batched=batched,
        reads_graph=any(isinstance(node, tree.PathPattern) for node in nodes),
        reads_files=reads_files,
    )


def _only_relays(query: tree.Query) -> bool:
    """Whether it is one call, and a RETURN of nothing but what that yields, or entries of that."""
    match query.parts:
        case [tree.SingleQuery([tree.ProcedureCall(where=None, optional=False), tree.Return(items) as end])]:
            values = [item.expression for item in items]
            return end == tree.Return(items) and all(
                isinstance(value.subject if isinstance(value, tree.Property) else value, tree.Variable)
                for value in values
            )
    return False


def _explaining(analysis: Analysis, description: dict[str, Any]) -> Callable[[Context], Result]:
    return lambda _: Result(analysis.columns, iter(()), None, analysis.notifications, description)


def _evaluate(functions: Mapping[str, Function], context: Context, expression: tree.Expression) -> Any:
    pipeline = new_pipeline(Statistics(context.transaction), functions)
    return next(generate(Body((), (bind(expression, pipeline),)), functions)(context))[0]
