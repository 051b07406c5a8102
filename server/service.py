"""An engine and its listeners. One that is not used is never imported."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING, Self

from ..bolt.accepting import Acceptor, Admit
from ..bolt.limits import Limits
from ..bolt.listener import Listener
from ..cypher.procedure import Procedure
from ..search.models import ModelError, Models, load_models
from . import ports
from .engine import Engine
from .engine.peers import Peers
from .lazy_http import LazyHttp
from .metrics import Metrics
from .settings import Address, Settings, StartupError

if TYPE_CHECKING:
    from .certificates import Certificate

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
        peers: Peers | None = None,
        stop: Callable[[], object] = lambda: None,
    ) -> None:
        """`stop` is called, on any thread, if it can serve no longer. Its end then raises the reason."""
        self.addresses: dict[str, Address] = {}  # As bound, by listener.
        self.uris: dict[str, str] = {}
        self.entrances: dict[str, Admit] = {}  # Where each listener takes an accepted socket.
        self._settings = settings
        self._peers = peers or (_cluster(settings, stop) if settings.cluster else Peers())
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
        if self._peers.failure is not None:
            raise StartupError(self._peers.failure)

    async def _start(self, started: AsyncExitStack) -> None:
        settings = self._settings
        # Ports first: the commonest reason not to start should leave no data directory behind.
        sockets = {} if self._peers.supervised else started.enter_context(ports.listening(settings))
        bound = ports.as_bound(settings, sockets)
        metrics = Metrics(settings.page_trace)
        try:
            models = self._models or load_models(settings.embedder, settings.reranker)
        except ModelError as error:
            raise StartupError(error.message) from error
        engine = self.engine = Engine(settings, models, metrics, self._procedures, self._peers)
        started.callback(engine.close)
        started.push_async_callback(self._drain)
        metrics.watch(engine)
        if settings.login_required and (password := engine.accounts.ensure_first_user(settings.auth)):
            self._show_password(password)
        certificate = self._load_certificate()
        self._start_bolt(bound.get("bolt", settings.bolt), certificate)
        if settings.http:
            self._start_http(bound.get("http", settings.http), certificate, metrics)
        if settings.grpc:
            await self._start_grpc(settings.grpc, certificate)
        for name, sock in sockets.items():
            acceptor = Acceptor(sock, name, settings.max_connections, self.entrances[name])
            started.push_async_callback(acceptor.close)

    async def _drain(self) -> None:
        self._peers.address = ""
        await asyncio.gather(*(close() for close in self._closers))

    def _load_certificate(self) -> "Certificate | None":
        if self._settings.tls == "off":
            return None
        from . import certificates

        return certificates.load(self._settings)

    def _start_bolt(self, address: Address, certificate: "Certificate | None") -> None:
        settings, engine = self._settings, self.engine
        limits = Limits(message_bytes=settings.max_message_bytes, login_seconds=settings.login_timeout)
        tls, required = certificate and certificate.context(), settings.tls == "required"
        scheme = "bolt" if not required else "bolt+s" if settings.tls_certificate else "bolt+ssc"
        self._bound("Bolt", scheme, address)
        engine.address = self._peers.address = settings.advertised_address or str(address)
        listener = Listener(
            engine, engine.executor, limits, tls, required, settings.advertised_address, self._peers.ids()
        )
        self.entrances["Bolt"] = listener.admit
        self._closers.append(partial(listener.drain, _GRACE_SECONDS))

    def _start_http(self, address: Address, certificate: "Certificate | None", metrics: Metrics) -> None:
        listener = LazyHttp(self.engine, metrics, certificate and certificate.context())
        self.entrances["HTTP"] = listener.admit
        self._closers.append(listener.close)
        self._bound("HTTP", "https" if certificate else "http", address)

    async def _start_grpc(self, address: Address, certificate: "Certificate | None") -> None:
        try:
            from . import grpc
        except ModuleNotFoundError as error:
            raise StartupError(f"--grpc needs the `grpc` extra: {error.name} is not installed.") from error

        listener = await grpc.start(self.engine, address, certificate)
        self._closers.append(listener.close)
        self._bound("gRPC", "grpcs" if certificate else "grpc", address._replace(port=listener.port))

    def _bound(self, name: str, scheme: str, address: Address) -> None:
        self.addresses[name.lower()] = address
        self.uris[name] = f"{scheme}://{address}"
        self.engine.ports.add(address.port)


def _cluster(settings: Settings, stop: Callable[[], object]) -> Peers:
    try:
        from .cluster import Cluster
    except ModuleNotFoundError as error:
        raise StartupError(f"--cluster needs the `cluster` extra: {error.name} is not installed.") from error
    return Cluster(settings, stop)
