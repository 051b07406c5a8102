"""Patterns as a graph to be solved: nodes, the links between them, and predicates, in no order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..syntax import tree
from ..syntax.tree import Expression
from .binding import bind
from .operators import Resolve
from .pipeline import Pipeline
from .terms import Iteration, PathOf, Slot, conjuncts, slots_used


@dataclass(eq=False, slots=True)
class Hop:
    left: Slot
    right: Slot
    relationship: Slot
    direction: str
    types: tuple[str, ...]
    clause: object  # The links of one clause use no relationship twice.


@dataclass(eq=False, slots=True)
class Loop:
    """A variable-length relationship or a quantified path. `round` is a chain of hops."""

    left: Slot
    right: Slot
    relationship: Slot  # The list of all its relationships.
    round: "Graph"
    groups: dict[Slot, Slot]  # From a slot of the round to the list of its values.
    repetition: tree.Repetition
    clause: object

    @property
    def hops(self) -> list[Hop]:
        return [link for link in self.round.links if isinstance(link, Hop)]

    @property
    def types(self) -> tuple[str, ...]:
        each = [hop.types for hop in self.hops]
        return tuple(name for types in each for name in types) if all(each) else ()


Link = Hop | Loop


@dataclass(slots=True)
class Graph:
    pending: dict[Slot, None] = field(default_factory=dict)  # What it binds, in the order written.
    links: list[Link] = field(default_factory=list)
    predicates: list[Expression] = field(default_factory=list)
    paths: dict[Slot, PathOf] = field(default_factory=dict)
    hints: dict[Slot, tree.Hint] = field(default_factory=dict)


@dataclass(slots=True)
class Chain:
    """One path pattern of a graph."""

    pattern: tree.PathPattern
    nodes: list[Slot]
    links: list[Link]
    path: Slot | None = None


class GraphBuilder:
    """Adds clauses to `graph`, and their variables to the pipeline's names."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.graph = Graph()
        # A condition may name what is declared after it, so these are bound when the whole clause is known.
        self._conditions: list[tuple[Graph, dict[str, Slot], tree.Node]] = []

    def add(self, patterns: Sequence[tree.PathPattern], hints: Sequence[tree.Hint] = ()) -> list[Chain]:
        clause, names = object(), self.pipeline.names
        chains = [self._path(pattern, clause) for pattern in patterns]
        for graph, own, condition in self._conditions:
            graph.predicates += conjuncts(bind(condition, self.pipeline, names | own if own else names))
        self._conditions.clear()
        self.graph.hints |= {names[hint.variables[0]]: hint for hint in hints if hint.kind != "JOIN"}
        return chains

    def require(self, predicates: list[Expression]) -> None:
        """Add a WHERE. What it demands of every element of a path also prunes each round of its loops."""
        self.graph.predicates += predicates
        for predicate in predicates:
            if isinstance(predicate, Iteration) and predicate.form in ("all", "none"):
                for loop, elements in self._rounds_within(predicate):
                    loop.round.predicates.append(replace(predicate, sources=(tree.ListLiteral(elements),)))

    def _rounds_within(self, predicate: Iteration) -> Iterator[tuple[Loop, tuple[Slot, ...]]]:
        match predicate.sources[0]:
            case tree.FunctionCall("nodes" | "relationships" as part, (Slot() as p,)) if (
                p in self.graph.paths
            ):
                pieces = self.graph.paths[p].pieces
            case Slot() as trail:
                part, pieces = "relationships", (trail,)
            case _:
                return
        if (slots_used(replace(predicate, sources=())) & self.graph.pending.keys()) or (
            not self.pipeline.planning.is_deterministic(predicate)
        ):
            return
        for loop in self.graph.links:
            if isinstance(loop, Loop) and loop.relationship in pieces:
                if part == "nodes":
                    yield loop, (loop.hops[0].left, *(hop.right for hop in loop.hops))
                else:
                    yield loop, tuple(hop.relationship for hop in loop.hops)

    def _path(self, pattern: tree.PathPattern, clause: object) -> Chain:
        chain = Chain(pattern, *self._chain(pattern.elements, self.graph, None, clause))
        if pattern.variable is not None:
            path = chain.path = self.pipeline.names[pattern.variable] = Slot(pattern.variable)
            self.graph.pending[path] = None
            self.graph.paths[path] = PathOf(chain.nodes[0], tuple(link.relationship for link in chain.links))
        if pattern.where is not None:
            self._conditions.append((self.graph, {}, pattern.where))
        return chain

    def _chain(
        self, elements: Sequence[tree.PathElement], graph: Graph, own: dict[str, Slot] | None, clause: object
    ) -> tuple[list[Slot], list[Link]]:
        """`own` holds the variables of a round, and is None outside one."""
        nodes = [self._element(node, "NODE", graph, own) for node in elements[::2]]  # type: ignore[arg-type]
        links: list[Link] = []
        for left, element, right in zip(nodes, elements[1::2], nodes[1:]):
            if isinstance(element, tree.RelationshipPattern) and element.length is None:
                slot = self._element(element, "RELATIONSHIP", graph, own)
                links.append(Hop(left, right, slot, element.direction, _types(element.types), clause))
            else:
                links.append(self._loop(left, element, right, clause))
        graph.links += links
        return nodes, links

    def _loop(self, left: Slot, element: tree.PathElement, right: Slot, clause: object) -> Loop:
        name = None
        if isinstance(element, tree.RelationshipPattern):
            name, single = element.variable, replace(element, variable=None, length=None)
            element = tree.Group((tree.NodePattern(), single, tree.NodePattern()), None, element.length)
        assert isinstance(element, tree.Group) and element.repetition is not None
        names, trail = self.pipeline.names, Slot(name or "")
        round, own = Graph(), {}
        self._chain(element.elements, round, own, object())
        if element.where is not None:
            self._conditions.append((round, own, element.where))
        groups = {slot: Slot(variable) for variable, slot in own.items()}
        names.update((group.name, group) for group in groups.values())
        self.graph.pending.update(dict.fromkeys((trail, *groups.values())))
        if name in names:
            self.graph.predicates.append(tree.Binary("=", trail, names[name]))
        elif name is not None:
            names[name] = trail
        return Loop(left, right, trail, round, groups, element.repetition, clause)

    def _element(
        self,
        element: tree.NodePattern | tree.RelationshipPattern,
        kind: str,
        graph: Graph,
        own: dict[str, Slot] | None,
    ) -> Slot:
        slot = self._declare(element.variable, kind, graph, self.pipeline.names if own is None else own)
        labels = element.labels if isinstance(element, tree.NodePattern) else element.types
        conditions: list[Expression] = [tree.HasLabels(slot, labels)] if labels else []
        if isinstance(element.properties, tree.MapLiteral):
            properties = dict(zip(element.properties.keys, element.properties.values))
            conditions += [tree.Binary("=", tree.Property(slot, key), x) for key, x in properties.items()]
        if element.where is not None:
            conditions.append(element.where)
        self._conditions += [(graph, {} if own is None else own, condition) for condition in conditions]
        return slot

    def _declare(self, name: str | None, kind: str, graph: Graph, names: dict[str, Slot]) -> Slot:
        known = names.get(name or "") if name is not None else None
        if known is not None and known.found and known.kind == kind:
            return known
        slot = Slot(name or "", kind, found=True)
        if known is None:
            graph.pending[slot] = None
        else:
            self.pipeline.add(Resolve(slot, known, self.pipeline.planning.foreign_entities))
        if name is not None and names is self.pipeline.names:
            self.pipeline.rename(name, slot)
        elif name is not None:
            names[name] = slot
        return slot


def _types(labels: tree.Labels | None) -> tuple[str, ...]:
    return alternatives(labels) if labels else ()


def alternatives(labels: tree.Labels) -> tuple[str, ...]:
    """The names in `A` or `A|B`. Nothing for any other label expression."""
    operands = labels.operands if isinstance(labels, tree.AnyLabel) else (labels,)
    names = [operand.name for operand in operands if isinstance(operand, tree.Label)]
    return tuple(dict.fromkeys(names)) if len(names) == len(operands) else ()
