"""One client's socket: moves its bytes, and gives its machine turns, inline or on a thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from .backend import Backend, Client
from .errors import ProtocolViolation
from .handlers import Link
from .handshake import REFUSAL, Handshake
from .limits import Limits
from .machine import Machine, Turn

if TYPE_CHECKING:
    from .web import Tunnel

_LINGER_SECONDS = 5  # For a closing connection's last bytes to be read.


@dataclass(frozen=True, slots=True)
class Service:
    """What a listener's connections have in common."""

    backend: Backend
    executor: Executor
    limits: Limits
    advertised_address: str | None


class Connection(asyncio.Protocol):
    _transport: asyncio.Transport

    def __init__(self, service: Service, client: Client, on_end: Callable[[], object]) -> None:
        self._service = service
        self._client = client
        self._on_end = on_end  # Called once the socket is gone and no thread works for it.
        self._loop = asyncio.get_running_loop()
        self._handshake = Handshake()
        self._tunnel: Tunnel | None = None
        self._machine: Machine | None = None
        self._silent = True  # The client has sent nothing yet.
        self._busy = False  # A turn is running on a thread, or is scheduled.
        self._stalled = False  # The client is not reading what we have written.
        self._reading = True
        self._draining = False
        self._closing = False
        self._lost = False
        self._linger: asyncio.TimerHandle | None = None

    # What the listener calls.

    @property
    def has_logged_in(self) -> bool:
        return self._machine is not None and self._machine.has_logged_in

    def drain(self) -> None:
        """Close as soon as no request or transaction is under way."""
        self._draining = True
        if self._machine is None or (not self._busy and self._machine.at_rest):
            self._close()

    def abort(self) -> None:
        self._closing = True
        self._transport.abort()

    # What the transport calls.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        host, port = transport.get_extra_info("sockname")[:2]
        self._local_address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    def data_received(self, data: bytes) -> None:
        if self._silent:
            self._silent = False
            if data[:1].isupper():  # An HTTP method.
                from .web import Tunnel  # Slow to import, and seldom needed.

                self._tunnel = Tunnel(self._service.backend, self._local_address)
        if self._tunnel is not None:
            data = self._tunnel.receive(data)
            self._flush(self._tunnel)
        if self._closing or not data:
            return
        if self._machine is None:
            return self._negotiate(data)
        self._machine.receive(data)
        self._proceed()

    def pause_writing(self) -> None:
        self._stalled = True
        self._regulate()

    def resume_writing(self) -> None:
        self._stalled = False
        self._loop.call_soon(self._proceed)  # Not from within the transport's own write.

    def connection_lost(self, exc: Exception | None) -> None:
        self._closing = self._lost = True
        if self._linger is not None:
            self._linger.cancel()
        if self._machine is not None:
            self._machine.interrupt("the connection was closed")
        if not self._busy:
            self._end()

    # Turns.

    def _negotiate(self, data: bytes) -> None:
        handshake, service = self._handshake, self._service
        try:
            self._write(handshake.receive(data))
        except ProtocolViolation:
            self._write(REFUSAL)
            return self._close()
        if handshake.version is not None:
            addresses = self._local_address, service.advertised_address
            link = Link(self._client, handshake.version, *addresses, handshake.by_manifest)
            self._machine = Machine(service.backend, link, service.limits)
            self._machine.receive(handshake.unread)
            self._proceed()

    def _proceed(self) -> None:
        if self._machine is not None and not (self._busy or self._stalled or self._closing):
            self._after(self._machine, self._machine.advance(inline=True))
        self._regulate()

    def _after(self, machine: Machine, turn: Turn) -> None:
        self._write(machine.take_output())
        if turn is Turn.IDLE:
            if self._draining and machine.at_rest:
                self._close()
            else:
                machine.work_ahead()
        elif turn is Turn.CLOSE:
            self._close()
        elif not self._stalled:  # Otherwise `resume_writing` carries on.
            self._busy = True
            if turn is Turn.THREAD:
                self._service.executor.submit(self._turn_on_thread, machine)
            else:
                self._loop.call_soon(self._resume, machine, None)  # Other connections go first.

    def _turn_on_thread(self, machine: Machine) -> None:
        turn = Turn.CLOSE
        try:
            turn = machine.advance(inline=False)
        finally:
            self._loop.call_soon_threadsafe(self._resume, machine, turn)

    def _resume(self, machine: Machine, turn: Turn | None) -> None:
        self._busy = False
        if self._lost:
            return self._end()
        if turn is not None and not self._closing:
            self._after(machine, turn)
        self._proceed()  # Input may have come since the thread looked, or been held back until login.

    # The socket.

    def _regulate(self) -> None:
        """Keep reading during work, so that RESET and a closed socket are seen, but never without bound."""
        backlogged = self._machine is not None and self._machine.backlogged
        reading = not backlogged and not (self._stalled and self._tunnel)  # A tunnel answers pings itself.
        if reading != self._reading and not self._closing:
            self._reading = reading
            if reading:
                self._transport.resume_reading()
            else:
                self._transport.pause_reading()

    def _write(self, data: bytes) -> None:
        if not data or self._transport.is_closing():
            return
        if self._tunnel is None:
            self._transport.write(data)
        else:
            self._tunnel.send(data)
            self._flush(self._tunnel)

    def _flush(self, tunnel: "Tunnel") -> None:
        if (output := tunnel.take_output()) and not self._transport.is_closing():
            self._transport.write(output)
        if tunnel.ended:
            self._close()

    def _close(self) -> None:
        if self._closing:
            return
        self._closing = True
        if self._tunnel is not None:
            self._tunnel.close()
            self._flush(self._tunnel)
        self._linger = self._loop.call_later(_LINGER_SECONDS, self.abort)
        self._transport.close()

    def _end(self) -> None:
        if self._machine is not None:
            self._machine.close()
        self._on_end()
