"""Calling a model provider: one address, a key from the environment, a deadline and retries.

Errors say only what kind of thing went wrong. A provider's reply can quote the key or the user's text, and
the address can hold a secret, so neither is passed on, not even as an exception's cause.
"""

import json
import logging
import os
import random
from email.utils import parsedate_to_datetime
from time import monotonic, sleep, time
from typing import Any

import httpx

from .interface import ModelError
from .spec import Spec

_FIRST_BACKOFF = 0.25  # Seconds; it doubles with each retry.
_PASSING = (408, 409, 429)  # With 5xx, what the clients of OpenAI and of Cohere retry.
_MAX_REPLY_BYTES = 256 << 20

logging.getLogger("httpx").setLevel(logging.WARNING)  # At INFO it logs the address of each request.


class _TryAgain(Exception):
    def __init__(self, reason: str, after: float | None = None) -> None:
        self.reason = reason
        self.after = after


class Endpoint:
    def __init__(self, spec: Spec, role: str) -> None:
        self._role = role
        self._url = spec.options["url"]
        if not _is_web_address(self._url):
            raise ModelError(f"{spec.model}: `url` must be an http:// or https:// address.")
        self._timeout = spec.seconds("timeout", 10)
        self._retries = spec.count("retries", 2, least=0)
        self._client = httpx.Client(headers=_authorization(spec))

    def post(self, request: dict[str, Any]) -> Any:
        """The JSON reply. `timeout` covers all attempts and the waits between them."""
        deadline = monotonic() + self._timeout
        attempt = 0
        while True:
            try:
                return self._attempt(request, deadline)
            except _TryAgain as failure:
                reason, wait = failure.reason, failure.after
            if wait is None:
                wait = _FIRST_BACKOFF * 2**attempt * random.uniform(0.5, 1)
            if attempt == self._retries or monotonic() + wait >= deadline:
                raise self.error(reason)
            attempt += 1
            sleep(wait)

    def error(self, reason: str) -> ModelError:
        return ModelError(f"The {self._role} endpoint {reason}.")

    def _attempt(self, request: dict[str, Any], deadline: float) -> Any:
        timeout = max(deadline - monotonic(), 0.001)
        try:
            with self._client.stream("POST", self._url, json=request, timeout=timeout) as reply:
                if not reply.is_success:
                    reason = f"answered with status {reply.status_code}"
                    if reply.status_code in _PASSING or reply.is_server_error:
                        raise _TryAgain(reason, _asked_wait(reply.headers))
                    raise self.error(reason)
                body = bytearray()
                for piece in reply.iter_bytes():
                    body += piece
                    if monotonic() > deadline:  # The client's own timeout starts anew with each piece.
                        raise _TryAgain("timed out")
                    if len(body) > _MAX_REPLY_BYTES:
                        raise self.error("sent a reply that is too large")
            return json.loads(body)
        except httpx.TimeoutException:
            raise _TryAgain("timed out") from None
        except httpx.HTTPError:
            raise _TryAgain("could not be reached") from None
        except (ValueError, RecursionError):
            raise self.error("sent a reply that is not JSON") from None


def _is_web_address(text: str) -> bool:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host)


def _authorization(spec: Spec) -> dict[str, str]:
    if "key_env" not in spec.options:
        return {}
    key = os.environ.get(spec.options["key_env"], "").strip()
    if not (key and key.isascii() and key.isprintable()):
        # The option's value is not shown, as it may be the key itself, given by mistake.
        raise ModelError(f"{spec.model}: `key_env` must name an environment variable that holds the API key.")
    return {"Authorization": f"Bearer {key}"}


def _asked_wait(headers: httpx.Headers) -> float | None:
    """In seconds. Retry-After holds a number or a date, and providers add a finer header of their own."""
    for name, per_second in ("Retry-After-Ms", 1000), ("Retry-After", 1):
        if headers.get(name, "").replace(".", "", 1).isdecimal():
            return float(headers[name]) / per_second
    try:
        return max(0.0, parsedate_to_datetime(headers.get("Retry-After", "")).timestamp() - time())
    except ValueError:
        return None
