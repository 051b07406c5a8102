"""The order in which a graph is matched.

A *move* binds something more: it finds an entity, or follows a link from what is bound. After each move,
every predicate that has become answerable is tested. Each promising first move is completed greedily, and
the completion with the least estimated cost wins. Ties go to the order in which the query was written.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod

from ..syntax import tree
from ..syntax.tree import Expression
from .access import Access, Finder, selectivity
from .graph import Graph, Hop, Link, Loop, alternatives
from .operators import Endpoints, Expand, Leg, Project, Repeat, Step
from .pipeline import Pipeline
from .terms import IdOf, Iteration, Nested, Slot, slots_used

_FIRST_MOVES = 6
_LARGE_GRAPH = 40  # Entities. Beyond this only the best first move is completed.
_EXPAND_COST = 3  # Of opening a node's relationships.
_ROUNDS = 5  # What an unbounded repetition is taken to run for.
_REVERSED = {"out": "in", "in": "out", "both": "both"}


def solve(graph: Graph, pipeline: Pipeline) -> None:
    """Add operators that bind all that is pending in `graph`."""
    best = _Attempt(graph, pipeline.branch())
    rows, openings = best.pipeline.rows, best.moves()
    best.complete(openings)
    for first, opening in enumerate(openings[:_FIRST_MOVES] if len(graph.pending) <= _LARGE_GRAPH else ()):
        if first and opening.cost * rows < best.cost:
            attempt = _Attempt(graph, pipeline.branch())
            attempt.complete(attempt.moves()[first:])
            best = min(best, attempt, key=lambda each: each.cost)
    pipeline.extend(best.pipeline)


def best_access(slot: Slot, graph: Graph, pipeline: Pipeline) -> Access:
    return _Attempt(graph, pipeline.branch()).access(slot)


@dataclass(slots=True)
class _Move:
    cost: float  # These two are for each row that comes in.
    rows: float
    make: Callable[[], None]


class _Attempt:
    def __init__(self, graph: Graph, pipeline: Pipeline) -> None:
        self.graph, self.pipeline = graph, pipeline
        self.statistics = pipeline.planning.statistics
        self.pending = dict(graph.pending)
        self.links = list(graph.links)
        self.done: list[Link] = []
        self.cost = 0.0
        self.untested: dict[int, tuple[Expression, Collection[Slot]]] = {}
        self.about: dict[Slot, list[Expression]] = {}
        self.counted: set[int] = set()
        for predicate in graph.predicates:
            self._expect(predicate)
        self._test()

    def _expect(self, predicate: Expression) -> None:
        needs = slots_used(predicate)
        for slot in needs:
            self.about.setdefault(slot, []).append(predicate)
        if not self.pipeline.planning.is_deterministic(predicate):  # It is drawn once for each whole match.
            needs = self.graph.pending
        self.untested[id(predicate)] = predicate, needs

    def _known(self, expression: Expression) -> bool:
        return self.pending.keys().isdisjoint(slots_used(expression)) and (
            self.pipeline.planning.is_deterministic(expression)
        )

    def _test(self) -> None:
        for slot, path in self.graph.paths.items():
            if slot in self.pending and self._known(path):
                self.pipeline.add(Project((slot,), (path,)))
                del self.pending[slot]
        ready = [test for test, needs in self.untested.values() if self.pending.keys().isdisjoint(needs)]
        self._solved(ready)
        ready.sort(key=lambda test: any(isinstance(node, Nested) for node in tree.walk(test)))
        kept = prod(selectivity(test, self.statistics) for test in ready if id(test) not in self.counted)
        self.pipeline.filter(ready, kept)

    def _solved(self, predicates: Sequence[Expression]) -> None:
        for predicate in predicates:
            self.untested.pop(id(predicate), None)

    def _bound(self, *slots: Slot) -> None:
        for slot in slots:
            self.pending.pop(slot, None)

    def complete(self, moves: list[_Move]) -> None:
        """Make the first of these moves, and then the best one until none is left."""
        while moves:
            self.statistics.control.check()
            self.cost += moves[0].cost * self.pipeline.rows
            moves[0].make()
            self._test()
            moves = self.moves()

    def moves(self) -> list[_Move]:
        """The best comes first."""
        moves = [move for link in self.links if (move := self._follow(link))]
        # While a link can be followed, to start afresh pays only if that does not multiply the rows.
        moves += [move for move in self._starts() if not moves or move.cost <= 1]
        return sorted(moves, key=lambda move: move.cost + 2 * move.rows)

    def access(self, slot: Slot) -> Access:
        finder = Finder(slot, self.about.get(slot, []), self._known, self.pipeline)
        return finder.best(self.graph.hints.get(slot))

    def _starts(self) -> Iterator[_Move]:
        for slot in self.pending:
            if slot.kind is not None:
                access = self.access(slot)
                cost = access.cost * (1 if slot.kind == "NODE" else 1.5)
                rows = access.rows * self._kept(slot, (*access.solved, *access.counted)) if cost else 0
                yield _Move(cost, rows, partial(self._start, slot, access))

    def _kept(self, slot: Slot, allowed_for: Sequence[Expression] = ()) -> float:
        """The share of rows that will pass the tests which wait for `slot` alone."""
        return prod(
            selectivity(test, self.statistics)
            for test in self.about.get(slot, ())
            if id(test) in self.untested
            and not any(test is other for other in allowed_for)
            and all(needed is slot or needed not in self.pending for needed in self.untested[id(test)][1])
        )

    def _start(self, slot: Slot, access: Access) -> None:
        self.pipeline.add(access.operator, access.rows)
        self._solved(access.solved)
        self.counted.update(map(id, access.counted))
        self._bound(slot)

    def _follow(self, link: Link) -> _Move | None:
        if isinstance(link, Hop) and link.relationship not in self.pending:
            return _Move(0.0, 0.0, partial(self._endpoints, link))
        backwards = link.left in self.pending
        start, end = (link.right, link.left) if backwards else (link.left, link.right)
        if start in self.pending:
            return None
        into = end not in self.pending
        if isinstance(link, Hop):
            reached = self.statistics.degree(self._labels(start), link.types, link.direction)
            cost = _EXPAND_COST + (0 if into else reached)
        else:
            degree = prod(self.statistics.degree([], hop.types, hop.direction) for hop in link.hops)
            rounds = min(link.repetition.maximum or _ROUNDS, _ROUNDS)
            reached = sum(max(degree, 1) ** (count + 1) for count in range(rounds))
            cost = _EXPAND_COST * reached
        rows = min(reached / self.statistics.count("NODE"), 1.0) if into else reached
        make = self._expand if isinstance(link, Hop) else self._repeat
        kept = 1.0 if into else self._kept(end)
        return _Move(cost, rows * kept, partial(make, link, start, end, backwards, rows))  # type: ignore[arg-type]

    def _labels(self, node: Slot) -> list[str]:
        tests = [test for test in self.about.get(node, ()) if isinstance(test, tree.HasLabels)]
        return [test.labels.name for test in tests if isinstance(test.labels, tree.Label)]

    def _others(self, link: Link) -> tuple[Slot, ...]:
        """Take `link` off the list. Gives the relationships bound so far that it could run into."""
        others = tuple(
            other.relationship
            for other in self.done
            if other.clause is link.clause
            and not (link.types and other.types and set(link.types).isdisjoint(other.types))
        )
        self.links.remove(link)
        self.done.append(link)
        return others

    def _endpoints(self, hop: Hop) -> None:
        left_bound = hop.left not in self.pending
        right_bound = hop.right not in self.pending or hop.right is hop.left
        ends = IdOf(hop.left), IdOf(hop.right)
        operator = Endpoints(
            *ends, hop.relationship, hop.direction, left_bound, right_bound, self._others(hop)
        )
        rows = 1 / self.statistics.count("NODE") if left_bound or right_bound else 1
        self.pipeline.add(operator, rows * (2 if hop.direction == "both" else 1))
        self._bound(hop.left, hop.right)

    def _expand(self, hop: Hop, start: Slot, end: Slot, backwards: bool, rows: float) -> None:
        direction = _REVERSED[hop.direction] if backwards else hop.direction
        into, others = end not in self.pending, self._others(hop)
        self.pipeline.add(
            Expand(hop.relationship, IdOf(end), IdOf(start), direction, hop.types, into, others), rows
        )
        self._solved(_type_tests(hop, self.about.get(hop.relationship, [])))
        self._bound(hop.relationship, end)

    def _repeat(self, loop: Loop, start: Slot, end: Slot, backwards: bool, rows: float) -> None:
        leg, afterwards = plan_leg(loop, end, backwards, self.pending, self.pipeline)
        self.pipeline.add(Repeat(leg, IdOf(start), end not in self.pending, self._others(loop)), rows)
        self._bound(loop.relationship, end, *leg.groups)
        for predicate in afterwards:
            self._expect(predicate)


def _type_tests(hop: Hop, predicates: list[Expression]) -> list[Expression]:
    """Those that expanding by the hop's types makes true."""
    return [
        test
        for test in predicates
        if isinstance(test, tree.HasLabels)
        and test.subject is hop.relationship
        and hop.types
        and alternatives(test.labels) == hop.types
    ]


