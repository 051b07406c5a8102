"""The ways to find an entity without coming from a neighbour, and what each costs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..syntax import tree
from ..syntax.tree import Expression
from .graph import alternatives
from .operators import Choice, HashJoin, IdSeek, IndexSeek, LookUp, Scan, SeekUnion
from .pipeline import Pipeline
from .statistics import Statistics
from .terms import Body, Operator, Slot, conjuncts, slots_used

if TYPE_CHECKING:
    from ...storage.catalog import Index

_FLIPPED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ON_TEXT = ("STARTS WITH", "ENDS WITH", "CONTAINS")
_EQUAL, _RANGE, _OTHER = 0.05, 0.3, 0.5  # The share of rows that a predicate is taken to keep.
_LIST_SIZE = 10


@dataclass(slots=True)
class Access:
    """Rows and cost are for each row that comes in. The unit of cost is reading one entity."""

    operator: Operator
    rows: float
    cost: float
    solved: Sequence[Expression] = ()  # Predicates that it makes true.
    counted: Sequence[Expression] = ()  # Predicates still to be tested, but allowed for in `rows`.


def selectivity(predicate: Expression, statistics: Statistics) -> float:
    match predicate:
        case tree.HasLabels(Slot(kind="NODE"), tree.Label(name)):
            return statistics.share(name)
        case tree.Binary("="):
            return _EQUAL
        case tree.Binary("<>") | tree.IsNull(negated=True):
            return 0.9
        case tree.Binary():
            return _RANGE
    return _OTHER


@dataclass(slots=True)
class _Facts:
    """What predicates say of one entity, by property. Each value comes with the predicate that gave it."""

    equal: dict[str, tuple[Choice, Expression]] = field(default_factory=dict)
    bounds: dict[tuple[str, str], tuple[Expression, Expression]] = field(default_factory=dict)
    present: set[str] = field(default_factory=set)
    textual: set[str] = field(default_factory=set)


class Finder:
    """`known` says whether an expression can be evaluated before `slot` is bound."""

    def __init__(
        self,
        slot: Slot,
        predicates: list[Expression],
        known: Callable[[Expression], bool],
        pipeline: Pipeline,
    ) -> None:
        assert slot.kind is not None
        self.slot, self.entity = slot, slot.kind
        self.predicates, self.known, self.pipeline = predicates, known, pipeline
        self.statistics = pipeline.planning.statistics
        self.labelled = [
            (names, predicate)
            for predicate in predicates
            if isinstance(predicate, tree.HasLabels)
            and predicate.subject is slot
            and (names := alternatives(predicate.labels))
        ]

    def best(self, hint: tree.Hint | None) -> Access:
        scan = min(self._scans(), key=_cost)
        options = [*self._seeks(self.predicates), *self._unions(), scan]
        options += self._joins(scan) if self.pipeline.steady else self._look_ups(scan)
        hinted = [option for option in options if hint is not None and _follows(option.operator, hint)]
        return replace(min(hinted, key=_cost), cost=0.0) if hinted else min(options, key=_cost)

    def _scans(self) -> Iterator[Access]:
        for names, predicate in self.labelled:
            rows = self.statistics.count_any(self.entity, names)
            yield Access(Scan(self.slot, names), rows, rows, [predicate])
        if not self.labelled:
            rows = self.statistics.count(self.entity)
            yield Access(Scan(self.slot, ()), rows, rows)

    def _seeks(self, predicates: list[Expression]) -> Iterator[Access]:
        for subject, operator, value, predicate in self._comparisons(predicates):
            match subject:
                case tree.FunctionCall("id" | "elementid" as name, (slot,)) if slot is self.slot:
                    if operator in ("=", "IN") and self.known(value):
                        ids = Choice(value, operator == "IN")
                        seek = IdSeek(self.slot, ids, name == "elementid")
                        yield Access(seek, _size(ids), _size(ids) / 4, counted=[predicate])
        facts = self._facts(predicates)
        for names, predicate in self.labelled:
            for index in self.statistics.indexes(self.entity, names[0]) if len(names) == 1 else ():
                if facts.present.issuperset(index.properties) and (access := self._seek(index, facts)):
                    yield replace(access, solved=[predicate, *access.solved])

    def _comparisons(
        self, predicates: list[Expression]
    ) -> Iterator[tuple[Expression, str, Expression, Expression]]:
        for predicate in predicates:
            if isinstance(predicate, tree.Binary):
                yield predicate.left, predicate.operator, predicate.right, predicate
                if predicate.operator in _FLIPPED:
                    yield predicate.right, _FLIPPED[predicate.operator], predicate.left, predicate
            elif isinstance(predicate, tree.IsNull) and predicate.negated:
                yield predicate.operand, "<>", tree.Literal(None), predicate

    def _facts(self, predicates: list[Expression]) -> _Facts:
        facts = _Facts()
        for subject, operator, value, predicate in self._comparisons(predicates):
            if not (isinstance(subject, tree.Property) and subject.subject is self.slot):
                continue
            key = subject.key
            facts.present.add(key)
            if operator in _ON_TEXT or (
                operator in _FLIPPED and isinstance(value, tree.Literal) and type(value.value) is str
            ):
                facts.textual.add(key)
            if not self.known(value):
                continue
            if operator == "=" or (operator == "IN" and key not in facts.equal):
                facts.equal[key] = Choice(value, operator == "IN"), predicate
            elif operator in _FLIPPED or operator == "STARTS WITH":
                facts.bounds[key, {"<": "upper", ">": "lower", "S": "prefix"}[operator[0]]] = value, predicate
        return facts

    def _seek(self, index: "Index", facts: _Facts) -> Access | None:
        if index.kind == "TEXT" and index.properties[0] not in facts.textual:
            return None
        equal: list[Choice] = []
        bounds: dict[str, Expression] = {}
        counted: list[Expression] = []
        for key in index.properties:
            if key not in facts.equal:
                for side in ("prefix",) if (key, "prefix") in facts.bounds else ("lower", "upper"):
                    if (key, side) in facts.bounds:
                        bounds[side] = facts.bounds[key, side][0]
                        counted.append(facts.bounds[key, side][1])
                break
            equal.append(facts.equal[key][0])
            counted.append(facts.equal[key][1])
        total = self.statistics.count(self.entity, index.labels[0])
        # Each property is taken to narrow the search by the same factor.
        rows = total * (self.statistics.rows_per_key(index) / total) ** (len(equal) / len(index.properties))
        for choice in equal:
            rows *= _size(choice)
        rows = min(rows * _RANGE ** len(bounds), total * (_OTHER if counted else 0.9))
        seek = IndexSeek(
            self.slot, index, tuple(equal), bounds.get("lower"), bounds.get("upper"), bounds.get("prefix")
        )
        return Access(seek, rows, rows, counted if seek.is_exact else (), counted)

    def _unions(self) -> Iterator[Access]:
        for predicate in self.predicates:
            if isinstance(predicate, tree.Or):
                best = [min(self._seeks(conjuncts(x)), key=_cost, default=None) for x in predicate.operands]
                seeks = [access for access in best if access is not None and access.counted]
                if len(seeks) == len(best):
                    bodies = tuple(Body((replace(x.operator, rows=x.rows),), (self.slot,)) for x in seeks)
                    rows = sum(access.rows for access in seeks)
                    yield Access(SeekUnion(self.slot, bodies), rows, rows, counted=[predicate])

    def _joins(self, scan: Access) -> Iterator[Access]:
        """A scan for each row would be quadratic. One scan into a table, probed by each row, is not."""
        for subject, operator, value, predicate in self._comparisons(self.predicates):
            if (
                operator == "="
                and slots_used(subject) == {self.slot}
                and slots_used(value)
                and self.known(value)
                and self.pipeline.planning.is_deterministic(subject)
            ):
                table = Body((replace(scan.operator, rows=scan.rows),), (subject, self.slot))
                cost = 2 + 1.5 * scan.cost / max(self.pipeline.rows, 2)
                yield Access(HashJoin(self.slot, table, value), 2, cost, scan.solved, [predicate])

    def _look_ups(self, scan: Access) -> Iterator[Access]:
        assert isinstance(scan.operator, Scan)
        labels, facts = scan.operator.labels, self._facts(self.predicates)
        equal = {key: fact for key, fact in facts.equal.items() if not fact[0].many}
        values = tuple(choice.value for choice, _ in equal.values())
        if len(labels) <= 1 and any(map(slots_used, values)):
            operator = LookUp(self.slot, next(iter(labels), None), tuple(equal), values)
            cost = 3 + scan.cost / max(self.pipeline.rows, 2)
            yield Access(operator, 2, cost, scan.solved, [predicate for _, predicate in equal.values()])


def _cost(access: Access) -> float:
    # An index wins over a table of about the same cost: it needs no memory.
    return access.cost * (4 if isinstance(access.operator, HashJoin) and access.cost < 4 else 1)


def _size(choice: Choice) -> int:
    if not choice.many:
        return 1
    return len(choice.value.items) if isinstance(choice.value, tree.ListLiteral) else _LIST_SIZE


def _follows(operator: Operator, hint: tree.Hint) -> bool:
    if hint.kind == "SCAN":
        return isinstance(operator, Scan)
    return (
        isinstance(operator, IndexSeek)
        and operator.index.labels == (hint.label,)
        and operator.index.properties == hint.properties
    )
