"""Importing the HTTP server is a third of start-up, so that waits for its first client."""

import asyncio
import socket
from importlib import import_module
from ssl import SSLContext
from typing import TYPE_CHECKING, Any

from .engine import Engine
from .metrics import Metrics

if TYPE_CHECKING:
    from .http import HttpListener


class LazyHttp:
    def __init__(self, engine: Engine, metrics: Metrics, tls: SSLContext | None) -> None:
        self._arguments = engine, metrics, tls
        self._listener: asyncio.Task[HttpListener] | None = None
        self._lives: set[asyncio.Task[None]] = set()

    def admit(self, sock: socket.socket, _: Any) -> asyncio.Task[None]:
        """Serve an accepted socket. The task ends when the connection has."""
        self._listener = self._listener or asyncio.create_task(self._start())
        self._lives.add(life := asyncio.create_task(_serve(self._listener, sock)))
        life.add_done_callback(self._lives.discard)
        return life

    async def close(self) -> None:
        for life in self._lives:
            life.cancel()
        if self._listener is not None:
            await (await self._listener).close()

    async def _start(self) -> "HttpListener":
        http = await asyncio.to_thread(import_module, ".http", __package__)
        return await http.start(*self._arguments)


async def _serve(listener: "asyncio.Task[HttpListener]", sock: socket.socket) -> None:
    await (await asyncio.shield(listener)).site.serve(sock)
