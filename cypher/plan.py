"""A compiled statement, and what running it gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..values.errors import ParameterMissing
from .context import Context
from .procedure import Procedure
from .semantics import Notification
from .syntax import tree


@dataclass(slots=True)
class Result:
    """The rows of a plan of kind 'r' are computed as they are read. Any other plan has already finished."""

    columns: tuple[str, ...]
    rows: Iterator[Sequence[Any]]
    counters: Mapping[str, int] | None = None  # By Bolt's names, such as 'nodes-created'. No zeros.
    notifications: tuple[Notification, ...] = ()
    plan: dict[str, Any] | None = None  # Of EXPLAIN, in Bolt's shape.
    profile: dict[str, Any] | None = None  # Of PROFILE, which has also finished.


@dataclass(frozen=True, slots=True)
class Plan:
    """Immutable, and shared between threads."""

    text: str = field(repr=False)
    kind: str  # 'r', 'w', 'rw' or 's', as Bolt's summary has it. EXPLAIN keeps the kind of its statement.
    run: Callable[[Context], Result] = field(repr=False)
    parameters: frozenset[str] = frozenset()
    notifications: tuple[Notification, ...] = ()
    procedures: tuple[Procedure, ...] = ()  # All that it may call, in subqueries too.
    cacheable: bool = False  # Its rows follow from its parameters and the snapshot alone.
    mode: str | None = None  # 'EXPLAIN', which runs nothing, or 'PROFILE'.
    use: str | None = None  # The database that USE names. The plan must be compiled for that one.
    batched: bool = False  # It commits as it goes, so it needs `Context.batches` and must never be rerun.
    reads_graph: bool = False  # It has a pattern, which the `system` database does not allow.
    reads_files: bool = False  # It has LOAD CSV.
    command: tree.AdministrationCommand | None = field(default=None, repr=False)  # For the server to run.

    def execute(self, context: Context) -> Result:
        require_parameters(self.parameters, context.parameters)
        return self.run(context)


def require_parameters(names: frozenset[str], given: Mapping[str, Any]) -> None:
    if not given.keys() >= names:
        raise ParameterMissing(f"Expected parameter(s): {', '.join(sorted(names - given.keys()))}")
