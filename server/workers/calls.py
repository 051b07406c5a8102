"""Questions and answers between two processes.

A *line* carries one question at a time, and has a thread at its far end. So a question that waits holds up no
other. To withdraw a question, the asker closes its line. Messages are pickled: a line is one end of a socket
pair, which only these two processes have.
"""

import pickle
import socket
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread
from time import monotonic
from typing import Any

from ...values.control import Control
from ...values.errors import PageboltError, Terminated
from ..engine.errors import guarded
from ..engine.peers import Absent, Answerer, Gone
from .link import Link

_POLL_SECONDS = 0.02
_SPARE_LINES = 16


class Caller:
    """Asks the process at the other end of a link, from any number of threads."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._spare: list[Connection] = []

    def ask(self, control: Control, question: str, *arguments: Any) -> Any:
        control.blocking()
        try:
            line = self._line(control)
            line.send((question, arguments))
        except OSError:
            raise Absent("The process that was to be asked has stopped.") from None
        try:
            while not line.poll(_POLL_SECONDS):
                control.check()
            failure, answer = line.recv()
        except BaseException as error:
            line.close()
            if isinstance(error, EOFError | OSError):
                raise Gone("The process that was asked has stopped.") from None
            raise
        if len(self._spare) < _SPARE_LINES:
            self._spare.append(line)
        else:
            line.close()
        if failure is not None:
            raise failure.__new__(failure, answer)  # Not by its constructor, whose arguments are its own.
        return answer

    def _line(self, control: Control) -> Connection:
        try:
            return self._spare.pop()
        except IndexError:
            return Connection(self._link.open_line(control).detach())


def answer_on(sock: socket.socket, answers: Mapping[str, Answerer]) -> None:
    Thread(target=_answer, args=[Connection(sock.detach()), answers], name="answering", daemon=True).start()


def _answer(line: Connection, answers: Mapping[str, Answerer]) -> None:
    with line, suppress(EOFError, OSError):
        while True:
            question, arguments = line.recv()
            try:
                if question not in answers:
                    raise Absent("The process that was asked is not ready.")
                answer = guarded(answers[question], _Asked(line), *arguments)
                reply = guarded(pickle.dumps, (None, answer))  # Silence would pass for this process's death.
            except PageboltError as error:
                reply = pickle.dumps((type(error), error.message))
            line.send_bytes(reply)


class _Asked(Control):
    """Stops the work on a question once it has been withdrawn."""

    __slots__ = ("_line", "_next_look")

    def __init__(self, line: Connection) -> None:
        super().__init__()
        self._line = line
        self._next_look = 0.0

    def check(self) -> None:
        if (now := monotonic()) > self._next_look:
            self._next_look = now + _POLL_SECONDS
            if self._line.poll():  # Nothing else comes before the answer.
                self.stop(Terminated("The question has been withdrawn."))
        super().check()
