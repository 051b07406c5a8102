"""Output. Stored text may hold anything, and none of it may reach a terminal as a control code."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# C0 but for tab and line feed, DEL, C1, and the marks that reorder a line.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_STEPS = 500  # A bar moves at most this often, however finely work is reported.


def printable(text: str) -> str:
    """Of the same length, so that offsets still hold."""
    return _CONTROL.sub("\ufffd", text.replace("\r", " "))


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def json_line(value: Any) -> bytes:
    """JSON escapes only C0, and a pipe often ends in a terminal."""
    import msgspec

    text = msgspec.json.encode(value).decode()
    return (_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n").encode()


def print_json(value: Any) -> None:
    sys.stdout.buffer.write(json_line(plain(value)))


def plain(value: Any) -> Any:
    """As the HTTP API would send it."""
    from ...values.control import Control
    from ..gateway import plain_json

    return plain_json.encode(value, Control())


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives the function that advances a bar. It shows only in a terminal, and below whatever is told."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task, waiting = bar.add_task(description, total=total), 0

        def advance(amount: int) -> None:
            nonlocal waiting
            waiting += amount
            if waiting * _STEPS >= total:
                bar.advance(task, waiting)
                waiting = 0

        yield advance
