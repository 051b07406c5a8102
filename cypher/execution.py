"""How each kind of statement runs, once it is compiled."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..values.errors import CypherTypeError, Unsupported
from .codegen.program import Program
from .commands import change_schema
from .context import Context
from .plan import Result
from .planner.explain import describe
from .planner.terms import Body, Operator, is_plain
from .procedure import Procedure
from .runtime.evaluation import with_entities
from .runtime.memory import Hold, Memory, gather
from .runtime.rows import Row
from .runtime.writer import Writer
from .semantics import Notification
from .syntax import tree

TOO_DEEP = "The query, or a value in it, is nested too deeply."


@dataclass(frozen=True, slots=True)
class Query:
    body: Body
    program: Program
    columns: tuple[str, ...]
    notifications: tuple[Notification, ...]
    profiled: bool
    # Neo4j checks the types of parameters before it runs. We do so only to explain a failure.
    check_parameters: Callable[[Context], object]

    def stream(self, context: Context) -> Result:
        return Result(self.columns, self._rows(context, self.program(context)), None, self.notifications)

    def complete(self, context: Context) -> Result:
        """Run to the end, as a statement that writes or is profiled must."""
        writer, counts = Writer(context), Counter[Operator]()
        hold = Hold(Memory(context.settings.memory_limit))
        rows = gather(self._rows(context, self.program(context, writer, counts)), hold)
        if context.transaction.changed and not all(map(is_plain, self.body.outputs)):
            latest = context.transaction.latest
            rows = [tuple([with_entities(value, latest) for value in row]) for row in rows]
        counters = {name: count for name, count in writer.counters.items() if count}
        profile = describe(self.body, self.columns, counts) if self.profiled else None
        return Result(self.columns, iter(rows), counters, self.notifications, None, profile)

    def _rows(self, context: Context, rows: Iterator[Row]) -> Iterator[Row]:
        try:
            yield from rows if self.columns else filter(None, rows)  # Without columns, rows are empty.
        except CypherTypeError:
            if context.parameters:
                self.check_parameters(context)
            raise
        except RecursionError:
            raise Unsupported(TOO_DEEP) from None


@dataclass(frozen=True, slots=True)
class ChoosingCall:
    """A standalone call of a procedure that chooses its columns from its arguments."""

    body: Body
    procedure: Procedure
    arguments: Program
    coercions: tuple[Callable[[Any], Any], ...]
    notifications: tuple[Notification, ...]
    profiled: bool

    def run(self, context: Context) -> Result:
        assert self.procedure.choose_columns is not None
        arguments = [coerce(value) for coerce, value in zip(self.coercions, next(self.arguments(context)))]
        columns = self.procedure.choose_columns(arguments)
        found = self.procedure.run(context, *arguments, yielded=None, relayed=True) or ()
        rows = [tuple(map(row.get, columns)) for row in found]
        counts = dict.fromkeys(self.body.operators, len(rows))
        profile = describe(self.body, columns, counts) if self.profiled else None
        return Result(columns, iter(rows), None, self.notifications, None, profile)


def run_schema_command(
    command: tree.SchemaCommand,
    evaluate: Callable[[Context, tree.Expression], Any],
    notifications: tuple[Notification, ...],
    context: Context,
) -> Result:
    change = change_schema(command, context.transaction, lambda expression: evaluate(context, expression))
    return Result((), iter(()), change.counters, (*notifications, *change.notifications))
