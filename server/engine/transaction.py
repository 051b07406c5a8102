"""A client's transaction: explicit, or that of one auto-commit statement.

Its requests never overlap, but another thread may `terminate` it at any moment. A request marks it busy and
then looks for a stop; `terminate` sets the stop and then looks whether it is busy. So one of the two always
sees the other, and whichever does frees it.
"""

from collections.abc import Callable
from math import inf
from threading import get_ident
from time import monotonic, time_ns
from traceback import clear_frames
from typing import TYPE_CHECKING, Any, TypeVar

from ...bolt.backend import Options
from ...cypher.execution import TOO_DEEP
from ...cypher.plan import Plan
from ...storage.errors import MixedTransaction
from ...values.control import Control, NeedsThread
from ...values.errors import MemoryLimitExceeded, PageboltError, Unsupported
from ...values.limits import NestedTooDeeply
from ...values.running import RUNNING
from ...values.scope import Scope
from ..accounts.authority import Authority
from ..accounts.errors import AuthorizationExpired
from .errors import TransactionClosed
from .result import Result
from .statement import Statement
from .workspace import Workspace

if TYPE_CHECKING:
    from .session import Session

T = TypeVar("T")

# A statement that may see no graph runs on the `system` store under this scope. No record there has a tenant
# that is empty or `*`, so whatever the statement calls finds nothing.
_BLIND = Scope("")


