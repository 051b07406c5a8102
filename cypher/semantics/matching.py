"""Checks MATCH, and brings its patterns to the form node, link, node, ... that the planner reads."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

from ...values.errors import Unsupported
from ..syntax import tree
from ..syntax.notifications import CARTESIAN_PRODUCT, REPEATED_RELATIONSHIP, UNBOUNDED_PATTERN
from ..syntax.source import Fault
from ..syntax.tree import Expression, Group, NodePattern, PathElement, PathPattern, RelationshipPattern
from .expressions import check, check_labels, optional_condition
from .hints import check_hints
from .scope import Scope, mentioned
from .types import NODE, PATH, RELATIONSHIP, Type, list_of

Element = NodePattern | RelationshipPattern


def match(clause: tree.Match, scope: Scope) -> tree.Match:
    conditions: list[Expression | None] = [clause.where]
    paths = [_flatten(path, conditions) for path in clause.patterns]
    _check_combination(paths)
    _notice_product(paths, clause, scope)
    relationships: set[str] = set()
    paths = [_rename_repeats(path, relationships, conditions, scope) for path in paths]
    for path in paths:
        _declare(path, scope)
    patterns = tuple(_check_path(path, scope) for path in paths)
    check_hints(clause, scope)
    return replace(clause, patterns=patterns, where=optional_condition(_all_of(conditions), scope))


def bind(name: str, type: Type, at: tree.Node, scope: Scope) -> None:
    """Declare a pattern's variable, or check that the one in scope could be what the pattern needs."""
    known = scope.find(name, at)
    if known is None:
        scope.variables[name] = type
    elif not known.may_be(type):
        raise Fault(f"Type mismatch: {name} defined with conflicting type {known} (expected {type})", at)


def _all_of(conditions: list[Expression | None]) -> Expression | None:
    present = tuple(filter(None, conditions))
    return tree.And(present, span=present[0].span) if len(present) > 1 else next(iter(present), None)


def _flatten(path: PathPattern, conditions: list[Expression | None]) -> PathPattern:
    """Drop plain brackets, and put a node on each side of a group. Their WHEREs join `conditions`."""
    match path.elements:
        case (Group(_, _, None, str(variable)) as whole,) if path.selector is not None:
            if path.variable is not None:
                raise Fault("Two variables for one path are not supported by Pagebolt.", path, Unsupported)
            path = replace(path, variable=variable, elements=(replace(whole, variable=None),))
    own: list[Expression | None] = []
    elements: list[PathElement] = []
    for element in _unbracket(path.elements, own if path.selector else conditions):
        if isinstance(element, Group) and not (elements and isinstance(elements[-1], NodePattern)):
            elements.append(NodePattern())
        elements.append(_flatten_group(element) if isinstance(element, Group) else element)
    if isinstance(elements[-1], Group):
        elements.append(NodePattern())
    if all(
        isinstance(each, Group) and each.repetition and not each.repetition.minimum for each in path.elements
    ):
        raise Fault(
            "A top-level path pattern in a `MATCH` clause must be written such that it always evaluates to "
            "at least one node pattern.",
            path,
        )
    return replace(path, elements=tuple(elements), where=_all_of(own))


def _unbracket(elements: tuple[PathElement, ...], conditions: list[Expression | None]) -> list[PathElement]:
    flat: list[PathElement] = []
    for element in elements:
        if isinstance(element, Group) and element.variable is not None:
            raise Fault("Sub-path assignment is currently not supported.", element)
        if isinstance(element, Group) and element.repetition is None:
            flat += _unbracket(element.elements, conditions)
            conditions.append(element.where)
        else:
            flat.append(element)
    for before, after in pairwise(flat):
        if isinstance(before, NodePattern) and isinstance(after, NodePattern):
            raise Fault("Juxtaposition is currently only supported for quantified path patterns.", after)
    return flat


def _flatten_group(group: Group) -> Group:
    conditions = [group.where]
    elements = _unbracket(group.elements, conditions)
    if any(isinstance(element, Group) for element in elements):
        raise Fault("Quantified path patterns are not allowed to be nested.", group)
    if len(elements) == 1:
        raise Fault("A quantified path pattern needs to have at least one relationship.", group)
    match group.repetition:
        case tree.Repetition(_, 0):
            raise Fault("A quantifier for a path pattern must not be limited by 0.", group)
        case tree.Repetition(minimum, int(maximum)) if minimum > maximum:
            message = (
                "A quantifier for a path pattern must not have a lower bound which exceeds its upper bound."
            )
            raise Fault(message, group)
    return replace(group, elements=tuple(elements), where=_all_of(conditions))


def _simple_elements(path: PathPattern | Group) -> list[Element]:
    return [
        inner
        for element in path.elements
        for inner in (_simple_elements(element) if isinstance(element, Group) else (element,))
    ]


def _check_combination(paths: list[PathPattern]) -> None:
    if len(paths) > 1 and any(path.selector for path in paths):
        message = "Multiple path patterns cannot be used in the same clause in combination with a selective"
        raise Fault(f"{message} path selector.", paths[1])
    groups = [element for path in paths for element in path.elements if isinstance(element, Group)]
    if not groups:
        return
    outside = {e.variable for path in paths for e in path.elements if not isinstance(e, Group)}
    for path in paths:
        if path.shortest:
            raise Fault("Mixing shortestPath/allShortestPaths with quantified paths is not allowed.", path)
        for element in _simple_elements(path):
            if isinstance(element, RelationshipPattern) and element.length:
                raise Fault(
                    "Mixing variable-length relationships ('-[*]-') with quantified relationships "
                    "('()-->*()') or quantified path patterns ('(()-->())*') is not allowed.",
                    element,
                )
    for element in (element for group in groups for element in _simple_elements(group)):
        if element.variable is not None and element.variable in outside:
            message = f"The variable `{element.variable}` occurs both inside and outside a quantified path"
            raise Fault(f"{message} pattern and needs to be renamed.", element)


