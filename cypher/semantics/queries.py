"""Checks the order of clauses, and carries the scope from each to the next, into subqueries and out."""

from dataclasses import replace
from itertools import pairwise
from typing import Literal

from ..syntax import tree
from ..syntax.notifications import UNSCOPED_SUBQUERY
from ..syntax.source import Fault
from ..syntax.tree import Clause, SingleQuery, Variable
from . import types
from .calls import procedure_call
from .expressions import check, check_one_notation, expect
from .matching import match
from .projections import constant_count, project
from .scope import Scope
from .types import Type, common, list_of
from .updates import UPDATES, update

# Where a query stands: alone, in `CALL (x) { }`, in `CALL { WITH x }`, or in EXISTS, COUNT or COLLECT.
Place = Literal["STATEMENT", "SCOPED CALL", "CALL", "EXPRESSION"]
Columns = dict[str, Type]

_CLAUSE_NAMES = {tree.LoadCsv: "LOAD CSV", tree.ProcedureCall: "CALL", tree.CallSubquery: "CALL"}


def writes(root: tree.Node) -> bool:
    return any(isinstance(node, UPDATES) for node in tree.walk(root, _holds_clauses))


def _holds_clauses(node: tree.Node) -> bool:
    return isinstance(node, tree.Query | SingleQuery | tree.CallSubquery)


def _batched_calls(root: tree.Node) -> list[tree.Node]:
    nodes = tree.walk(root, _holds_clauses)
    return [node for node in nodes if isinstance(node, tree.CallSubquery) and node.batching]


def check_query(query: tree.Query, outer: Scope, place: Place) -> tuple[tree.Query, Columns]:
    if (len(query.parts) > 1 or place != "STATEMENT") and (batched := _batched_calls(query)):
        where = "in a UNION" if place == "STATEMENT" else "nested in a subquery"
        raise Fault(f"CALL {{ ... }} IN TRANSACTIONS {where} is not supported", batched[0])
    alone = place == "STATEMENT" and len(query.parts) == 1
    checked = [_check_part(part, outer, place, alone) for part in query.parts]
    names = list(checked[0][1])
    for part, columns in checked:
        if columns.keys() != set(names):
            raise Fault("All sub queries in an UNION must have the same return column names", part)
    parts = tuple(part if list(columns) == names else _reordered(part, names) for part, columns in checked)
    return replace(query, parts=parts), {name: common(each[name] for _, each in checked) for name in names}


def _reordered(part: SingleQuery, names: list[str]) -> SingleQuery:
    *clauses, last = part.clauses
    assert isinstance(last, tree.Return)
    items = {item.name: item for item in last.items}
    return replace(part, clauses=(*clauses, replace(last, items=tuple(items[name] for name in names))))


def _check_part(part: SingleQuery, outer: Scope, place: Place, alone: bool) -> tuple[SingleQuery, Columns]:
    environment = outer.environment
    clauses = list(part.clauses)
    if isinstance(use := clauses[0], tree.Use):
        environment.databases.add(use.database)
        del clauses[0]
    _check_order(clauses)
    imported: dict[str, None] = {}
    if place == "CALL":
        scope = Scope(environment, variables=_imports_of_with(clauses[0], outer))
        imported = dict.fromkeys(scope.variables)
    else:
        scope = Scope(environment, outer, imported=imported).inner()

    if alone and len(clauses) == 1 and isinstance(clauses[0], tree.ProcedureCall):
        return _standalone_call(clauses[0], scope)
    checked: list[Clause] = []
    for clause in clauses:
        check_one_notation(clause)
        if isinstance(clause, tree.Projection):
            needs_aliases = isinstance(clause, tree.With) or place.endswith("CALL")
            replacements, scope = project(clause, scope, needs_aliases)
            checked += replacements
        else:
            checked.append(_check_clause(clause, scope))
    if place != "EXPRESSION":
        _check_ending(checked[-1])
    columns = scope.variables if isinstance(checked[-1], tree.Return) else {}
    return SingleQuery(tuple(checked), tuple(imported), place != "CALL", span=part.span), columns


def _standalone_call(call: tree.ProcedureCall, scope: Scope) -> tuple[SingleQuery, Columns]:
    call = procedure_call(call, scope, standalone=True)
    items = tuple(tree.Item(scope.use(name, call)[0], name) for name in scope.variables)
    return SingleQuery((call, tree.Return(items)) if items else (call,)), scope.variables


def _name(clause: Clause) -> str:
    return _CLAUSE_NAMES.get(type(clause)) or type(clause).__name__.upper()


