"""Taking connections from a listening socket, up to a limit."""

import asyncio
import logging
import socket
from collections.abc import Callable
from typing import Any

logger = logging.getLogger("pagebolt.bolt")

# Takes over a socket, given with its peer's address. The future ends when the connection has.
Admit = Callable[[socket.socket, Any], "asyncio.Future[None]"]

_RETRY_SECONDS = 0.5


class Acceptor:
    """Owns a bound socket. While `limit` connections are open, new ones are closed instead of admitted."""

    def __init__(self, listening: socket.socket, name: str, limit: int, admit: Admit) -> None:
        self._open: set[asyncio.Future[None]] = set()
        listening.listen(socket.SOMAXCONN)
        listening.setblocking(False)
        self._task = asyncio.create_task(self._accept(listening, name, limit, admit))
        self._task.add_done_callback(lambda _: listening.close())

    async def close(self) -> None:
        """Connections that are open stay so."""
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _accept(self, listening: socket.socket, name: str, limit: int, admit: Admit) -> None:
        full = False
        while True:
            await readable(listening)
            try:
                sock, peer = listening.accept()
            except (BlockingIOError, ConnectionAbortedError):
                continue
            except OSError as error:  # Out of file handles, most likely.
                logger.warning("Cannot accept %s connections: %s", name, error)
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            was_full, full = full, len(self._open) >= limit
            if not full:
                life = admit(sock, peer)
                self._open.add(life)
                life.add_done_callback(self._open.discard)
                continue
            if not was_full:
                logger.warning("Refusing %s connections: the limit of %d is reached.", name, limit)
            sock.close()


async def readable(sock: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    ready = asyncio.Event()
    loop.add_reader(sock.fileno(), ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(sock.fileno())
