"""One statement that a client sent. It may be executed more than once, and is its procedures' `Host`."""

from collections.abc import Callable, Iterable, Mapping
from time import time_ns
from typing import TYPE_CHECKING, Any

from ... import storage
from ...continuation import Registry
from ...cypher.compiler import Compiler
from ...cypher.context import Context
from ...cypher.plan import Plan, Result
from ...search import Search
from ...search.models import Models
from ...values.control import Ahead
from ..accounts.commands import Administration
from ..accounts.records import Records
from . import everywhere, listings
from .workspace import Batches

if TYPE_CHECKING:
    from .transaction import Transaction


class Statement:
    __slots__ = ("_started", "attempt", "effects", "owner", "parameters", "plan")

    def __init__(self, owner: "Transaction", plan: Plan, parameters: dict[str, Any]) -> None:
        self.owner = owner
        self.plan = plan
        self.parameters = parameters
        self.effects: dict[Any, Any] = {}
        self.attempt = 0
        self._started = time_ns()

    def execute(self, transaction: storage.Transaction) -> Result:
        owner, plan = self.owner, self.plan
        self.attempt += 1
        if plan.command is not None and plan.mode != "EXPLAIN":
            return self._administer(transaction)
        if self.attempt > 1:  # The schema may have changed since.
            plan = owner.engine.compiler.compile(plan.text, transaction)
        authority = owner.authority
        return owner.engine.results.execute(
            plan, self._context(transaction, None), (authority.user.id, authority.revision)
        )

    def execute_in_batches(self) -> Result:
        """Run and commit `CALL { } IN TRANSACTIONS`. What its batches have committed cannot be done over."""
        workspace = self.owner.workspace
        batches = Batches(workspace.database, workspace.transaction.scope, self.owner)
        context = self._context(workspace.transaction, batches)
        self.attempt += 1
        outcome = self.plan.execute(context)
        workspace.database.commit(context.transaction)
        return outcome

    def _context(self, transaction: storage.Transaction, batches: Batches | None) -> Context:
        owner = self.owner
        settings = owner.engine.query_settings
        return Context(
            transaction, self.parameters, owner.control, self, settings, batches, self._started, owner.started
        )

    def _administer(self, transaction: storage.Transaction) -> Result:
        owner, command = self.owner, self.plan.command
        assert command is not None
        updates = Administration(
            Records(transaction),
            self.parameters,
            owner.authority.user,
            owner.session.prove_password,
            owner.engine.settings.max_databases,
        ).run(command)
        return Result((), iter(()), {"system-updates": updates} if updates else None)

    # The rest is `procedures.host.Host`.

    @property
    def user_id(self) -> str:
        return self.owner.authority.user.id

    @property
    def user_name(self) -> str:
        return self.owner.authority.user.name

    @property
    def roles(self) -> tuple[str, ...]:
        return self.owner.authority.roles

    @property
    def admin(self) -> bool:
        return self.owner.admin

    @property
    def password_change_required(self) -> bool:
        return self.owner.authority.user.change_required

    @property
    def database_name(self) -> str:
        return self.owner.database

    @property
    def database_created(self) -> float:
        return self.owner.authority.database.created

    @property
    def compiler(self) -> Compiler:
        return self.owner.engine.compiler

    @property
    def search(self) -> Search:
        return self.owner.workspace.database.search

    @property
    def streams(self) -> Registry:
        return self.owner.engine.streams

    @property
    def models(self) -> Models:
        return self.owner.engine.models

    @property
    def takes_tables(self) -> bool:
        return self.owner.takes_tables

    @property
    def configuration(self) -> Mapping[str, str]:
        return self.owner.engine.settings.public()

    @property
    def address(self) -> str:
        return self.owner.engine.address

    @property
    def routes(self) -> list[str]:
        return self.owner.engine.peers.routes()

    @property
    def server_id(self) -> str:
        return self.owner.engine.id

    @property
    def started(self) -> float:
        return self.owner.engine.started

    @property
    def metadata(self) -> dict[str, Any]:
        return self.owner.metadata

    def work_ahead(self, make: Ahead) -> None:
        owner = self.owner
        databases, database, control = owner.engine.databases, owner.authority.database.id, owner.control

        def ahead(get_ready: Callable[[Any], bool]) -> None:
            with databases.borrowed(database, control):  # The transaction may be over by then.
                make(get_ready)

        control.ahead = ahead

    def listing(self, subject: str, *arguments: Any) -> Iterable[Mapping[str, Any]]:
        return listings.BY_SUBJECT[subject](self.owner, *arguments)

    def await_indexes(self) -> None:
        everywhere.await_indexes(self.owner.engine, self.owner.control, self.owner.workspace.database)

    def clear_caches(self) -> int:
        return everywhere.clear_caches(self.owner.engine, self.owner.control)
