"""Reading a request and writing its reply."""

import asyncio
from collections.abc import Callable, Sequence
from threading import get_ident
from typing import Any, TypeVar

import msgspec
from aiohttp import web

from ...bolt.backend import Client
from ...values.control import Control
from ...values.errors import InvalidRequest
from ...values.limits import NestedTooDeeply, check_extent
from ...values.running import RUNNING
from ..engine import Engine, Session
from ..gateway import plain_json
from ..gateway.calls import log_in, pace

T = TypeVar("T")

_BODY_SECONDS = 120


class Refusal(InvalidRequest):
    """A mistake for which HTTP has a status of its own."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


async def authenticate(engine: Engine, request: web.Request) -> Session:
    """Comes before `read`, so that a stranger cannot make the server hold a body."""
    host, port, *_ = request.get_extra_info("peername") or ("", 0)
    agent = request.headers.get("User-Agent", "").encode(errors="replace").decode()
    client = Client(f"http-{port}", host, port, agent)
    return await log_in(engine, request.headers.get("Authorization"), client)


async def read(request: web.Request, media_types: Sequence[str], max_bytes: int) -> bytes:
    """The body. An empty one counts as `{}`."""
    # Browsers send other types across origins without asking, and with the credentials that they remember.
    from_page = request.method == "POST" and "Origin" in request.headers
    if (request.body_exists or from_page) and request.content_type not in media_types:
        raise Refusal(415, f"The Content-Type must be {' or '.join(media_types)}.")
    return await _body(request, max_bytes) or b"{}"


async def parsed(engine: Engine, body: bytes, parse: Callable[[bytes], T]) -> T:
    control = Control()

    def paced() -> T:
        pace(control, body)
        try:
            return parse(body)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InvalidRequest(f"The request's body is not valid: {str(error)[:200]}.") from None
        except RecursionError:
            raise plain_json.too_deep() from None

    return await engine.call(control, paced)


async def _body(request: web.Request, max_bytes: int) -> bytes:
    too_large = Refusal(413, f"The request is larger than the limit of {max_bytes:,} bytes.")
    if (request.content_length or 0) > max_bytes:
        raise too_large
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            return await request.clone(client_max_size=max_bytes).read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except web.RequestPayloadError:
        raise InvalidRequest("The request's body is cut short or wrongly encoded.") from None
    except TimeoutError:
        raise Refusal(408, f"The request's body did not arrive within {_BODY_SECONDS} seconds.") from None


async def render(engine: Engine, document: Callable[[Control], Any]) -> bytes:
    """The JSON of a document that may be large."""
    control = Control()

    def encoded() -> bytes:
        RUNNING[get_ident()] = control
        try:
            # Nothing can stop the encoder, and one string may stand in the document any number of times.
            return msgspec.json.encode(check_extent(document(control)))
        except (RecursionError, NestedTooDeeply):
            raise InvalidRequest("The result nests lists and maps too deeply to be sent.") from None
        finally:
            del RUNNING[get_ident()]

    return await engine.call(control, encoded)


def json_reply(document: Any, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(document), status=status, content_type=plain_json.MEDIA_TYPE)
