"""The process that starts the workers, deals connections to them, and replaces one that dies."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from time import monotonic, time
from typing import Any

from ...bolt.accepting import Acceptor
from .. import ports
from ..directory import DataDirectory
from ..settings import Settings, StartupError
from .child import Child
from .exchange import Exchange
from .link import LISTENERS, Orders

log = logging.getLogger(__name__)

_RESTART_SECONDS = 1.0  # From one start to the next in the same place, so that failing takes no core.
_RETRY_SECONDS = 0.01


@asynccontextmanager
async def supervising(settings: Settings) -> AsyncIterator[dict[str, str]]:
    """Serves from `async with` until its end, and gives the listeners' URIs."""
    async with AsyncExitStack() as started:
        sockets = started.enter_context(ports.listening(settings))
        reserved = {}
        if settings.grpc:
            reserved["gRPC"] = started.enter_context(ports.bind("gRPC", settings.grpc, listen=False))
        lock = started.enter_context(DataDirectory(settings.data).claim())
        supervisor = _Supervisor(replace(settings, **ports.as_bound(settings, sockets | reserved)), lock)
        started.push_async_callback(supervisor.stop)
        uris = await supervisor.start()
        for kind, name in LISTENERS.items():
            if name in sockets:
                acceptor = Acceptor(
                    sockets[name], name, settings.max_connections, partial(supervisor.admit, kind)
                )
                started.push_async_callback(acceptor.close)
        yield uris


class _Supervisor:
    def __init__(self, settings: Settings, lock: int) -> None:
        self._settings = settings
        self._lock = lock
        self._started = time()
        self._numbers = count(1)
        self._children: set[Child] = set()
        self._serving: list[Child] = []  # The one that got a client longest ago is first.
        self._keeping: list[asyncio.Task[None]] = []
        self._exchange = Exchange()

    async def start(self) -> dict[str, str]:
        """The first goes alone, and does what must be done once: accounts, certificate, model downloads."""
        first, *others = children = [self._spawn() for _ in range(self._settings.workers)]
        uris = await self._bring_up([first])
        await self._bring_up(others)
        self._keeping = [asyncio.create_task(self._keep(child)) for child in children]
        return uris

    async def stop(self) -> None:
        """They drain as a lone server does, and their questions are answered until they have gone."""
        for task in self._keeping:
            task.cancel()
        for child in self._children:
            child.process.terminate()
        if self._children:
            await asyncio.wait([child.ended for child in self._children])

    def admit(self, kind: bytes, sock: socket.socket, _: Any) -> asyncio.Future[None]:
        return asyncio.create_task(self._deal(kind, sock))

    async def _deal(self, kind: bytes, sock: socket.socket) -> None:
        """A client waits while no worker can take it."""
        with sock:
            while (child := self._hand_over(kind, sock)) is None:
                await asyncio.sleep(_RETRY_SECONDS)
        self._serving.remove(child)
        self._serving.append(child)
        child.clients[kind].append(left := asyncio.get_running_loop().create_future())
        await asyncio.shield(left)

    def _hand_over(self, kind: bytes, sock: socket.socket) -> Child | None:
        """To the one with the fewest such clients."""
        for child in sorted(self._serving, key=lambda each: len(each.clients[kind])):
            with suppress(OSError):  # It has just died.
                if not child.leaving and child.link.offer(kind, sock):
                    return child
        return None

    def _spawn(self) -> Child:
        number = next(self._numbers)
        child = Child(
            Orders(self._settings, number, self._started), self._lock, self._exchange.answers(number)
        )
        self._children.add(child)
        child.ended.add_done_callback(lambda _: self._forget(child))
        return child

    async def _bring_up(self, children: list[Child]) -> dict[str, str]:
        for child in children:
            child.may_start.set()
        uris = {}
        for child in children:
            uris = await asyncio.shield(child.ready)
            if isinstance(uris, str):
                raise StartupError(uris)
            if not child.ended.done():
                self._exchange.join(child.number, child.caller)
                self._serving.append(child)
        return uris

    def _forget(self, child: Child) -> None:
        self._children.remove(child)
        self._exchange.leave(child.number)
        if child in self._serving:
            self._serving.remove(child)

    async def _keep(self, child: Child) -> None:
        """Keep a worker in this one's place."""
        due = 0.0
        while True:
            await asyncio.shield(child.ended)
            log.warning("The worker in process %d %s, and will be replaced.", child.process.pid, child.fate)
            while True:
                await asyncio.sleep(max(0, due - monotonic()))
                due = monotonic() + _RESTART_SECONDS
                try:
                    await self._bring_up([child := self._spawn()])
                    break
                except (StartupError, OSError) as error:
                    log.error("A worker could not be started, and will be tried again: %s", error)
            self._exchange.replaced += 1
