"""Checks the clauses that write."""

from dataclasses import replace

from ..syntax import tree
from ..syntax.source import Fault
from ..syntax.tree import NodePattern, PathPattern, RelationshipPattern, SetItem
from .expressions import check, check_labels, check_token, expect, is_plain
from .matching import Element, bind, check_contents
from .scope import Scope
from .types import ENTITY, KEYED, NODE, PATH, RELATIONSHIP, STRING, require

UPDATES = (tree.Create, tree.Merge, tree.Set, tree.Delete, tree.Foreach)


def update(clause: tree.Clause, scope: Scope) -> tree.Clause:
    match clause:
        case tree.Create(patterns):
            return replace(clause, patterns=tuple(_path(path, "CREATE", scope) for path in patterns))
        case tree.Merge(pattern, on_create, on_match):
            if any(isinstance(node, tree.Subquery) for node in tree.walk(pattern)):
                raise Fault("Subquery expressions are not allowed in a MERGE clause.", pattern)
            pattern = _path(pattern, "MERGE", scope)
            return tree.Merge(pattern, _items(on_create, scope), _items(on_match, scope), span=clause.span)
        case tree.Set(items):
            return replace(clause, items=_items(items, scope))
        case tree.Delete(targets):
            if any(isinstance(target, tree.HasLabels) for target in targets):
                raise Fault("DELETE doesn't support removing labels from a node. Try REMOVE.", clause)
            return replace(clause, targets=tuple(expect(each, ENTITY | PATH, scope) for each in targets))
        case tree.Foreach(variable, source, clauses):
            source, actual = check(source, scope)
            inner = scope.inner({variable: actual.unwound})
            return replace(clause, source=source, clauses=tuple(update(each, inner) for each in clauses))
    raise Fault("Invalid use of a clause that does not write inside FOREACH", clause)


def _path(path: PathPattern, clause: str, scope: Scope) -> PathPattern:
    elements = [element for element in path.elements if not isinstance(element, tree.Group)]
    if path.shortest or path.selector or len(elements) < len(path.elements):
        message = (
            f"Shortest, selected, quantified and parenthesized paths cannot be used in a {clause} clause"
        )
        raise Fault(f"{message}, but only in a MATCH clause.", path)
    if any(isinstance(element, NodePattern) for element in elements[1::2]) or len(elements) % 2 == 0:
        raise Fault("Juxtaposition is currently only supported for quantified path patterns.", path)
    # Nodes are made first, so a relationship's properties may use either end.
    for index in (*range(0, len(elements), 2), *range(1, len(elements), 2)):
        elements[index] = _element(elements[index], clause, len(elements) == 1, scope)
    if path.variable is not None:
        scope.declare(path.variable, PATH, path)
    return replace(path, elements=tuple(elements))


def _element(element: Element, clause: str, alone: bool, scope: Scope) -> Element:
    if element.where is not None:
        raise Fault(
            f"Pattern predicates are not allowed in a {clause} clause, but only in a MATCH", element.where
        )
    if isinstance(element.properties, tree.MapLiteral):
        for key in element.properties.keys:
            check_token(key, element.properties)
    elif element.properties is not None and clause == "MERGE":
        message = "Parameter maps cannot be used in `MERGE` patterns (use a literal map instead)"
        raise Fault(message, element.properties)
    checked = check_contents(element, scope)
    name = element.variable
    if isinstance(element, RelationshipPattern):
        if name is not None:
            scope.declare(name, RELATIONSHIP, element)
        _check_relationship(element, clause)
        return checked
    if element.labels is not None:
        _check_written_labels(element.labels, clause)
    if name is None:
        return checked
    if alone:
        scope.declare(name, NODE, element)
    elif (element.labels or element.properties) and scope.has(name):
        raise Fault(
            f"Can't create node `{name}` with labels or properties here. The variable is already declared in "
            "this context",
            element,
        )
    else:
        bind(name, NODE, element, scope)
    return checked


def _check_relationship(relationship: RelationshipPattern, clause: str) -> None:
    if relationship.length is not None:
        raise Fault(f"Variable length relationships cannot be used in {clause}", relationship)
    if not isinstance(relationship.types, tree.Label | tree.DynamicLabel):
        raise Fault(f"Exactly one relationship type must be specified for {clause}.", relationship)
    _check_written_labels(relationship.types, clause)
    if relationship.direction == "both" and clause == "CREATE":
        raise Fault("Only directed relationships are supported in CREATE", relationship)


def _check_written_labels(labels: tree.Labels, clause: str) -> None:
    if not is_plain(labels):
        raise Fault(f"Label expressions are not allowed in a {clause} clause, but only in a MATCH", labels)
    if any(isinstance(label, tree.DynamicLabel) and label.any for label in tree.walk(labels)):
        raise Fault(f"Dynamic labels using `$any()` are not allowed in {clause}.", labels)


def _items(items: tuple[SetItem, ...], scope: Scope) -> tuple[SetItem, ...]:
    return tuple(_item(item, scope) for item in items)


def _item(item: SetItem, scope: Scope) -> SetItem:
    if isinstance(item, tree.SetProperty):
        subject = expect(item.subject, ENTITY, scope)
        if isinstance(item.key, str):
            check_token(item.key, item)
        key = item.key if isinstance(item.key, str) else expect(item.key, STRING, scope)
        return replace(item, subject=subject, key=key, value=check(item.value, scope)[0])
    subject, actual = scope.use(item.subject.name, item.subject)
    require(actual, ENTITY if isinstance(item, tree.SetProperties) else NODE, subject)
    if isinstance(item, tree.SetProperties):
        return replace(item, subject=subject, value=expect(item.value, KEYED, scope))
    _check_written_labels(item.labels, "REMOVE" if item.remove else "SET")
    return replace(item, subject=subject, labels=check_labels(item.labels, scope))
