"""The process that starts the workers, deals connections to them, and replaces one that dies."""

import asyncio
import logging
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from threading import Event, Thread
from time import monotonic, time
from typing import Any

from ...bolt.accepting import Acceptor
from ...values.control import Control
from .. import ports
from ..directory import DataDirectory
from ..engine.peers import Answer
from ..settings import Settings, StartupError
from .calls import Caller, answer_on
from .exchange import Exchange
from .link import LEAVING, LINE, LISTENERS, Link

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


class _Child:
    """A worker, as the supervisor sees it. Its attributes belong to the event loop."""

    def __init__(self, orders: tuple[Settings, int, float], lock: int, answers: Mapping[str, Answer]) -> None:
        self._loop = loop = asyncio.get_running_loop()
        self.number = orders[1]
        self.may_start = Event()
        self.ready: asyncio.Future[dict[str, str] | str] = loop.create_future()  # Its URIs, or why not.
        self.ended: asyncio.Future[int] = loop.create_future()
        self.leaving = False
        self.clients: dict[bytes, list[asyncio.Future[None]]] = {kind: [] for kind in LISTENERS}
        ours, theirs = socket.socketpair()
        with theirs:
            # -P keeps the current folder off its path. It holds the lock too, so none is left unseen.
            command = [sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno())]
            self.process = subprocess.Popen(command, pass_fds=(theirs.fileno(), lock))
        self.link = Link(ours)
        self.caller = Caller(self.link)

        def give_orders(_: Control) -> tuple[Settings, int, float]:
            self.may_start.wait()
            return orders

        def report(_: Control, outcome: dict[str, str] | str) -> None:
            loop.call_soon_threadsafe(self._settle, outcome)

        self._answers = {**answers, "orders": give_orders, "ready": report, "failed": report}
        Thread(target=self._listen, name="link", daemon=True).start()

    def _listen(self) -> None:
        for kind, sock in self.link.messages():
            if kind != LINE:
                self._loop.call_soon_threadsafe(self._hear, kind)
            elif sock is not None:
                answer_on(sock, self._answers)
        self._loop.call_soon_threadsafe(self._end, self.process.wait())

    def _hear(self, kind: bytes) -> None:
        if kind == LEAVING:
            self.leaving = True
        else:
            self.clients[kind].pop().set_result(None)  # They are only counted, so any will do.

    def _settle(self, outcome: dict[str, str] | str) -> None:
        if not self.ready.done():
            self.ready.set_result(outcome)

    def _end(self, status: int) -> None:
        self.leaving = True
        self.link.close()
        for clients in self.clients.values():
            while clients:
                clients.pop().set_result(None)
        self._settle(f"A worker {_how_it_ended(status)} before it was ready.")
        self.ended.set_result(status)


class _Supervisor:
    def __init__(self, settings: Settings, lock: int) -> None:
        self._settings = settings
        self._lock = lock
        self._started = time()
        self._numbers = count(1)
        self._children: set[_Child] = set()
        self._serving: list[_Child] = []  # The one that got a client longest ago is first.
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

    def _hand_over(self, kind: bytes, sock: socket.socket) -> _Child | None:
        """To the one with the fewest such clients."""
        for child in sorted(self._serving, key=lambda each: len(each.clients[kind])):
            with suppress(OSError):  # It has just died.
                if not child.leaving and child.link.offer(kind, sock):
                    return child
        return None

    def _spawn(self) -> _Child:
        number = next(self._numbers)
        child = _Child((self._settings, number, self._started), self._lock, self._exchange.answers(number))
        self._children.add(child)
        child.ended.add_done_callback(lambda _: self._forget(child))
        return child

    async def _bring_up(self, children: list[_Child]) -> dict[str, str]:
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

    def _forget(self, child: _Child) -> None:
        self._children.remove(child)
        self._exchange.leave(child.number)
        if child in self._serving:
            self._serving.remove(child)

    async def _keep(self, child: _Child) -> None:
        """Keep a worker in this one's place."""
        due = 0.0
        while True:
            status = await asyncio.shield(child.ended)
            log.warning(
                "The worker in process %d %s, and will be replaced.", child.process.pid, _how_it_ended(status)
            )
            while True:
                await asyncio.sleep(max(0, due - monotonic()))
                due = monotonic() + _RESTART_SECONDS
                try:
                    await self._bring_up([child := self._spawn()])
                    break
                except (StartupError, OSError) as error:
                    log.error("A worker could not be started, and will be tried again: %s", error)
            self._exchange.replaced += 1


def _how_it_ended(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
