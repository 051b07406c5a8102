"""The socket between the supervisor and one worker. A message is one byte, and perhaps a socket with it.

Its end also tells each side that the other has died, however that came about.
"""

import socket
from array import array
from collections.abc import Iterator
from contextlib import suppress
from time import sleep
from typing import NamedTuple

from ...values.control import Control
from ..settings import Settings

# With a socket: a client of that listener, for the worker. Without: such a client has left the worker.
LISTENERS = {b"b": "Bolt", b"h": "HTTP"}
LINE = b"l"  # With a socket, on which questions will come.
LEAVING = b"x"  # The worker wants no more clients.


class Orders(NamedTuple):
    """The answer to a worker's first question."""

    settings: Settings  # With the ports as they were bound.
    number: int
    server_started: float


class Link:
    def __init__(self, sock: socket.socket) -> None:
        self._socket = sock

    def messages(self) -> Iterator[tuple[bytes, socket.socket | None]]:
        """Blocks, and ends when the other process has. A socket is lost if no file handle is left for it."""
        with suppress(ConnectionError):
            while (message := socket.recv_fds(self._socket, 1, 1))[0]:
                kind, descriptors, *_ = message
                yield kind, socket.socket(fileno=descriptors[0]) if descriptors else None

    def tell(self, kind: bytes) -> None:
        with suppress(ConnectionError):
            self._socket.sendall(kind)

    def offer(self, kind: bytes, sock: socket.socket) -> bool:
        """Send a copy of a socket, unless that would mean waiting."""
        rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [sock.fileno()]))
        try:
            self._socket.sendmsg([kind], [rights], socket.MSG_DONTWAIT)
        except BlockingIOError:
            return False
        return True

    def open_line(self, control: Control) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                while not self.offer(LINE, theirs):
                    control.check()
                    sleep(0.01)
            except BaseException:
                ours.close()
                raise
        return ours

    def close(self) -> None:
        self._socket.close()
