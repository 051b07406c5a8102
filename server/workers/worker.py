"""A worker: a `Service` that gets its clients from the supervisor, and dies with it."""

import asyncio
import os
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

import uvloop

from ...storage import Store
from ...values.control import Control
from .. import process
from ..accounts.logins import DelegatedLogins, LoginGate
from ..engine.peers import Peers, TurnTaking
from ..engine.shared_turns import TurnClient
from ..service import Service
from ..settings import StartupError
from .calls import Caller, answer_on
from .ids import SharedStore
from .link import LEAVING, LINE, LISTENERS, Link, Orders


class Worker(Peers):
    supervised = True

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link
        self._ask_supervisor = Caller(link).ask
        self._serving: Service | None = None
        Thread(target=self._listen, name="link", daemon=True).start()
        orders: Orders = self._ask_supervisor(Control(), "orders")
        self.settings, self.number, self.started = orders
        self._turns = TurnClient(self._ask_supervisor, self.ids())

    async def serve(self) -> None:
        self._loop, stopping = asyncio.get_running_loop(), process.on_signals()
        async with Service(self.settings, show_password=process.show_password, peers=self) as service:
            process.favour_short_requests()
            self._serving = service
            self._ask_supervisor(Control(), "ready", service.uris)
            await stopping.wait()
            self._serving = None
            self._link.tell(LEAVING)

    def fail(self, error: StartupError) -> None:
        self._ask_supervisor(Control(), "failed", str(error))

    def _listen(self) -> None:
        for kind, sock in self._link.messages():
            if kind in LISTENERS:
                with suppress(RuntimeError):  # The loop has closed.
                    self._loop.call_soon_threadsafe(self._admit, kind, sock)
            elif kind == LINE and sock is not None:
                answer_on(sock, self.answers)
        # The supervisor was killed, which is as if the whole server was. Nothing needs a clean end.
        os._exit(1)

    def _admit(self, kind: bytes, sock: socket.socket | None) -> None:
        if sock is not None:
            with suppress(OSError):  # The client has gone already.
                if self._serving is not None:
                    life = self._serving.entrances[LISTENERS[kind]](sock, sock.getpeername())
                    return life.add_done_callback(lambda _: self._link.tell(kind))
            sock.close()
        self._link.tell(kind)

    # What the engine asks of its peers.

    def ask(self, control: Control, number: int, question: str, *arguments: Any) -> Any:
        return self._ask_supervisor(control, "ask", number, question, *arguments)

    def ask_others(self, control: Control, question: str, *arguments: Any) -> list[Any]:
        return self._ask_supervisor(control, "ask others", question, *arguments)

    def figures(self, control: Control) -> Any:
        return self._ask_supervisor(control, "total figures")

    def open_store(self, database: str, path: Path, **options: Any) -> Store:
        return SharedStore(path, self.started, **options)

    def turns(self, database: str) -> TurnTaking:
        return self._turns.of(database)

    def logins(self) -> LoginGate:
        return DelegatedLogins(partial(self._ask_supervisor, Control(), "log in"))


def main(link: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Until it serves. The supervisor hears Ctrl-C too.
    os.set_inheritable(link, False)
    worker = Worker(Link(socket.socket(fileno=link)))
    process.prepare(worker.settings)
    try:
        uvloop.run(worker.serve())
    except StartupError as error:
        worker.fail(error)
        sys.exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]))
