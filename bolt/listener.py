"""Sees each Bolt connection, plain or TLS, through its life."""

import asyncio
import socket
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from itertools import count
from ssl import SSLContext
from typing import Any

from .accepting import readable
from .backend import Backend, Client
from .connection import Connection, Service
from .limits import Limits

_TLS_RECORD = b"\x16"  # How every TLS handshake starts.


class Listener:
    """With `tls`, encrypted and plain clients share the port, unless `tls_required`."""

    def __init__(
        self,
        backend: Backend,
        executor: Executor,
        limits: Limits,
        tls: SSLContext | None = None,
        tls_required: bool = False,
        advertised_address: str | None = None,
        ids: Iterator[int] | None = None,
    ) -> None:
        self.connections: set[Connection] = set()
        self._service = Service(backend, executor, limits, advertised_address)
        self._tls = tls
        self._tls_required = tls_required
        self._numbers = ids or count(1)
        self._lives: set[asyncio.Task[None]] = set()  # A task for each accepted socket.
        self._opening: set[asyncio.Task[object]] = set()  # The tasks that have no connection to close.

    def admit(self, sock: socket.socket, peer: Any) -> asyncio.Task[None]:
        """Serve an accepted socket. The task ends when the connection has."""
        task = asyncio.create_task(self._live(sock, Client(f"bolt-{next(self._numbers)}", *peer[:2])))
        for tasks in (self._lives, self._opening):
            tasks.add(task)
            task.add_done_callback(tasks.discard)
        return task

    async def drain(self, grace_seconds: float) -> None:
        """Transactions under way get `grace_seconds` to end, and are then terminated."""
        for task in self._opening:
            task.cancel()
        await asyncio.gather(*self._opening, return_exceptions=True)
        for connection in self.connections:
            connection.drain()
        if self._lives:
            await asyncio.wait(self._lives, timeout=grace_seconds)
        for connection in self.connections:
            connection.abort()
        await asyncio.gather(*self._lives, return_exceptions=True)

    async def _live(self, sock: socket.socket, client: Client) -> None:
        ended = asyncio.Event()
        connection = Connection(self._service, client, ended.set)
        login_deadline = asyncio.get_running_loop().time() + self._service.limits.login_seconds
        try:
            async with asyncio.timeout_at(login_deadline):
                await self._open(sock, connection)
        except OSError:  # Too slow, gone, or not TLS where that is required.
            return
        self._opening.discard(asyncio.current_task())
        self.connections.add(connection)
        with suppress(TimeoutError):
            async with asyncio.timeout_at(login_deadline):
                await ended.wait()
        if not connection.has_logged_in:
            connection.abort()
        await ended.wait()
        self.connections.remove(connection)

    async def _open(self, sock: socket.socket, connection: Connection) -> None:
        tls = self._tls
        try:
            sock.setblocking(False)
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if tls is not None and not self._tls_required:
                await readable(sock)
                if sock.recv(1, socket.MSG_PEEK) != _TLS_RECORD:
                    tls = None
        except BaseException:
            sock.close()
            raise
        await asyncio.get_running_loop().connect_accepted_socket(lambda: connection, sock, ssl=tls)
