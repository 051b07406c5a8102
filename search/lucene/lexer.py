"""The tokens of Lucene's classic syntax. A boost and a whole range are each one token."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .errors import Malformed

_SPACE = r"[ \t\n\r\u3000]"
_FIRST = r"""(?:[^ \t\n\r\u3000+\-!():^\[\]"{}~*?\\/]|\\.)"""
_LATER = rf"(?:{_FIRST}|[+\-])"
_BOUND = r'(?:"(?:\\"|[^"])++"(?![^ \]}])|[^ \]}]++)'
_TOKEN = re.compile(
    rf"""
      (?P<space>  {_SPACE}++ )
    | (?P<bare>   [+\-!](?={_SPACE}) )
    | (?P<symbol> [+\-!():] )
    | (?P<boost>  \^[0-9]++(?:\.[0-9]++)? )
    | (?P<tilde>  ~{_LATER}*+ )
    | (?P<quoted> "(?:[^"\\]|\\.)*+" )
    | (?P<regex>  /(?:\\/|[^/])*/ )
    | (?P<range>  [\[{{]{_SPACE}*+(?P<lower>{_BOUND})\ ++TO\ ++(?P<upper>{_BOUND}){_SPACE}*+[\]}}] )
    | (?P<term>   {_FIRST}{_LATER}*+(?![*?]) )
    | (?P<wildcard> (?:{_LATER}|[*?])++ )
    """,
    re.VERBOSE | re.DOTALL,
)
_OPERATORS = {"AND": "and", "&&": "and", "OR": "or", "||": "or", "NOT": "-", "!": "-", "*": "*"}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.?)", re.DOTALL)
_RANGE_FORM = "a range is written [low TO high] or {low TO high}"
_UNFINISHED = {
    '"': "the quote is never closed",
    "/": "the regular expression is never closed",
    "^": "a boost needs a number",
    "\\": "nothing follows the backslash",
    **dict.fromkeys("[]{}", _RANGE_FORM),
}


class Token(NamedTuple):
    kind: str  # A group of `_TOKEN`, 'and', 'or', 'end', or one of + - ( ) : *
    text: str
    column: int
    bounds: tuple[str, ...] = ()


def tokens(query: str) -> Iterator[Token]:
    position = 0
    while position < len(query):
        match = _TOKEN.match(query, position)
        if match is None:
            raise Malformed(
                f"at column {position + 1}, {_UNFINISHED[query[position]]}. "
                "To search for a special character, put a backslash before it."
            )
        kind, text = str(match.lastgroup), match[0]
        if kind != "bare":
            kind = _OPERATORS.get(text, text if kind == "symbol" else kind)
        if kind != "space":
            yield Token(kind, text, position + 1, match.group("lower", "upper") if kind == "range" else ())
        position = match.end()
    yield Token("end", "", position + 1)


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    # Two escapes may spell the halves of one character, as in Java.
    return _ESCAPE.sub(_unescaped, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(match: re.Match[str]) -> str:
    escaped = match[1]
    if escaped in ("", "u"):
        raise Malformed("a backslash needs a character after it, and \\u four hexadecimal digits.")
    return escaped if len(escaped) == 1 else chr(int(escaped[1:], 16))
