"""A condition on one node, for use outside a query. It gives the same answer whenever it is asked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

from ..values.errors import ArgumentError
from ..values.graph import Node
from .assembly import new_pipeline
from .codegen.program import generate_test
from .context import Context
from .functions import Function
from .plan import require_parameters
from .planner.binding import bind
from .planner.statistics import Statistics
from .planner.terms import Slot
from .semantics import analyse_predicate
from .syntax import tree

if TYPE_CHECKING:
    from ..storage.transaction import Transaction

VARIABLE = "node"


class _Timeless(Context):
    __slots__ = ()

    def now(self, clock: str) -> NoReturn:
        raise ArgumentError(
            "The predicate must be deterministic, but reads the clock. Pass the time as a parameter."
        )


@dataclass(frozen=True, slots=True)
class Predicate:
    parameter_names: frozenset[str]
    program: Callable[[Context], Callable[[Node], bool]]

    def bind(self, transaction: "Transaction", parameters: Mapping[str, Any]) -> Callable[[Node], bool]:
        """The test, for nodes of this transaction. It belongs to one thread."""
        require_parameters(self.parameter_names, parameters)
        return self.program(_Timeless(transaction, parameters, transaction.control))


def compile_predicate(text: str, statistics: Statistics, functions: Mapping[str, Function]) -> Predicate:
    condition = analyse_predicate(text, VARIABLE, functions)
    nodes = list(tree.walk(condition))
    for node in nodes:
        if isinstance(node, tree.LoadCsv):
            raise ArgumentError("The predicate must be deterministic, but has LOAD CSV.")
        function = functions.get(node.name) if isinstance(node, tree.FunctionCall) else None
        # Given nothing, a function that takes the context can only be asking the time.
        if function and (
            not function.deterministic or (function.needs_context and not any(tree.children(node)))
        ):
            raise ArgumentError(
                f"The predicate must be deterministic, but calls {function.name}(). "
                "Pass the value as a parameter."
            )
    pipeline = new_pipeline(statistics, functions)
    slot = pipeline.names[VARIABLE] = Slot(VARIABLE, "NODE", found=True)
    names = frozenset(node.name for node in nodes if isinstance(node, tree.Parameter))
    return Predicate(names, generate_test(bind(condition, pipeline), slot, functions))
