"""The one method, served on the same event loop and engine as Bolt."""

from collections.abc import AsyncIterator
from math import ceil
from typing import Any
from urllib.parse import unquote

import grpc

from ...bolt.backend import Client
from ...values.control import Control
from ...values.errors import PageboltError
from ..certificates import Certificate
from ..engine import Engine
from ..gateway.calls import IDLE_CONNECTION_SECONDS, MAX_RETRIEVE_BYTES, SHUTDOWN_SECONDS, log_in, retrieve
from ..gateway.failures import classify
from ..settings import Address, StartupError
from .messages import read_request, write_page
from .pagebolt_pb2 import DESCRIPTOR

_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_RETRIEVE_BYTES),
    ("grpc.max_concurrent_streams", 100),  # On one connection. A client queues any more.
    ("grpc.max_connection_idle_ms", IDLE_CONNECTION_SECONDS * 1000),
)
_MAX_MESSAGE_BYTES = 2000  # Escaped, it must fit the 8 KiB of trailers that clients accept.


class GrpcListener:
    def __init__(self, engine: Engine, address: Address, certificate: Certificate | None) -> None:
        self._engine = engine
        # The handler reads its own message, so that none is taken in before the login.
        service = grpc.method_handlers_generic_handler(
            DESCRIPTOR.services_by_name["Retrieval"].full_name,
            {"Retrieve": grpc.stream_unary_rpc_method_handler(self._retrieve)},
        )
        limits = (
            # Workers share the port. Otherwise a second server could take it too, and half of the calls.
            ("grpc.so_reuseport", int(engine.peers.supervised)),
            ("grpc.max_allowed_incoming_connections", engine.settings.share(engine.settings.max_connections)),
            ("grpc.server_handshake_timeout_ms", ceil(engine.settings.login_timeout * 1000)),
        )
        self.server = grpc.aio.server(handlers=[service], options=(*_OPTIONS, *limits))
        try:
            if certificate is None:
                self.port = self.server.add_insecure_port(str(address))
            else:
                pair = (certificate.key.read_bytes(), certificate.chain.read_bytes())
                self.port = self.server.add_secure_port(str(address), grpc.ssl_server_credentials([pair]))
        except RuntimeError as error:
            raise StartupError(f"gRPC cannot listen on {address}. Is the port taken?") from error

    async def close(self) -> None:
        await self.server.stop(SHUTDOWN_SECONDS)

    async def _retrieve(
        self, messages: AsyncIterator[bytes], context: grpc.aio.ServicerContext[bytes, bytes]
    ) -> bytes:
        engine, control = self._engine, Control()
        metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
        peer = Address.parse(unquote(context.peer()).partition(":")[2])  # Such as 'ipv4:127.0.0.1:50000'.
        client = Client(f"grpc-{peer.port}", peer.host, peer.port, metadata.get("user-agent", ""))
        try:
            session = await log_in(engine, metadata.get("authorization"), client)
            data = await anext(messages, b"")
            database, request = await engine.call(control, read_request, data, control)
            page = await retrieve(engine, session, database, request)
            return await engine.call(control, write_page, page, control)
        except PageboltError as error:
            failure = classify(error)
            message = error.message.encode()[:_MAX_MESSAGE_BYTES].decode(errors="ignore")
            trailers = (("pagebolt-error", failure.name), ("pagebolt-code", error.code))
            await context.abort(grpc.StatusCode[failure.grpc], message, trailers)


async def start(engine: Engine, address: Address, certificate: Certificate | None) -> GrpcListener:
    listener = GrpcListener(engine, address, certificate)
    await listener.server.start()
    return listener
