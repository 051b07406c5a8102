"""One JetStream stream, kept on three NATS nodes. Each call outlasts the election of a new leader."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from secrets import token_hex
from time import monotonic
from typing import TypeVar

from nats.errors import Error as NatsError
from nats.errors import OutboundBufferLimitError
from nats.js import api
from nats.js.errors import APIError, NoStreamResponseError, NotFoundError

from .errors import Refused, Unanswered, Unavailable
from .link import Link

T = TypeVar("T")

PATIENCE = 15.0  # Seconds. NATS notices a dead leader after 4 to 9.
DUPLICATE_WINDOW = 120.0  # Seconds for which a second copy of a message is dropped.

_REPLICAS = 3
_ANSWER_SECONDS = 1.0
_PAUSE = 0.05
_WRONG_LAST, _SUBJECT_BUSY = 10071, 10164  # JetStream's codes for a condition that does not hold.


class Stream:
    def __init__(self, link: Link, name: str) -> None:
        self.prefix = f"{link.prefix}.{name}"  # A message's subject is this, and then its topic.
        self.echo = f"{link.prefix}.echo.{name}"
        self._name = self.prefix.replace(".", "_")
        self._jetstream = link.client.jetstream(timeout=_ANSWER_SECONDS)

    async def create(self, *, echoed: bool = False) -> None:
        """With `echoed`, JetStream also sends each message to `echo` once it has stored it."""
        config = api.StreamConfig(
            name=self._name,
            subjects=[f"{self.prefix}.>"],
            storage=api.StorageType.FILE,
            num_replicas=_REPLICAS,
            discard=api.DiscardPolicy.NEW,  # If an operator sets a limit, it must not cost old messages.
            duplicate_window=DUPLICATE_WINDOW,
            allow_direct=True,
            republish=api.RePublish(f"{self.prefix}.>", f"{self.echo}.>") if echoed else None,
        )
        await _patiently(lambda: self._jetstream.add_stream(config))

    async def delete(self) -> None:
        await _patiently(lambda: self._jetstream.delete_stream(self._name))

    async def state(self) -> api.StreamState | None:
        info = await _patiently(lambda: self._jetstream.stream_info(self._name))
        return info and info.state

    async def trim(self, through: int | None, topics: str | None = None) -> None:
        """Delete the messages up to a position, or all. `topics` narrows that, and may end in a wildcard."""
        before, subject = None if through is None else through + 1, topics and f"{self.prefix}.{topics}"
        await _patiently(lambda: self._jetstream.purge_stream(self._name, before, subject))

    async def last(self, topic: str) -> api.RawStreamMsg | None:
        """As the leader has it."""
        return await _patiently(lambda: self._jetstream.get_last_msg(self._name, f"{self.prefix}.{topic}"))

    async def next(self, topic: str, after: int) -> api.RawStreamMsg | None:
        """From any replica, which may not have it yet."""
        subject = f"{self.prefix}.{topic}"
        return await _patiently(lambda: self._jetstream.get_msg(self._name, after + 1, subject, True, True))

    async def get(self, position: int) -> api.RawStreamMsg | None:
        """One try, at any replica."""
        try:
            return await self._jetstream.get_msg(self._name, position, direct=True)
        except NatsError:
            return None

    async def append(
        self, topic: str, data: bytes, after: int | None = None, patience: float = PATIENCE
    ) -> int:
        """Gives the message's position. With `after`, that must be the position of the topic's last one.

        Sending it again stores no second copy: the condition no longer holds, or else its id is known.
        """
        headers = (
            {api.Header.MSG_ID.value: token_hex(12)}
            if after is None
            else {api.Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(after)}
        )
        deadline, in_doubt = monotonic() + patience, False
        while True:
            try:
                return (await self._jetstream.publish(f"{self.prefix}.{topic}", data, headers=headers)).seq
            except (OutboundBufferLimitError, NoStreamResponseError) as error:
                cause: Exception = error  # It reached no stream.
            except APIError as error:
                if error.err_code == _WRONG_LAST:
                    raise Refused(int(re.findall(r"\d+", error.description or "")[-1]), in_doubt) from None
                if error.err_code == _SUBJECT_BUSY and monotonic() < deadline:
                    await asyncio.sleep(0.001)
                    continue
                cause, in_doubt = error, in_doubt or error.err_code != _SUBJECT_BUSY
            except (NatsError, OSError) as error:
                cause, in_doubt = error, True
            if monotonic() > deadline:
                raise (Unanswered if in_doubt else Unavailable)(_describe(cause))
            await asyncio.sleep(_PAUSE)


async def _patiently(call: Callable[[], Awaitable[T]]) -> T | None:
    """None if what it asks about does not exist."""
    deadline = monotonic() + PATIENCE
    while True:
        try:
            return await call()
        except NotFoundError:
            return None
        except (NatsError, OSError) as error:
            if monotonic() > deadline:
                raise Unavailable(_describe(error)) from error
        await asyncio.sleep(_PAUSE)


def _describe(error: Exception) -> str:
    if isinstance(error, APIError) and error.description:
        return f"JetStream says '{error.description}'"
    if isinstance(error, OutboundBufferLimitError):
        return "it has no connection to NATS"
    return "JetStream does not answer"
