"""A TCP proxy on loopback, for a test to stand between its own processes."""

import socket
from contextlib import suppress
from itertools import cycle
from threading import Event, Thread


class Proxy:
    """Each connection goes to the next of the ports. What is held back is delivered late, as TCP would."""

    def __init__(self, *ports):
        self._ports = cycle(ports)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = []
        self._requests, self._replies = Event(), Event()
        self.heal()
        Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Hold back both directions. Neither end is told."""
        self._requests.clear()
        self._replies.clear()

    def deafen(self):
        """Hold back only what is sent to the client."""
        self._replies.clear()

    def heal(self):
        self._requests.set()
        self._replies.set()

    def reset(self):
        """End every connection. What was held back is lost."""
        while self._sockets:
            _end(self._sockets.pop())

    def close(self):
        _end(self._listener)
        self.reset()
        self.heal()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(("127.0.0.1", next(self._ports)))
                except OSError:
                    client.close()
                    continue
                self._sockets += [client, server]
                for ends in ((client, server, self._requests), (server, client, self._replies)):
                    Thread(target=_pump, args=ends, daemon=True).start()


def _pump(source, target, passing):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while (data := source.recv(1 << 16)) and passing.wait():
            target.sendall(data)
    passing.wait()
    _end(target)


def _end(sock):
    with suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)
    sock.close()
