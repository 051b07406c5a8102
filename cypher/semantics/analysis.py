"""The way into this phase."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...values.errors import Unsupported
from ..functions import Function
from ..procedure import Procedure
from ..syntax import tree
from ..syntax.notifications import Notification
from ..syntax.parser import parse, parse_expression
from ..syntax.source import Fault, locating
from . import subqueries  # noqa: F401  (It registers its checkers.)
from .expressions import check, condition
from .listings import lower_listings
from .queries import check_query
from .scope import Environment, Scope
from .types import NODE


@dataclass(frozen=True, slots=True)
class Analysis:
    statement: tree.Statement
    columns: tuple[str, ...]
    parameters: frozenset[str]  # Those that the caller must supply.
    notifications: tuple[Notification, ...]
    text: str


def analyse(
    text: str,
    procedures: Mapping[str, Procedure],
    functions: Mapping[str, Function],
    parameters: Mapping[str, Any] | None = None,
) -> Analysis:
    """Parse and check a statement. Both tables are keyed by lower-case name.

    With `parameters`, their types are checked too, as Neo4j does before it runs anything. That is for
    explaining a type error after the fact: the result holds only for these types, so it makes no plan.
    """
    statement = parse(text)
    environment = Environment(text, procedures, functions, parameters or {})
    scope = Scope(environment)
    with locating(text):
        if isinstance(statement.body, tree.Query):
            body, columns = check_query(lower_listings(statement.body), scope, "STATEMENT")
        else:
            columns = {}
            body = tree.rewrite(
                statement.body,
                lambda node: check(node, scope)[0] if isinstance(node, tree.Expression) else None,
            )
            # A command's plan declares no procedure, file or pattern, so no authority check sees them.
            if subquery := next((node for node in tree.walk(body) if isinstance(node, tree.Subquery)), None):
                raise Fault("A command cannot hold a subquery or a pattern. Use a parameter", subquery)
    if len({name.lower() for name in environment.databases}) > 1:
        raise Unsupported("Using more than one database in a query is not supported by Pagebolt.")
    return Analysis(
        replace(statement, body=body, use=next(iter(environment.databases), statement.use)),
        tuple(columns),
        frozenset(environment.parameters),
        tuple(environment.notifications.values()),
        text,
    )


def analyse_predicate(text: str, variable: str, functions: Mapping[str, Function]) -> tree.Expression:
    """Parse and check a condition on one node. It can call no procedure."""
    expression = parse_expression(text)
    with locating(text):
        for node in tree.walk(expression):
            if isinstance(node, tree.Use | tree.ProcedureCall):
                raise Fault("A predicate can neither USE a database nor call a procedure", node)
        return condition(expression, Scope(Environment(text, {}, functions), variables={variable: NODE}))
