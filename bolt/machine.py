"""One Bolt conversation after the handshake: bytes in, bytes out, no sockets.

`receive` cuts input into messages and queues them. `advance` takes a *turn*: it answers queued requests
until it has to stop, and says why. A turn on the event loop stops when work needs a thread; any turn
stops once it has enough output to be worth sending. So a long result is made only as fast as it is sent,
and a slow reader holds no thread.

A turn may end in the middle of a request. The request then stays current and its handler is called again,
so every handler can be repeated from wherever `NeedsThread` may be raised.

Turns never overlap, but `receive` and `interrupt` are called on the event loop while a thread takes one.
They share only the queue, the control, and pairs of counters of which each side writes one.
"""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from math import inf
from time import monotonic
from typing import Any

from ..values.control import Control, NeedsThread
from ..values.errors import InvalidRequest, PageboltError, Terminated
from . import requests
from .backend import Backend, Client, Result, Session, Summary, Transaction
from .errors import MalformedMessage, ProtocolViolation
from .framing import TOO_LARGE, Reader
from .handshake import Version
from .limits import Limits
from .replies import COMPLETED, IGNORED, NO_DATA, OMITTED_RESULT, Replies, routing_table
from .requests import FIELD_TYPES, NotificationFilter
from .states import TRANSITIONS, Request, State
from .structures import Dialect
from .unpacker import Unpacker

logger = logging.getLogger("pagebolt.bolt")

_INLINE_SECONDS = 0.003
_THREAD_SECONDS = 0.05  # After this long, a turn on a thread stops at its next chance, to send what it has.
_INLINE_MESSAGE_BYTES = 32 << 10
_TURN_BYTES = 256 << 10
_FIRST_BATCH, _LARGEST_BATCH = 128, 4096  # Rows.
_MESSAGE_OVERHEAD = 48  # Bytes that a queued message costs besides its own.

_RESET = bytes((0xB0, Request.RESET))
_REQUESTS = {bytes((0xB0 + len(types), request)): request for request, types in FIELD_TYPES.items()}

Metadata = dict[str, Any]


class Turn(Enum):
    """Why a turn ended."""

    IDLE = auto()  # Every request so far is answered.
    MORE = auto()  # Send the output, then take another turn.
    THREAD = auto()  # Take the next turn on a thread.
    CLOSE = auto()


@dataclass(frozen=True, slots=True)
class Addresses:
    local: str  # Where the connection was accepted.
    advertised: str | None = None


@dataclass(slots=True)
class _Cursor:
    """An open result."""

    result: Result
    batch: int = _FIRST_BATCH  # Rows to fetch at once, adjusted to their size.
    rows: Sequence[Sequence[Any]] = ()  # Fetched, but not yet packed.
    more: bool = True  # Whether there are rows after those.
    had_rows: bool = False
    summary: Summary | None = None


