"""What each request does: a connection's session, its transaction, and that transaction's results.

A handler gives the metadata of its SUCCESS, or None to be called again. It is also called again, on a
thread, after `NeedsThread`; so each can be repeated from any point at which that may be raised.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import Any

from ..values.control import Control
from ..values.errors import InvalidRequest, Terminated
from ..values.routing import routing_table
from . import requests
from .backend import Backend, Client, Result, Session, Summary, Transaction
from .handshake import Version
from .limits import Limits
from .replies import COMPLETED, NO_DATA, OMITTED_RESULT, Replies
from .requests import NotificationFilter
from .states import Request
from .structures import Dialect

_BATCH_BYTES = 256 << 10
_FIRST_BATCH, _LARGEST_BATCH = 128, 1024  # Rows.

Metadata = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Link:
    """What is settled about a connection once its handshake is over."""

    client: Client
    version: Version
    local_address: str
    advertised_address: str | None = None
    by_manifest: bool = False


@dataclass(slots=True)
class _Cursor:
    """An open result."""

    result: Result
    batch: int = _FIRST_BATCH  # Rows to fetch at once, adjusted to their size.
    rows: Sequence[Sequence[Any]] = ()  # Fetched, but not yet packed.
    more: bool = True  # Whether there are rows after those.
    had_rows: bool = False
    summary: Summary | None = None


class Handlers:
    def __init__(self, backend: Backend, link: Link, limits: Limits, send: Callable[[bytes], None]) -> None:
        version = link.version
        self.dialect = Dialect(
            element_ids=version >= (5, 0), utc=version >= (5, 0), vectors=version >= (6, 0)
        )
        self.replies = Replies(version, self.dialect, limits)
        self.has_logged_in = False
        self.session: Session | None = None
        self.transaction: Transaction | None = None
        self.control = Control()
        self.interruption: Terminated | None = None  # The latest.
        self._interrupts = self._resets = 0  # The event loop counts the first, and `reset` the second.

        self._backend = backend
        self._link = link
        self._limits = limits
        self._send = send
        self._session_filter = self._filter = NotificationFilter()
        self._implicit = False
        self._cursors: dict[int, _Cursor] = {}
        self._statements = 0  # Run so far in this transaction: the next one's qid.
        self._started = inf  # When the current request began,
        self._rows_done = 0  # and how far it has come, if it is a PULL or DISCARD.

    def start_request(self, now: float) -> None:
        self._started, self._rows_done = now, 0

    def interrupt(self, reason: str) -> None:
        """Stop the running work, from any thread. Each call takes a RESET to undo."""
        self.interruption = Terminated(f"The transaction has been terminated: {reason}.")
        self._interrupts += 1  # First, so that a control made after the next line is never used.
        self.control.stop(self.interruption)

    @property
    def interrupted(self) -> bool:
        return self._interrupts > self._resets

    def hello(self, extra: Metadata) -> Metadata:
        link = self._link
        link.client.user_agent = extra.get("user_agent") or ""
        self._session_filter = self._session_filter.updated(extra)
        metadata = self.logon(extra) if link.version < (5, 1) else {}
        metadata |= {"server": self._backend.agent, "connection_id": link.client.connection_id}
        # This hint lets a routing driver skip asking for the home database in every session.
        metadata["hints"] = {"ssr.enabled": True} if link.version >= (5, 8) else {}
        if link.by_manifest:
            metadata["protocol_version"] = "{}.{}".format(*link.version)
        if link.version < (5, 0) and "utc" in (extra.get("patch_bolt") or ()):
            self.dialect = replace(self.dialect, utc=True)
            self.replies = Replies(link.version, self.dialect, self._limits)
            metadata["patch_bolt"] = ["utc"]
        return metadata

    def logon(self, token: Metadata) -> Metadata:
        self.control.blocking()
        session = self.session = self._backend.login(requests.token(token), self._link.client)
        self.has_logged_in = True
        metadata: Metadata = {"credentials_expired": True} if session.credentials_expired else {}
        if self._link.version >= (5, 8) and self._link.advertised_address:
            metadata["advertised_address"] = self._link.advertised_address
        return metadata

    def logoff(self) -> Metadata:
        self.session = None
        return {}

    def telemetry(self, _api: int) -> Metadata:
        return {}

    def reset(self) -> Metadata:
        self._resets += 1
        return self.rollback()

    def route(self, context: Metadata, bookmarks: list[Any], extra: Metadata) -> Metadata:
        assert self.session is not None
        database = self.session.route(requests.options(extra | {"bookmarks": bookmarks}), self._new_control())
        # The address that the client dialled works behind any port mapping.
        address = self._link.advertised_address or context.get("address") or self._link.local_address
        return {"rt": routing_table(self._backend.routes(), address) | {"db": database}}

    def begin(self, extra: Metadata) -> Metadata:
        return self._home_database(extra, self._open(extra, implicit=False))

    def run(self, query: str, parameters: Metadata, extra: Metadata) -> Metadata:
        transaction = self.transaction or self._open(extra, implicit=True)
        if len(self._cursors) >= self._limits.open_results:
            raise InvalidRequest(f"A transaction is limited to {self._limits.open_results:,} open results.")
        result = transaction.run(query, parameters)
        qid = self._statements
        self._statements += 1
        self._cursors[qid] = _Cursor(result)
        metadata = {"fields": tuple(result.columns), "t_first": self._milliseconds()}
        return metadata | (self._home_database(extra, transaction) if self._implicit else {"qid": qid})

    def pull(self, extra: Metadata) -> Metadata | None:
        return self._stream(*requests.demand(extra), send=True)

    def discard(self, extra: Metadata) -> Metadata | None:
        return self._stream(*requests.demand(extra), send=False)

    def commit(self) -> Metadata:
        for qid, cursor in list(self._cursors.items()):
            cursor.result.finish()
            del self._cursors[qid]
        return {"bookmark": self._commit()}

    def rollback(self) -> Metadata:
        self._cursors.clear()
        if self.transaction is not None:
            self.transaction.rollback()
            self.transaction = None
        return {}

    def _new_control(self) -> Control:
        control = Control()
        control.inline_until = self.control.inline_until
        self.control = control
        if self.interruption and self.interrupted:  # It came just now, and may have stopped the old control.
            raise self.interruption
        return control

    def _open(self, extra: Metadata, *, implicit: bool) -> Transaction:
        assert self.session is not None
        self._filter = self._session_filter.updated(extra)
        self._implicit, self._statements = implicit, 0
        self.transaction = self.session.begin(requests.options(extra, implicit=implicit), self._new_control())
        return self.transaction

    def _commit(self) -> str:
        assert self.transaction is not None
        bookmark = self.transaction.commit()
        self.transaction = None
        return bookmark

    def _home_database(self, extra: Metadata, transaction: Transaction) -> Metadata:
        return {"db": transaction.database} if self._link.version >= (5, 8) and not extra.get("db") else {}

    def _milliseconds(self) -> int:
        return int((monotonic() - self._started) * 1000)

    def _stream(self, count: int, qid: int, *, send: bool) -> Metadata | None:
        """Deal with one batch of rows."""
        if qid == -1:
            qid = self._statements - 1
        cursor = self._cursors.get(qid)
        if cursor is None:
            raise InvalidRequest(f"There is no open result with the qid {qid}.")
        if count == -1 and not send:
            return self._finish(qid, cursor)
        if cursor.more and not cursor.rows:
            limit = cursor.batch if count == -1 else min(cursor.batch, count - self._rows_done)
            cursor.rows, cursor.more = cursor.result.fetch(limit)
        if cursor.rows:
            if send:
                records = self.replies.records(cursor.rows, self.control)
                self._send(records)
                cursor.batch = min(_BATCH_BYTES * len(cursor.rows) // len(records) + 1, _LARGEST_BATCH)
            self._rows_done += len(cursor.rows)
            cursor.rows, cursor.had_rows = (), True
        if not cursor.more:
            return self._finish(qid, cursor)
        return {"has_more": True} if self._rows_done == count else None

    def _finish(self, qid: int, cursor: _Cursor) -> Metadata:
        assert self.transaction is not None
        if cursor.summary is None:
            cursor.summary = cursor.result.finish()
        database = self.transaction.database
        ending = {"db": database, "bookmark": self._commit()} if self._implicit else {"db": database}
        del self._cursors[qid]
        if not cursor.result.columns or cursor.summary.plan is not None:
            outcome = OMITTED_RESULT
        else:
            outcome = COMPLETED if cursor.had_rows or cursor.more else NO_DATA
        summary = self.replies.summary(cursor.summary, outcome, self._filter)
        return {**summary, **ending, "t_last": self._milliseconds()}


HANDLERS: dict[Request, Callable[..., Metadata | None]] = {
    Request.HELLO: Handlers.hello,
    Request.LOGON: Handlers.logon,
    Request.LOGOFF: Handlers.logoff,
    Request.TELEMETRY: Handlers.telemetry,
    Request.RESET: Handlers.reset,
    Request.ROUTE: Handlers.route,
    Request.BEGIN: Handlers.begin,
    Request.RUN: Handlers.run,
    Request.PULL: Handlers.pull,
    Request.DISCARD: Handlers.discard,
    Request.COMMIT: Handlers.commit,
    Request.ROLLBACK: Handlers.rollback,
}
