"""A worker, as the supervisor sees it: its process, whether it is ready, and how many clients it has."""

import asyncio
import socket
import subprocess
import sys
from collections.abc import Mapping
from threading import Event, Thread

from ...values.control import Control
from ..engine.peers import Answerer
from .calls import Caller, answer_on
from .link import LEAVING, LINE, LISTENERS, Link, Orders


class Child:
    """Its attributes belong to the event loop."""

    def __init__(self, orders: Orders, lock: int, answers: Mapping[str, Answerer]) -> None:
        self._loop = loop = asyncio.get_running_loop()
        self.number = orders.number
        self.may_start = Event()
        self.ready: asyncio.Future[dict[str, str] | str] = loop.create_future()  # Its URIs, or why not.
        self.ended: asyncio.Future[None] = loop.create_future()
        self.leaving = False
        self.clients: dict[bytes, list[asyncio.Future[None]]] = {kind: [] for kind in LISTENERS}
        ours, theirs = socket.socketpair()
        with theirs:
            # -P keeps the current folder off its path. It inherits the lock, so no new server overlaps it.
            command = [sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno())]
            self.process = subprocess.Popen(command, pass_fds=(theirs.fileno(), lock))
        self.link = Link(ours)
        self.caller = Caller(self.link)

        def give_orders(_: Control) -> Orders:
            self.may_start.wait()
            return orders

        def report(_: Control, outcome: dict[str, str] | str) -> None:
            loop.call_soon_threadsafe(self._settle, outcome)

        self._answers = {**answers, "orders": give_orders, "ready": report, "failed": report}
        Thread(target=self._listen, name="link", daemon=True).start()

    @property
    def fate(self) -> str:
        status = self.process.returncode
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"

    def _listen(self) -> None:
        for kind, sock in self.link.messages():
            if kind != LINE:
                self._loop.call_soon_threadsafe(self._hear, kind)
            elif sock is not None:
                answer_on(sock, self._answers)
        self.process.wait()
        self._loop.call_soon_threadsafe(self._end)

    def _hear(self, kind: bytes) -> None:
        if kind == LEAVING:
            self.leaving = True
        else:
            self.clients[kind].pop().set_result(None)  # They are only counted, so any will do.

    def _settle(self, outcome: dict[str, str] | str) -> None:
        if not self.ready.done():
            self.ready.set_result(outcome)

    def _end(self) -> None:
        self.leaving = True
        self.link.close()
        for clients in self.clients.values():
            while clients:
                clients.pop().set_result(None)
        self._settle(f"A worker {self.fate} before it was ready.")
        self.ended.set_result(None)
