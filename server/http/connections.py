"""Giving accepted sockets to aiohttp, whose own sites take any number and do not say when one has closed."""

import asyncio
import socket
from contextlib import suppress
from ssl import SSLContext

from aiohttp import web


class Site:
    def __init__(self, server: web.Server, tls: SSLContext | None, handshake_seconds: float) -> None:
        self._server = server
        self._tls = tls
        self._handshake_seconds = handshake_seconds

    async def serve(self, sock: socket.socket) -> None:
        """Returns when the connection has closed. If cancelled, an open one is the runner's to end."""
        protocol = _Watched(self._server())
        with suppress(OSError):  # Too slow, gone, or not TLS.
            async with asyncio.timeout(self._handshake_seconds):
                await asyncio.get_running_loop().connect_accepted_socket(
                    lambda: protocol, sock, ssl=self._tls
                )
            await protocol.lost.wait()


class _Watched(asyncio.Protocol):
    def __init__(self, handler: asyncio.Protocol) -> None:
        self.lost = asyncio.Event()
        self._handler = handler
        for name in ("connection_made", "data_received", "eof_received", "pause_writing", "resume_writing"):
            setattr(self, name, getattr(handler, name))

    def connection_lost(self, exc: Exception | None) -> None:
        self.lost.set()
        self._handler.connection_lost(exc)
