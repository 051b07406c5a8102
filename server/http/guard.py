"""What surrounds every handler: keeping other web origins out, and answering errors in JSON."""

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from ...values.errors import Forbidden, InvalidRequest, PageboltError
from ..engine import Engine
from ..gateway.failures import classify
from ..settings import Address
from .exchange import Refusal, json_reply

_ERROR_HEADERS = {
    401: {"WWW-Authenticate": 'Basic realm="Pagebolt", charset="UTF-8"'},
    503: {"Retry-After": "1"},
}


def guard(engine: Engine) -> Middleware:
    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            _check_origin(engine, request)
            reply = await handler(request)
        except PageboltError as error:
            reply = _error_reply(request, error)
        except web.HTTPClientError as error:  # The router's: no such path, or not with this method.
            reply = _error_reply(request, Refusal(error.status, f"{error.reason}. See /openapi.json."))
            if "Allow" in error.headers:
                reply.headers["Allow"] = error.headers["Allow"]
        reply.headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})
        return reply

    return guarded


def _check_origin(engine: Engine, request: web.Request) -> None:
    try:
        host = Address(request.url.host or "", 0)
    except ValueError:
        raise InvalidRequest("The Host header is malformed.") from None
    origin = request.headers.get("Origin")
    if origin is not None and not engine.allows_origin(origin, request.host):
        raise Forbidden("Web pages of another origin may not use this server.")
    # A page whose own name has been pointed at this machine is not "another origin" to its browser.
    if not engine.settings.login_required and not host.loopback:
        raise Forbidden("With login off, the Host header must be localhost or a loopback address.")


def error_reply(error: PageboltError, *, query_api: bool) -> web.Response:
    failure = classify(error)
    status = error.status if isinstance(error, Refusal) else failure.http
    # A message may quote a header or a path, in which aiohttp leaves undecodable bytes as surrogates.
    details = {"code": error.code, "message": error.message.encode(errors="replace").decode()}
    document = {"errors": [details]} if query_api else {"error": failure.name, **details}
    reply = json_reply(document, status)
    reply.headers.update(_ERROR_HEADERS.get(status, {}))
    return reply


def _error_reply(request: web.Request, error: PageboltError) -> web.Response:
    reply = error_reply(error, query_api="/query/v2" in request.path)
    if request.content.exception():
        reply.force_close()  # After a broken body, it is unknown where the next request starts.
    return reply
