"""A list of operators under construction, with the names that are visible at its end."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from ..functions import Function
from ..syntax import tree
from .eagerness import with_barriers
from .operators import Filter, Project
from .pruning import pruned
from .statistics import Statistics
from .terms import Body, Current, Operator, Slot, slot_for

_MOST_ROWS = 1e30


@dataclass(slots=True)
class Planning:
    """What all the pipelines of one statement share."""

    statistics: Statistics
    functions: Mapping[str, Function]
    plan_query: Callable[[tree.Query, "Pipeline"], list[Slot]]  # Expressions hold queries in their turn.
    writes: bool
    foreign_entities: bool = False  # A procedure has been called, and may have given other versions.

    def is_deterministic(self, root: tree.Node) -> bool:
        calls = (node for node in tree.walk(root) if isinstance(node, tree.FunctionCall))
        return all(self.functions[call.name].deterministic for call in calls if call.name in self.functions)


@dataclass(slots=True)
class Pipeline:
    planning: Planning
    names: dict[str, Slot] = field(default_factory=dict)
    kept: dict[str, Slot] = field(default_factory=dict)  # Imports, which no projection hides.
    rows: float = 1.0
    # Whether nothing that it reads can be written between one of its runs and the next.
    steady: bool = True
    operators: list[Operator] = field(default_factory=list)

    def branch(self) -> "Pipeline":
        """An empty pipeline that starts from a row of this one."""
        return replace(self, names=dict(self.names), operators=[])

    def subquery(self) -> "Pipeline":
        return replace(self.branch(), steady=not self.planning.writes)

    def add(self, operator: Operator, factor: float = 1.0) -> None:
        self.rows = min(self.rows * factor, _MOST_ROWS)
        self.operators.append(replace(operator, rows=self.rows))

    def extend(self, branch: "Pipeline") -> None:
        self.operators += branch.operators
        self.rows = branch.rows

    def filter(self, predicates: Iterable[tree.Expression], selectivity: float = 0.5) -> None:
        if predicates := tuple(predicates):
            self.add(Filter(predicates), selectivity)

    def project(self, values: Mapping[str, tree.Expression]) -> dict[str, Slot]:
        """A slot for each value. One that is a slot already needs no other."""
        new = {name: slot_for(name, value) for name, value in values.items() if not isinstance(value, Slot)}
        if new:
            self.add(Project(tuple(new.values()), tuple(values[name] for name in new)))
        return {name: value if isinstance(value, Slot) else new[name] for name, value in values.items()}

    def take_up_matched(self, inner: "Pipeline") -> None:
        """What a procedure gave, and `inner` has matched, is from here on the transaction's own version."""
        matched = [name for name, slot in self.names.items() if inner.names.get(name, slot) is not slot]
        if self.planning.foreign_entities:
            for name, slot in self.project({name: Current(self.names[name]) for name in matched}).items():
                self.rename(name, slot)

    def rename(self, name: str, slot: Slot) -> None:
        self.names[name] = slot
        if name in self.kept:
            self.kept = self.kept | {name: slot}

    def body(self, outputs: Iterable[tree.Expression] = (), *, as_set: bool = False) -> Body:
        """With `as_set`, whoever runs it does not care how often a row comes."""
        outputs = tuple(outputs)
        operators = pruned(self.operators, outputs, as_set, self.planning.is_deterministic)
        if self.planning.writes:
            operators = with_barriers(operators, self.planning.functions)
        return Body(tuple(operators), outputs)
