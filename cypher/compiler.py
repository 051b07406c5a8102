"""The way in: text to a `Plan`, through a cache.

A cached plan is made again when the catalog changes, or a count behind it has changed severalfold.
All scopes of a database share one plan, which is made without looking at any data.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from threading import Lock
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from ..values.errors import Unsupported
from .assembly import assemble
from .context import Context
from .execution import TOO_DEEP
from .functions import Function
from .plan import Plan
from .planner.columnar import LEAST_ROWS
from .planner.statistics import Counts, Statistics, drifted
from .predicate import Predicate, compile_predicate
from .procedure import Procedure
from .semantics import analyse, unrecognized

if TYPE_CHECKING:
    from ..storage.transaction import Transaction

_ENTRY_TEXT = 2000  # A longer text takes up more than one place in the cache.


@dataclass(slots=True)
class _Entry:
    compiled: Any
    places: int
    catalog_version: int
    counts: Counts
    # Whether its warnings of unknown names are still true. None if it has none.
    warnings_hold: Callable[["Transaction"], bool] | None
    revision: int  # At which it was last found to be current.

    def is_current(self, transaction: "Transaction") -> bool:
        if transaction.catalog.version != self.catalog_version:
            return False
        if (self.counts or self.warnings_hold) and (
            transaction.revision != self.revision or transaction.changed
        ):
            if drifted(self.counts, transaction) or (
                self.warnings_hold and not self.warnings_hold(transaction)
            ):
                return False
            self.revision = transaction.revision
        return True


class Compiler:
    """One for the whole server. Both tables are keyed by lower-case name."""

    def __init__(
        self,
        procedures: Mapping[str, Procedure],
        functions: Mapping[str, Function],
        plan_cache_size: int = 1000,
        columnar_rows: int = LEAST_ROWS,
    ) -> None:
        self.procedures = procedures
        self.functions = functions
        self._cache = LRUCache[Hashable, _Entry](plan_cache_size, lambda entry: entry.places)
        self._columnar_rows = columnar_rows
        self._lock = Lock()

    def compile(self, text: str, transaction: "Transaction") -> Plan:
        return self._cached(Plan, text, transaction)

    def predicate(self, text: str, transaction: "Transaction") -> Predicate:
        return self._cached(Predicate, text, transaction)

    def clear(self) -> int:
        """Forget every plan. Gives how many there were."""
        with self._lock:
            count = len(self._cache)
            self._cache.clear()
        return count

    def _cached(self, kind: type, text: str, transaction: "Transaction") -> Any:
        key = kind, text, transaction.store.id, transaction.scope is None
        with self._lock:
            entry = self._cache.get(key)
        if entry is None or not entry.is_current(transaction):
            transaction.control.blocking()
            try:
                entry = self._entry(kind, text, transaction)
            except RecursionError:
                raise Unsupported(TOO_DEEP) from None
            secret = isinstance(entry.compiled, Plan) and entry.compiled.command  # It may hold a password.
            if entry.places <= self._cache.maxsize and not secret:
                with self._lock:
                    self._cache[key] = entry
        return entry.compiled

    def _entry(self, kind: type, text: str, transaction: "Transaction") -> _Entry:
        statistics, warnings_hold = Statistics(transaction), None
        if kind is Predicate:
            compiled = compile_predicate(text, statistics, self.functions)
        else:
            analysis = analyse(text, self.procedures, self.functions)
            if warnings := unrecognized(analysis, transaction):
                analysis = replace(analysis, notifications=analysis.notifications + warnings)
                warnings_hold = lambda later: unrecognized(analysis, later) == warnings  # noqa: E731

            def check_parameters(context: Context) -> None:
                analyse(text, self.procedures, self.functions, context.parameters)

            compiled = assemble(analysis, statistics, self.functions, check_parameters, self._columnar_rows)
        places, version = 1 + len(text) // _ENTRY_TEXT, transaction.catalog.version
        return _Entry(compiled, places, version, statistics.counts, warnings_hold, transaction.revision)
