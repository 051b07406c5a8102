"""Checks WITH and RETURN.

A projection that groups (by aggregates, or by DISTINCT with something to sort or filter) is cut in two:

    RETURN n.city AS city, count(*) + 1 AS size ORDER BY n.city

    WITH n.city AS ` key0`, count(*) AS ` aggregate1`
    RETURN ` key0` AS city, ` aggregate1` + 1 AS size ORDER BY ` key0`

The second half is checked in a scope where the rows' variables are gone and the keys stand in for the
expressions that they came from. Whatever then fails to resolve is an error in the query.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

from ..syntax import tree
from ..syntax.source import Fault
from ..syntax.tree import Expression, Item, Projection, Variable
from .calls import check_aggregate, has_aggregate, is_random
from .expressions import check, expect, optional_condition
from .scope import Scope, mentioned
from .types import INTEGER, Type

_IMPLICIT_KEY = (
    "Aggregation column contains implicit grouping expressions. Extract them into a preceding WITH clause. "
    "Illegal expression(s): {}"
)
_OUT_OF_REACH = (
    "In a WITH/RETURN with DISTINCT or an aggregation, it is not possible to access variables declared "
    "before the WITH/RETURN: {}"
)


def project(clause: Projection, rows: Scope, needs_aliases: bool) -> tuple[list[tree.Clause], Scope]:
    """The clauses that take its place, and the scope after them."""
    clause = replace(clause, items=_named_items(clause, rows, needs_aliases), star=False)
    aggregating = [has_aggregate(item.expression, rows.environment) for item in clause.items]
    if any(aggregating) or (clause.distinct and (clause.order_by or clause.where)):
        return _Grouping(rows).split(clause, aggregating)
    typed = [check(item.expression, rows) for item in clause.items]
    visible = rows.inner(_columns(clause, typed))
    visible.aggregate = "Cannot use aggregation in ORDER BY or WHERE if the projection before it has none"
    # In `WITH n.name AS n ORDER BY n.name`, the sort key is the item, and no property of the new `n`.
    redefined = _redefined(clause)
    repeated = {
        key: name for key, name in _projected(clause).items() if not redefined.isdisjoint(mentioned(key))
    }

    def scope_for(expression: Expression) -> Scope:
        is_item = not isinstance(expression, Variable) and expression in repeated
        return replace(visible, stand_ins=repeated) if is_item else visible

    return [_finish(clause, typed, scope_for)], Scope(rows.environment, rows.outer, visible.variables)


def constant_count(count: Expression, what: str, least: int, scope: Scope) -> Expression:
    """The number in SKIP, LIMIT or OF ... ROWS."""

    def refuse(name: str, at: tree.Node) -> None:
        if scope.has(name):
            raise Fault(
                f"It is not allowed to refer to variables in {what}, so that it can be calculated once.", at
            )

    if any(isinstance(node, tree.PathPattern | tree.Subquery) for node in tree.walk(count)):
        raise Fault(f"It is not allowed to use patterns in the expression for {what}.", count)
    if isinstance(count, tree.Literal) and not (type(count.value) is int and count.value >= least):
        raise Fault(
            f"Invalid input. '{scope.environment.written(count)}' is not a valid value. Must be a "
            f"{'positive' if least else 'non-negative'} integer.",
            count,
        )
    return expect(count, INTEGER, Scope(scope.environment, gone=refuse))


def _named_items(clause: Projection, rows: Scope, needs_aliases: bool) -> tuple[Item, ...]:
    items: dict[str, Item] = {}
    for item in clause.items:
        if not item.aliased:
            if isinstance(item.expression, Variable):
                item = replace(item, name=item.expression.name)
            elif isinstance(item.expression, tree.MapProjection):
                item = replace(item, name=cast(Variable, item.expression.subject).name)
            elif needs_aliases:
                place = "WITH" if isinstance(clause, tree.With) else "CALL { RETURN ... }"
                raise Fault(f"Expression in {place} must be aliased (use AS)", item)
            else:
                item = replace(item, name=rows.environment.written(item))
        if item.name in items:
            raise Fault("Multiple result columns with the same name are not supported", item)
        if rows.outer and rows.outer.has(item.name) and item.expression != Variable(item.name):
            raise Fault(
                f"The variable `{item.name}` is shadowing a variable with the same name in the outer scope. "
                "If you want to use that variable instead, it must be imported; otherwise rename it.",
                item,
            )
        items[item.name] = item
    if not clause.star:
        return tuple(items.values())
    names = sorted(name for name in rows.variables if name[:1] != " ")
    if isinstance(clause, tree.Return) and not names:
        raise Fault("RETURN * is not allowed when there are no variables in scope", clause)
    carried = (Item(Variable(name, span=clause.span), name) for name in names if name not in items)
    return (*carried, *items.values())


def _redefined(clause: Projection) -> set[str]:
    return {item.name for item in clause.items if item.expression != Variable(item.name)}


def _projected(clause: Projection) -> dict[Expression, str]:
    """What ORDER BY and WHERE may repeat."""
    return {item.expression: item.name for item in clause.items} if clause.order_by or clause.where else {}


def _columns(clause: Projection, typed: list[tuple[Expression, Type]]) -> dict[str, Type]:
    return {item.name: actual for item, (_, actual) in zip(clause.items, typed)}


def _finish(
    clause: Projection, typed: list[tuple[Expression, Type]], scope_for: Callable[[Expression], Scope]
) -> Projection:
    def count(expression: Expression | None, what: str) -> Expression | None:
        return expression and constant_count(expression, what, 0, scope_for(expression))

    return replace(
        clause,
        items=tuple(replace(item, expression=checked) for item, (checked, _) in zip(clause.items, typed)),
        order_by=tuple(
            replace(key, expression=check(key.expression, scope_for(key.expression))[0])
            for key in clause.order_by
        ),
        skip=count(clause.skip, "SKIP"),
        limit=count(clause.limit, "LIMIT"),
        where=clause.where and optional_condition(clause.where, scope_for(clause.where)),
    )


def _is_simple_key(expression: Expression) -> bool:
    """Only these may be used beside an aggregate."""
    return isinstance(expression.subject if isinstance(expression, tree.Property) else expression, Variable)


class _Grouping:
    def __init__(self, rows: Scope) -> None:
        self._rows = rows
        self._items: list[Item] = []  # Of the first half.
        self._variables: dict[str, Type] = {}
        self._names: dict[Expression, str] = {}  # The variable that holds each key or aggregate, as written.

    def split(self, clause: Projection, aggregating: list[bool]) -> tuple[list[tree.Clause], Scope]:
        environment = self._rows.environment
        # A key keeps its name if patterns in the second half can see it: they cannot use a stand-in.
        redefined = _redefined(clause)
        kept = {item.name for item in clause.items} - redefined
        kept.update(*(mentioned(item) for item, aggregates in zip(clause.items, aggregating) if aggregates))
        keys = {
            item.name: self._key(item.expression, kept)
            for item, aggregates in zip(clause.items, aggregating)
            if not aggregates
        }
        grouped = self._grouped(_IMPLICIT_KEY)
        grouped.stand_ins = {key: name for key, name in self._names.items() if _is_simple_key(key)}
        grouped.aggregate = self._aggregate
        typed = [keys.get(item.name) or check(item.expression, grouped) for item in clause.items]
        columns = _columns(clause, typed)

        # What an alias has given a new meaning can no longer be recognised as a projected expression.
        projected = {key: self._names.get(key, name) for key, name in _projected(clause).items()}
        stand_ins = {key: name for key, name in projected.items() if redefined.isdisjoint(mentioned(key))}

        def scope_for(expression: Expression) -> Scope:
            visible = self._grouped(_OUT_OF_REACH).inner(columns)
            visible.aggregate = "Illegal aggregation expression(s) in ORDER BY or WHERE: it is not projected"
            visible.stand_ins = stand_ins
            if expression in projected and not isinstance(expression, Variable):
                visible.stand_ins = projected
            return visible

        second = _finish(replace(clause, distinct=False), typed, scope_for)
        first = tree.With(tuple(self._items), distinct=not any(aggregating), span=clause.span)
        return _joined(first, second), Scope(environment, self._rows.outer, columns)

    def _grouped(self, complaint: str) -> Scope:
        def refuse(name: str, at: tree.Node) -> None:
            # In ORDER BY and WHERE, a pattern may take a name that is gone for a new variable.
            if name in self._rows.variables and (isinstance(at, Variable) or complaint is _IMPLICIT_KEY):
                raise Fault(complaint.format(name), at)

        return Scope(self._rows.environment, self._rows.outer, self._variables, gone=refuse)

    def _key(self, expression: Expression, kept: set[str]) -> tuple[Variable, Type]:
        name = expression.name if isinstance(expression, Variable) and expression.name in kept else None
        return self._hold(expression, check(expression, self._rows), name, "key")

    def _aggregate(self, call: Expression) -> tuple[Variable, Type]:
        return self._hold(call, check_aggregate(call, self._rows), None, "aggregate")

    def _hold(
        self, written: Expression, typed: tuple[Expression, Type], name: str | None, hint: str
    ) -> tuple[Variable, Type]:
        checked, actual = typed
        if written not in self._names or is_random(written):
            name = self._names[written] = self._rows.environment.fresh_name(hint) if name is None else name
            self._items.append(Item(checked, name, span=written.span))
            self._variables[name] = actual
        return Variable(self._names[written], actual.kind, span=written.span), actual


def _joined(first: tree.With, second: Projection) -> list[tree.Clause]:
    """The two halves; or one clause, where the second would only rename the columns of the first."""
    sources = {Variable(item.name): item.expression for item in first.items}
    is_renaming = len(sources) == len(second.items) and sources.keys() == {i.expression for i in second.items}
    if not is_renaming or second.order_by or second.skip or second.limit or second.where:
        return [first, second]
    items = tuple(replace(item, expression=sources[item.expression]) for item in second.items)  # type: ignore[index]
    return [replace(second, items=items, distinct=first.distinct)]
