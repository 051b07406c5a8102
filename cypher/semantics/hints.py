"""Checks `USING` hints. None changes a result, but one that cannot apply is not passed over in silence."""

from ..syntax import tree
from ..syntax.notifications import JOIN_HINT
from ..syntax.source import Fault
from .scope import Scope
from .types import ENTITY, NODE, require


def check_hints(clause: tree.Match, scope: Scope) -> None:
    for hint in clause.hints:
        for name in hint.variables:
            require(scope.use(name, hint)[1], NODE if hint.kind == "JOIN" else ENTITY, hint)
        written = scope.environment.written(hint)
        if hint.kind == "JOIN":
            scope.environment.notify(JOIN_HINT, written, hint)
            continue
        labels, keys = _tested(hint.variables[0], clause)
        missing = [name for name in hint.properties if name not in keys]
        if hint.label not in labels or missing:
            name = missing[0] if hint.label in labels else hint.label
            raise Fault(f"Cannot use the hint `{written}`: its MATCH does not test `{name}`.", hint)


def _tested(variable: str, clause: tree.Match) -> tuple[set[str], set[str]]:
    """The labels or types, and the keys, that the clause names for this variable."""
    expressions: list[tree.Labels | None] = []
    keys: set[str] = set()
    for node in tree.walk(clause):
        match node:
            case tree.Property(tree.Variable(name), key) if name == variable:
                keys.add(key)
            case tree.Subscript(tree.Variable(name), tree.Literal(str(key))) if name == variable:
                keys.add(key)
            case tree.HasLabels(tree.Variable(name), labels) if name == variable:
                expressions.append(labels)
            case tree.NodePattern(name, labels, properties) | tree.RelationshipPattern(
                name, _, labels, _, properties
            ) if name == variable:
                expressions.append(labels)
                keys.update(properties.keys if isinstance(properties, tree.MapLiteral) else ())
    nodes = (node for labels in filter(None, expressions) for node in tree.walk(labels))
    return {node.name for node in nodes if isinstance(node, tree.Label)}, keys
