"""One Bolt conversation after the handshake: bytes in, bytes out, no sockets.

`receive` cuts input into messages and queues them. `advance` takes a *turn*: it answers queued requests
until it has to stop, and says why. A turn on the event loop stops when work needs a thread; any turn
stops once it has enough output to be worth sending. So a long result is made only as fast as it is sent,
and a slow reader holds no thread. A request that a turn leaves unfinished stays current for the next.

Turns never overlap, but `receive` and `interrupt` are called on the event loop while a thread takes one.
They share only the queue, the control, and pairs of counters of which each side writes one.
"""

import logging
from collections import deque
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from math import inf
from time import monotonic
from typing import Any

from ..values.control import NeedsThread
from ..values.errors import InvalidRequest, PageboltError
from . import requests
from .backend import Backend
from .errors import MalformedMessage, ProtocolViolation
from .framing import TOO_LARGE, Reader
from .handlers import HANDLERS, Handlers, Link
from .limits import Limits
from .replies import IGNORED, success
from .states import TRANSITIONS, Request, State
from .unpacker import Unpacker

logger = logging.getLogger("pagebolt.bolt")

_INLINE_SECONDS = 0.003
_AHEAD_SECONDS = 0.002
_THREAD_SECONDS = 0.05  # After this long, a turn on a thread stops at its next chance, to send what it has.
_INLINE_MESSAGE_BYTES = 32 << 10
_TURN_BYTES = 128 << 10
_MESSAGE_OVERHEAD = 48  # Bytes that a queued message costs besides its own.

_RESET = bytes((0xB0, Request.RESET))
_REQUESTS = {bytes((0xB0 + len(types), request)): request for request, types in requests.FIELD_TYPES.items()}


class Turn(Enum):
    """Why a turn ended."""

    IDLE = auto()  # Every request so far is answered.
    MORE = auto()  # Send the output, then take another turn.
    THREAD = auto()  # Take the next turn on a thread.
    CLOSE = auto()


class Machine:
    def __init__(self, backend: Backend, link: Link, limits: Limits) -> None:
        self.state = State.CONNECTED
        self._link = link
        self._limits = limits
        self._transitions = TRANSITIONS[link.version]
        self._unpacker = Unpacker(limits)
        self._reader = Reader()
        self._queue: deque[bytes] = deque()
        self._bytes_queued = self._bytes_taken = 0
        self._message: bytes | None = None  # The current request,
        self._fields: list[Any] | None = None  # and its fields once it is under way.
        self._last_pull: tuple[bytes | None, list[Any]] = None, []  # A driver sends the same one each time.
        self._output = bytearray()
        self._handlers = Handlers(backend, link, limits, self._output.extend)

    def receive(self, data: bytes) -> None:
        self._reader.feed(data)
        if self._handlers.session is not None:
            while self._queue_next(self._limits.message_bytes):
                pass

    def interrupt(self, reason: str) -> None:
        """Stop the running work, and ignore requests until a RESET."""
        self._handlers.interrupt(reason)

    @property
    def has_logged_in(self) -> bool:
        return self._handlers.has_logged_in

    @property
    def backlogged(self) -> bool:
        """Whether to stop reading until a turn has been taken."""
        limit = self._limits.backlog_bytes if self._handlers.session else 2 * self._limits.login_message_bytes
        return self._bytes_queued - self._bytes_taken + self._reader.unread > limit

    @property
    def at_rest(self) -> bool:
        """Between turns: whether closing now would cut nothing short."""
        unanswered = self._message is not None or self._queue or not self._reader.empty
        return not unanswered and self._handlers.transaction is None

    def take_output(self) -> bytes:
        output = bytes(self._output)
        self._output.clear()
        return output

    def close(self) -> None:
        """Between turns."""
        self.state = State.CLOSED
        self._message = None
        self._queue.clear()
        self._handlers.rollback()

    def advance(self, *, inline: bool) -> Turn:
        now = monotonic()
        until = now + (_INLINE_SECONDS if inline else _THREAD_SECONDS)
        self._handlers.control.inline_until = until if inline else inf
        while self.state is not State.CLOSED:
            if self._message is None:
                if not self._queue and not (inline and self._queue_held_back()):
                    return Turn.IDLE
                self._message = self._queue.popleft()
                self._bytes_taken += len(self._message) + _MESSAGE_OVERHEAD
                self._handlers.start_request(now)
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
                logger.exception("A request on %s failed", self._link.client.connection_id)
                self._fail(PageboltError("An internal error occurred. The server's log has the details."))
            if self._message is not None or self._queue:
                if len(self._output) >= _TURN_BYTES:
                    return Turn.MORE
                if (now := monotonic()) > until:
                    return Turn.MORE if inline else Turn.THREAD
        return Turn.CLOSE

    def work_ahead(self) -> None:
        """On the event loop, once an idle turn's output is on its way."""
        control = self._handlers.control
        if (ahead := control.ahead) is not None:
            control.ahead, control.inline_until = None, monotonic() + _AHEAD_SECONDS
            with suppress(NeedsThread, Exception):  # It will fail again for its request, and be told then.
                ahead(partial(self._handlers.replies.get_ready, control))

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
        if self._handlers.session is None:
            return self._queue_next(self._limits.login_message_bytes)
        self.receive(b"")
        return bool(self._queue)

    def _answer(self, message: bytes) -> None:
        """Carry the current request forward, and end it unless its handler gives None."""
        handlers = self._handlers
        request = _REQUESTS.get(message[:2])
        if request is Request.GOODBYE:
            return self.close()
        if (self.state is State.FAILED or handlers.interrupted) and message != _RESET and handlers.session:
            if self._fields is not None and handlers.interruption:
                raise handlers.interruption
            return self._reply(IGNORED)
        if request is None:
            raise self._unreadable(message)
        after = self._transitions[self.state].get(request)
        if after is None:
            raise ProtocolViolation(f"{request.name} is not allowed in the state {self.state.name}.")
        if self._fields is None:
            self._fields = self._decode(request, message)
        metadata = HANDLERS[request](handlers, *self._fields)
        if metadata is not None:
            self._reply(success(metadata))
            if "has_more" not in metadata:
                self.state = after

    def _decode(self, request: Request, message: bytes) -> list[Any]:
        if message == self._last_pull[0]:
            return self._last_pull[1]
        if len(message) > _INLINE_MESSAGE_BYTES:
            self._handlers.control.blocking()
        fields = self._unpacker.fields(message, self._handlers.dialect)
        requests.check(request, fields)
        if request is Request.PULL:
            self._last_pull = message, fields
        return fields

    def _unreadable(self, message: bytes) -> PageboltError:
        limits = self._limits
        if message != TOO_LARGE:
            return MalformedMessage(f"No Bolt request starts with 0x{message[:2].hex().upper()}.")
        if self._handlers.session is None:
            return InvalidRequest(
                f"Before login, messages are limited to {limits.login_message_bytes:,} bytes."
            )
        return InvalidRequest(
            f"Messages are limited to {limits.message_bytes:,} bytes: send smaller batches."
        )

    def _reply(self, summary: bytes) -> None:
        self._output += summary
        self._message = self._fields = None

    def _fail(self, error: PageboltError) -> None:
        self._reply(self._handlers.replies.failure(error))
        if self._handlers.session is None or isinstance(error, ProtocolViolation):
            self.close()
        else:
            self.state = State.FAILED
            self._handlers.rollback()
