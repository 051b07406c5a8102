"""Accepting HTTP connections. aiohttp's own sites take any number."""

import asyncio
import socket
from contextlib import suppress
from ssl import SSLContext

from aiohttp import web

from ...bolt.accepting import accepted
from ..settings import Settings


class Site:
    def __init__(
        self, server: web.Server, sock: socket.socket, tls: SSLContext | None, settings: Settings
    ) -> None:
        self._server = server
        self._tls = tls
        self._settings = settings
        self._opening: set[asyncio.Task[None]] = set()  # Those that aiohttp has not met yet.
        sock.listen(socket.SOMAXCONN)
        sock.setblocking(False)
        self._accepting = asyncio.create_task(self._accept(sock))
        self._accepting.add_done_callback(lambda _: sock.close())

    async def close(self) -> None:
        """Stop accepting. Connections that are open are the runner's to end."""
        tasks = [self._accepting, *self._opening]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _accept(self, listening: socket.socket) -> None:
        def count_open() -> int:
            return len(self._opening) + len(self._server.connections)

        async for sock, _ in accepted(listening, "HTTP", self._settings.max_connections, count_open):
            task = asyncio.create_task(self._open(sock))
            self._opening.add(task)
            task.add_done_callback(self._opening.discard)

    async def _open(self, sock: socket.socket) -> None:
        with suppress(OSError):  # Too slow, gone, or not TLS.
            async with asyncio.timeout(self._settings.login_timeout):
                await asyncio.get_running_loop().connect_accepted_socket(self._server, sock, ssl=self._tls)
