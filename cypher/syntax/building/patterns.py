"""Builds patterns, label expressions, and the expressions that hold patterns."""

from dataclasses import replace
from typing import Any

from .. import tree
from ..source import Fault
from ..tree import Expression, Labels, PathElement, PathPattern, Repetition, Selector

Elements = tuple[PathElement, ...]


def path_pattern(variable: str | None, selector: Selector | None, elements: Elements) -> PathPattern:
    return PathPattern(elements, variable, selector=selector)


def shortest_path(function: str, elements: Elements) -> PathPattern:
    match elements:
        case (start, tree.RelationshipPattern(length=None) as single, end):
            elements = (start, replace(single, length=Repetition(1, 1)), end)  # Its variable is still a list.
    return PathPattern(elements, shortest="one" if function == "SHORTESTPATH" else "all")


def shortest_path_pattern(variable: str | None, selector: Selector | None, path: PathPattern) -> PathPattern:
    if selector is not None:
        raise Fault("Mixing shortestPath/allShortestPaths with path selectors is not allowed.")
    return replace(path, variable=variable)


def _whole(number: float) -> int:
    if type(number) is not int:
        raise Fault(f"Invalid input '{number}': expected an integer value")
    if number >= 2**63:
        raise Fault("integer is too large")
    return number


def _selector(kind: str, count: float) -> Selector:
    if _whole(count) == 0:
        raise Fault(f"The {'group' if kind == 'GROUPS' else 'path'} count needs to be greater than 0.")
    return Selector(kind, _whole(count))


def shortest_paths(count: float = 1) -> Selector:
    return _selector("SHORTEST", count)


def shortest_groups(count: float = 1) -> Selector:
    return _selector("GROUPS", count)


def any_paths(count: float = 1) -> Selector:
    return _selector("ANY", count)


def group(path: PathPattern, where: Expression | None, repetition: Repetition | None) -> tree.Group:
    if path.selector is not None or path.shortest is not None:
        raise Fault("Path selectors and shortest paths are not supported within parenthesized path patterns.")
    return tree.Group(path.elements, where, repetition, path.variable)


def repeated_relationship(relationship: tree.RelationshipPattern, repetition: Repetition) -> tree.Group:
    return tree.Group((tree.NodePattern(), relationship, tree.NodePattern()), None, repetition)


def between(minimum: float | None = None, maximum: float | None = None) -> Repetition:
    return Repetition(_whole(minimum or 0), None if maximum is None else _whole(maximum))


def length_between(minimum: float | None = None, maximum: float | None = None) -> Repetition:
    return between(1 if minimum is None else minimum, maximum)


def exactly(count: float) -> Repetition:
    return between(count, count)


def at_least_once() -> Repetition:
    return between(1)


def relationship_pattern(
    left: bool | None, details: tuple[Any, ...] | None, right: bool | None
) -> tree.RelationshipPattern:
    variable, *others = details or (None,)
    return tree.RelationshipPattern(variable, "both" if left == right else "in" if left else "out", *others)


def colon_labels(*operands: Labels) -> Labels:
    return tree.AllLabels(operands, colons=True)


def all_labels(*operands: Labels) -> Labels:
    return tree.AllLabels(operands)


def any_label(*operands: Labels) -> Labels:
    return tree.AnyLabel(operands)


def quantified_label(quantifier: str, expression: Expression) -> Labels:
    if quantifier.lower() not in ("all", "any"):
        raise Fault(f"Invalid input '{quantifier}': expected '(', 'all' or 'any'")
    return tree.DynamicLabel(expression, quantifier.lower() == "any")


def pattern_predicate(elements: Elements) -> Expression:
    return tree.PatternExpression(PathPattern(elements, span=elements[0].span))


def shortest_path_value(path: PathPattern) -> Expression:
    return tree.PatternExpression(path)


def pattern_comprehension(
    variable: str | None, elements: Elements, where: Expression | None, result: Expression
) -> Expression:
    return tree.PatternComprehension(PathPattern(elements, variable, span=elements[0].span), where, result)


def pattern_subquery(kind: str, patterns: tuple[PathPattern, ...], where: Expression | None) -> Expression:
    return tree.Subquery(kind, tree.query_of(tree.Match(patterns, where, span=patterns[0].span)))