class Machine:
    def __init__(
        self,
        backend: Backend,
        client: Client,
        addresses: Addresses,
        limits: Limits,
        version: Version,
        by_manifest: bool = False,
    ) -> None:
        self.state = State.CONNECTED
        self.has_logged_in = False
        self._backend = backend
        self._client = client
        self._addresses = addresses
        self._limits = limits
        self._version = version
        self._by_manifest = by_manifest
        self._transitions = TRANSITIONS[version]
        self._speak(Dialect(element_ids=version >= (5, 0), utc=version >= (5, 0), vectors=version >= (6, 0)))

        self._reader = Reader()
        self._queue: deque[bytes] = deque()
        self._bytes_queued = self._bytes_taken = 0
        self._resets_queued = self._resets_done = 0

        self._message: bytes | None = None  # The current request,
        self._fields: list[Any] | None = None  # its fields once they are decoded,
        self._rows_done = 0  # and how far it has come, if it is a PULL or DISCARD.
        self._started = 0.0
        self._inline_until = self._turn_until = inf
        self._output: list[bytes] = []
        self._output_bytes = 0

        self._session: Session | None = None
        self._session_filter = self._filter = NotificationFilter()
        self._control = Control()
        self._transaction: Transaction | None = None
        self._cursors: dict[int, _Cursor] = {}
        self._statements = 0  # Run so far in this transaction: the next one's qid.

    def _speak(self, dialect: Dialect) -> None:
        self._unpacker = Unpacker(dialect, self._limits)
        self._replies = Replies(self._version, dialect)

    # What the event loop calls.

    def receive(self, data: bytes) -> None:
        self._reader.feed(data)
        if self._session is not None:
            while self._queue_next(self._limits.message_bytes):
                pass

    def interrupt(self, reason: str) -> None:
        """Stop the running work, and ignore requests until a RESET."""
        self._resets_queued += 1  # First, so that a control made after the next line is never used.
        self._control.stop(Terminated(f"The transaction has been terminated: {reason}."))

    @property
    def backlogged(self) -> bool:
        """Whether to stop reading until a turn has been taken."""
        if not self._queue and self._message is None:
            return False
        waiting = self._bytes_queued - self._bytes_taken + self._reader.unread
        return waiting > (self._limits.backlog_bytes if self._session else self._limits.login_message_bytes)

    @property
    def at_rest(self) -> bool:
        """Between turns: whether closing now would cut nothing short."""
        return self._transaction is None and self._message is None and not self._queue and self._reader.empty

    def take_output(self) -> bytes:
        output = b"".join(self._output)
        self._output.clear()
        self._output_bytes = 0
        return output

    def close(self) -> None:
        """Between turns."""
        self.state = State.CLOSED
        self._message = None
        self._queue.clear()
        self._rollback()

    def advance(self, *, inline: bool) -> Turn:
        now = monotonic()
        self._turn_until = now + (_INLINE_SECONDS if inline else _THREAD_SECONDS)
        self._control.inline_until = self._inline_until = self._turn_until if inline else inf
        while self.state is not State.CLOSED:
            if self._message is None:
                if not self._queue and not (inline and self._queue_held_back()):
                    return Turn.IDLE
                self._message = self._queue.popleft()
                self._bytes_taken += len(self._message) + _MESSAGE_OVERHEAD
                self._fields, self._rows_done, self._started = None, 0, now
                if len(self._message) > _INLINE_MESSAGE_BYTES:
                    # Even from a thread, go back to the loop: it may have stopped reading for this backlog.
                    return Turn.THREAD
            try:
                self._answer(self._message)
            except NeedsThread:
                return Turn.THREAD
            except PageboltError as error:
                self._fail(error)
            except Exception:
                logger.exception("A request on %s failed", self._client.connection_id)
                self._fail(PageboltError("An internal error occurred. The server's log has the details."))
            now = monotonic()
            if self._message is not None or self._queue:
                if self._output_bytes >= _TURN_BYTES:
                    return Turn.MORE
                if now > self._turn_until:
                    return Turn.THREAD
        return Turn.CLOSE

    # Taking requests.

    def _queue_next(self, limit: int) -> bool:
        message = self._reader.next(limit)
        if message is None:
            return False
        if message == _RESET:
            self.interrupt("the client reset the connection")
        self._bytes_queued += len(message) + _MESSAGE_OVERHEAD
        self._queue.append(message)
        return True

    def _queue_held_back(self) -> bool:
        """Before login, messages are read one by one: the limit on each depends on how the last one went."""
        if not self._reader.unread:
            return False
        if self._session is None:
            return self._queue_next(self._limits.login_message_bytes)
        self.receive(b"")
        return bool(self._queue)

    def _answer(self, message: bytes) -> None:
        """Carry the current request forward, and end it unless its handler gives None."""
        request = _REQUESTS.get(message[:2])
        if request is Request.GOODBYE:
            return self.close()
        ignoring = self.state is State.FAILED or self._resets_queued > self._resets_done
        if ignoring and request is not Request.RESET and self._session is not None:
            return self._reply(IGNORED)
        if request is None:
            raise self._unreadable(message)
        after = self._transitions[self.state].get(request)
        if after is None:
            raise ProtocolViolation(f"{request.name} is not allowed in the state {self.state.name}.")
        if self._fields is None:
            if len(message) > _INLINE_MESSAGE_BYTES:
                self._control.blocking()
            self._fields = self._unpacker.fields(message)
            requests.check(request, self._fields)
        metadata = _HANDLERS[request](self, *self._fields)
        if metadata is not None:
            self._reply(self._replies.success(metadata))
            if "has_more" not in metadata:
                self.state = after

    def _unreadable(self, message: bytes) -> PageboltError:
        if message != TOO_LARGE:
            return MalformedMessage(f"No Bolt request starts with 0x{message[:2].hex().upper()}.")
        if self._session is None:
            return InvalidRequest(
                f"Before login, a message is limited to {self._limits.login_message_bytes:,} bytes."
            )
        return InvalidRequest(
            f"A message is limited to {self._limits.message_bytes:,} bytes: send smaller batches."
        )

    def _send(self, data: bytes) -> None:
        self._output.append(data)
        self._output_bytes += len(data)

    def _reply(self, summary: bytes) -> None:
        self._send(summary)
        self._message = self._fields = None

    def _fail(self, error: PageboltError) -> None:
        self._reply(self._replies.failure(error))
        if self._session is None or isinstance(error, ProtocolViolation):
            self.close()
        else:
            self.state = State.FAILED
            self._rollback()

    # The handlers. Each gives the metadata of its SUCCESS.

    def _hello(self, extra: Metadata) -> Metadata:
        self._client.user_agent = extra.get("user_agent") or ""
        self._session_filter = self._session_filter.updated(extra)
        metadata = self._logon(extra) if self._version < (5, 1) else {}
        metadata |= {"server": self._backend.agent, "connection_id": self._client.connection_id}
        # This hint lets a routing driver skip asking for the home database in every session.
        metadata["hints"] = {"ssr.enabled": True} if self._version >= (5, 8) else {}
        if self._by_manifest:
            metadata["protocol_version"] = "{}.{}".format(*self._version)
        if self._version < (5, 0) and "utc" in (extra.get("patch_bolt") or ()):
            self._speak(replace(self._unpacker.dialect, utc=True))
            metadata["patch_bolt"] = ["utc"]
        return metadata

    def _logon(self, token: Metadata) -> Metadata:
        self._control.blocking()
        session = self._session = self._backend.login(requests.token(token), self._client)
        self.has_logged_in = True
        metadata: Metadata = {"credentials_expired": True} if session.credentials_expired else {}
        if self._version >= (5, 8) and self._addresses.advertised:
            metadata["advertised_address"] = self._addresses.advertised
        return metadata

    def _logoff(self) -> Metadata:
        self._session = None
        return {}

    def _telemetry(self, _api: int) -> Metadata:
        return {}

    def _reset(self) -> Metadata:
        self._resets_done += 1
        self._rollback()
        return {}

    def _route(self, context: Metadata, bookmarks: list[Any], extra: Metadata) -> Metadata:
        assert self._session is not None
        database = self._session.route(
            requests.options(extra | {"bookmarks": bookmarks}), self._new_control()
        )
        # The address that the client dialled works behind any port mapping.
        address = self._addresses.advertised or context.get("address")
        return {"rt": routing_table(database, address or self._addresses.local)}

    def _begin(self, extra: Metadata) -> Metadata:
        return self._home_database(extra, self._open(extra, implicit=False))

    def _run(self, query: str, parameters: Metadata, extra: Metadata) -> Metadata:
        transaction = self._transaction or self._open(extra, implicit=True)
        if len(self._cursors) >= self._limits.open_results:
            raise InvalidRequest(
                f"A transaction may have at most {self._limits.open_results:,} open results."
            )
        result = transaction.run(query, parameters)
        qid = self._statements
        self._statements += 1
        self._cursors[qid] = _Cursor(result)
        metadata = {"fields": tuple(result.columns), "t_first": self._milliseconds()}
        if self.state is State.TRANSACTION:
            return metadata | {"qid": qid}
        return metadata | self._home_database(extra, transaction)

    def _pull(self, extra: Metadata) -> Metadata | None:
        return self._stream(*requests.demand(extra), send=True)

    def _discard(self, extra: Metadata) -> Metadata | None:
        return self._stream(*requests.demand(extra), send=False)

    def _commit(self) -> Metadata:
        assert self._transaction is not None
        for qid, cursor in list(self._cursors.items()):
            cursor.result.finish()
            del self._cursors[qid]
        bookmark = self._transaction.commit()
        self._transaction = None
        return {"bookmark": bookmark}

    def _rollback(self) -> Metadata:
        self._cursors.clear()
        if self._transaction is not None:
            self._transaction.rollback()
            self._transaction = None
        return {}

    # Transactions and their results.

    def _new_control(self) -> Control:
        control = self._control = Control()
        control.inline_until = self._inline_until
        if self._resets_queued > self._resets_done:  # It came just now, and stopped the old control.
            raise Terminated("The transaction has been terminated before it began.")
        return control

    def _open(self, extra: Metadata, *, implicit: bool) -> Transaction:
        assert self._session is not None
        self._filter = self._session_filter.updated(extra)
        self._statements = 0
        self._transaction = self._session.begin(
            requests.options(extra, implicit=implicit), self._new_control()
        )
        return self._transaction

    def _home_database(self, extra: Metadata, transaction: Transaction) -> Metadata:
        return {"db": transaction.database} if self._version >= (5, 8) and not extra.get("db") else {}

    def _milliseconds(self) -> int:
        return int((monotonic() - self._started) * 1000)

    def _stream(self, count: int, qid: int, *, send: bool) -> Metadata | None:
        """Deal with one batch of rows. Gives None if the request wants more of them."""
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
                records = self._replies.records(cursor.rows)
                self._send(records)
                cursor.batch = min(_TURN_BYTES * len(cursor.rows) // len(records) + 1, _LARGEST_BATCH)
            self._rows_done += len(cursor.rows)
            cursor.rows, cursor.had_rows = (), True
        if not cursor.more:
            return self._finish(qid, cursor)
        return {"has_more": True} if self._rows_done == count else None

    def _finish(self, qid: int, cursor: _Cursor) -> Metadata:
        assert self._transaction is not None
        if cursor.summary is None:
            cursor.summary = cursor.result.finish()
        outcome = COMPLETED if cursor.had_rows or cursor.more else NO_DATA
        metadata = self._replies.summary(
            cursor.summary, outcome if cursor.result.columns else OMITTED_RESULT, self._filter
        )
        metadata["db"] = self._transaction.database
        if self.state is State.STREAMING:
            metadata["bookmark"] = self._transaction.commit()
            self._transaction = None
        del self._cursors[qid]
        metadata["t_last"] = self._milliseconds()
        return metadata


_HANDLERS: dict[Request, Callable[..., Metadata | None]] = {
    request: getattr(Machine, f"_{request.name.lower()}")
    for request in Request
    if request is not Request.GOODBYE
}
