"""One run of a `Columnar` operator: each step takes batches and gives batches, none of them empty."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any

import numpy as np
from propcache.api import cached_property

from ...storage.column import Column
from ...storage.columns import Field, Frame, Needs, Part, Way
from ...values.graph import Relationship
from ..context import Context
from ..functions import Function
from ..planner import operators as op
from ..planner.columnar import entity_of, expressions_of, inputs_of, slots_mentioned
from ..planner.terms import IdOf, Operator, Slot, kind_of
from ..runtime.memory import Hold, Memory
from ..runtime.rows import Row
from ..syntax import tree
from .batch import SIZE, Batch, alike, ranks
from .expansion import Expansion
from .formulas import Formulas, RowCode
from .grouping import Grouping

_SEED_ROWS = 1024

Rows = Callable[[], Iterator[Row]]


@dataclass(frozen=True)
class Steps:
    """What is known when the plan is compiled."""

    operator: op.Columnar
    functions: Mapping[str, Function]
    inputs: Sequence[Slot]  # What the seed gives, with an id for each entity.
    outputs: Mapping[Slot, bool]  # And whether the whole entity is wanted.

    @cached_property
    def expressions(self) -> list[tuple[tree.Expression, list[tree.Expression]]]:
        """Each with its inputs."""
        operators = (*self.operator.steps, self.operator.thinned)
        return [(each, inputs_of(each)) for operator in operators for each in expressions_of(operator)]

    @cached_property
    def needs(self) -> dict[int, Needs]:
        fields: dict[int, set[Field]] = {}
        ways = {_way(step) for step in self.operator.steps if isinstance(step, op.Expand | op.Repeat)}
        for step in self.operator.steps:
            if isinstance(step, op.Scan):
                fields.setdefault(kind_of(step.slot), set())
            elif isinstance(step, op.Expand | op.Repeat | op.Endpoints):
                fields.setdefault(Relationship.kind, set()).update((Part.START, Part.END))
        for each in (each for _, inputs in self.expressions for each in inputs):
            if (entity := entity_of(each)) and not isinstance(each, IdOf):
                field = each.key if isinstance(each, tree.Property) else Part.LABELS
                fields.setdefault(kind_of(entity), set()).add(field)
        return {
            kind: Needs(frozenset(names), frozenset(ways if kind == Relationship.kind else ()))
            for kind, names in fields.items()
        }

    @cached_property
    def wanted(self) -> dict[Operator, set[Slot]]:
        """For each step, the slots that matter after it."""
        steps, thinned = self.operator.steps, self.operator.thinned
        last = [*self.outputs, *([thinned] if thinned else [])]
        return {step: slots_mentioned((*steps[place + 1 :], *last)) for place, step in enumerate(steps)}

    def rows(
        self,
        context: Context,
        memory: Memory,
        counts: Counter[Operator] | None,
        one_by_one: Rows,
        seed: Rows,
        row_code: Sequence[Callable[..., Any]],
    ) -> Iterator[Row]:
        frames = context.transaction.frames(self.needs, self.operator.work)
        if frames is None:
            return one_by_one()
        code = {
            id(each): RowCode(inputs, compute) for (each, inputs), compute in zip(self.expressions, row_code)
        }
        return _Run(self, context, memory, counts, frames, Formulas(frames, context.parameters, code)).rows(
            seed
        )


def _way(step: op.Expand | op.Repeat) -> Way:
    expand = step.leg.step.body.operators[0] if isinstance(step, op.Repeat) else step
    assert isinstance(expand, op.Expand)
    return expand.direction, expand.types


@dataclass(slots=True)
class _Run:
    plan: Steps
    context: Context
    memory: Memory
    counts: Counter[Operator] | None
    frames: Mapping[int, Frame]
    formulas: Formulas

    def rows(self, seed: Rows) -> Iterator[Row]:
        batches = self._seeds(seed())
        for step in self.plan.operator.steps:
            batches = self._checked(step, self._step(step, batches))
        for batch in batches:
            batch = self._thinned(batch)
            columns = [self._output(batch, slot, whole) for slot, whole in self.plan.outputs.items()]
            yield from zip(*columns) if columns else repeat((), batch.size)

    def _seeds(self, rows: Iterator[Row]) -> Iterator[Batch]:
        while some := list(islice(rows, _SEED_ROWS)):
            columns = list(zip(self.plan.inputs, zip(*some)))
            entities = {slot: np.array(ids) for slot, ids in columns if slot.found}
            yield Batch(len(some), entities, {x: Column.of(values) for x, values in columns if not x.found})

    def _output(self, batch: Batch, slot: Slot, whole: bool) -> Iterable[Any]:
        if whole:
            return self.context.transaction.snapshot.entities(kind_of(slot), batch.entities[slot])
        return batch.column(slot).values()

    def _checked(self, step: Operator, batches: Iterator[Batch]) -> Iterator[Batch]:
        wanted = self.plan.wanted[step]
        for batch in batches:
            self.context.control.check()
            if self.counts is not None:
                self.counts[step] += batch.size
            if batch.size:
                entities = {slot: ids for slot, ids in batch.entities.items() if slot in wanted}
                yield Batch(batch.size, entities, {x: v for x, v in batch.values.items() if x in wanted})

    def _step(self, step: Operator, batches: Iterator[Batch]) -> Iterator[Batch]:
        match step:
            case op.Scan(slot, labels):
                frame = self.frames[kind_of(slot)]
                for start in range(0, len(frame), SIZE):
                    ids = start + frame.having(labels, slice(start, start + SIZE)).nonzero()[0]
                    yield Batch(len(ids), {slot: ids}, {})
            case op.Expand(relationship, end, start, others=others):
                yield from self._expansion(step).once(batches, start.slot, relationship, end.slot, others)
            case op.Repeat(pruned=True):
                yield from self._expansion(step).reachable(batches, step)
            case op.Repeat():
                yield from self._expansion(step).repeated(batches, step)
            case op.Aggregation():
                control = self.context.control
                grouping = Grouping(step, self.plan.functions, self.formulas, Hold(self.memory), control)
                for batch in batches:
                    grouping.add(batch)
                yield from grouping.batches()
            case _:
                yield from (self._each(step, batch) for batch in batches)

    def _each(self, step: Operator, batch: Batch) -> Batch:
        match step:
            case op.Filter(predicates):
                for predicate in predicates:
                    if batch.size:
                        batch = batch.where(self.formulas.holds(predicate, batch))
            case op.Project(slots, values):
                batch.values.update(zip(slots, [self.formulas.column(value, batch) for value in values]))
            case op.Endpoints(left, right, relationship, direction):
                columns, ids = self.frames[Relationship.kind].columns, batch.entities[relationship]
                for node, part in zip(
                    (left, right) if direction == "out" else (right, left), (Part.START, Part.END)
                ):
                    batch.entities[node.slot] = columns[part].bits[ids]
        return batch

    def _expansion(self, step: op.Expand | op.Repeat) -> Expansion:
        return Expansion(self.frames[Relationship.kind].adjacencies[_way(step)], self.context.control)

    def _thinned(self, batch: Batch) -> Batch:
        """Less the rows that the next operator is sure to drop."""
        match self.plan.operator.thinned:
            case op.Distinct(keys):
                return batch[alike([batch.column(slot) for slot in keys], batch.size)[0]]
            case op.Sort((tree.SortKey(key, descending), *_), skip, limit):
                kept = sum(self.formulas.constant(count) for count in (skip, limit) if count is not None)
                if 0 < kept < batch.size:
                    rank = ranks(self.formulas.column(key, batch), self.context.control)
                    place = batch.size - kept if descending else kept - 1
                    last = np.partition(rank, place)[place]
                    return batch.where(rank >= last if descending else rank <= last)
        return batch
