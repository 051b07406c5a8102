"""Everything that the listeners share: databases, accounts, compiler, caches, cursors and threads."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import Any, TypeVar
from urllib.parse import urlsplit

import lmdb

from ... import continuation, procedures
from ...bolt.backend import Client, Options, Summary
from ...cypher import context, functions
from ...cypher.compiler import Compiler
from ...cypher.procedure import Procedure
from ...cypher.result_cache import ResultCache
from ...search.models import Models
from ...values.control import Control, NeedsThread
from ...values.errors import PageboltError, Terminated, Unauthorized
from ..accounts.accounts import Accounts, Login
from ..accounts.records import ANONYMOUS
from ..directory import DataDirectory
from ..settings import MEBIBYTE, Address, Settings, StartupError
from . import everywhere
from .databases import Databases
from .errors import guarded
from .maintenance import Maintenance
from .peers import Peers
from .procedures import PROCEDURES
from .session import Session
from .transaction import Transaction

T = TypeVar("T")

_FEWEST_THREADS = 24  # For a worker: more than logins that are being slowed can hold.
_INLINE_SECONDS = 0.003


@dataclass(frozen=True, slots=True)
class Answer:
    """A whole result."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    summary: Summary
    bookmark: str | None  # None until its transaction commits.
    database: str