def _check_order(clauses: list[Clause]) -> None:
    for before, after in pairwise(clauses):
        if isinstance(before, tree.Return | tree.Finish):
            raise Fault(f"{_name(before)} can only be used at the end of the query.", before)
        if isinstance(before, UPDATES) and not isinstance(after, (*UPDATES, tree.Projection, tree.Finish)):
            raise Fault(f"WITH is required between {_name(before)} and {_name(after)}", after)
    has_written = False
    for clause in clauses:
        if not (isinstance(clause, tree.CallSubquery) and clause.batching):
            has_written = has_written or writes(clause)
        elif has_written:
            raise Fault("CALL { ... } IN TRANSACTIONS after a write clause is not supported", clause)


def _check_ending(last: Clause) -> None:
    match last:
        case tree.Return() | tree.Finish() | tree.ProcedureCall(yields=()):
            return
        case tree.CallSubquery(batching=tree.Batching(status=str())):
            pass
        case tree.CallSubquery(query) if not isinstance(query.parts[0].clauses[-1], tree.Return):
            return
    if not isinstance(last, UPDATES):
        raise Fault(
            f"Query cannot conclude with {_name(last)} (must be a RETURN clause, a FINISH clause, an update "
            "clause, a unit subquery call, or a procedure call with no YIELD).",
            last,
        )


def _check_clause(clause: Clause, scope: Scope) -> Clause:
    match clause:
        case tree.Match():
            return match(clause, scope)
        case tree.Unwind(source, variable):
            source, actual = check(source, scope)
            scope.declare(variable, actual.unwound, clause)
            return replace(clause, source=source)
        case tree.LoadCsv(source, variable, headers):
            source = expect(source, types.STRING, scope)
            scope.declare(variable, types.MAP if headers else list_of(types.STRING), clause)
            return replace(clause, source=source)
        case tree.ProcedureCall():
            return procedure_call(clause, scope, standalone=False)
        case tree.CallSubquery():
            return _call_subquery(clause, scope)
        case tree.Finish():
            return clause
        case tree.Show():
            raise Fault("SHOW and TERMINATE can only be combined with each other and a final RETURN", clause)
    return update(clause, scope)


def _imports_of_with(first: Clause, outer: Scope) -> Columns:
    """What the first clause of an unscoped subquery brings in. A WITH that uses no variable is ordinary."""
    if not isinstance(first, tree.With):
        return {}
    named = [item.expression.name for item in first.items if isinstance(item.expression, Variable)]
    if not named and not first.star:
        return {}
    if first != tree.With(first.items, star=first.star) or any(
        item.aliased and item.expression != Variable(item.name) for item in first.items
    ):
        raise Fault(
            "Importing WITH should consist only of simple references to outside variables. Aliases, "
            "expressions, DISTINCT, ORDER BY, SKIP, LIMIT and WHERE are not allowed.",
            first,
        )
    return {name: outer.use(name, first)[1] for name in (outer.names() if first.star else named)}


def _call_subquery(call: tree.CallSubquery, scope: Scope) -> Clause:
    if call.scope is None:
        query, columns = check_query(call.query, scope, "CALL")
        names = dict.fromkeys(name for part in query.parts for name in part.imports)
        scope.environment.notify(UNSCOPED_SUBQUERY, ", ".join(names), call)
    else:
        variables = [Variable(name) for name in scope.names()] if call.star else call.scope
        visible = {variable.name: scope.use(variable.name, variable)[1] for variable in variables}
        query, columns = check_query(call.query, Scope(scope.environment, variables=visible), "SCOPED CALL")
    for name, actual in columns.items():
        if scope.has(name):
            raise Fault(f"Variable `{name}` already declared in outer scope", call)
        scope.variables[name] = actual
    batching = call.batching and _check_batching(call.batching, scope)
    return tree.CallSubquery(query, optional=call.optional, batching=batching, span=call.span)


def _check_batching(batching: tree.Batching, scope: Scope) -> tree.Batching:
    size = batching.size and constant_count(batching.size, "OF ... ROWS", 1, scope)
    if batching.concurrency is not None:
        constant_count(batching.concurrency, "IN ... CONCURRENT", 1, scope)
    if batching.status is not None:
        if batching.on_error == "FAIL":
            message = "REPORT STATUS can only be used when specifying ON ERROR CONTINUE or ON ERROR BREAK"
            raise Fault(message, batching)
        scope.declare(batching.status, types.MAP, batching)
    return replace(batching, size=size, concurrency=None)
