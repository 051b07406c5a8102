"""MATCH with shortest paths, by `shortestPath()` or by a selector such as `ANY SHORTEST`.

The rest of the clause and the route's start are matched first. Each predicate on the route then goes as
deep as it can: into a step, onto the node between two legs, or else onto the finished path.
"""

from dataclasses import replace

from ..syntax import tree
from ..syntax.tree import Expression
from .binding import bind
from .graph import Chain, Graph, GraphBuilder, Hop, Link, Loop
from .matching import best_access, plan_leg, solve
from .operators import Leg, Project, Shortest
from .pipeline import Pipeline
from .terms import IdOf, Slot, conjuncts, slots_used

_FEW = 2  # A far end with no more candidates than this is found first, so that the search can stop at it.


def is_route(pattern: tree.PathPattern) -> bool:
    return len(pattern.elements) > 1 and (pattern.shortest is not None or pattern.selector is not None)


def plan_routes(clause: tree.Match, pipeline: Pipeline) -> None:
    builder = GraphBuilder(pipeline)
    routes = [chain for chain in builder.add(clause.patterns, clause.hints) if is_route(chain.pattern)]
    graph = builder.graph
    inside = {slot for route in routes for slot in _interior(route) if slot in graph.pending}
    where = conjuncts(bind(clause.where, pipeline))
    # A selector chooses before WHERE filters. A test on the ends alone gives the same before as after.
    selective = any(route.pattern.selector for route in routes)
    afterwards = [test for test in where if selective and slots_used(test) & inside]
    builder.require([test for test in where if not any(test is late for late in afterwards)])

    turned = [_starts_on_the_right(route, graph, pipeline) for route in routes]
    for route, backwards in zip(routes, turned):
        start, end = (route.nodes[-1], route.nodes[0]) if backwards else (route.nodes[0], route.nodes[-1])
        alone = route.pattern.selector is not None and len(clause.patterns) == 1
        if alone and end is not start and _rows(end, graph, pipeline) > _FEW:
            inside.add(end)
    rest = Graph(
        {slot: None for slot in graph.pending if slot not in inside},
        [link for link in graph.links if not any(link in route.links for route in routes)],
        _take(graph.predicates, inside, set()),
        {slot: path for slot, path in graph.paths.items() if slot not in inside},
        graph.hints,
    )
    solve(rest, pipeline)
    for route, backwards in zip(routes, turned):
        _plan_route(route, backwards, graph, inside, pipeline)
    pipeline.filter(afterwards)


def _interior(route: Chain) -> list[Slot]:
    ends = route.nodes[0], route.nodes[-1]
    slots = [node for node in route.nodes if node not in ends]
    for link in route.links:
        slots += [link.relationship, *(link.groups.values() if isinstance(link, Loop) else ())]
    return slots if route.path is None else [*slots, route.path]


def _rows(node: Slot, graph: Graph, pipeline: Pipeline) -> float:
    return best_access(node, graph, pipeline).rows if node in graph.pending else 0


def _starts_on_the_right(route: Chain, graph: Graph, pipeline: Pipeline) -> bool:
    return _rows(route.nodes[-1], graph, pipeline) < _rows(route.nodes[0], graph, pipeline)


def _take(predicates: list[Expression], pending: set[Slot], allowed: set[Slot]) -> list[Expression]:
    """Remove and give the predicates that need no pending slot but those allowed."""
    taken: list[Expression] = []
    left: list[Expression] = []
    for predicate in predicates:
        (taken if slots_used(predicate) & pending <= allowed else left).append(predicate)
    predicates[:] = left
    return taken


def _as_loop(link: Link, predicates: list[Expression], pending: set[Slot]) -> Loop:
    """A single relationship is a loop of exactly one round."""
    if isinstance(link, Loop):
        return link
    first, last = Slot("", "NODE", found=True), Slot("", "NODE", found=True)
    unbound = (first, last, link.relationship) if link.relationship in pending else (first, last)
    tests = _take(predicates, pending, {link.relationship})
    round = Graph(dict.fromkeys(unbound), [replace(link, left=first, right=last)], tests)
    return Loop(link.left, link.right, Slot(), round, {}, tree.Repetition(1, 1), link.clause)


def _plan_route(route: Chain, backwards: bool, graph: Graph, pending: set[Slot], pipeline: Pipeline) -> None:
    order = slice(None, None, -1 if backwards else 1)
    start, *stops = route.nodes[order]
    target = None if stops[-1] in pending else stops[-1]
    predicates, finish = graph.predicates, pipeline.branch()
    loops = [_as_loop(link, predicates, pending) for link in route.links[order]]
    legs: list[Leg] = []
    bound: list[Slot] = []
    for link, loop, stop in zip(route.links[order], loops, stops):
        if stop not in pending or stop in bound:
            again, stop = stop, Slot("", "NODE", found=True)
            pending.add(stop)
            if loop is not loops[-1] or target is None:
                predicates.append(tree.Binary("=", stop, again))
        leg, afterwards = plan_leg(loop, stop, backwards, pending, pipeline)
        tests = _take(predicates, pending, {stop})
        legs.append(replace(leg, test=tree.And(tuple(tests)) if tests else None))
        predicates += afterwards
        pending.update(leg.groups)
        bound += [stop, leg.trail, *leg.groups]
        if isinstance(link, Hop) and link.relationship in pending:
            finish.add(Project((link.relationship,), (tree.Subscript(leg.trail, tree.Literal(0)),)))
            bound.append(link.relationship)
    if route.path is not None:
        finish.add(Project((route.path,), (graph.paths[route.path],)))
        bound.append(route.path)
    finish.filter(_take(predicates, pending, set(bound)))

    selector = route.pattern.selector or tree.Selector(
        "GROUPS" if route.pattern.shortest == "all" else "ANY", 1
    )
    reverse = None
    if target is not None and len(legs) == legs[0].step.width == selector.count == 1 and legs[0].minimum <= 1:
        reverse = plan_leg(loops[0], start, not backwards, pending, pipeline)[0].step
    pending.difference_update(bound)
    operator = Shortest(
        tuple(legs),
        finish.body(bound),
        IdOf(start),
        None if target is None else IdOf(target),
        selector.count,
        selector.kind == "GROUPS",
        reverse,
        distinct_ends=route.pattern.shortest is not None and legs[0].minimum > 0,
    )
    pipeline.add(operator, selector.count * (pipeline.planning.statistics.count("NODE") if not target else 1))
