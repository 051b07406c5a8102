"""The request that each thread is working on.

Operators, functions and the parser are not handed a `Control`, and yet their input can be large. They stop
through this table instead, and the server's memory watch finds in it whom to stop.
"""

from threading import get_ident

from .control import Control

LARGE = 1000  # Work on fewer items or characters than this takes no time worth a check.
_SLOW = 50_000  # Work on more is not for the event loop.

RUNNING: dict[int, Control] = {}  # By thread. Whoever starts a request enters it, and removes it after.


def checkpoint() -> None:
    """`Control.check`, for this thread's request."""
    if (control := RUNNING.get(get_ident())) is not None:
        control.check()


def pace(size: int) -> None:
    """Call beside a step whose cost goes with `size`. It may raise, as `Control.check` does."""
    if size > LARGE and (control := RUNNING.get(get_ident())) is not None:
        if size > _SLOW:
            control.blocking()
        control.check()