class Transaction:
    __slots__ = (
        *(
            "_administration",
            "_bookmark",
            "_interrupted",
            "_last_write",
            "_open_results",
            "_options",
            "_workspace",
        ),
        *("authority", "control", "engine", "idle_since", "metadata", "number", "query", "scope"),
        *("busy_since", "session", "started", "statements"),
    )

    def __init__(self, session: "Session", options: Options, control: Control) -> None:
        engine = self.engine = session.engine
        self.session = session
        self.control = control
        self.metadata = dict(options.metadata)
        self.started = time_ns()
        self.idle_since: float | None = None
        self.busy_since = inf  # When its latest request began, if --query-timeout applies to that.
        self.query = ""  # For SHOW TRANSACTIONS. Never an administration command: those hold passwords.
        self.statements = 0
        self._options = options
        self._workspace: Workspace | None = None
        self._administration: Workspace | None = None  # On `system`, whichever database this is for.
        self._open_results: list[Result] = []
        self._interrupted: Statement | None = None
        self._last_write: Plan | None = None
        self._bookmark: str | None = None
        if timeout := min(filter(None, (options.timeout, engine.settings.transaction_timeout)), default=None):
            control.deadline = monotonic() + timeout
        engine.peers.require_current(control)
        self.authority = engine.accounts.authority(
            session.user_id, options.impersonated_user, options.database
        )
        self.scope = self.authority.scope_for(options.metadata)
        # Registered before it holds a database, so that a dropped one is never closed beneath it.
        self.number = next(engine.transaction_numbers)
        engine.transactions[self.number] = self
        try:
            self._enter()
        except BaseException:
            self.rollback()
            raise
        self.idle_since = monotonic()

    @property
    def database(self) -> str:
        return self.authority.database.name

    @property
    def admin(self) -> bool:
        return self.authority.is_admin(self.scope)

    @property
    def takes_tables(self) -> bool:
        return self._options.tables

    @property
    def open(self) -> bool:
        return self._workspace is not None

    @property
    def workspace(self) -> Workspace:
        if self._workspace is None:
            raise self.control.stopped or TransactionClosed("The transaction has already ended.")
        return self._workspace

    def run(self, query: str, parameters: dict[str, Any], whole: bool = False) -> Result:
        """With `whole`, every row is read before this returns."""
        return self.perform(self._run, query, parameters, whole)

    def commit(self) -> str:
        return self._bookmark or self.perform(self._commit)

    def rollback(self) -> None:
        for workspace in (self._workspace, self._administration):
            if workspace is not None:
                workspace.release()
        self._workspace = self._administration = self._interrupted = self._last_write = None
        self._open_results.clear()
        self.engine.transactions.pop(self.number, None)

    def terminate(self, reason: PageboltError) -> None:
        """Safe from any thread."""
        self.control.stop(reason)
        if self.idle_since is not None:
            self.rollback()

    def perform(self, step: Callable[..., T], *arguments: Any) -> T:
        """Do one request. If it fails, so has the transaction."""
        self.busy_since, self.idle_since = monotonic(), None
        thread = get_ident()
        control = RUNNING[thread] = self.control
        control.held = {}
        try:
            control.check()
            self.engine.peers.require_current(control)
            return step(*arguments)
        except Exception as error:
            self.rollback()
            clear_frames(error.__traceback__)  # Or all that the work held would live as long as its error.
            if isinstance(error, MemoryError):
                raise MemoryLimitExceeded("The system has no memory left for this request.") from None
            if isinstance(error, RecursionError):
                raise NestedTooDeeply(TOO_DEEP) from None
            raise
        finally:
            del RUNNING[thread]
            control.held = None
            self.idle_since = monotonic()
            if control.stopped is not None:
                self.rollback()

    def touch(self) -> None:
        self.idle_since = monotonic()

    def authorize(self, plan: Plan) -> None:
        """Check against the accounts as they are now, not as they were at login or at BEGIN."""
        self._check(plan, self._current_authority())

    def _check(self, plan: Plan, authority: Authority) -> None:
        expired = self.session.password_expired(authority)
        authority.check(plan, self.scope, self._options.read_only, expired)

    def _current_authority(self) -> Authority:
        before, options = self.authority, self._options
        now = self.engine.accounts.authority(
            self.session.user_id, options.impersonated_user, before.database.name
        )
        if now is not before:
            if _footing(now) != _footing(before):
                raise AuthorizationExpired(
                    "The user's rights, or the database, changed during the transaction."
                )
            self.authority = now
        return now

    def _enter(self) -> None:
        authority, databases = self.authority, self.engine.databases
        if authority.sees_graph:
            database, scope = databases.get(authority.database.id, self.control), self.scope
        else:
            database, scope = databases.system, _BLIND
        if self._options.bookmarks:
            database.await_bookmarks(self._options.bookmarks, self.control)
        self._workspace = Workspace(database, scope, self)

    def _run(self, query: str, parameters: dict[str, Any], whole: bool) -> Result:
        statement = self._prepare(query, parameters)
        plan = statement.plan
        try:
            result = (
                self._read(statement)
                if plan.kind == "r" or plan.mode == "EXPLAIN"
                else self._write(statement)
            )
            if whole:
                result.drain()
        except NeedsThread:
            self._interrupted = statement  # The same request comes again, and must find the same `effects`.
            raise
        self.statements += 1
        if self._bookmark is None:
            if not result.complete:
                self._open_results.append(result)
            if not self._options.implicit:
                self._remember(result)
            elif result.complete:
                self._end(self.workspace, self.workspace.transaction.revision)
        return result

    def _prepare(self, query: str, parameters: dict[str, Any]) -> Statement:
        compiler = self.engine.compiler
        plan = compiler.compile(query, self.workspace.transaction)
        if plan.use is not None and plan.use.lower() != self.database:
            self._use(plan.use)
            plan = compiler.compile(query, self.workspace.transaction)
        if self._options.implicit:  # Its authority was looked up for this very statement.
            self._check(plan, self.authority)
        else:
            self.authorize(plan)
        self.query = query if plan.command is None else ""
        statement, self._interrupted = self._interrupted, None
        if statement is None or statement.parameters is not parameters:
            statement = Statement(self, plan, parameters)
        return statement

    def _use(self, name: str) -> None:
        self.control.blocking()  # Stopping halfway would leave one database's rights on the other's data.
        if self.statements:
            raise Unsupported(
                f"USE {name}: a transaction works on one database, and this one is on '{self.database}'."
            )
        authority = self.engine.accounts.authority(
            self.session.user_id, self._options.impersonated_user, name
        )
        if authority.scope != self.authority.scope:
            raise AuthorizationExpired("The user's rights changed during the transaction.")
        self.authority = authority
        self._enter()

    def _read(self, statement: Statement) -> Result:
        return Result(statement, statement.execute(self.workspace.transaction))

    def _write(self, statement: Statement) -> Result:
        self.control.blocking()
        for earlier in self._open_results:  # They must not see this statement's writes.
            earlier.drain()
        self._open_results.clear()
        self._last_write = statement.plan
        self._allow_time_for(statement.plan)
        implicit = self._options.implicit
        workspace = self._workspace_for(statement.plan)
        if statement.plan.batched and implicit:
            outcome = statement.execute_in_batches()
        else:
            outcome = workspace.write(statement.execute, commit=implicit)
        result = Result(statement, outcome)
        result.take_all()
        if implicit:
            self._end(workspace, workspace.database.store.revision)
        return result

    def _allow_time_for(self, plan: Plan) -> None:
        """An import in batches, or building an index, takes as long as the data warrants."""
        if plan.batched or plan.kind == "s":
            self.busy_since = inf

    def _workspace_for(self, plan: Plan) -> Workspace:
        administers = plan.command is not None
        if self.workspace.transaction.changed if administers else self._administration:
            raise MixedTransaction("A transaction cannot both write to a database and administer the server.")
        if administers and self._administration is None:
            self._administration = Workspace(self.engine.databases.system, None, self)
        return self._administration or self.workspace

    def _remember(self, result: Result) -> None:
        if result.statement.plan.command is not None and self._administration is not None:
            self._administration.remember(result)
        elif not self._options.read_only and self.scope is None:
            self.workspace.remember(result)

    def _commit(self) -> str:
        workspace = self._administration or self.workspace
        if not workspace.transaction.changed:
            return self._end(workspace, workspace.transaction.revision)
        self.control.blocking()
        if self._last_write is not None:  # The right to write may have been revoked since.
            self.authorize(self._last_write)
            self._allow_time_for(self._last_write)
        workspace.write(lambda _: None, commit=True)
        return self._end(workspace, workspace.database.store.revision)

    def _end(self, workspace: Workspace, revision: int) -> str:
        self._bookmark = workspace.database.bookmark(revision)
        administered = workspace is self._administration
        self.rollback()
        if administered and workspace.transaction.changed:
            self.engine.maintenance.retire_dropped()
        return self._bookmark


def _footing(authority: Authority) -> tuple[Any, ...]:
    """What a transaction was built on. If any of it changes, the transaction cannot go on."""
    return authority.user.id, authority.database.id, authority.scope, authority.sees_graph