def _notice_product(paths: list[PathPattern], clause: tree.Match, scope: Scope) -> None:
    if len(paths) == 1 or clause.where is not None:
        return
    names = [mentioned(path) for path in paths]
    uses = Counter(name for each in names for name in each)
    for path, own in reversed([*zip(paths, names)]):
        if all(uses[name] == 1 and not scope.has(name) for name in own):
            scope.environment.notify(CARTESIAN_PRODUCT, scope.environment.written(path), clause)
            return


def _rename_repeats(
    path: PathPattern, seen: set[str], conditions: list[Expression | None], scope: Scope
) -> PathPattern:
    """A relationship variable that comes again becomes a new one, equal to it."""
    elements: list[PathElement] = []
    for element in path.elements:
        if isinstance(element, RelationshipPattern) and (name := element.variable) is not None:
            if name in seen:
                scope.environment.notify(REPEATED_RELATIONSHIP, name, element)
                twin = scope.environment.fresh_name(name)
                conditions.append(tree.Binary("=", tree.Variable(name), tree.Variable(twin)))
                element = replace(element, variable=twin)
            seen.add(name)
        elements.append(element)
    return replace(path, elements=tuple(elements))


def _type_of(element: Element) -> Type:
    if isinstance(element, NodePattern):
        return NODE
    return list_of(RELATIONSHIP) if element.length else RELATIONSHIP


def _group_variables(group: Group, scope: Scope) -> dict[str, Type]:
    one_round = Scope(scope.environment)
    for element in _simple_elements(group):
        if element.variable is not None:
            bind(element.variable, _type_of(element), element, one_round)
    return one_round.variables


def _declare(path: PathPattern, scope: Scope) -> None:
    if path.shortest:
        _check_shortest(path, scope)
    for element in path.elements:
        if isinstance(element, Group):
            for name, type in _group_variables(element, scope).items():
                scope.declare(name, list_of(type), element)
        elif element.variable is not None:
            bind(element.variable, _type_of(element), element, scope)
    if path.variable is not None:
        scope.declare(path.variable, PATH, path)


def _check_shortest(path: PathPattern, scope: Scope) -> None:
    function = "shortestPath(...)" if path.shortest == "one" else "allShortestPaths(...)"
    match path.elements:
        case (_, RelationshipPattern(variable, _, _, length, properties) as relationship, _):
            if length and length.minimum > 1:
                raise Fault(
                    f"{function} does not support a minimal length different from 0 or 1", relationship
                )
            if properties is not None:
                raise Fault(f"{function} contains properties. This is currently not supported.", relationship)
            if variable is not None and scope.has(variable):
                raise Fault(f"Bound relationships not allowed in {function}", relationship)
            if length and length.maximum is None:
                scope.environment.notify(UNBOUNDED_PATTERN, scope.environment.written(path), relationship)
        case _:
            raise Fault(f"{function} requires a pattern containing a single relationship", path)


def _check_path(path: PathPattern, scope: Scope) -> PathPattern:
    for inner in path.elements:
        if isinstance(inner, Group) and path.variable in mentioned(inner):
            raise Fault(f"The path `{path.variable}` cannot be used within its own brackets.", inner)
    elements = tuple(_check_element(element, scope) for element in path.elements)
    return replace(path, elements=elements, where=optional_condition(path.where, scope))


def _check_element(element: PathElement, scope: Scope) -> PathElement:
    if isinstance(element, Group):
        inner = scope.inner(_group_variables(element, scope))
        elements = tuple(_check_element(each, inner) for each in element.elements)
        return replace(element, elements=elements, where=optional_condition(element.where, inner))
    if isinstance(element.properties, tree.Parameter):
        raise Fault(
            "Parameter maps cannot be used in `MATCH` patterns (use a literal map instead, e.g. "
            "`{id: $map.id}`)",
            element.properties,
        )
    if isinstance(element, RelationshipPattern):
        if isinstance(element.types, tree.AllLabels) and element.types.colons:
            raise Fault(
                "Relationship types in a relationship type expressions may not be combined using ':'", element
            )
        if element.length and element.where:
            message = "Relationship pattern predicates are not supported for variable-length relationships."
            raise Fault(message, element.where)
        if element.length and element.types and not _lists_types(element.types):
            raise Fault("Variable length relationships must not use relationship type expressions.", element)
    return check_contents(element, scope)


def _lists_types(types: tree.Labels) -> bool:
    if isinstance(types, tree.AnyLabel):
        return all(map(_lists_types, types.operands))
    return isinstance(types, tree.Label | tree.DynamicLabel)


def check_contents(element: Element, scope: Scope) -> Element:
    """The labels or types, properties and WHERE of a node or a relationship."""
    properties = element.properties and check(element.properties, scope)[0]
    where = optional_condition(element.where, scope)
    if isinstance(element, NodePattern):
        labels = element.labels and check_labels(element.labels, scope)
        return replace(element, labels=labels, properties=properties, where=where)
    types = element.types and check_labels(element.types, scope)
    return replace(element, types=types, properties=properties, where=where)
