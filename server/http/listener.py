"""The routes, on the same event loop and engine as Bolt."""

import logging
import ssl

import msgspec
from aiohttp import web
from aiohttp.http import HttpProcessingError

from ...values.control import Control
from ...values.errors import Forbidden
from .. import console
from ..engine import Engine
from ..gateway import plain_json
from ..gateway.calls import IDLE_CONNECTION_SECONDS, MAX_RETRIEVE_BYTES, SHUTDOWN_SECONDS, retrieve
from ..metrics import MEDIA_TYPE as METRICS_MEDIA_TYPE
from ..metrics import Metrics
from . import openapi
from .connections import Site
from .exchange import authenticate, json_reply, parsed, read, render
from .guard import guard
from .query_api import QueryApi

# aiohttp would log a malformed request with its bytes, which can be credentials.
_log = logging.getLogger("pagebolt.http")
_MALFORMED = (HttpProcessingError, web.RequestPayloadError)
_log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], _MALFORMED)))


class HttpListener:
    site: Site

    def __init__(self, engine: Engine, metrics: Metrics) -> None:
        self._engine = engine
        self._metrics = metrics
        self._query_api = QueryApi(engine)
        application = web.Application(middlewares=[guard(engine)])
        application.add_routes(
            [
                web.post("/db/{database}/retrieve", self._retrieve),
                *self._query_api.routes(),
                *console.routes(),
                web.get("/", self._discovery),
                web.get("/health", self._health),
                web.get("/metrics", self._exposition),
                web.get("/openapi.json", self._openapi),
            ]
        )
        # A handler is cancelled when its client goes away, which stops its statement.
        self.runner = web.AppRunner(
            application,
            access_log=None,
            logger=_log,
            handler_cancellation=True,
            keepalive_timeout=IDLE_CONNECTION_SECONDS,
            shutdown_timeout=SHUTDOWN_SECONDS,
        )

    async def close(self) -> None:
        await self.runner.cleanup()
        self._query_api.close()

    async def _retrieve(self, request: web.Request) -> web.Response:
        engine = self._engine
        session = await authenticate(engine, request)
        raw = await read(request, [plain_json.MEDIA_TYPE], MAX_RETRIEVE_BYTES)
        body = await parsed(engine, raw, _parse_retrieval)
        page = await retrieve(engine, session, request.match_info["database"], body)
        document = await render(engine, lambda control: plain_json.encode(page, control))
        return web.Response(body=document, content_type=plain_json.MEDIA_TYPE)

    async def _discovery(self, request: web.Request) -> web.Response:
        if "text/html" in request.headers.get("Accept", ""):
            return await console.redirect(request)
        # Bolt is offered under the name by which the client reached this listener.
        bolt_port = self._engine.address.rpartition(":")[2]
        discovery = self._engine.discovery(f"{request.url.host_subcomponent}:{bolt_port}")
        base = f"{request.url.origin()}/db/{{databaseName}}"
        return json_reply({**discovery, "query": f"{base}/query/v2", "retrieve": f"{base}/retrieve"})

    async def _health(self, request: web.Request) -> web.Response:
        if not self._engine.peers.serving:
            return json_reply({"status": "unavailable"}, status=503)
        return json_reply({"status": "ok"})

    async def _exposition(self, request: web.Request) -> web.Response:
        # The figures add up all tenants and databases.
        if not (await authenticate(self._engine, request)).admin:
            raise Forbidden("Only an admin may read the metrics.")
        control = Control()
        body = await self._engine.call(control, self._metrics.exposition, control)
        return web.Response(body=body, headers={"Content-Type": METRICS_MEDIA_TYPE})

    async def _openapi(self, request: web.Request) -> web.Response:
        return json_reply(openapi.describe())


def _parse_retrieval(body: bytes) -> dict[str, object]:
    return plain_json.decode(msgspec.json.decode(body, type=dict))


async def start(engine: Engine, metrics: Metrics, tls: ssl.SSLContext | None) -> HttpListener:
    listener = HttpListener(engine, metrics)
    await listener.runner.setup()
    assert listener.runner.server is not None
    listener.site = Site(listener.runner.server, tls, engine.settings.login_timeout)
    return listener
