"""Checks the expressions that hold a query or a pattern. All of them become `Subquery` nodes."""

from dataclasses import replace

from ..syntax import tree
from ..syntax.source import Fault
from ..syntax.tree import Expression, PathPattern
from .calls import has_aggregate
from .expressions import Typed, checker
from .queries import check_query, writes
from .scope import Scope
from .types import BOOLEAN, INTEGER, LIST, PATH, list_of


@checker
def _subquery(subquery: tree.Subquery, scope: Scope) -> Typed:
    if writes(subquery.query):
        raise Fault(f"A {subquery.kind.title()} Expression cannot contain any updates", subquery)
    if any(isinstance(part.clauses[-1], tree.Finish) for part in subquery.query.parts):
        raise Fault(f"A {subquery.kind.title()} Expression cannot end with FINISH.", subquery)
    query, columns = check_query(subquery.query, scope, "EXPRESSION")
    checked = replace(subquery, query=query)
    if subquery.kind != "COLLECT":
        return checked, BOOLEAN if subquery.kind == "EXISTS" else INTEGER
    if len(columns) != 1 or any(getattr(part.clauses[-1], "star", False) for part in subquery.query.parts):
        raise Fault("A Collect Expression must end with a single return column.", subquery)
    return checked, LIST


def _collecting(path: PathPattern, where: Expression | None, result: Expression, scope: Scope) -> Typed:
    column = tree.Item(result, scope.environment.fresh_name("element"))
    query = tree.query_of(tree.Match((path,), where, span=path.span), tree.Return((column,)))
    query, columns = check_query(query, scope, "EXPRESSION")
    return tree.Subquery("COLLECT", query, span=path.span), list_of(columns[column.name])


@checker
def _comprehension(comprehension: tree.PatternComprehension, scope: Scope) -> Typed:
    if has_aggregate(comprehension.result, scope.environment):
        raise Fault(
            "Can't use aggregating expressions inside of expressions executing over lists", comprehension
        )
    return _collecting(comprehension.pattern, comprehension.where, comprehension.result, scope)


@checker
def _pattern(expression: tree.PatternExpression, scope: Scope) -> Typed:
    path = expression.pattern
    if not path.shortest:
        raise Fault(
            "A pattern expression should only be used in order to test the existence of a pattern. It should "
            "therefore only be used in contexts that evaluate to a boolean, e.g. inside the function "
            "exists() or in a WHERE-clause. To count matches use COUNT {}, and to list them a pattern "
            "comprehension.",
            expression,
        )
    for end in (path.elements[0], path.elements[-1]):
        if end.variable is None:
            raise Fault("A shortest path requires bound nodes when not part of a MATCH clause.", end)
        scope.use(end.variable, end)
    name = scope.environment.fresh_name("path")
    paths, actual = _collecting(replace(path, variable=name), None, tree.Variable(name), scope)
    if path.shortest == "all":
        return paths, actual
    return tree.FunctionCall("head", (paths,), span=expression.span), PATH
