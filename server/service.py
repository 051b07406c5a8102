"""An engine and its listeners. One that is not used is never imported."""

import asyncio
import errno
import socket
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Self

import lmdb

from ..bolt.limits import Limits
from ..bolt.listener import Listener
from ..cypher.procedure import Procedure
from ..search.models import ModelError, Models, load_models
from ..values.errors import PageboltError
from .engine import Engine
from .metrics import Metrics
from .settings import Address, Settings, StartupError

if TYPE_CHECKING:
    from .certificates import Certificate
    from .http import HttpListener

_GRACE_SECONDS = 10.0  # For transactions under way when the server is asked to stop.


class Service:
    """Serves from `async with` until its end. A program may bring its own models and further procedures."""

    def __init__(
        self,
        settings: Settings,
        *,
        procedures: Iterable[Procedure] = (),
        models: Models | None = None,
        show_password: Callable[[str], None] = print,
    ) -> None:
        self.addresses: dict[str, Address] = {}  # As bound, by listener.
        self.uris: dict[str, str] = {}
        self._settings = settings
        self._procedures = procedures
        self._models = models
        self._show_password = show_password
        self._closers: list[Callable[[], Awaitable[None]]] = []

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as started:
            await self._start(started)
            self._started = started.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._started.aclose()

    async def _start(self, started: AsyncExitStack) -> None:
        settings = self._settings
        # Ports first: the commonest reason not to start should leave no data directory behind.
        bolt_socket = started.enter_context(_listen("Bolt", settings.bolt))
        http_socket = settings.http and started.enter_context(_listen("HTTP", settings.http))
        metrics = Metrics(settings.page_trace)
        try:
            models = self._models or load_models(settings.embedder, settings.reranker)
            engine = self.engine = Engine(settings, models, metrics, self._procedures)
        except ModelError as error:
            raise StartupError(error.message) from error
        except (PageboltError, lmdb.Error, OSError) as error:
            raise StartupError(f"Cannot open the data in {settings.data}: {error}") from error
        started.callback(engine.close)
        started.push_async_callback(self._drain)
        metrics.watch(engine)
        if settings.login_required and (password := engine.accounts.ensure_first_user(settings.auth)):
            self._show_password(password)
        certificate = self._load_certificate()
        await self._start_bolt(bolt_socket, certificate)
        if settings.http and http_socket:
            self._start_http(settings.http, http_socket, certificate, metrics)
        if settings.grpc:
            await self._start_grpc(settings.grpc, certificate)

    async def _drain(self) -> None:
        await asyncio.gather(*(close() for close in self._closers))

    def _load_certificate(self) -> "Certificate | None":
        if self._settings.tls == "off":
            return None
        from . import certificates

        return certificates.load(self._settings)

    async def _start_bolt(self, sock: socket.socket, certificate: "Certificate | None") -> None:
        settings, engine = self._settings, self.engine
        limits = Limits(
            connections=settings.max_connections,
            message_bytes=settings.max_message_bytes,
            login_seconds=settings.login_timeout,
        )
        tls, required = certificate and certificate.context(), settings.tls == "required"
        scheme = "bolt" if not required else "bolt+s" if settings.tls_certificate else "bolt+ssc"
        self._bound("Bolt", scheme, settings.bolt, sock.getsockname()[1])
        engine.address = settings.advertised_address or str(self.addresses["bolt"])
        listener = Listener(engine, engine.executor, limits, tls, required, settings.advertised_address)
        await listener.start(sock)
        self._closers.append(partial(listener.drain, _GRACE_SECONDS))

    def _start_http(
        self, address: Address, sock: socket.socket, certificate: "Certificate | None", metrics: Metrics
    ) -> None:
        """Importing the HTTP server is a third of start-up, so that waits for the first client to knock."""
        loop = asyncio.get_running_loop()

        async def start() -> "HttpListener":
            http = await asyncio.to_thread(import_module, ".http", __package__)
            return await http.start(self.engine, metrics, sock, certificate and certificate.context())

        def knocked() -> None:
            loop.remove_reader(sock.fileno())
            starting.append(asyncio.create_task(start()))

        async def close() -> None:
            if starting:
                await (await starting[0]).close()
            else:
                loop.remove_reader(sock.fileno())

        starting: list[asyncio.Task[HttpListener]] = []
        loop.add_reader(sock.fileno(), knocked)
        self._closers.append(close)
        self._bound("HTTP", "https" if certificate else "http", address, sock.getsockname()[1])

    async def _start_grpc(self, address: Address, certificate: "Certificate | None") -> None:
        try:
            from . import grpc
        except ModuleNotFoundError as error:
            raise StartupError(f"--grpc needs the `grpc` extra: {error.name} is not installed.") from error

        listener = await grpc.start(self.engine, address, certificate)
        self._closers.append(listener.close)
        self._bound("gRPC", "grpcs" if certificate else "grpc", address, listener.port)

    def _bound(self, name: str, scheme: str, asked: Address, port: int) -> None:
        address = self.addresses[name.lower()] = asked._replace(port=port)
        self.uris[name] = f"{scheme}://{address}"
        self.engine.ports.add(port)


def _listen(name: str, address: Address) -> socket.socket:
    try:
        return socket.create_server(
            address, family=socket.AF_INET6 if ":" in address.host else socket.AF_INET
        )
    except OSError as error:
        reason = "the port is taken" if error.errno == errno.EADDRINUSE else error.strerror
        raise StartupError(
            f"{name} cannot listen on {address}: {reason}. Choose another address with --{name.lower()}."
        ) from error
