"""Taking connections from a listening socket, up to a limit."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Callable
from typing import Any

logger = logging.getLogger("pagebolt.bolt")

_RETRY_SECONDS = 0.5


async def accepted(
    listening: socket.socket, name: str, limit: int, count_open: Callable[[], int]
) -> AsyncIterator[tuple[socket.socket, Any]]:
    """Each new socket and its peer. While `limit` are open, new ones are closed instead."""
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
        was_full, full = full, count_open() >= limit
        if not full:
            yield sock, peer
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
