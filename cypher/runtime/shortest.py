"""Shortest paths.

Between two given nodes, over single relationships, a breadth-first search runs from both ends until they
meet. Any other pattern is a sequence of legs, and is searched as a graph of *states* (leg, rounds so far,
node). One pass from the start finds each state's distance. Paths are then drawn backwards from an end, for
one length after another, entering only states that are near enough to the start. Conditions that distances
cannot express (no relationship twice, a bound on the rounds, a test on the whole path) are checked there.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from math import inf
from typing import Any, NamedTuple

from ...values.control import Control
from .errors import ExecutionFailed
from .memory import Hold, Memory
from .traversal import NODE_SIZE, Round, Step

State = tuple[int, int, int]
Edge = tuple[State, Round | None]  # Where it comes from. Passing from one leg to the next takes no round.
Found = Sequence[tuple[int, Sequence[Round]]]  # For each leg, its end and its rounds.

_END_SIZE = 40


class Way(NamedTuple):
    step: Step
    neighbours: Callable[[list[int]], Iterable[list[int]]] | None  # A quicker `ends`, if it has no tests.

    def ends(self, nodes: list[int]) -> Iterable[list[int]]:
        """Those of each node's rounds."""
        if self.neighbours is not None:
            return self.neighbours(nodes)
        return ([round[0] for round in self.step(node)] for node in nodes)


class Leg(NamedTuple):
    step: Step
    width: int
    minimum: int
    maximum: int | None
    admits: Callable[[int], bool] | None  # Whether it may end at a node.


@dataclass(slots=True)
class Route:
    legs: Sequence[Leg]
    finish: Callable[[Found], Iterable[Any]]  # Gives a path's row, unless the path fails a test.
    ways: tuple[Way, Way] | None  # There and back, if the search can come from both ends.
    count: int
    groups: bool
    distinct_ends: bool
    memory: Memory
    control: Control

    def rows(self, start: int, target: int | None) -> Iterator[Any]:
        if start == target and self.distinct_ends:
            raise ExecutionFailed(
                "The shortest path algorithm does not work when the start and end nodes are the same. "
                "Exclude such rows with a WHERE, or allow paths of length 0."
            )
        if self.ways is not None and target is not None and (start != target or not self.legs[0].minimum):
            met = accepted = False
            for rounds in self._meetings(self.ways, start, target):
                self.control.check()
                met = True
                for row in self.finish([(target, rounds)]):
                    yield row
                    if not self.groups:
                        return
                    accepted = True
            if accepted or not met:
                return
        search = _Search(self, start)
        for end in search.ends if target is None else search.ends.keys() & {target}:
            yield from self._best(search, end)

    def _meetings(self, ways: tuple[Way, Way], start: int, target: int) -> Iterator[list[Round]]:
        if start == target:
            yield []
            return
        hold, sides = Hold(self.memory), (_Side(ways[0], start), _Side(ways[1], target))
        length, met = 0, False
        while all(side.frontier for side in sides) and not met and length != self.legs[0].maximum:
            self.control.check()
            length += 1
            backwards = len(sides[1].frontier) < len(sides[0].frontier)
            own, other = sides[backwards], sides[not backwards]
            reached = []
            for node, ends in zip(own.frontier, own.way.ends(own.frontier)):
                reached.append(ends)
                if not other.parents.keys().isdisjoint(ends):
                    met = True
                    for end in filter(other.parents.__contains__, dict.fromkeys(ends)):
                        for near in own.ways_back(end, [node]):
                            for far in other.ways_back(end, other.parents[end]):
                                yield [*reversed(far), *near] if backwards else [*reversed(near), *far]
                hold.charge(_END_SIZE * len(ends))
            if not met:
                own.advance(reached, self.control)
                hold.charge(2 * NODE_SIZE * len(own.frontier) - _END_SIZE * sum(map(len, reached)))

    def _best(self, search: "_Search", end: int) -> Iterator[Any]:
        final, wanted = (len(self.legs), 0, end), self.count
        length = search.distance[final]
        while wanted and length <= search.longest and length < inf:
            accepted = False
            for found in search.paths(final, length):
                for row in self.finish(found):
                    yield row
                    accepted = True
                    if not self.groups and not (wanted := wanted - 1):
                        return
            wanted -= self.groups and accepted
            length = search.next_length


