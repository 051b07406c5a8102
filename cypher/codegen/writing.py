"""Code for the operators that change the graph."""

from collections.abc import Sequence

from ..planner import operators as op
from ..planner.terms import Operator, Slot
from ..runtime import writer
from ..syntax import tree
from .expressions import Expressions
from .source import row_of

_NO_PROPERTIES = tree.MapLiteral((), ())


def write_graph(source: Expressions, operator: Operator) -> None:
    match operator:
        case op.CreateNode(slot, labels, properties, merging):
            arguments = f"{_labels(source, labels)}, {source.value(properties or _NO_PROPERTIES)}, {merging}"
            source.line(f"{source.bind(slot)} = writer.create_node({arguments})")
        case op.CreateRelationship(slot, type, start, end, properties, merging):
            ends = f"{_type(source, type)}, {_end(source, start)}, {_end(source, end)}"
            arguments = f"{ends}, {source.value(properties or _NO_PROPERTIES)}, {merging}"
            source.line(f"{source.bind(slot)} = writer.create_relationship({arguments})")
        case op.SetProperty(subject, keys, values):
            entries = [(_key(source, key), source.value(value)) for key, value in zip(keys, values)]
            # Nothing is evaluated for a null subject.
            held = source.temporary()
            if len(entries) == 1:
                write = f"writer.set_property({held}, {', '.join(entries[0])})"
            else:
                write = f"writer.set_properties({held}, {{{', '.join(map(': '.join, entries))}}}, False)"
            source.line(f"if ({held} := {source.value(subject)}) is not None: {write}")
        case op.SetProperties(subject, value, replace):
            source.line(f"writer.set_properties({source.value(subject)}, {source.latest(value)}, {replace})")
        case op.SetLabels(subject, labels, remove):
            source.line(f"writer.set_labels({source.value(subject)}, {_labels(source, labels)}, {remove})")
        case _:
            assert isinstance(operator, op.Delete), operator
            source.line(f"writer.delete({source.value(operator.target)}, {operator.detach})")


def _labels(source: Expressions, labels: Sequence[tree.Labels]) -> str:
    return row_of(
        "*" + source.call(writer.label_tokens, source.value(label.expression))
        if isinstance(label, tree.DynamicLabel)
        else _type(source, label)
        for label in labels
    )


def _type(source: Expressions, type: tree.Labels) -> str:
    if isinstance(type, tree.Label):
        return source.constant(type.name)
    assert isinstance(type, tree.DynamicLabel), type
    return source.call(writer.type_token, source.value(type.expression))


def _key(source: Expressions, key: str | tree.Expression) -> str:
    return source.constant(key) if isinstance(key, str) else source.call(writer.token, source.value(key))


def _end(source: Expressions, node: Slot) -> str:
    if node.found and node.kind == "NODE":
        return f"{source.read(node)}.id"
    return f"writer.end_id({source.read(node)}, {source.constant(node.name)})"
