"""How running work is stopped, and how it stays off the event loop."""

from collections.abc import Callable
from math import inf
from time import monotonic
from typing import Any

from .errors import PageboltError, TimedOut

# Makes a value that the client is likely to ask for next, and hands it to a function that gets it ready to be
# sent. That says whether the value is small enough to be kept for a request that may never come.
Ahead = Callable[[Callable[[Any], bool]], None]


class NeedsThread(BaseException):
    """Work tried on the event loop turned out to be slow. It has had no effect: run it again on a thread.

    Not an `Exception`, so that code which falls back on errors lets it pass.
    """


class Control:
    """Shared between one piece of work and whoever may stop it. Times are `time.monotonic()`."""

    __slots__ = ("_prolonged_until", "ahead", "deadline", "held", "inline_until", "stopped")

    def __init__(self, deadline: float = inf) -> None:
        self.deadline = deadline
        self.inline_until = inf  # Finite only while the work runs on the event loop.
        self._prolonged_until = inf
        self.stopped: PageboltError | None = None
        # What the work may keep open until its next `check` or `blocking`. None outside a request.
        self.held: dict[Any, Any] | None = None
        self.ahead: Ahead | None = None  # To be called once the client has its reply.

    def stop(self, reason: PageboltError) -> None:
        """Make the next `check` raise `reason`. Safe from any thread."""
        self.stopped = reason

    def check(self) -> None:
        """Every loop of unbounded length calls this, about once a millisecond or oftener."""
        if self.held:
            self.held.clear()
        if self.stopped is not None:
            raise self.stopped
        now = monotonic()
        if now > self.deadline:
            raise TimedOut("The transaction has been terminated: it did not complete within its timeout.")
        if now > self.inline_until:
            raise NeedsThread

    def prolong(self, seconds: float) -> None:
        """More time on the event loop, once a turn, for work that bounds its steps and is dear to redo."""
        if self.inline_until != self._prolonged_until:
            self.inline_until = self._prolonged_until = self.inline_until + seconds

    def blocking(self) -> None:
        """Call before a step that may wait, or that is long and cannot `check`."""
        if self.held:
            self.held.clear()
        if self.inline_until != inf:
            raise NeedsThread
