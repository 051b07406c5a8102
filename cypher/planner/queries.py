"""Queries and their clauses, in the order written."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from ..syntax import tree
from . import operators as op
from .binding import CSV_NAMES, bind
from .graph import GraphBuilder
from .matching import solve
from .pipeline import Pipeline
from .projections import count_from_store, plan_projection
from .routes import is_route, plan_routes
from .terms import Slot, conjuncts, is_plain, slot_for
from .updates import plan_create, plan_merge, plan_set

_LIST_SIZE = 10  # Guesses at how many rows come of one.
_FILE_SIZE = 1000


def plan_query(query: tree.Query, pipeline: Pipeline) -> list[Slot]:
    """Gives the slots of its columns."""
    if len(query.parts) == 1:
        return _plan_part(query.parts[0], pipeline)
    branches = [pipeline.branch() for _ in query.parts]
    outputs = [_plan_part(part, branch) for part, branch in zip(query.parts, branches)]
    slots = [
        Slot(name, plain=all(slot.plain for slot in column))
        for name, column in zip(_columns(query), zip(*outputs))
    ]
    parts = tuple(branch.body(columns) for branch, columns in zip(branches, outputs))
    pipeline.add(op.Union(tuple(slots), parts), len(parts))
    if query.distinct and slots:
        pipeline.add(op.Distinct(tuple(slots)))
    return slots


def _columns(query: tree.Query) -> list[str]:
    last = query.parts[0].clauses[-1]
    return [item.name for item in last.items] if isinstance(last, tree.Return) else []


def _plan_part(part: tree.SingleQuery, pipeline: Pipeline) -> list[Slot]:
    visible = (*part.imports, *(name for name in CSV_NAMES.values() if name in pipeline.names))
    pipeline.names = {name: pipeline.names[name] for name in visible}
    pipeline.kept = dict(pipeline.names) if part.keeps_imports else {}
    _plan_clauses(count_from_store(part.clauses, pipeline), pipeline)
    last = part.clauses[-1]
    return [pipeline.names[item.name] for item in last.items] if isinstance(last, tree.Return) else []


def _plan_clauses(clauses: Sequence[tree.Clause], pipeline: Pipeline) -> None:
    # Plain MATCH clauses that follow each other are one problem: a later one may hold the best start.
    for plain, run in groupby(clauses, _is_plain_match):
        pipeline.planning.statistics.control.check()
        if plain:
            _plan_matches([clause for clause in run if isinstance(clause, tree.Match)], pipeline)
        else:
            for clause in run:
                _plan_clause(clause, pipeline)


def _is_plain_match(clause: tree.Clause) -> bool:
    return isinstance(clause, tree.Match) and not clause.optional and not any(map(is_route, clause.patterns))


def _plan_matches(clauses: list[tree.Match], pipeline: Pipeline) -> None:
    builder = GraphBuilder(pipeline)
    for clause in clauses:
        builder.add(clause.patterns, clause.hints)
        where = bind(clause.where, pipeline)
        builder.require(conjuncts(where))
        if where is not None and not pipeline.planning.is_deterministic(where):
            solve(builder.graph, pipeline)
            builder = GraphBuilder(pipeline)
    solve(builder.graph, pipeline)


def _plan_clause(clause: tree.Clause, pipeline: Pipeline) -> None:
    match clause:
        case tree.Match(optional=True) | tree.ProcedureCall(optional=True):
            inner = pipeline.branch()
            _plan_clauses([replace(clause, optional=False)], inner)
            new = {name: slot for name, slot in inner.names.items() if name not in pipeline.names}
            if isinstance(clause, tree.ProcedureCall) and not new:
                pipeline.extend(inner)
            else:
                pipeline.take_up_matched(inner)
                pipeline.add(_apply(inner, new, True, pipeline), max(inner.rows / (pipeline.rows or 1), 1))
        case tree.Match():
            plan_routes(clause, pipeline)
        case tree.Projection():
            plan_projection(clause, pipeline)
        case tree.Unwind(source, variable):
            source = bind(source, pipeline)
            slot = pipeline.names[variable] = Slot(variable, plain=is_plain(source))
            size = len(source.items) if isinstance(source, tree.ListLiteral) else _LIST_SIZE
            pipeline.add(op.Unwind(slot, source), size)
        case tree.LoadCsv(source, variable, headers, delimiter):
            source = bind(source, pipeline)
            row, file, line = (Slot(name, plain=True) for name in (variable, *CSV_NAMES.values()))
            pipeline.names.update((slot.name, slot) for slot in (row, file, line))
            pipeline.add(op.LoadCsv(row, file, line, source, headers, delimiter), _FILE_SIZE)
        case tree.ProcedureCall():
            _plan_call(clause, pipeline)
        case tree.CallSubquery():
            _plan_subquery(clause, pipeline)
        case tree.Create(patterns):
            plan_create(patterns, pipeline)
        case tree.Merge():
            plan_merge(clause, pipeline)
        case tree.Set(items):
            plan_set(items, pipeline)
        case tree.Delete(targets, detach):
            for target in targets:
                pipeline.add(op.Delete(bind(target, pipeline), detach))
        case tree.Foreach(variable, source, clauses):
            source, inner = bind(source, pipeline), pipeline.subquery()
            slot = inner.names[variable] = Slot(variable, plain=is_plain(source))
            _plan_clauses(clauses, inner)
            pipeline.add(op.Foreach(slot, source, inner.body()))
        case _:
            assert isinstance(clause, tree.Finish), clause


def _apply(inner: Pipeline, outputs: dict[str, Slot], optional: bool, pipeline: Pipeline) -> op.Apply:
    slots = {name: slot_for(name, slot) for name, slot in outputs.items()}
    if optional:
        slots = {name: replace(slot, found=False) for name, slot in slots.items()}
    pipeline.names |= slots
    return op.Apply(tuple(slots.values()), inner.body(outputs.values()), optional)


def _plan_call(clause: tree.ProcedureCall, pipeline: Pipeline) -> None:
    assert clause.procedure is not None and clause.arguments is not None
    arguments = tuple(bind(argument, pipeline) for argument in clause.arguments)
    slots = tuple(Slot(each.variable) for each in clause.yields or ())
    columns = tuple(each.column for each in clause.yields or ())
    pipeline.add(op.Call(slots, columns, clause.procedure, arguments), _LIST_SIZE if slots else 1)
    pipeline.names.update((slot.name, slot) for slot in slots)
    pipeline.planning.foreign_entities |= bool(slots)
    pipeline.filter(conjuncts(bind(clause.where, pipeline)))


def _plan_subquery(clause: tree.CallSubquery, pipeline: Pipeline) -> None:
    inner, batching = pipeline.subquery(), clause.batching
    outputs = dict(zip(_columns(clause.query), plan_query(clause.query, inner)))
    operator = _apply(inner, outputs, clause.optional, pipeline) if outputs else op.Perform(inner.body())
    factor = inner.rows / (pipeline.rows or 1) if outputs else 1
    if batching is None:
        pipeline.add(operator, factor)
        return
    if isinstance(operator, op.Apply) and batching.on_error != "FAIL":  # A failed batch gives nulls.
        operator = replace(operator, slots=tuple(replace(slot, found=False) for slot in operator.slots))
        pipeline.names.update((slot.name, slot) for slot in operator.slots)
    size, status = bind(batching.size, pipeline), None
    if batching.status is not None:
        status = pipeline.names[batching.status] = Slot(batching.status, plain=True)
    pipeline.add(op.InTransactions(status, operator, size, batching.on_error), factor)
