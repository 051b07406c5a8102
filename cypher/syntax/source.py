"""Errors that point into the query text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ...values.errors import CypherSyntaxError, PageboltError
from .tree import Node

EXCERPT_REACH = 120  # Characters shown on each side of the caret, so that a huge line is not sent back.


class Fault(Exception):
    """What is wrong with a query, and where. `locating` turns it into the client's error."""

    def __init__(
        self, message: str, at: Node | int | None = None, error: type[PageboltError] = CypherSyntaxError
    ) -> None:
        super().__init__(message)
        self.offset = at.span.start if isinstance(at, Node) else at
        self.error = error


def position(text: str, offset: int) -> tuple[int, int, int]:
    """The offset, line and column. Lines and columns count from 1."""
    return offset, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


def may_hold_password(text: str) -> bool:
    """An error does not quote such a query, since clients log errors."""
    return re.search(r"(?i)\bSET\s+(\w+\s+)?PASSWORD\b", text) is not None


@contextmanager
def locating(text: str) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        if fault.offset is None:
            raise fault.error(str(fault)) from None
        offset, line, column = position(text, fault.offset)
        message = f"{fault} (line {line}, column {column} (offset: {offset}))"
        if not may_hold_password(text):
            before = text[offset - min(column - 1, EXCERPT_REACH) : offset]
            after = text[offset : offset + EXCERPT_REACH].partition("\n")[0].rstrip("\r")
            message += f'\n"{before}{after}"\n{" " * len(before)} ^'
        raise fault.error(message) from None