def plan_leg(
    loop: Loop, end: Slot, backwards: bool, pending: Collection[Slot], pipeline: Pipeline
) -> tuple[Leg, list[Expression]]:
    """Also gives the round's predicates that need a `pending` slot, restated for all rounds together."""
    groups = dict(loop.groups)
    local: list[Expression] = []
    afterwards: list[Expression] = []
    for predicate in loop.round.predicates:
        used = slots_used(predicate)
        if all(slot in loop.round.pending or slot not in pending for slot in used):
            local.append(predicate)
        else:
            slots = tuple(slot for slot in loop.round.pending if slot in used) or (loop.hops[0].relationship,)
            lists = tuple(groups.setdefault(slot, Slot()) for slot in slots)
            afterwards.append(Iteration("all", slots, lists, predicate))
    origin, far = loop.hops[0].left, loop.hops[-1].right
    if backwards:
        origin, far = far, origin
    inner = replace(pipeline.branch(), rows=1.0, steady=False)
    unbound = {slot: None for slot in loop.round.pending if slot is not origin}
    solve(Graph(unbound, loop.round.links, local), inner)
    body = inner.body((IdOf(far), *(hop.relationship for hop in loop.hops), *groups))
    step, repetition = Step(IdOf(origin), body, len(loop.hops)), loop.repetition
    lists = tuple(groups.values())
    leg = Leg(IdOf(end), loop.relationship, lists, step, repetition.minimum, repetition.maximum, backwards)
    return leg, afterwards
