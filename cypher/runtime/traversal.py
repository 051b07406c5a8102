"""Repeating a step: variable-length relationships and quantified paths.

A *step* takes a node's id and gives its *rounds*: (far node's id, relationship ids, *what the round binds).
"""

from collections.abc import Callable, Iterator
from math import inf
from typing import Any

from .memory import Hold, Memory

Round = tuple[Any, ...]
Step = Callable[[int], Iterator[Round]]

NODE_SIZE = 200  # Bytes that a search keeps for each node that it has seen.


def trails(
    step: Step, start: int, minimum: int, maximum: int | None, used: set[int]
) -> Iterator[tuple[int, list[Round]]]:
    """The end and the rounds of each walk that uses no relationship twice. The list is reused."""
    rounds: list[Round] = []
    if minimum == 0:
        yield start, rounds
    stack = [] if maximum == 0 else [step(start)]
    while stack:
        for round in stack[-1]:
            if used.isdisjoint(round[1]):
                rounds.append(round)
                if len(rounds) >= minimum:
                    yield round[0], rounds
                if len(rounds) != maximum:
                    used.update(round[1])
                    stack.append(step(round[0]))
                    break
                rounds.pop()
        else:
            stack.pop()
            if rounds:
                used.difference_update(rounds.pop()[1])


def reachable(
    step: Step, start: int, minimum: int, maximum: int | None, undirected: bool, memory: Memory
) -> Iterator[int]:
    """The ends of `trails`, once each, for a step of one relationship and a minimum of 0 or 1.

    A shortest walk to another node is a trail. The start is an end only if it lies on a cycle; without
    directions, that shows as two branches of the search meeting.
    """
    hold, limit = Hold(memory), inf if maximum is None else maximum
    start_given = minimum == 0
    if start_given:
        yield start
    seen: dict[int, tuple[int, Any]] = {start: (0, None)}  # Depth, and the first relationship on the way.
    frontier, depth = [start], 0
    while frontier and depth < limit:
        current, frontier, depth = frontier, [], depth + 1
        for node in current:
            branch = seen[node][1]
            for round in step(node):
                end = round[0]
                if end not in seen:
                    seen[end] = depth, branch or round[1]
                    frontier.append(end)
                    yield end
                elif not start_given:
                    if end == start:
                        start_given = round[1] != branch
                    elif undirected:
                        start_given = seen[end][1] != (branch or round[1]) and depth + seen[end][0] <= limit
                    if start_given:
                        yield start
        hold.charge(NODE_SIZE * len(frontier))
