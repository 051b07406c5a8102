"""Neo4j's Query API: a Cypher statement in each request, on its own or in an explicit transaction."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, NamedTuple

import msgspec
from aiohttp import web

from ...bolt.backend import Options
from ...storage.errors import OutcomeUnknown
from ...values.control import Control
from ...values.errors import InvalidRequest, PageboltError
from ...values.limits import check_extent
from ..engine import Answer, Engine, Session
from ..engine.peers import Absent, Gone
from ..gateway import plain_json, typed_json
from ..settings import MEBIBYTE
from .exchange import Refusal, authenticate, parsed, read, render
from .relay import Relay
from .summaries import describe_summary
from .transactions import OpenTransaction, OpenTransactions, not_found, process_of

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


class Received(NamedTuple):
    """A request as it came."""

    database: str
    media_type: str
    reply_type: str
    body: bytes


@dataclass(frozen=True, slots=True)
class Call:
    """A request that has been parsed."""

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
        self._transactions = OpenTransactions(engine)
        self._relay = Relay(engine, self._continue_here)

    def routes(self) -> list[web.RouteDef]:
        base = "/db/{database}/query/v2"
        return [
            web.post(base, self._query),
            web.post(base + "/tx", self._begin),
            web.post(base + "/tx/{id}", partial(self._continue, "proceed")),
            web.post(base + "/tx/{id}/commit", partial(self._continue, "commit")),
            web.delete(base + "/tx/{id}", partial(self._continue, "rollback")),
        ]

    def close(self) -> None:
        self._transactions.close()

    async def _query(self, request: web.Request) -> web.Response:
        session, received = await self._receive(request)
        call = await self._parse(received)
        if not call.body.statement:
            raise InvalidRequest("The request needs a `statement`.")
        parameters, options = call.body.parameters or {}, call.options(implicit=True)
        answer = await self._engine.query(session, call.body.statement, parameters, options)
        return await self._reply(call, answer, bookmarks=[answer.bookmark])

    async def _begin(self, request: web.Request) -> web.Response:
        session, received = await self._receive(request)
        call = await self._parse(received)
        self._relay.open()
        return await self._step(call, await self._transactions.begin(session, call.options(implicit=False)))

    async def _continue(self, action: str, request: web.Request) -> web.Response:
        session, received = await self._receive(request)
        id = request.match_info["id"]
        process, values = process_of(id), (action, id, session.user_id, *received)
        if process == self._engine.peers.number:
            return await self._continue_here(*values)
        try:
            return await self._relay.send(process, *values)
        except PageboltError as error:  # Not the statement's: that comes as a reply.
            if action == "commit" and not isinstance(error, Absent):
                raise OutcomeUnknown(f"The commit was passed on to another process. {error}") from None
            if action == "proceed":  # It may have run. A request that fails ends its transaction.
                with suppress(PageboltError):
                    await self._relay.send(
                        process, "rollback", id, session.user_id, *received._replace(body=b"{}")
                    )
            raise not_found() if isinstance(error, Gone) else error from None

    async def _continue_here(self, action: str, id: str, user_id: str, *received: Any) -> web.Response:
        call = await self._parse(Received(*received))
        transaction = self._transactions.find(id, user_id, call.database)
        _require_same_authority(call, transaction.options)
        if action == "proceed":
            return await self._step(call, transaction)
        with self._transactions.using(transaction, last=True):
            if action == "rollback":
                return web.Response()
            answer = await self._run(call, transaction)
            bookmark = await self._engine.call(transaction.control, transaction.inner.commit)
        return await self._reply(call, answer, bookmarks=[bookmark])

    async def _step(self, call: Call, transaction: OpenTransaction) -> web.Response:
        with self._transactions.using(transaction):
            answer = await self._run(call, transaction)
            return await self._reply(call, answer, transaction=self._transactions.describe(transaction))

    async def _run(self, call: Call, transaction: OpenTransaction) -> Answer | None:
        if not call.body.statement:
            return None
        engine, parameters = self._engine, call.body.parameters or {}
        return await engine.call(
            transaction.control, engine.answer, transaction.inner, call.body.statement, parameters
        )

    async def _receive(self, request: web.Request) -> tuple[Session, Received]:
        session = await authenticate(self._engine, request)
        reply_type = _negotiate(request.headers.get("Accept") or "*/*")
        body = await read(request, MEDIA_TYPES, self._max_bytes)
        return session, Received(request.match_info["database"], request.content_type, reply_type, body)

    async def _parse(self, received: Received) -> Call:
        decode = typed_json.decode if received.media_type in typed_json.MEDIA_TYPES else plain_json.decode
        body = await parsed(self._engine, received.body, partial(_body, decode))
        return Call(received.database, body, received.reply_type)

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


def _require_same_authority(call: Call, begun: Options) -> None:
    """To ignore a scope or another user would run the statement with more authority than was meant."""
    if (
        call.body.impersonated_user not in (None, begun.impersonated_user)
        or call.body.tx_metadata not in (None, begun.metadata)
        or (call.options(implicit=False).read_only and not begun.read_only)
    ):
        raise InvalidRequest("`impersonatedUser`, `txMetadata` and `accessMode` are fixed when it begins.")


def _body(decode: Callable[[Any], Any], raw: bytes) -> Body:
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
