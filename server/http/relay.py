"""Passing a request on to the process that has its transaction, as a client may reach any of them."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from aiohttp import web

from ...values.control import Control
from ...values.errors import PageboltError, Terminated
from ..engine import Engine
from ..engine.peers import Gone
from .guard import error_reply

_QUESTION = "continue HTTP transaction"
_POLL_SECONDS = 0.05


class Relay:
    """`handle` makes the reply from plain values, on the event loop of the process that they are sent to."""

    def __init__(self, engine: Engine, handle: Callable[..., Coroutine[Any, Any, web.Response]]) -> None:
        self._peers = engine.peers
        self._handle = handle
        # Not the statements' threads: two processes could each fill theirs with waiting for the other.
        self._waiting = ThreadPoolExecutor(engine.settings.max_connections, "relay")

    def open(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._peers.answers[_QUESTION] = self._answer

    async def send(self, process: int, *values: Any) -> web.Response:
        """Cancelling this cancels `handle`."""
        control = Control()
        try:
            asking = self._waiting.submit(self._peers.ask, control, process, _QUESTION, *values)
            status, headers, body = await asyncio.wrap_future(asking)
        finally:
            control.stop(Terminated("The request has ended."))
        return web.Response(status=status, headers=headers, body=body)

    def _answer(self, control: Control, *values: Any) -> list[Any]:
        handling = asyncio.run_coroutine_threadsafe(self._handle(*values), self._loop)
        try:
            while not wait([handling], _POLL_SECONDS).done:
                control.check()
        except PageboltError as stop:
            handling.cancel()
            raise Gone(stop.message) from None  # A commit may be past stopping, so this is no reply.
        try:
            reply = handling.result()
        except PageboltError as error:
            reply = error_reply(error, query_api=True)
        return [reply.status, {str(name): value for name, value in reply.headers.items()}, reply.body]