class Engine:
    agent = "Neo4j/5.26.0"

    def __init__(
        self,
        settings: Settings,
        models: Models,
        observer: continuation.Observer | None = None,
        extra_procedures: Iterable[Procedure] = (),
        peers: Peers | None = None,
    ) -> None:
        self.settings = settings
        self.models = models
        self.peers = peers = peers or Peers()
        self.started = peers.started
        self.address = settings.advertised_address or str(settings.bolt)
        self.ports: set[int] = set()  # Those that the listeners have bound.
        self.query_settings = context.Settings(settings.query_memory * MEBIBYTE, settings.import_folder)
        self.compiler = Compiler(
            {each.name.lower(): each for each in (*procedures.PROCEDURES, *PROCEDURES, *extra_procedures)},
            {each.name.lower(): each for each in (*functions.FUNCTIONS, *procedures.FUNCTIONS)},
            settings.plan_cache,
            settings.columnar_rows,
        )
        self.results = ResultCache(settings.share(settings.result_cache * MEBIBYTE))
        self.transactions: dict[int, Transaction] = {}
        self.transaction_numbers = peers.ids()
        try:
            with ExitStack() as opened:
                self._open(opened, observer)
                self._opened = opened.pop_all()
        except (PageboltError, lmdb.Error, OSError) as error:
            raise StartupError(f"Cannot open the data in {settings.data}: {error}") from error
        peers.answers |= everywhere.answers(self)

    def _open(self, opened: ExitStack, observer: continuation.Observer | None) -> None:
        settings, peers, directory = self.settings, self.peers, DataDirectory(self.settings.data)
        opened.enter_context(peers.claim(directory))
        self.databases = Databases(directory.databases, settings, self.models, peers)
        opened.callback(self.databases.close)
        self.id = self.databases.system.store.id
        self.streams = peers.open_registry(directory.cursors, cursor_limits(settings), observer)
        opened.callback(self.streams.close)
        opened.enter_context(peers.following(self.databases))
        self.accounts = Accounts(self.databases.system.store, peers.logins())
        self.maintenance = Maintenance(self)
        opened.callback(self.maintenance.stop)
        threads = max(settings.share(settings.threads), min(settings.threads, _FEWEST_THREADS))
        self.executor = opened.enter_context(ThreadPoolExecutor(threads, "statement"))

    def close(self) -> None:
        """Stop what is still running, wait for it, and close the files."""
        for transaction in list(self.transactions.values()):
            transaction.terminate(Terminated("The transaction has been terminated: the server is stopping."))
        self._opened.close()

    # For Bolt.

    def login(self, token: Mapping[str, Any], client: Client) -> Session:
        if self.settings.login_required and (scheme := token.get("scheme") or "none") not in (
            "basic",
            "none",
        ):
            raise Unauthorized(f"Unsupported authentication token: scheme '{scheme[:20]}' is not 'basic'.")
        self.peers.require_current(Control())
        attempt = self._log_in(token.get("principal"), token.get("credentials"), client)
        return Session(self, attempt.finish(), client)

    def routes(self) -> Sequence[str]:
        return self.peers.routes()

    def discovery(self, address: str) -> Mapping[str, Any]:
        secure = "+s" if self.settings.tls == "required" else ""
        address = self.settings.advertised_address or address
        return {
            "bolt_routing": f"neo4j{secure}://{address}",
            "bolt_direct": f"bolt{secure}://{address}",
            "neo4j_version": self.agent.partition("/")[2],
            "neo4j_edition": "community",
        }

    def allows_origin(self, origin: str, address: str) -> bool:
        """A page must log in like any client. With login off, only pages of our own may come at all.

        Those are pages on a loopback name and one of our ports, which a site cannot pose as by pointing its
        own name at this machine.
        """
        if self.settings.login_required:
            return True
        try:
            page = urlsplit(origin)
            return Address(page.hostname or "", page.port or 0).loopback and page.port in self.ports
        except ValueError:
            return False

    # For listeners that are written with asyncio.

    async def authenticate(self, name: str | None, password: str | None, client: Client) -> Session:
        control = Control()
        await self.call(control, self.peers.require_current, control)
        attempt = self._log_in(name, password, client)
        if attempt.slow_step is None:
            return Session(self, attempt.finish(), client)
        # Shielded: an attempt that has been counted must be decided, even if its client has gone.
        return Session(self, await asyncio.shield(self._on_thread(attempt.finish)), client)

    async def call(self, control: Control, function: Callable[..., T], *arguments: Any) -> T:
        """Try `function` on the event loop, and then if need be on a thread. Cancelling stops it."""
        control.inline_until = monotonic() + _INLINE_SECONDS
        try:
            return guarded(function, *arguments)
        except NeedsThread:
            pass
        finally:
            control.inline_until = inf
        try:
            return await self._on_thread(function, *arguments)
        except asyncio.CancelledError:
            control.stop(_abandoned())
            raise

    async def query(
        self, session: Session, text: str, parameters: dict[str, Any], options: Options
    ) -> Answer:
        """One auto-commit statement."""
        control = Control()
        transaction = await self.call(control, session.begin, options, control)
        try:
            answer = await self.call(control, self.answer, transaction, text, parameters)
            return replace(answer, bookmark=await self.call(control, transaction.commit))
        finally:
            if transaction.open:
                transaction.terminate(_abandoned())

    def answer(self, transaction: Transaction, text: str, parameters: dict[str, Any]) -> Answer:
        result = transaction.run(text, parameters, whole=True)
        return Answer(result.columns, result.rows, result.finish(), None, transaction.database)

    def _log_in(self, name: str | None, password: str | None, client: Client) -> Login:
        if not self.settings.login_required:
            return Login(ANONYMOUS)
        if name is None or password is None:
            raise Unauthorized("This server needs a user name and a password.")
        return self.accounts.log_in(name, password, client.host)

    def _on_thread(self, function: Callable[..., T], *arguments: Any) -> "asyncio.Future[T]":
        return asyncio.get_running_loop().run_in_executor(self.executor, guarded, function, *arguments)


def cursor_limits(settings: Settings) -> continuation.Limits:
    return continuation.Limits(
        ttl=min(settings.cursor_ttl, settings.history_seconds),
        max_ttl=settings.history_seconds,
        max_page=settings.page_max,
        max_streams=settings.cursor_max,
        max_bytes=settings.cursor_max_bytes,
        owner_streams=settings.cursor_owner_max,
        owner_bytes=settings.cursor_owner_bytes,
        tenant_streams=settings.cursor_tenant_max,
        tenant_bytes=settings.cursor_tenant_bytes,
        max_builds=settings.search_max_builds,
        build_seconds=settings.search_seconds,
    )


def _abandoned() -> Terminated:
    return Terminated("The transaction has been terminated: its client has gone.")
