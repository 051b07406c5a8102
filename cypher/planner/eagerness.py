"""Where rows must be held back.

Cypher's meaning is that each clause finishes before the next begins. Streaming rows through all clauses at
once gives the same result unless one operator writes what another reads. Only between two such operators is
an `Eager` placed. What is read or written is an *aspect* and a name, such as ("property", "age").
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, takewhile

from ..functions import Function
from ..syntax import tree
from . import operators as op
from .terms import Operator, Slot, is_plain

Effect = tuple[str, str | None]  # The name None stands for any.

# NODE and RELATIONSHIP: which entities exist, by label or type. "life": that a bound one is not yet deleted.
_LIFE: Effect = ("life", None)
_CONTENTS: tuple[Effect, ...] = (("property", None), ("label", None), _LIFE)
_EVERYTHING: tuple[Effect, ...] = (*_CONTENTS, ("NODE", None), ("RELATIONSHIP", None))
# These functions do not look inside the entities that they are given.
_BLIND = frozenset(
    {"id", "elementid", "type", "startnode", "endnode", "nodes", "relationships", "length", "size"}
    | {"head", "last", "tail", "reverse", "range", "coalesce"}
)
_FUNCTION_READS = {"labels": ("label", None), "keys": ("property", None), "properties": ("property", None)}

_BARRIERS = (op.Sort, op.Aggregation, op.InTransactions)
_KEEP_ONE_ROW = (op.Project, op.Filter, op.Resolve, op.Distinct, op.Slice, op.Sort, op.CountStore)
_KEEP_ONE_ROW += (op.Foreach, op.Perform, *op.WRITES)


def with_barriers(operators: list[Operator], functions: Mapping[str, Function]) -> list[Operator]:
    result: list[Operator] = []
    read, written = _Effects(), _Effects()  # By the operators that are still running.
    one_row = True
    for position, operator in enumerate(operators):
        nodes = list(tree.walk(operator))
        reads = [effect for node in nodes for effect in _reads(node, functions)]
        writes = [effect for node in nodes for effect in _writes(node)]
        coming = writes
        if _is_assignment(operator) and not (result and _is_assignment(result[-1])):
            # A barrier goes before the items of a SET if it can, so that each row does them all in turn.
            items = takewhile(_is_assignment, islice(operators, position, None))
            coming = [effect for item in items for effect in _writes(item)]
        # Batches cannot disturb what comes before them, which goes on reading the first snapshot.
        if not isinstance(operator, op.InTransactions) and (read.meet(coming) or written.meet(reads)):
            result.append(op.Eager(rows=result[-1].rows))
            read, written = _Effects(), _Effects()
        result.append(operator)
        if isinstance(operator, _BARRIERS):
            read, written = _Effects(), _Effects()
        elif not (one_row and (_keeps_one_row(operator) or writes or _is_stable(operator))):
            read.add(reads)
            written.add(writes)
        one_row = (one_row and _keeps_one_row(operator)) or (
            isinstance(operator, op.Aggregation) and not operator.keys
        )
    return result


def _is_assignment(operator: Operator) -> bool:
    return isinstance(operator, op.SetProperty | op.SetProperties | op.SetLabels)


def _keeps_one_row(operator: Operator) -> bool:
    match operator:
        case op.IdSeek(ids=ids):
            return not ids.many
        case op.IndexSeek():
            return operator.is_unique
        case op.Call(procedure=procedure):
            return not procedure.columns
    return isinstance(operator, _KEEP_ONE_ROW)


def _is_stable(operator: Operator) -> bool:
    """Whether it settles what it will give as it starts. So does any operator that writes."""
    return isinstance(operator, op.Unwind) or (isinstance(operator, op.Scan) and len(operator.labels) <= 1)


class _Effects:
    def __init__(self) -> None:
        self._names: dict[str, set[str | None]] = {}

    def add(self, effects: Iterable[Effect]) -> None:
        for aspect, name in effects:
            self._names.setdefault(aspect, set()).add(name)

    def meet(self, effects: Iterable[Effect]) -> bool:
        return any(
            (names := self._names.get(aspect)) and (name is None or None in names or name in names)
            for aspect, name in effects
        )


def _names(labels: Iterable[tree.Node]) -> Iterator[str | None]:
    for node in (node for root in labels for node in tree.walk(root, lambda x: isinstance(x, tree.Labels))):
        if isinstance(node, tree.Label):
            yield node.name
        elif isinstance(node, tree.DynamicLabel | tree.Wildcard):
            yield None


def _reads(node: tree.Node, functions: Mapping[str, Function]) -> Iterable[Effect]:
    match node:
        case op.Scan(Slot(kind=str(kind)), labels):
            return _finding(kind, labels)
        case op.IndexSeek(index=index):
            return [*_finding(index.entity, index.labels), *(("property", key) for key in index.properties)]
        case op.LookUp(Slot(kind=str(kind)), label, properties):
            return [*_finding(kind, (label,) if label else ()), *(("property", key) for key in properties)]
        case op.IdSeek(Slot(kind=str(kind))):
            return _finding(kind, ())
        case op.CountStore(entity=entity, label=label):
            return _finding(entity, () if label is None else (label,))
        case op.Expand(types=types):
            return _finding("RELATIONSHIP", types)
        case op.Call():
            return _EVERYTHING
        case op.Resolve(refetch=True) | op.CreateRelationship() | op.SetProperty() | op.SetLabels():
            return [_LIFE]
        case op.SetProperties(value=value):
            return [_LIFE] if is_plain(value) else [_LIFE, ("property", None)]
        case tree.Property(subject, key) if not is_plain(subject):
            return [_LIFE, ("property", key)]
        case tree.Subscript(subject) | tree.MapProjection(subject, True) if not is_plain(subject):
            return [_LIFE, ("property", None)]
        case tree.HasLabels(labels=labels):
            return [_LIFE, *(("label", name) for name in _names([labels]))]
        case tree.FunctionCall(name, arguments) if name not in _BLIND and not all(map(is_plain, arguments)):
            if name in _FUNCTION_READS:
                return [_LIFE, _FUNCTION_READS[name]]
            return _EVERYTHING if functions[name].needs_context else _CONTENTS
    return ()


def _finding(kind: str, labels: tuple[str, ...]) -> list[Effect]:
    labelled = [("label", label) for label in labels] if kind == "NODE" else []
    return [_LIFE, *labelled, *((kind, label) for label in labels or (None,))]


def _writes(node: tree.Node) -> Iterable[Effect]:
    match node:
        case op.CreateNode(labels=labels):
            return [("NODE", name) for name in ("", *_names(labels))]
        case op.CreateRelationship(type=type):
            return [("RELATIONSHIP", name) for name in _names([type])]
        case op.SetProperty(keys=keys):
            return [("property", key if isinstance(key, str) else None) for key in keys]
        case op.SetProperties(value=tree.MapLiteral(keys), replace=False):
            return [("property", key) for key in keys]
        case op.SetProperties():
            return [("property", None)]
        case op.SetLabels(labels=labels):
            return [("label", name) for name in _names(labels)]
        case op.Delete():
            return [_LIFE]
        case op.Call(procedure=procedure) if procedure.mode in ("WRITE", "SCHEMA"):
            return _EVERYTHING
    return ()
