"""Checks the expressions that hold a query or a pattern. All of them become `Subquery` nodes."""

from dataclasses import replace

from ..syntax import tree
from ..syntax.source import Fault
from ..syntax.tree import Expression, PathPattern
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
    first, *links, last = path.elements
    if first.variable is None or last.variable is None or any(link.variable for link in links):
        raise Fault("Outside MATCH, a shortest path needs bound nodes and an unnamed relationship.", path)
    ends = (scope.use(first.variable, first)[0], scope.use(last.variable, last)[0])
    name = scope.environment.fresh_name("path")
    paths, actual = _collecting(replace(path, variable=name), None, tree.Variable(name), scope)
    if path.shortest == "one":
        return tree.FunctionCall("head", (paths,), span=expression.span), PATH
    both_present = tree.And(tuple(tree.IsNull(end, negated=True) for end in ends))
    return tree.Case((both_present,), (paths,), None, span=expression.span), actual
