"""Code for bodies: each operator is written inside the loops of those before it.

An operator that orders or ends the stream *cuts* the routine: what has been written so far yields the slots
that are still needed, and a new routine loops over what the operator makes of those rows.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from ...storage.keys import rank
from ..functions import Function
from ..planner import operators as op
from ..planner.terms import Body, Operator, Slot, is_plain
from ..runtime import batches, memory, rows
from ..runtime.calls import coercion
from ..runtime.csv_files import read_csv
from ..runtime.evaluation import with_entities
from ..syntax import tree
from .aggregation import aggregate
from .columnar import run_on_columns
from .reading import Reading
from .source import Routine, row_of
from .writing import write_graph

# Takes a context, a `Writer` if the plan writes, and for PROFILE a counter of rows by operator.
Program = Callable[..., Iterator[tuple[Any, ...]]]

_MOST_DEPTH = 12  # Python allows 20 nested loops.


def generate(body: Body, functions: Mapping[str, Function], profiled: bool = False) -> Program:
    source = _Bodies(body, functions, profiled)
    return source.compile(source.invoke(source.body(body)))


def generate_test(
    condition: tree.Expression, slot: Slot, functions: Mapping[str, Function]
) -> Callable[..., Callable[[Any], bool]]:
    """A program that gives a test on the value of one slot."""
    source = _Bodies(condition, functions)
    routine = source.define(lambda: source.line(f"return bool({source.condition(condition)})"))
    return source.compile(source.callback(routine, slot))


class _Bodies(Reading):
    def body(self, body: Body) -> Routine:
        return self.define(lambda: self.fill(body))

    def fill(self, body: Body, outputs: Sequence[tree.Expression] | None = None) -> None:
        last_use = {
            node: position
            for position, part in enumerate((*body.operators, tree.ListLiteral(body.outputs)))
            for node in tree.walk(part)
            if isinstance(node, Slot)
        }
        wrote = False
        for position, operator in enumerate(body.operators):

            def live(after: int = position) -> list[Slot]:
                return [slot for slot in self.routine.bound if last_use.get(slot, -1) > after]

            if self.routine.depth >= _MOST_DEPTH:
                carried = live(position - 1)
                self.loop(*self._cut(carried))
            match operator:
                case op.Eager():
                    self._eager(live())
                case op.Columnar():
                    run_on_columns(self, operator, {slot for slot, use in last_use.items() if use > position})
                case op.Sort() | op.Slice():
                    self._window(operator, live(), wrote)
                case op.InTransactions():
                    followed = bool(body.outputs) or operator is not body.operators[-1]
                    used = {slot for slot, use in last_use.items() if use > position} if followed else None
                    self._in_transactions(operator, live(position - 1), used)
                case _:
                    self._operator(operator)
            self._count(operator)
            wrote = wrote or (self.writes and op.writes(operator))
        self.line(f"yield {row_of(self.values(body.outputs if outputs is None else outputs))}")

    def _count(self, operator: Operator) -> None:
        if self.profiled:
            self.line(f"counts[{self.constant(operator)}] += 1")

    def _cut(self, carried: Sequence[Slot], keys: Sequence[tree.Expression] = ()) -> tuple[str, str]:
        """Gives the target to unpack a row into, and the code for the rows."""
        self.line(f"yield {row_of(self.values((*keys, *carried)))}")
        earlier = self.invoke(self.begin())
        return row_of([*("_" for _ in keys), *map(self.bind, carried)]), earlier

    def _eager(self, carried: list[Slot]) -> None:
        """Not a cut: a script of many MERGE clauses has hundreds of these, too many generators to nest."""
        buffer = self.prepare(self.call(memory.Buffer, self.memory))
        self.line(f"{buffer}.append({row_of(self.values(carried))})")
        self.close_loops()
        self.loop(self.bind_row(carried), buffer)

    def _window(self, operator: op.Sort | op.Slice, carried: list[Slot], wrote: bool) -> None:
        keys = operator.keys if isinstance(operator, op.Sort) else ()
        target, earlier = self._cut(carried, [key.expression for key in keys])
        window = self._row_count(operator.skip, "SKIP", 0), self._row_count(operator.limit, "LIMIT", None)
        if keys:
            descending = self.constant(tuple(key.descending for key in keys))
            order = rows.ordered
            if isinstance(operator, op.Sort) and operator.ranked_by is not None:
                order = partial(rows.ordered_in_runs, partial(rank, operator.ranked_by))
            self.loop(target, self.call(order, earlier, descending, *window, self.memory, "context.control"))
        else:
            self.loop(target, self.call(rows.sliced_after_writes if wrote else rows.sliced, earlier, *window))

    def _row_count(
        self, count: tree.Expression | None, clause: str, default: int | None, least: int = 0
    ) -> str:
        if count is None:
            return repr(default)
        return self.call(rows.row_count, self.value(count), self.constant(clause), repr(least))

    def _in_transactions(
        self, operator: op.InTransactions, carried: list[Slot], used: set[Slot] | None
    ) -> None:
        given, added = Slot(), operator.inner.slots if isinstance(operator.inner, op.Apply) else ()

        def work() -> None:
            self.loop(self.bind_row(carried), self.read(given))
            self._operator(operator.inner)
            self._count(operator.inner)
            self.line(f"yield {row_of(self.values((*carried, *added)))}")

        _, earlier = self._cut(carried)
        columns = (*carried, *added, operator.status)
        kept = {position: slot for position, slot in enumerate(columns) if slot and slot in (used or ())}
        batching = self.call(
            batches.Batching,
            f"context, writer, {self.memory}",
            self.callback(self.define(work), given),
            repr(len(added)),
            self._row_count(operator.size, "OF ... ROWS", batches.DEFAULT_SIZE, 1),
            self.constant(operator.on_error),
            "None" if used is None else repr(tuple(kept)),
        )
        self.loop(self.bind_row(kept.values()), f"{batching}.rows({earlier})")

    def _operator(self, operator: Operator) -> None:
        match operator:
            case op.Filter(predicates):
                self.guard(" and ".join([self.condition(predicate) for predicate in predicates]))
            case op.Project(slots, values):
                for slot, code in zip(slots, self.values(values)):
                    self.line(f"{self.bind(slot)} = {code}")
            case op.Unwind(slot, source):
                self.loop(self.bind(slot), self.items(source))
            case op.LoadCsv(slot, file, line, source, headers, delimiter):
                arguments = self.value(source), repr(headers), self.constant(delimiter)
                self.loop(self.bind_row((slot, file, line)), self.call(read_csv, "context", *arguments))
            case op.Call():
                self._call(operator)
            case op.Distinct(keys):
                self._distinct(keys)
            case op.Aggregation():
                aggregate(self, operator)
            case op.Apply(slots, body, optional):
                found = self._rows(body)
                if optional:
                    found = self.call(rows.or_nulls, found, repr((None,) * len(slots)))
                self.loop(self.bind_row(slots), found)
            case op.Perform(body):
                self._perform(body)
            case op.Union(slots, parts):
                found = self.call(chain, *[self._rows(part) for part in parts])
                self.loop(self.bind_row(slots), found)
            case op.Merge():
                self._merge(operator)
            case op.Foreach(slot, source, body):
                with self.block():
                    self.loop(self.bind(slot), self.items(source))
                    self._perform(body)
            case _ if isinstance(operator, op.WRITES):
                write_graph(self, operator)
            case _:
                self.read_graph(operator)

    def _rows(self, body: Body) -> str:
        """A body that writes finishes before its first row is used."""
        found = self.invoke(self.body(body))
        return self.call(memory.eagerly, found, self.memory) if self.writes and op.writes(body) else found

    def _perform(self, body: Body) -> None:
        if not self._write_in_place(body):
            self.line(self.call(rows.drain, self.invoke(self.body(body))))

    def _write_in_place(self, body: Body) -> bool:
        """A body without loops or tests needs no routine."""
        if not all(isinstance(operator, (op.Project, *op.WRITES)) for operator in body.operators):
            return False
        for operator in body.operators:
            self._operator(operator)
            self._count(operator)
        return True

    def _merge(self, merge: op.Merge) -> None:
        found = self.temporary()
        self.line(f"{found} = list({self.invoke(self.body(merge.match))})")
        with self.block(f"if not {found}"):
            written = self._write_in_place(merge.create)
            assert written, "MERGE creates by writes alone"
            self.line(f"{found}.append({row_of(self.values(merge.create.outputs))})")
        if merge.on_match.operators:
            with self.block("else"):
                self.loop(self.bind_row(merge.slots), found)
                self._perform(merge.on_match)
        self.loop(self.bind_row(merge.slots), found)

    def _distinct(self, slots: Sequence[Slot]) -> None:
        seen, key, hold = self.prepare("set()"), self.temporary(), self.hold()
        values = self.values(slots)
        keys = [self.group_key(value, slot) for value, slot in zip(values, slots)]
        self.guard(f"({key} := {keys[0] if len(keys) == 1 else row_of(keys)}) not in {seen}")
        self.line(f"{seen}.add({key})")
        self.line(f"{hold}({row_of(values)})")

    def _call(self, call: op.Call) -> None:
        procedure, arguments = call.procedure, []
        for field, argument in zip(procedure.arguments, call.arguments):
            code = self.value(argument)
            if self.writes and not is_plain(argument):
                code = self.call(with_entities, code, f"{self.of_transaction()}.latest")
            arguments.append(self.call(coercion(procedure, field), code))
        if procedure.choose_columns is not None:
            arguments.append(f"yielded={self.constant(call.columns)}, relayed={call.relayed}")
        found = f"({self.call(procedure.run, 'context', *arguments)} or ())"
        if not procedure.columns:
            self.line(self.call(rows.drain, found))
            return
        row = self.temporary()
        self.loop(row, f"list({found})" if op.writes(call) else found)
        for slot, column in zip(call.slots, call.columns):
            self.line(f"{self.bind(slot)} = {row}.get({self.constant(column)})")
