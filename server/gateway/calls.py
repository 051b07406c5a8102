"""The steps of a request that do not depend on its protocol."""

from base64 import b64decode
from collections.abc import Sized
from typing import Any

from ...bolt.backend import Client, Options
from ...values.control import Control
from ...values.errors import Unauthorized
from ..engine import Engine, Session

MAX_RETRIEVE_BYTES = 4 << 20
IDLE_CONNECTION_SECONDS = 75
SHUTDOWN_SECONDS = 5  # How long requests in flight may take to finish when the server stops.

_RETRIEVE = "CALL db.retrieve($request) YIELD page"
_INLINE_ITEMS = 20_000


async def log_in(engine: Engine, authorization: str | None, client: Client) -> Session:
    """The session for the value of an Authorization header."""
    if authorization is None:
        if engine.settings.login_required:
            raise Unauthorized("No authentication header supplied.")
        return await engine.authenticate(None, None, client)
    scheme, _, encoded = authorization.partition(" ")
    if scheme.lower() != "basic":
        raise Unauthorized("Only Basic authentication is supported.")
    try:
        name, password = b64decode(encoded.strip(), validate=True).decode().split(":", 1)
    except ValueError:
        raise Unauthorized("Invalid authentication header.") from None
    return await engine.authenticate(name, password, client)


async def retrieve(engine: Engine, session: Session, database: str | None, request: Any) -> dict[str, Any]:
    """A page, by the statement that a Bolt client would send."""
    options = Options(database=database, read_only=True, implicit=True)
    answer = await engine.query(session, _RETRIEVE, {"request": request}, options)
    return answer.rows[0][0]


def pace(control: Control, items: Sized) -> None:
    """Call before converting a list or a request's bytes, so that large ones leave the event loop."""
    if len(items) > _INLINE_ITEMS:
        control.blocking()
    control.check()
