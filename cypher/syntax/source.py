"""Errors that point into the query text."""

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


@contextmanager
def locating(text: str) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        if fault.offset is None:
            raise fault.error(str(fault)) from None
        offset, line, column = position(text, fault.offset)
        before = text[offset - min(column - 1, EXCERPT_REACH) : offset]
        after = text[offset : offset + EXCERPT_REACH].partition("\n")[0].rstrip("\r")
        raise fault.error(
            f"{fault} (line {line}, column {column} (offset: {offset}))\n"
            f'"{before}{after}"\n{" " * len(before)} ^'
        ) from None
