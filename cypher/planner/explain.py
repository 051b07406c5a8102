"""A plan as EXPLAIN and PROFILE show it: Bolt's tree of maps, with Neo4j's names for the operators."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..syntax import tree
from . import operators as op
from .terms import Body, IdOf, Iteration, Nested, Operator, PathOf, Slot

Description = dict[str, Any]

_HEADER = {"version": "5", "planner": "COST", "runtime": "COMPILED"}
_LONGEST_DETAILS = 400
_STORE_OPERATORS = (op.Scan, op.IdSeek, op.IndexSeek, op.LookUp, op.CountStore, op.Expand, *op.WRITES)
_ARROWS = {"out": ("-", "->"), "in": ("<-", "-"), "both": ("-", "-")}
_NAMES = {
    op.SeekUnion: "Union",
    op.HashJoin: "ValueHashJoin",
    op.LookUp: "TransientIndexSeek",
    op.Resolve: "Resolve",
    op.Project: "Projection",
    op.LoadCsv: "LoadCSV",
    op.Call: "ProcedureCall",
    op.Aggregation: "EagerAggregation",
    op.Endpoints: "ProjectEndpoints",
    op.Shortest: "ShortestPath",
    op.Perform: "SubqueryForeach",
    op.InTransactions: "TransactionApply",
    op.CreateNode: "Create",
    op.CreateRelationship: "Create",
    op.SetProperties: "SetPropertiesFromMap",
}


def describe(body: Body, columns: Iterable[str], counts: Mapping[Operator, int] | None = None) -> Description:
    """With `counts`, the rows that each operator gave. A database hit is one entity read or written."""
    describer = _Describer(counts)
    last = [None, *(operator for operator, _ in _unfolded(body))][-1]
    name = "ProduceResults" if columns else "EmptyResult"
    root = describer.node(name, ", ".join(columns), list(columns), describer.chain(body), last)
    root["args"] |= _HEADER
    return root


def describe_command(name: str) -> Description:
    return {"operatorType": name, "args": dict(_HEADER), "identifiers": [], "children": []}


class _Describer:
    def __init__(self, counts: Mapping[Operator, int] | None) -> None:
        self._counts = counts

    def node(
        self,
        name: str,
        details: str,
        identifiers: list[str],
        children: list[Description],
        rows_of: Operator | None,
        hits: bool = False,
    ) -> Description:
        arguments = {
            "Details": details[:_LONGEST_DETAILS],
            "EstimatedRows": float(rows_of.rows if rows_of else 1),
        }
        node = {"operatorType": name, "args": arguments, "identifiers": identifiers, "children": children}
        if self._counts is not None:
            rows = self._counts[rows_of] if rows_of else 1
            node |= {"rows": rows, "dbHits": rows * hits}
            arguments |= {"Rows": rows, "DbHits": rows * hits}
        return node

    def chain(self, body: Body) -> list[Description]:
        """The description of its last operator, if it has any."""
        below: list[Description] = []
        names: list[str] = []
        for operator, columnar in _unfolded(body):
            parts = list(tree.walk(operator, lambda node: not isinstance(node, Body)))
            bodies = [part for part in parts if isinstance(part, Body)]
            names = list(
                dict.fromkeys([*names, *(x.name for x in parts if isinstance(x, Slot) and _named(x))])
            )
            children = below + [child for inner in bodies for child in self.chain(inner)]
            while len(children) > 2:  # Clients draw no more than two.
                children[-2:] = [self.node("Subplans", "", names, children[-2:], operator)]
            hits = isinstance(operator, _STORE_OPERATORS)
            below = [self.node(_name(operator), _details(operator), names, children, operator, hits)]
            if columnar:
                below[0]["args"]["PipelineInfo"] = "Columnar"
        return below


def _unfolded(body: Body) -> Iterator[tuple[Operator, bool]]:
    """Each operator, and whether it works on columns."""
    for operator in body.operators:
        if isinstance(operator, op.Columnar):
            yield from ((each, each in operator.steps) for each in (*operator.seed, *operator.steps))
        else:
            yield operator, False


def _named(slot: Slot) -> bool:
    return bool(slot.name) and not slot.name.startswith(" ")


def _name(operator: Operator) -> str:
    match operator:
        case op.Scan(Slot(kind="NODE"), labels):
            return ("AllNodesScan", "NodeByLabelScan", "UnionNodeByLabelsScan")[min(len(labels), 2)]
        case op.Scan(_, types):
            return "DirectedRelationshipTypeScan" if types else "DirectedAllRelationshipsScan"
        case op.IdSeek(slot, _, element_ids):
            return f"{_entity(slot.kind)}By{'Element' * element_ids}IdSeek"
        case op.IndexSeek(slot, index, equal, lower, upper, prefix):
            manner = "SeekByRange" if lower or upper or prefix else "Seek" if equal else "Scan"
            return f"{_entity(slot.kind)}{'Unique' * bool(index.constraint and equal)}Index{manner}"
        case op.CountStore(entity=entity):
            return f"{entity.title()}CountFromCountStore"
        case op.Expand(into=into):
            return f"Expand({'Into' if into else 'All'})"
        case op.Repeat(into=into, pruned=pruned):
            return f"VarLengthExpand({'Pruning,BFS,' * pruned}{'Into' if into else 'All'})"
        case op.Sort(limit=limit, ranked_by=index):
            return "Sort" if limit is None else "Top" if index is None else "PartialTop"
        case op.Slice(limit=limit):
            return "Skip" if limit is None else "Limit"
        case op.Apply(optional=True):
            return "OptionalApply"
        case op.SetLabels(remove=True):
            return "RemoveLabels"
        case op.Delete(detach=True):
            return "DetachDelete"
    return _NAMES.get(type(operator), type(operator).__name__)


def _entity(kind: str | None) -> str:
    return "Node" if kind == "NODE" else "DirectedRelationship"


def _details(operator: Operator) -> str:
    match operator:
        case op.Scan(slot, labels):
            return _text(slot) + _tags(labels)
        case op.IndexSeek(slot, index, equal):
            tests = " AND ".join(f"{key} = {_text(value)}" for key, value in zip(index.properties, equal))
            where = f" WHERE {tests}" if operator.is_exact else ""
            return (
                f"{index.kind} INDEX {_text(slot)}{_tags(index.labels)}({', '.join(index.properties)}){where}"
            )
        case op.LookUp(slot, label, properties):
            return f"{_text(slot)}{_tags([label] if label else [])}({', '.join(properties)})"
        case op.CountStore(slot, _, label):
            return f"count({_tags([label] if label else [])}) AS {_text(slot)}"
        case op.Expand(relationship, end, start, direction, types):
            return _link(start, _text(relationship) + _tags(types), end, direction)
        case op.Endpoints(left, right, relationship, direction):
            return _link(left, _text(relationship), right, direction)
        case op.Repeat(leg, start):
            return f"({_text(start)}){_leg(leg)}"
        case op.Shortest(legs, start=start):
            return f"({_text(start)}){''.join(map(_leg, legs))}"
        case op.Filter(predicates):
            return _joined(predicates, " AND ")
        case op.Project(slots, values) | op.Aggregation(slots, values):
            keys = list(map(_text, operator.keys)) if isinstance(operator, op.Aggregation) else []
            return ", ".join(
                keys + [f"{_text(value)} AS {_text(slot)}" for slot, value in zip(slots, values)]
            )
        case op.Unwind(slot, source) | op.LoadCsv(slot, source=source) | op.Foreach(slot, source):
            return f"{_text(source)} AS {_text(slot)}"
        case op.Call(_, columns, procedure, arguments):
            return f"{procedure.name}({_joined(arguments)}) :: ({', '.join(columns)})"
        case op.SetProperty(subject, keys, values):
            targets = [
                tree.Property(subject, k) if isinstance(k, str) else tree.Subscript(subject, k) for k in keys
            ]
            return ", ".join(f"{_text(target)} = {_text(value)}" for target, value in zip(targets, values))
    return _joined(child for child in tree.children(operator) if not isinstance(child, Body | Operator))


def _tags(names: Iterable[str]) -> str:
    return f":{joined}" if (joined := "|".join(names)) else ""


def _link(left: IdOf, inside: str, right: IdOf, direction: str) -> str:
    before, after = _ARROWS[direction]
    return f"({_text(left)}){before}[{inside}]{after}({_text(right)})"


def _leg(leg: op.Leg) -> str:
    maximum = "" if leg.maximum is None else leg.maximum
    return f"-[{_text(leg.trail)}*{leg.minimum}..{maximum}]-({_text(leg.end)})"


def _joined(nodes: Iterable[tree.Node], joiner: str = ", ") -> str:
    return joiner.join(map(_text, nodes))


def _text(node: tree.Node) -> str:
    """Close enough to Cypher to be recognised."""
    match node:
        case Slot(name):
            return name if _named(node) else "anon"
        case IdOf(inner) | op.Choice(inner):
            return _text(inner)
        case tree.Literal(value):
            return repr(value) if isinstance(value, str) else "null" if value is None else str(value).lower()
        case tree.Parameter(name):
            return f"${name}"
        case tree.Label(name):
            return name
        case tree.Property(subject, key):
            return f"{_text(subject)}.{key}"
        case tree.Subscript(subject, index):
            return f"{_text(subject)}[{_text(index)}]"
        case tree.Binary(operator, left, right):
            operands = (f"({_text(x)})" if isinstance(x, tree.Binary) else _text(x) for x in (left, right))
            return f" {operator} ".join(operands)
        case tree.And(operands) | tree.Or(operands) | tree.Xor(operands):
            return f"({_joined(operands, f' {type(node).__name__.upper()} ')})"
        case tree.Not(operand):
            return f"NOT {_text(operand)}"
        case tree.IsNull(operand, negated):
            return f"{_text(operand)} IS {'NOT ' * negated}NULL"
        case tree.HasLabels(subject, labels):
            return f"{_text(subject)}:{_text(labels)}"
        case tree.AnyLabel(operands):
            return _joined(operands, "|")
        case tree.ListLiteral(items):
            return f"[{_joined(items)}]"
        case tree.MapLiteral(keys, values):
            return "{" + ", ".join(f"{key}: {_text(value)}" for key, value in zip(keys, values)) + "}"
        case tree.FunctionCall(name, arguments, distinct) | tree.Aggregate(name, arguments, distinct):
            inside = _joined(arguments) or "*" * isinstance(node, tree.Aggregate)
            return f"{name}({'DISTINCT ' * distinct}{inside})"
        case tree.SortKey(expression, descending):
            return f"{_text(expression)} {'DESC' if descending else 'ASC'}"
        case Nested(kind):
            return kind + " { ... }"
    name = (
        node.form
        if isinstance(node, Iteration)
        else "path"
        if isinstance(node, PathOf)
        else type(node).__name__
    )
    return f"{name}({_joined(tree.children(node))})"