class _Side:
    """The search from one end. It keeps only nodes, and takes rounds again for those that are on a path."""

    def __init__(self, way: Way, origin: int) -> None:
        self.way = way
        self.frontier = [origin]
        self.parents: dict[int, list[int]] = {origin: []}
        self._rounds: dict[int, dict[int, list[Round]]] = {}  # From a node, by their ends.

    def advance(self, reached: list[list[int]], control: Control) -> None:
        """To the new nodes among those that each of the frontier has reached."""
        level: dict[int, list[int]] = {}
        for place, (node, ends) in enumerate(zip(self.frontier, reached), 1):
            if not place % 256:
                control.check()
            for end in ends:
                if end in level:
                    level[end].append(node)
                elif end not in self.parents:
                    level[end] = [node]
        self.parents.update(level)
        self.frontier = list(level)

    def ways_back(self, node: int, parents: list[int]) -> Iterator[list[Round]]:
        """Each way from `node`, through one of these parents, to the origin. The list is reused."""
        rounds: list[Round] = []
        if not parents:
            yield rounds
        stack = [self._arrivals(node, parents)]
        while stack:
            del rounds[len(stack) - 1 :]
            if (arrival := next(stack[-1], None)) is None:
                stack.pop()
                continue
            parent, round = arrival
            rounds.append(round)
            if self.parents[parent]:
                stack.append(self._arrivals(parent, self.parents[parent]))
            else:
                yield rounds

    def _arrivals(self, node: int, parents: list[int]) -> Iterator[tuple[int, Round]]:
        for parent in dict.fromkeys(parents):
            if parent not in self._rounds:
                by_end = self._rounds[parent] = {}
                for round in self.way.step(parent):
                    by_end.setdefault(round[0], []).append(round)
            for round in self._rounds[parent].get(node, ()):
                yield parent, round


class _Search:
    def __init__(self, route: Route, start: int) -> None:
        self._legs, self._control, self._hold = route.legs, route.control, Hold(route.memory)
        self._source: State = (0, 0, start)
        self._edges: dict[State, list[Edge]] = {self._source: []}  # Those that lead into each state.
        self.longest = sum(inf if leg.maximum is None else leg.maximum * leg.width for leg in self._legs)
        self.distance: dict[State, float] = {}
        self.ends: dict[int, None] = {}
        self.next_length: float = inf  # After `paths`: the least greater length that may have any.
        queue: list[tuple[int, State]] = [(0, self._source)]
        while queue:
            distance, state = heappop(queue)
            if state not in self.distance:
                self.distance[state] = distance
                for following, round in self._leaving(state, distance):
                    self._hold.charge(2 * NODE_SIZE)
                    self._edges.setdefault(following, []).append((state, round))
                    heappush(queue, (distance + _length(round), following))

    def _leaving(self, state: State, distance: int) -> Iterator[Edge]:
        """Rounds are counted only up to the minimum. The maximum is left to `paths`."""
        position, rounds, node = state
        if position == len(self._legs):
            self.ends[node] = None
            return
        leg = self._legs[position]
        if rounds == leg.minimum and (leg.admits is None or leg.admits(node)):
            yield (position + 1, 0, node), None
        if (leg.maximum is None or rounds < leg.maximum) and distance < self.longest:
            for round in leg.step(node):
                yield (position, min(rounds + 1, leg.minimum), round[0]), round

    def paths(self, final: State, length: float) -> Iterator[Found]:
        """The trails of exactly this length."""
        self.next_length, detour = inf, length > self.distance[final]
        used: set[int] = set()
        taken: list[Edge] = []
        counts = [0] * len(self._legs)
        stack = [iter(self._edges[final])]
        while stack:
            self._control.check()
            edge = next(stack[-1], None)
            if edge is None:
                stack.pop()
                if taken:
                    state, round = taken.pop()
                    if round is not None:
                        used.difference_update(round[1])
                        counts[state[0]] -= 1
                continue
            state, round = edge
            if round is not None:
                if counts[state[0]] == self._legs[state[0]].maximum or not used.isdisjoint(round[1]):
                    continue
                used.update(round[1])
                counts[state[0]] += 1
            taken.append(edge)
            least = len(used) + (self._distance_avoiding(state, used) if detour else self.distance[state])
            if least > length:
                self.next_length = min(self.next_length, least)
            elif state == self._source and len(used) == length:
                yield _by_leg(taken)
            stack.append(iter(self._edges[state] if least <= length else ()))

    def _distance_avoiding(self, origin: State, used: set[int]) -> float:
        """A* back to the start. Without it, a search for a path that does not exist would try every trail."""
        queue: list[tuple[float, float, int, State]] = [(self.distance[origin], 0, 0, origin)]
        settled: set[State] = set()
        while queue:
            self._control.check()
            _, _, travelled, state = heappop(queue)
            if state == self._source:
                return travelled
            if state not in settled:
                settled.add(state)
                for earlier, round in self._edges[state]:
                    if round is None or used.isdisjoint(round[1]):
                        further, left = travelled + _length(round), self.distance[earlier]
                        heappush(queue, (further + left, left, further, earlier))
        return inf


def _length(round: Round | None) -> int:
    return 0 if round is None else len(round[1])


def _by_leg(backwards: list[Edge]) -> Found:
    found: list[tuple[int, list[Round]]] = []
    rounds: list[Round] = []
    for (_, _, node), round in reversed(backwards):
        if round is None:
            found.append((node, rounds))
            rounds = []
        else:
            rounds.append(round)
    return found
