"""Neo4j's Query API: a Cypher statement in each request, on its own or in an explicit transaction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from aiohttp import web

from ...bolt.backend import Options
from ...values.control import Control
from ...values.errors import InvalidRequest
from ...values.limits import check_extent
from ..engine import Answer, Engine, Session
from ..gateway import plain_json, typed_json
from ..settings import MEBIBYTE
from .exchange import Refusal, authenticate, read, render
from .summaries import describe_summary
from .transactions import OpenTransaction, OpenTransactions

MEDIA_TYPES = (plain_json.MEDIA_TYPE, *typed_json.MEDIA_TYPES)
_MAX_BYTES = 64 * MEBIBYTE  # Parsed JSON takes up to thirty times its size in memory.


class Body(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    statement: str | None = None
    parameters: dict[str, Any] | None = None
    include_counters: bool | None = None
    bookmarks: list[str] | None = None
    impersonated_user: str | None = None
    access_mode: Annotated[str, msgspec.Meta(pattern="^(Read|Write|READ|WRITE|read|write)$")] | None = None
    tx_metadata: dict[str, Any] | None = None
    max_execution_time: Annotated[float, msgspec.Meta(ge=0)] | None = None
    max_rows: Annotated[int, msgspec.Meta(ge=0)] | None = None


@dataclass(frozen=True, slots=True)
class Call:
    """A request that has been authenticated and read."""

    session: Session
    database: str
    body: Body
    reply_type: str

    def options(self, *, implicit: bool) -> Options:
        body = self.body
        return Options(
            database=self.database,
            impersonated_user=body.impersonated_user,
            bookmarks=body.bookmarks or (),
            read_only=(body.access_mode or "").lower() == "read",
            timeout=body.max_execution_time,
            metadata=body.tx_metadata or {},
            implicit=implicit,
        )


class QueryApi:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._max_bytes = min(engine.settings.max_message_bytes, _MAX_BYTES)
        self.transactions = OpenTransactions(engine)

    def routes(self) -> list[web.RouteDef]:
        base = "/db/{database}/query/v2"
        return [
            web.post(base, self._query),
            web.post(base + "/tx", self._begin),
            web.post(base + "/tx/{id}", self._proceed),
            web.post(base + "/tx/{id}/commit", self._commit),
            web.delete(base + "/tx/{id}", self._rollback),
        ]

    async def _query(self, request: web.Request) -> web.Response:
        call = await self._read(request)
        if not call.body.statement:
            raise InvalidRequest("The request needs a `statement`.")
        parameters, options = call.body.parameters or {}, call.options(implicit=True)
        answer = await self._engine.query(call.session, call.body.statement, parameters, options)
        return await self._reply(call, answer, bookmarks=[answer.bookmark])

    async def _begin(self, request: web.Request) -> web.Response:
        call = await self._read(request)
        return await self._step(
            call, await self.transactions.begin(call.session, call.options(implicit=False))
        )

    async def _proceed(self, request: web.Request) -> web.Response:
        return await self._step(*await self._resume(request))

    async def _commit(self, request: web.Request) -> web.Response:
        call, transaction = await self._resume(request)
        with self.transactions.using(transaction, last=True):
            answer = await self._run(call, transaction)
            bookmark = await self._engine.call(transaction.control, transaction.inner.commit)
        return await self._reply(call, answer, bookmarks=[bookmark])

    async def _rollback(self, request: web.Request) -> web.Response:
        _, transaction = await self._resume(request)
        with self.transactions.using(transaction, last=True):
            return web.Response()

    async def _step(self, call: Call, transaction: OpenTransaction) -> web.Response:
        with self.transactions.using(transaction):
            answer = await self._run(call, transaction)
            return await self._reply(call, answer, transaction=self.transactions.describe(transaction))

    async def _run(self, call: Call, transaction: OpenTransaction) -> Answer | None:
        if not call.body.statement:
            return None
        engine, parameters = self._engine, call.body.parameters or {}
        return await engine.call(
            transaction.control, engine.answer, transaction.inner, call.body.statement, parameters
        )

    async def _resume(self, request: web.Request) -> tuple[Call, OpenTransaction]:
        call = await self._read(request)
        transaction = self.transactions.find(request.match_info["id"], call.session, call.database)
        # To ignore a scope or another user here would run the statement with more authority than was meant.
        body, begun = call.body, transaction.options
        if (
            body.impersonated_user not in (None, begun.impersonated_user)
            or body.tx_metadata not in (None, begun.metadata)
            or (call.options(implicit=False).read_only and not begun.read_only)
        ):
            raise InvalidRequest(
                "`impersonatedUser`, `txMetadata` and `accessMode` are fixed when it begins."
            )
        return call, transaction

    async def _read(self, request: web.Request) -> Call:
        session = await authenticate(self._engine, request)
        reply_type = _negotiate(request.headers.get("Accept") or "*/*")
        decode = typed_json.decode if request.content_type in typed_json.MEDIA_TYPES else plain_json.decode
        body = await read(
            self._engine, request, MEDIA_TYPES, self._max_bytes, lambda raw: _parse(raw, decode)
        )
        return Call(session, request.match_info["database"], body, reply_type)

    async def _reply(self, call: Call, answer: Answer | None, **ending: Any) -> web.Response:
        encode = typed_json.encode if call.reply_type in typed_json.MEDIA_TYPES else plain_json.encode

        def document(control: Control) -> dict[str, Any]:
            if answer is None:
                return ending
            values = []
            for row in check_extent(answer.rows[: call.body.max_rows]):
                control.check()
                values.append([encode(value, control) for value in row])
            summary = describe_summary(answer.summary, counters=bool(call.body.include_counters))
            if call.body.max_rows is not None:
                summary["totalRows"] = len(answer.rows)
            return {"data": {"fields": answer.columns, "values": values}, **summary, **ending}

        return web.Response(
            body=await render(self._engine, document), status=202, content_type=call.reply_type
        )


def _parse(raw: bytes, decode: Callable[[Any], Any]) -> Body:
    body = msgspec.json.decode(raw, type=Body)
    for values in (body.parameters, body.tx_metadata):
        if values:
            values.update({name: decode(value) for name, value in values.items()})
    return body


def _negotiate(accept: str) -> str:
    """The first of the client's types that is offered."""
    for entry in accept.lower().split(","):
        media_type = entry.partition(";")[0].strip()
        if media_type in MEDIA_TYPES:
            return media_type
        if media_type in ("*/*", "application/*"):
            return plain_json.MEDIA_TYPE
    raise Refusal(406, f"The reply can be {' or '.join(MEDIA_TYPES)}.")
