"""Checks an expression, and gives its normal form and its type."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import singledispatch
from typing import Any

from ...values.running import checkpoint
from ..syntax import tree
from ..syntax.source import Fault
from ..syntax.tree import Expression
from . import types
from .operators import binary_type
from .scope import Scope
from .types import ANY, BOOLEAN, INTEGER, KEYED, LIST, STRING, Type, common, either, list_of, require

Typed = tuple[Expression, Type]

_LITERALS = {bool: BOOLEAN, int: INTEGER, float: types.FLOAT, str: STRING, type(None): ANY}
_HAS_PROPERTIES = KEYED | types.POINT | types.DURATION | types.INSTANT


@singledispatch
def _check(expression: Expression, scope: Scope) -> Typed:
    raise TypeError(expression)


# The kinds that hold calls or queries register themselves from `calls` and `subqueries`.
checker: Callable[[Any], Any] = _check.register


def check(expression: Expression, scope: Scope) -> Typed:
    checkpoint()
    name = scope.stand_in(expression)
    if name is not None:
        return scope.use(name, expression)
    return _check.dispatch(type(expression))(expression, scope)


def expect(expression: Expression, expected: Type, scope: Scope) -> Expression:
    checked, actual = check(expression, scope)
    require(actual, expected, expression)
    return checked


def condition(expression: Expression, scope: Scope) -> Expression:
    """Here, and only here, a pattern means whether it has a match."""
    if isinstance(expression, tree.PatternExpression) and not expression.pattern.shortest:
        expression = existence(expression.pattern, scope)
    return expect(expression, BOOLEAN, scope)


def existence(path: tree.PathPattern, scope: Scope) -> Expression:
    """A pattern predicate as a subquery, not yet checked."""
    for element in path.elements:
        if element.variable is not None and scope.find(element.variable, element) is None:
            message = f"PatternExpressions are not allowed to introduce new variables: '{element.variable}'."
            raise Fault(message, element)
    return tree.Subquery("EXISTS", tree.query_of(tree.Match((path,), span=path.span)), span=path.span)


def optional_condition(expression: Expression | None, scope: Scope) -> Expression | None:
    return expression and condition(expression, scope)


def iterated(source: Expression, scope: Scope) -> Typed:
    """A list, and the type of its elements."""
    checked, actual = check(source, scope)
    require(actual, LIST, source)
    return checked, actual.element


def check_labels(labels: tree.Labels, scope: Scope) -> tree.Labels:
    if isinstance(labels, tree.DynamicLabel):
        match labels.expression:
            case tree.Literal(None | str() as name):
                check_token(name or "", labels)
        return replace(labels, expression=expect(labels.expression, STRING | list_of(STRING), scope))
    if isinstance(labels, tree.Label):
        check_token(labels.name, labels)
    return tree.map_children(labels, lambda operand: check_labels(operand, scope))


def check_one_notation(root: tree.Node) -> None:
    """`:A:B` may not stand beside the operators that came later, whose precedence it would blur."""
    labels = [node for node in own_nodes(root) if isinstance(node, tree.Labels)]
    colons = [node for node in labels if isinstance(node, tree.AllLabels) and node.colons]
    if not colons:
        return
    old_types = {id(node.types) for node in tree.walk(root) if isinstance(node, tree.RelationshipPattern)}
    for node in labels:
        is_old = node.colons if isinstance(node, tree.AllLabels) else is_plain(node)
        if not is_old and not (isinstance(node, tree.AnyLabel) and id(node) in old_types):
            raise Fault(
                "Mixing label expression symbols ('|', '&', '!', and '%') with colon (':') between labels is "
                "not allowed. Write `:A&B` for `:A:B`.",
                colons[0],
            )


def own_nodes(root: tree.Node) -> Iterator[tree.Node]:
    """All below `root` but what is inside a subquery."""
    return tree.walk(root, lambda node: not isinstance(node, tree.Query | tree.PatternComprehension))


def is_plain(labels: tree.Labels) -> bool:
    """Whether it only lists labels."""
    if isinstance(labels, tree.AllLabels):
        return all(map(is_plain, labels.operands))
    return isinstance(labels, tree.Label | tree.DynamicLabel)


def check_token(name: str, at: tree.Node) -> None:
    if not name or "\0" in name:
        raise Fault(
            f"'{name}' is not a valid token name. Token names cannot be empty or contain any null-bytes.", at
        )


def _over_list(scope: Scope, variables: dict[str, Type]) -> Scope:
    inner = scope.inner(variables)
    inner.aggregate = "Can't use aggregating expressions inside of expressions executing over lists"
    return inner


@checker
def _literal(literal: tree.Literal, scope: Scope) -> Typed:
    if type(literal.value) is int and not -(2**63) <= literal.value < 2**63:
        raise Fault("integer is too large", literal)
    return literal, _LITERALS[type(literal.value)]


@checker
def _parameter(parameter: tree.Parameter, scope: Scope) -> Typed:
    scope.environment.parameters.add(parameter.name)
    return parameter, types.of_parameter(scope.environment.values.get(parameter.name))


@checker
def _variable(variable: tree.Variable, scope: Scope) -> Typed:
    return scope.use(variable.name, variable)


@checker
def _list(literal: tree.ListLiteral, scope: Scope) -> Typed:
    items = [check(item, scope) for item in literal.items]
    return replace(literal, items=tuple(item for item, _ in items)), list_of(common(t for _, t in items))


@checker
def _map(literal: tree.MapLiteral, scope: Scope) -> Typed:
    return replace(literal, values=tuple([check(value, scope)[0] for value in literal.values])), types.MAP


@checker
def _map_projection(projection: tree.MapProjection, scope: Scope) -> Typed:
    subject = expect(projection.subject, KEYED, scope)
    values = tuple([check(value, scope)[0] for value in projection.values])
    return replace(projection, subject=subject, values=values), types.MAP


@checker
def _property(access: tree.Property, scope: Scope) -> Typed:
    subject, actual = check(access.subject, scope)
    check_token(access.key, access)
    require(actual, _HAS_PROPERTIES, access.subject)
    return replace(access, subject=subject), types.STORABLE if actual.names <= types.ENTITY.names else ANY


@checker
def _subscript(access: tree.Subscript, scope: Scope) -> Typed:
    subject, container = check(access.subject, scope)
    index, key = check(access.index, scope)
    require(container, LIST | _HAS_PROPERTIES, access.subject)
    if container != ANY:
        keys = (
            key for holder, key in ((LIST, INTEGER), (_HAS_PROPERTIES, STRING)) if container.may_be(holder)
        )
        require(key, either(keys), access.index)
    is_element = container.kind == "LIST" or key.kind == "INTEGER"
    return replace(access, subject=subject, index=index), container.element if is_element else ANY


@checker
def _slice(access: tree.Slice, scope: Scope) -> Typed:
    subject, element = iterated(access.subject, scope)
    if access.start is None and access.end is None:
        raise Fault("The start or end (or both) is required for a collection slice", access)
    start, end = (bound and expect(bound, INTEGER, scope) for bound in (access.start, access.end))
    return replace(access, subject=subject, start=start, end=end), list_of(element)


@checker
def _logic(operation: tree.And | tree.Or | tree.Xor, scope: Scope) -> Typed:
    return replace(
        operation, operands=tuple([condition(each, scope) for each in operation.operands])
    ), BOOLEAN


@checker
def _not(operation: tree.Not, scope: Scope) -> Typed:
    return replace(operation, operand=condition(operation.operand, scope)), BOOLEAN


@checker
def _unary(operation: tree.Unary, scope: Scope) -> Typed:
    operand, actual = check(operation.operand, scope)
    require(actual, types.NUMBER, operation.operand)
    return replace(operation, operand=operand), actual if actual.kind else types.NUMBER


@checker
def _binary(operation: tree.Binary, scope: Scope) -> Typed:
    left, left_type = check(operation.left, scope)
    right, right_type = check(operation.right, scope)
    return replace(operation, left=left, right=right), binary_type(operation, left_type, right_type)


@checker
def _test(test: tree.IsNull | tree.IsTyped | tree.IsNormalized, scope: Scope) -> Typed:
    return replace(test, operand=check(test.operand, scope)[0]), BOOLEAN


@checker
def _has_labels(test: tree.HasLabels, scope: Scope) -> Typed:
    subject = expect(test.subject, types.ENTITY, scope)
    return replace(test, subject=subject, labels=check_labels(test.labels, scope)), BOOLEAN


@checker
def _case(case: tree.Case, scope: Scope) -> Typed:
    conditions = tuple([condition(each, scope) for each in case.conditions])
    outcomes = [check(each, scope) for each in (*case.results, case.default) if each is not None]
    results = tuple(result for result, _ in outcomes[: len(conditions)])
    checked = tree.Case(conditions, results, case.default and outcomes[-1][0], span=case.span)
    return checked, either(actual for _, actual in outcomes)


@checker
def _simple_case(simple: tree.SimpleCase, scope: Scope) -> Typed:
    subject, actual = check(simple.subject, scope)
    case, result = check(simple.case, scope.inner({tree.CASE_SUBJECT: actual}))
    # A subject that is more than a look-up is evaluated once: it may be costly, or random.
    is_look_up = isinstance(subject.subject if isinstance(subject, tree.Property) else subject, tree.Variable)
    name = scope.environment.fresh_name("case")
    stand_in = subject if is_look_up else tree.Variable(name, actual.kind)
    case = tree.rewrite(case, lambda node: stand_in if _is_case_subject(node) else None)
    if is_look_up:
        return case, result
    once = tree.ListComprehension(name, tree.ListLiteral((subject,)), None, case)
    return tree.Subscript(once, tree.Literal(0), span=simple.span), result


def _is_case_subject(node: tree.Node) -> bool:
    return isinstance(node, tree.Variable) and node.name == tree.CASE_SUBJECT


@checker
def _comprehension(comprehension: tree.ListComprehension, scope: Scope) -> Typed:
    source, element = iterated(comprehension.source, scope)
    inner = _over_list(scope, {comprehension.variable: element})
    where = optional_condition(comprehension.where, inner)
    result, element = check(comprehension.result, inner) if comprehension.result else (None, element)
    return replace(comprehension, source=source, where=where, result=result), list_of(element)


@checker
def _quantified(quantified: tree.Quantified, scope: Scope) -> Typed:
    source, element = iterated(quantified.source, scope)
    where = condition(quantified.where, _over_list(scope, {quantified.variable: element}))
    return replace(quantified, source=source, where=where), BOOLEAN


@checker
def _reduce(fold: tree.Reduce, scope: Scope) -> Typed:
    initial, start = check(fold.initial, scope)
    source, element = iterated(fold.source, scope)
    if fold.accumulator == fold.variable:
        raise Fault(f"Variable `{fold.variable}` already declared", fold)
    step, stepped = check(fold.step, _over_list(scope, {fold.accumulator: ANY, fold.variable: element}))
    if fold.accumulator[0] != " ":  # Else it stands for a run of operators, whose type may change on the way.
        require(stepped, start | types.NUMBER if start.may_be(types.NUMBER) else start, fold.step)
    return replace(fold, initial=initial, source=source, step=step), start | stepped
