"""Regular expressions in Java's syntax, under a time limit.

The `regex` package knows nearly all of that syntax: possessive repeats, class intersections, `\\p{..}`.
The rest is translated. Above all, Java's `\\w`, `\\d` and `\\s` are ASCII unless the pattern sets `(?U)`.
"""

from collections.abc import Callable
from sys import getsizeof
from typing import Any, TypeVar

import regex

from .control import Control
from .errors import SemanticError
from .types import type_mismatch

MAX_PATTERN_SIZE = 100_000  # Characters, with repeats written out, as the engine does.
TIME_LIMIT = 5.0  # Seconds for one match.
_KEPT_BYTES = 32 << 20
_INLINE_TIME_LIMIT = 0.005
_INLINE_PATTERN_SIZE = 1000  # A longer one takes too long to compile on the event loop.

T = TypeVar("T")

_TOKEN = regex.compile(
    r"\\Q.*?(?:\\E|\Z)|\\[pPx]\{[^}]*\}|\\k<\w+>|\\0[0-7]{1,3}|\\c.|\\."
    r"|\(\?(?:#|[a-zA-Z-]+[:)])|\{\d+(?:,\d*)?\}|\[\^?\]?|.",
    regex.DOTALL,
)
_LINE_ENDS = r"\n\r\x85\u2028\u2029"
_ESCAPES = {r"\z": r"\Z", r"\Z": r"(?=\r?\n?\Z)", r"\e": r"\x1b"}
_CLASSES = {"h": r"\t\p{Zs}", "v": _LINE_ENDS + r"\x0b\f"}
_ASCII_CLASSES = {"w": "a-zA-Z0-9_", "d": "0-9", "s": r" \t-\r"}
_POSIX = {
    "Alpha",
    "Alnum",
    "Blank",
    "Cntrl",
    "Digit",
    "Graph",
    "Lower",
    "Print",
    "Punct",
    "Space",
    "Upper",
    "XDigit",
}


def _escape(token: str, flags: set[str]) -> str:
    letter, rest = token[1], token[2:]
    classes = _CLASSES if "U" in flags else _CLASSES | _ASCII_CLASSES
    if letter.lower() in classes:
        return f"[{'^' if letter.isupper() else ''}{classes[letter.lower()]}]"
    if letter in "pP" and rest[1:-1] in _POSIX and "U" not in flags:
        return rf"[{'^' if letter == 'P' else ''}[:{rest[1:-1].lower()}:]&&\p{{ASCII}}]"
    if letter == "Q":
        return regex.escape(rest.removesuffix(r"\E"))
    if rest and letter == "k":
        return r"\g" + rest
    if rest and letter in "x0c":
        code = int(rest[1:-1], 16) if letter == "x" else int(rest, 8) if letter == "0" else ord(rest) ^ 64
        return rf"\U{code:08x}"
    return _ESCAPES.get(token, token)


def _translate(pattern: str) -> str:
    output: list[str] = []
    flags: set[str] = set()
    class_depth = 0
    sizes = [0]  # Of each open group.
    last_size = 1  # Of what a repeat would apply to.
    tokens = iter(_TOKEN.findall(pattern))
    for token in tokens:
        if "x" in flags and (token == "#" or token.isspace()):
            while token == "#" and next(tokens, "\n") != "\n":
                pass
            continue
        size = 1
        if token[0] == "\\" and len(token) > 1:
            token = _escape(token, flags)
        elif token[0] == "[":
            class_depth += 1
        elif class_depth:
            class_depth -= token == "]"
            token = "\\" + token if token in "|~:" else token  # Not set operators or POSIX classes.
        elif token in ("{", "(?#"):
            raise ValueError(f"`{token}` is out of place")
        elif token[0] == "(":
            if len(token) > 1:
                on, _, off = token[2:-1].partition("-")
                flags = (flags | set(on)) - set(off)
                token = regex.sub("[uUdx]", "", token).replace("-)", ")").replace("(?)", "")
            if token[-1:] in ("", ")"):
                size = 0
            else:
                sizes.append(0)
        elif token == ")" and len(sizes) > 1:
            size = sizes.pop()
        elif not token.isascii() and "i" in flags and not flags & {"u", "U"}:
            token = f"(?-i:{token})"
        elif token[0] == "{":
            size = last_size * int(token[1:-1].partition(",")[0])
        elif token == "+":  # It is written out as `xx*`, so nested ones double at each level.
            size = last_size
        elif token == "." and not flags & {"s", "d"}:
            token = f"[^{_LINE_ENDS}]"
        sizes[-1] += size
        last_size = size if size and token else last_size
        if sizes[-1] > MAX_PATTERN_SIZE:
            raise ValueError(f"with its repeats written out, it is over {MAX_PATTERN_SIZE:,} characters")
        output.append(token)
    return "".join(output)


class _Compiled(dict[str, "regex.Pattern[str]"]):
    """Bounded in bytes, as eight characters can compile to megabytes. It is emptied when it is full."""

    size = 0

    def __missing__(self, pattern: str) -> "regex.Pattern[str]":
        if self.size > _KEPT_BYTES:
            self.clear()
            self.size = 0
        compiled = self[pattern] = _compile(pattern)
        self.size += getsizeof(compiled) + getsizeof(pattern)
        return compiled


compile_pattern = _Compiled().__getitem__


def _compile(pattern: str) -> "regex.Pattern[str]":
    try:
        if len(pattern) > MAX_PATTERN_SIZE:
            raise ValueError(f"it is over {MAX_PATTERN_SIZE:,} characters")
        return regex.compile("(?-f)" + _translate(pattern), regex.VERSION1, cache_pattern=False)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise SemanticError(f"Invalid Regex: {getattr(error, 'msg', error)}") from None


def _within_time_limit(search: Callable[..., T], control: Control, *arguments: Any) -> T:
    """Call a method of a compiled pattern. A slow match starts again, off the event loop."""
    try:
        return search(*arguments, timeout=_INLINE_TIME_LIMIT, concurrent=False)
    except TimeoutError:
        control.blocking()
        control.check()
    try:
        return search(*arguments, timeout=TIME_LIMIT, concurrent=True)
    except TimeoutError:
        raise SemanticError(f"A regular expression took over {TIME_LIMIT:g} seconds to match.") from None


def matches(text: Any, pattern: Any, control: Control) -> bool | None:
    """`text =~ pattern`"""
    if type(text) is not str or pattern is None:
        return None
    if type(pattern) is not str:
        raise type_mismatch("STRING", pattern, "a regular expression")
    if len(pattern) > _INLINE_PATTERN_SIZE:
        control.blocking()
    return _within_time_limit(compile_pattern(pattern).fullmatch, control, text) is not None
