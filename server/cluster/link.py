"""The connection to NATS, on an event loop and a thread of its own.

The engine is synchronous, and tries requests on the listeners' loop. On a loop of its own, the lease is
renewed and the log is read whatever those are doing.
"""

import asyncio
import logging
import ssl
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from threading import Thread
from time import monotonic
from typing import Any, TypeVar

import uvloop
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError

from ..settings import Settings, StartupError
from .errors import CannotFollow

log = logging.getLogger(__name__)

T = TypeVar("T")

_FIRST_TRIES = 5  # At each address. Once it has been connected, it never gives up.
_QUIET_SECONDS = 10
_OLDEST_NATS = 2, 10  # The first that can sync each message before it acknowledges it.
_LARGEST_PIECE = 256 << 10  # Small enough that heartbeats get in between.
_HEADERS_SIZE = 1024


class Link:
    def __init__(self, settings: Settings, fail: Callable[[Exception], None]) -> None:
        """`fail` hears of whatever ends a task, or the connection, for good."""
        self.client = Client()
        self.prefix = f"pagebolt.{settings.cluster_name}"
        self._fail = fail
        self._cause: Exception | None = None  # Why connecting failed.
        self._quiet_until = 0.0
        self._closing = False
        self._sending = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop = uvloop.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="pagebolt-cluster", daemon=True)
        self._thread.start()
        try:
            self.run(self._connect(settings))
        except BaseException:
            self.close()
            raise
        self.piece_size = min(_LARGEST_PIECE, self.client.max_payload - _HEADERS_SIZE)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """From any other thread."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        """Run it in the background, until it ends or the link is closed. From any thread."""
        self._loop.call_soon_threadsafe(self._start, work)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := self._loop.create_task(work))
        task.add_done_callback(self._ended)

    def _ended(self, task: "asyncio.Task[None]") -> None:
        self._tasks.remove(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self._fail(error)

    async def listen(self, subject: str, hear: Callable[[Msg], Awaitable[None]]) -> None:
        await self.client.subscribe(subject, cb=hear)

    def send(self, subject: str, *messages: bytes) -> None:
        """From any thread. They are not stored, and are lost if there is no connection."""
        if not self._closing:
            self.start(self._send(subject, messages))

    async def _send(self, subject: str, messages: tuple[bytes, ...]) -> None:
        async with self._sending:  # In order, and with no other's in between.
            with suppress(NatsError, OSError):
                for message in messages:
                    await self.client.publish(subject, message)

    async def _connect(self, settings: Settings) -> None:
        assert settings.cluster is not None
        try:
            await self.client.connect(
                settings.cluster.split(","),
                name="pagebolt",
                user_credentials=settings.cluster_credentials and str(settings.cluster_credentials),
                tls=_tls(settings),
                error_cb=self._note_error,
                closed_cb=self._note_closed,
                max_reconnect_attempts=_FIRST_TRIES,
                reconnect_time_wait=0.1,  # type: ignore[arg-type]
                connect_timeout=1,
                ping_interval=1,
                max_outstanding_pings=3,
                pending_size=0,  # What cannot be sent fails at once, and is known not to have been sent.
            )
        except (NatsError, OSError, ValueError) as error:
            cause = self._cause or error
            raise StartupError(f"--cluster: cannot connect to NATS: {str(cause) or 'no answer'}") from error
        self.client.options["max_reconnect_attempts"] = -1
        version = self.client.connected_server_version
        if (version.major or 0, version.minor or 0) < _OLDEST_NATS:
            raise StartupError(
                f"--cluster needs nats-server 2.10 or newer, and found {version.major}.{version.minor}."
            )

    async def _note_error(self, error: Exception) -> None:
        if monotonic() > self._quiet_until:  # Reconnecting fails many times a second.
            self._quiet_until = monotonic() + _QUIET_SECONDS
            log.warning("NATS: %s", str(error) or type(error).__name__)
        if isinstance(self._cause, ConnectionError | None):  # Any other says more: keep the first.
            self._cause = error

    async def _note_closed(self) -> None:
        if not self._closing:
            self._fail(CannotFollow(f"NATS closed the connection: {self.client.last_error}"))

    def close(self) -> None:
        self._closing = True
        self.run(self._disconnect())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _close_client(self) -> None:
        with suppress(NatsError, OSError):
            await self.client.close()

    async def _disconnect(self) -> None:
        await asyncio.wait([asyncio.create_task(self._close_client())], timeout=1)
        # The client swallows a cancellation that finds it flushing or connecting.
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=0.1)


def _tls(settings: Settings) -> ssl.SSLContext | None:
    """Without one, a `tls://` address is checked against the system's authorities."""
    if settings.cluster_tls_ca is None and settings.cluster_tls_certificate is None:
        return None
    context = ssl.create_default_context(cafile=settings.cluster_tls_ca)
    if settings.cluster_tls_certificate is not None:
        context.load_cert_chain(settings.cluster_tls_certificate, settings.cluster_tls_key)
    return context
