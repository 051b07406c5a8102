"""An HTTP request on the Bolt port: a WebSocket that carries Bolt, or a question for the discovery JSON."""

import json
import logging
from http import HTTPStatus

from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request, Response
from websockets.protocol import State
from websockets.server import ServerProtocol

from .backend import Backend

_FRAME_BYTES = 1 << 20  # Browsers' drivers send a frame for each kilobyte or two.
_NOT_A_GET = (
    b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n"
    b"This port speaks Bolt. The HTTP API has a port of its own.\n"
)

_logger = logging.getLogger("pagebolt.bolt.web")
_logger.setLevel(logging.WARNING)  # Below that it logs each connection, and frames with passwords in them.


class Tunnel:
    """Socket-free. After each call, send `take_output()`, then close the connection if `ended`."""

    def __init__(self, backend: Backend, local_address: str) -> None:
        self.ended = False
        self._backend = backend
        self._local_address = local_address
        self._protocol = ServerProtocol(max_size=(None, _FRAME_BYTES), logger=_logger)
        self._answered = False

    def receive(self, data: bytes) -> bytes:
        """Gives the Bolt bytes that `data` completes."""
        self._protocol.receive_data(data)
        payloads = []
        for event in self._protocol.events_received():
            if isinstance(event, Request):
                self._protocol.send_response(self._respond(event))
            elif isinstance(event, Frame) and self._protocol.state is State.OPEN:
                if event.opcode is Opcode.TEXT:
                    self._protocol.fail(CloseCode.UNSUPPORTED_DATA, "Bolt needs binary frames")
                elif event.opcode in (Opcode.BINARY, Opcode.CONT):
                    payloads.append(event.data)
        return b"".join(payloads)

    def send(self, data: bytes) -> None:
        if self._protocol.state is State.OPEN:
            self._protocol.send_binary(data)

    def close(self) -> None:
        if self._protocol.state is State.OPEN:
            self._protocol.send_close(CloseCode.NORMAL_CLOSURE)

    def take_output(self) -> bytes:
        writes = self._protocol.data_to_send()
        self.ended |= b"" in writes  # The protocol's sign for the end of the stream.
        self._answered |= any(writes)
        if self.ended and not self._answered:
            self._answered = True
            return _NOT_A_GET
        return b"".join(writes)

    def _respond(self, request: Request) -> Response:
        address = next(iter(request.headers.get_all("Host")), self._local_address)
        # Browsers let any page open a WebSocket to any host, but always name the page's origin.
        origins = request.headers.get_all("Origin")
        if not all(self._backend.allows_origin(origin, address) for origin in origins):
            return self._protocol.reject(HTTPStatus.FORBIDDEN, "Pages of this origin may not connect.\n")
        if "Upgrade" in request.headers or request.method != "GET":
            return self._protocol.accept(request)
        response = self._protocol.reject(HTTPStatus.OK, json.dumps(dict(self._backend.discovery(address))))
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = "application/json"
        if origins:
            response.headers["Access-Control-Allow-Origin"] = "*"
        return response
