"""Builds clauses, queries and statements."""

from collections.abc import Iterable
from typing import Any

from ....values.errors import ArgumentError
from .. import tree
from ..source import Fault
from ..tree import Expression, SetItem

# Neo4j's switches between its planners and runtimes. None changes a result, and we have one of each.
_CYPHER_OPTIONS = {
    "runtime": ("interpreted", "legacy", "parallel", "pipelined", "slotted"),
    "planner": ("cost", "dp", "idp"),
    "connectcomponentsplanner": ("greedy", "idp"),
    "updatestrategy": ("eager",),
    "expressionengine": ("compiled", "interpreted", "only_when_hot"),
    "operatorengine": ("compiled", "interpreted"),
    "interpretedpipesfallback": ("all", "disabled", "whitelisted_plans_only"),
    "replan": ("force", "skip"),
    "inferschemaparts": ("most_selective_label", "off"),
    "parallelruntimesupport": ("all", "disabled"),
    "eageranalyzer": ("ir", "lp"),
}


def statement(*parts: Any) -> tree.Statement:
    *preamble, body = parts
    modes = set(preamble) - {None}
    if len(modes) > 1:
        raise Fault("Can't specify multiple conflicting values for execution mode", error=ArgumentError)
    mode = modes.pop() if modes else None
    if isinstance(body, tree.Query):
        return tree.Statement(body, mode)
    use, command = body
    return tree.Statement(command, mode, use and use.database)


def explain() -> str:
    return "EXPLAIN"


def profile() -> str:
    return "PROFILE"


def cypher_options(version: float | None, *options: tuple[str, str]) -> None:
    if version not in (None, 5):
        message = f"{version} is not a valid option for cypher version. Valid options are: 5"
        raise Fault(message, error=ArgumentError)
    for name, value in options:
        valid = _CYPHER_OPTIONS.get(name.lower())
        if valid is None:
            raise Fault(f"Unsupported options: {name}", error=ArgumentError)
        if value.lower() not in (*valid, "default"):
            message = f"{value} is not a valid option for {name}. Valid options are: {', '.join(valid)}"
            raise Fault(message, error=ArgumentError)


def query(*parts: Any) -> tree.Query:
    distinct = set(parts[1::2])
    if len(distinct) > 1:
        raise Fault("Invalid combination of UNION and UNION ALL")
    return tree.Query(parts[::2], True in distinct)


def single_query(*clauses: tree.Clause) -> tree.SingleQuery:
    return tree.SingleQuery(clauses)


def match(
    optional: bool | None,
    patterns: tuple[tree.PathPattern, ...],
    hints: tuple[tree.Hint, ...],
    where: Expression | None,
) -> tree.Match:
    return tree.Match(patterns, where, bool(optional), hints)


def index_hint(_kind: object, variable: str, label: str, properties: tuple[str, ...]) -> tree.Hint:
    return tree.Hint("INDEX", (variable,), label, properties)


def scan_hint(variable: str, label: str) -> tree.Hint:
    return tree.Hint("SCAN", (variable,), label)


def join_hint(variables: tuple[str, ...]) -> tree.Hint:
    return tree.Hint("JOIN", variables)


def load_csv(headers: bool | None, source: Expression, variable: str, delimiter: str | None) -> tree.LoadCsv:
    if delimiter is not None and len(delimiter) != 1:
        raise Fault("CSV field terminator can only be one character wide")
    return tree.LoadCsv(source, variable, bool(headers), delimiter or ",")


def item(expression: Expression, alias: str | None) -> tree.Item:
    return tree.Item(expression, alias or "", aliased=alias is not None)


def _projection(kind: Any, distinct: bool | None, items: tuple[Any, ...], order_by: Any, *rest: Any) -> Any:
    star = items[0] is True
    return kind(items[star:], bool(distinct), order_by or (), *rest, star=star)


def with_clause(*parts: Any) -> tree.With:
    return _projection(tree.With, *parts)


def return_clause(*parts: Any) -> tree.Return:
    return _projection(tree.Return, *parts)


def paging(order_by: Any, skip: Expression | None, limit: Expression | None) -> tree.With:
    return with_clause(False, (True,), order_by, skip, limit)


def skip_alone(skip: Expression, limit: Expression | None) -> tree.With:
    return paging((), skip, limit)


def limit_alone(limit: Expression) -> tree.With:
    return paging((), None, limit)


def merge(pattern: tree.PathPattern, *actions: tuple[bool, tree.Set]) -> tree.Merge:
    on_create = tuple(change for created, action in actions if created for change in action.items)
    on_match = tuple(change for created, action in actions if not created for change in action.items)
    return tree.Merge(pattern, on_create, on_match)


def set_clause(*changes: SetItem) -> tree.Set:
    return tree.Set(changes)


def assignment(target: Expression, value: Expression) -> SetItem:
    if isinstance(target, tree.Variable):
        return tree.SetProperties(target, value, replace=True)
    return _set_property(target, value)


def addition(target: Expression, value: Expression) -> SetItem:
    if not isinstance(target, tree.Variable):
        raise Fault("Invalid input '+=': only a variable can stand before it")
    return tree.SetProperties(target, value, replace=False)


def remove_property(target: Expression) -> SetItem:
    return _set_property(target, tree.Literal(None), remove=True)


def _set_property(target: Expression, value: Expression, remove: bool = False) -> SetItem:
    match target:
        case tree.Property(subject, key) | tree.Subscript(subject, key):
            return tree.SetProperty(subject, key, value, remove)
    raise Fault("Invalid input: expected a property or a label")


def remove_labels(subject: tree.Variable, labels: tree.Labels) -> SetItem:
    return tree.SetLabels(subject, labels, remove=True)


def detach_delete(targets: tuple[Expression, ...]) -> tree.Delete:
    return tree.Delete(targets, detach=True)


def procedure_call(
    optional: bool | None, name: str, arguments: tuple[Expression, ...] | None, yields: tuple[Any, Any] | None
) -> tree.ProcedureCall:
    columns, where = yields or (None, None)
    star = columns is True
    return tree.ProcedureCall(name, arguments, None if star else columns, where, bool(optional), star)


def yield_item(column: str, alias: str | None) -> tree.Yield:
    return tree.Yield(column, column if alias is None else alias)


def call_subquery(
    optional: bool | None, imports: tuple[Any, ...] | None, body: tree.Query, batches: tree.Batching | None
) -> tree.CallSubquery:
    star = imports == (True,)
    return tree.CallSubquery(body, () if star else imports, star, bool(optional), batches)


def batching(*parts: Any) -> tree.Batching:
    *concurrency, options = parts
    return tree.Batching(**each_once(options), concurrency=next(iter(concurrency), None))


def batch_size(size: Expression) -> tuple[str, Expression]:
    return "size", size


def batch_errors(behaviour: str) -> tuple[str, str]:
    return "on_error", behaviour


def batch_status(variable: str) -> tuple[str, str]:
    return "status", variable


def each_once(options: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, value in options:
        if name in settings:
            raise Fault(f"Duplicate {name.replace('_', ' ').upper()} clause")
        settings[name] = value
    return settings
