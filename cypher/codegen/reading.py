"""Code for the operators that read the graph."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

from ..planner import operators as op
from ..planner.terms import Body, IdOf, Operator, Slot, kind_of
from ..runtime import finding, rows, shortest, traversal
from ..runtime.evaluation import items_of
from ..syntax import tree
from .expressions import Expressions
from .source import row_of


class Reading(Expressions):
    def fill(self, body: Body, outputs: Sequence[tree.Expression] | None = None) -> None:
        """Write the body's operators into the current routine, and yield its outputs."""
        raise NotImplementedError

    def read_graph(self, operator: Operator) -> None:
        transaction = self.of_transaction()
        match operator:
            case op.Scan(slot, labels):
                scan = f"{transaction}.{'nodes' if slot.kind == 'NODE' else 'relationships'}"
                if len(labels) > 1:
                    found = self.call(finding.with_any_label, scan, self.constant(labels))
                else:
                    found = f"{scan}({', '.join(map(self.constant, labels))})"
                self.loop(self.bind(slot), found)
            case op.IdSeek(slot, ids, element_ids):
                fetch = f"{transaction}.{'node' if slot.kind == 'NODE' else 'relationship'}"
                values = self.call(items_of, self.value(ids.value)) if ids.many else self._choices(ids)
                self.loop(self.bind(slot), self.call(finding.with_ids, fetch, values, repr(element_ids)))
            case op.IndexSeek():
                found = self._seek(operator)
                self.loop(self.bind(operator.slot), found)
            case op.SeekUnion(slot, seeks):
                found = [self.invoke(self.body(seek)) for seek in seeks]
                entities = f"{self.constant(chain)}.from_iterable({self.call(chain, *found)})"
                self.loop(self.bind(slot), self.call(finding.once_each, entities))
            case op.HashJoin(slot, table, key):
                held = self.once(self.call(rows.HashTable, self.memory))
                found = f"{held}.find({self.callback(self.body(table))}, {self.value(key)})"
                self.loop(self.bind(slot), found)
            case op.LookUp(slot, label, properties, values):
                arguments = (
                    *map(self.constant, (kind_of(slot), label, properties)),
                    row_of(self.values(values)),
                )
                self.loop(self.bind(slot), f"{transaction}.look_up({', '.join(arguments)})")
            case op.CountStore(slot, entity, label):
                count = "count_nodes" if entity == "NODE" else "count_relationships"
                self.line(f"{self.bind(slot)} = {transaction}.{count}({self.constant(label)})")
            case op.Resolve(slot, source, refetch):
                value = self.call(finding.resolved, self.read(source), self.constant(slot.kind))
                entity = self.bind(slot)
                self.guard(f"({entity} := {value}) is not None")
                if refetch:
                    self.guard(
                        f"({entity} := {self.call(finding.refetched, transaction, entity)}) is not None"
                    )
            case op.Expand():
                self._expand(operator)
            case op.Endpoints():
                self._endpoints(operator)
            case op.Repeat():
                self._repeat(operator)
            case _:
                assert isinstance(operator, op.Shortest), operator
                self._shortest(operator)

    def _choices(self, choice: op.Choice) -> str:
        value = self.value(choice.value)
        return self.call(finding.candidates, value) if choice.many else row_of([value])

    def _seek(self, seek: op.IndexSeek) -> str:
        transaction, index = self.of_transaction(), self.constant(seek.index)
        given = {"lower": seek.lower, "upper": seek.upper, "prefix": seek.prefix}
        bounds = [f"{name}={self.value(bound)}" for name, bound in given.items() if bound is not None]
        if seek.descending is not None:
            values = row_of(self.value(choice.value) for choice in seek.equal)
            way = repr(seek.descending)
            found = self.call(finding.in_order, transaction, index, values, way, *bounds)
            return (
                self.call(finding.whole_label, transaction, index, found, way) if seek.whole_label else found
            )
        if not bounds and not any(choice.many for choice in seek.equal):
            values = row_of(self.value(choice.value) for choice in seek.equal)
            return f"{transaction}.{'seek_key' if seek.is_exact else 'seek'}({index}, {values})"
        return self.call(finding.seek, transaction, index, row_of(map(self._choices, seek.equal)), *bounds)

    def _expand(self, expand: op.Expand) -> None:
        start, direction = self.read_id(expand.start), expand.direction
        arguments = [start, self.constant(direction), self.constant(expand.types)]
        if expand.into:
            arguments.append(self.read_id(expand.end))
        link = self.bind(expand.relationship)
        self.loop(link, f"{self.of_transaction()}.expand({', '.join(arguments)})")
        self._unused(link, expand.others)
        if not expand.into and self.is_used(expand.end.slot):
            either = f"{link}.end if {link}.start == {start} else {link}.start"
            self.bind_node(
                expand.end, {"out": f"{link}.end", "in": f"{link}.start", "both": either}[direction]
            )

    def _unused(self, link: str, others: Sequence[Slot]) -> None:
        tests = [
            f"{link}.id != {self.read(x)}.id" if x.kind else f"{link} not in {self.read(x)}" for x in others
        ]
        if tests:
            self.guard(" and ".join(tests))

    def _endpoints(self, operator: op.Endpoints) -> None:
        link = self.read(operator.relationship)
        self._unused(link, operator.others)
        ids = [f"{link}.start", f"{link}.end"]
        if operator.direction == "in":
            ids.reverse()
        elif operator.direction == "both":
            ids = [self.temporary(), self.temporary()]
            self.loop(row_of(ids), self.call(finding.both_ways, link))
        self._arrive(operator.left, ids[0], operator.left_bound)
        self._arrive(operator.right, ids[1], operator.right_bound)

    def _arrive(self, node: IdOf, id: str, bound: bool) -> None:
        if bound:
            self.guard(f"{id} == {self.read_id(node)}")
        else:
            self.bind_node(node, id)

    def _step(self, step: op.Step) -> str:
        given = Slot()

        def write() -> None:
            self.bind_node(step.origin, self.read(given))
            end, *bound = step.body.outputs
            ids = tuple(IdOf(slot) for slot in bound[: step.width] if isinstance(slot, Slot))
            self.fill(step.body, (end, tree.ListLiteral(ids), *bound))

        return self.callback(self.define(write), given)

    def _bind_rounds(self, leg: op.Leg, rounds: str) -> None:
        rounds, width = f"reversed({rounds})" if leg.backwards else rounds, leg.step.width
        if self.is_used(leg.trail):
            links = (
                "each[2] for each in {}" if width == 1 else f"x for each in {{}} for x in each[2:{2 + width}]"
            )
            self.line(f"{self.bind(leg.trail)} = [{links.format(rounds)}]")
        for position, group in enumerate(leg.groups, 2 + width):
            if self.is_used(group):
                self.line(f"{self.bind(group)} = [each[{position}] for each in {rounds}]")

    def _repeat(self, repeat: op.Repeat) -> None:
        leg, end, rounds = repeat.leg, self.temporary(), self.temporary()
        search = self._step(leg.step), self.read_id(repeat.start), repr(leg.minimum), repr(leg.maximum)
        if repeat.pruned:
            undirected = any(
                isinstance(x, op.Expand) and x.direction == "both" for x in leg.step.body.operators
            )
            self.loop(end, self.call(traversal.reachable, *search, repr(undirected), self.memory))
        else:
            used = (
                f"{{each.id for each in {self.relationships(repeat.others)}}}" if repeat.others else "set()"
            )
            self.loop(f"{end}, {rounds}", self.call(traversal.trails, *search, used))
        self._arrive(leg.end, end, repeat.into)
        self._bind_rounds(leg, rounds)

    def _shortest(self, operator: op.Shortest) -> None:
        given = Slot()

        def finish() -> None:
            for position, leg in enumerate(operator.legs):
                self.bind_node(leg.end, f"{self.read(given)}[{position}][0]")
                self._bind_rounds(leg, f"{self.read(given)}[{position}][1]")
            self.fill(operator.finish)

        route = self.call(
            shortest.Route,
            row_of(map(self._leg, operator.legs)),
            self.callback(self.define(finish), given),
            "None"
            if operator.reverse is None
            else row_of(map(self._way, (operator.legs[0].step, operator.reverse))),
            *map(repr, (operator.count, operator.groups, operator.distinct_ends)),
            self.memory,
            "context.control",
        )
        ends = self.read_id(operator.start), self.read_id(operator.target) if operator.target else "None"
        slots = [slot for slot in operator.finish.outputs if isinstance(slot, Slot)]
        self.loop(self.bind_row(slots), f"{route}.rows({', '.join(ends)})")

    def _way(self, step: op.Step) -> str:
        neighbours = "None"
        match step.body.operators:
            case [op.Expand(direction=direction, types=types, into=False)]:
                arguments = (
                    f"{self.of_transaction()}.neighbours",
                    self.constant(direction),
                    self.constant(types),
                )
                neighbours = self.call(partial, *arguments)
        return self.call(shortest.Way, self._step(step), neighbours)

    def _leg(self, leg: op.Leg) -> str:
        given, test = Slot(), leg.test

        def write() -> None:
            assert test is not None
            self.bind_node(leg.end, self.read(given))
            self.line(f"return {self.condition(test)}")

        admits = "None" if test is None else self.callback(self.define(write), given)
        sizes = map(repr, (leg.step.width, leg.minimum, leg.maximum))
        return self.call(shortest.Leg, self._step(leg.step), *sizes, admits)
