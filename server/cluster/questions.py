"""Questions from one server to another, as plain NATS messages, which are not stored and can be lost.

An answer may take any time. So the asker keeps saying that it waits. It gives up when the other server does
not know the question or loses its lease, and the other stops work on a question for which nobody waits.
"""

import logging
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import count
from time import monotonic
from typing import Any

from nats.aio.msg import Msg

from ...storage.records import pack, unpack
from ...values.control import Control
from ...values.errors import MemoryLimitExceeded, PageboltError, Terminated
from ..engine.peers import Absent, Answerer, Gone
from .link import Link
from .members import POLL, Members

log = logging.getLogger(__name__)

_QUESTION, _ANSWER, _WAITING, _WITHDRAWN, _UNKNOWN = range(5)
_FAILURES = {"absent": Absent, "gone": Gone}  # Any other comes by its status code.
_REMINDERS_PER_LEASE = 4
_MOST_BYTES = 16 << 20  # NATS cuts off a client that it has much more than this to send to.
_MOST_AT_ONCE = 4096


class Questions:
    def __init__(self, link: Link, members: Members, answers: Mapping[str, Answerer]) -> None:
        self._link = link
        self._members = members
        self._answers = answers
        self._numbers = count()
        self._asked: dict[int, Future[Any]] = {}
        self._answering: dict[tuple[int, int], Control] = {}  # By asker and number.
        self._arriving: dict[int, list[bytes]] = {}  # Pieces of a message, by its sender.
        self._threads = ThreadPoolExecutor(_MOST_AT_ONCE, "answering")
        self._closed = False
        link.run(link.listen(self._inbox(members.number), self._hear))

    def ask(self, control: Control, server: int, question: str, *arguments: Any) -> Any:
        control.blocking()
        if server == self._members.number:
            return self._answers[question](control, *arguments)
        if self._closed or server not in self._members.live():
            raise Absent("The server that was to be asked has left the cluster.")
        number, data = next(self._numbers), _limited(pack([question, arguments]))
        answer = self._asked[number] = Future()
        try:
            self._send(server, _QUESTION, number, data)
            self._await(answer, control, server, number)
        finally:
            del self._asked[number]
            if not answer.done():
                self._send(server, _WITHDRAWN, number)
        code, value = unpack(answer.result())
        if code is not None:
            raise (_FAILURES.get(code) or type("RemoteError", (PageboltError,), {"code": code}))(value)
        return value

    def _await(self, answer: Future[Any], control: Control, server: int, number: int) -> None:
        reminded = monotonic()
        while not wait([answer], POLL).done:
            control.check()
            if self._closed or (beat := self._members.live().get(server)) is None:
                raise Gone("The server that was asked has left the cluster.")
            if monotonic() - reminded > beat.lease / _REMINDERS_PER_LEASE:
                reminded = monotonic()
                self._send(server, _WAITING, number)

    def close(self) -> None:
        self._closed = True
        for control in list(self._answering.values()):
            control.stop(Terminated("The server is stopping."))
        self._threads.shutdown()

    def _answer(self, asker: int, number: int, data: bytes) -> None:
        try:
            question, arguments = unpack(data)
            if question not in self._answers:
                reply = pack(["absent", "The server that was asked is not ready."])
            else:
                control = self._answering[asker, number]
                reply = _limited(pack([None, self._answers[question](control, *arguments)]))
        except PageboltError as error:
            reply = pack(["gone" if self._closed else error.code, error.message])
        except Exception:
            log.exception("Answering another server failed unexpectedly.")
            reply = pack([PageboltError.code, "The request failed unexpectedly on another server."])
        self._send(asker, _ANSWER, number, reply)
        del self._answering[asker, number]

    # Messages

    def _send(self, server: int, kind: int, number: int, data: bytes = b"") -> None:
        size, me = self._link.piece_size, self._members.number
        starts = range(0, len(data) or 1, size)
        pieces = [pack([me, kind, number, at, len(data), data[at : at + size]]) for at in starts]
        self._link.send(self._inbox(server), *pieces)

    async def _hear(self, message: Msg) -> None:
        sender, kind, number, at, length, piece = unpack(message.data)
        pieces = self._arriving.pop(sender, []) if at else []
        pieces.append(piece)
        if at + len(piece) < length:
            self._arriving[sender] = pieces
        elif len(data := b"".join(pieces)) == length:  # Otherwise a piece was lost.
            self._take(sender, kind, number, data)

    def _take(self, sender: int, kind: int, number: int, data: bytes) -> None:
        control, patience = self._answering.get((sender, number)), monotonic() + 2 * self._members.lease
        if kind == _QUESTION and not self._closed:
            self._answering[sender, number] = Control(patience)
            self._threads.submit(self._answer, sender, number, data)
        elif kind == _WAITING and control is not None:
            control.deadline = patience
        elif kind in (_QUESTION, _WAITING):
            self._send(sender, _UNKNOWN, number)
        elif kind == _WITHDRAWN:
            if control is not None:
                control.stop(Terminated("The question has been withdrawn."))
        elif (answer := self._asked.get(number)) is not None and not answer.done():
            if kind == _ANSWER:
                answer.set_result(data)
            else:
                answer.set_exception(Gone("The question to another server, or its answer, was lost."))

    def _inbox(self, server: int) -> str:
        return f"{self._link.prefix}.ask.{server}"


def _limited(data: bytes) -> bytes:
    if len(data) > _MOST_BYTES:
        raise MemoryLimitExceeded(
            f"A request or reply that is passed to another server may have at most {_MOST_BYTES:,} bytes."
        )
    return data
