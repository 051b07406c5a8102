"""Cuts a query into tokens, and lists the ways in which each could be read.

`order` may be a keyword or a name, and `|` may join labels or end a comprehension's head. The parser settles
most such cases by looking a few tokens ahead. Those that need an unbounded look, such as whether a bracket
starts a pattern, are marked here, where brackets have been paired and can be stepped over.
"""

import re
from collections.abc import Container
from dataclasses import dataclass
from math import isinf
from typing import Any

import regex

from ...values.running import pace
from .source import Fault

END = "$END"

_NAME = r"[\p{ID_Start}\p{Pc}][\p{ID_Continue}\p{Sc}]*+"
_ESCAPED_NAME = r"(?:`[^`]*+`)++"
_TOKEN = regex.compile(
    rf"""(?:[\s\x1c-\x1f]++|//[^\r\n]*+|/\*.*?\*/)*+
    (?: (?P<word>{_NAME})
      | (?P<number>(?:[0-9][0-9_]*+(?:\.[0-9][0-9_]*+)?|\.[0-9][0-9_]*+)(?:[eE][-+][0-9])?\w*+)
      | (?P<string>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")
      | (?P<escaped>{_ESCAPED_NAME})
      | \$(?P<parameter>{_NAME}|{_ESCAPED_NAME}|[0-9]\w*+)
      | (?P<unclosed>['"`]|/\*)
      | (?P<symbol>\.\.|::|<>|<=|>=|!=|=~|\+=|\|\||.)
      | \Z )""",
    regex.VERBOSE | regex.DOTALL,
)
_INTEGER = re.compile(r"0|[1-9](_?[0-9])*|0x(_?[0-9a-fA-F])+|0o(_?[0-7])+")
_ESCAPE = re.compile(r"\\(u.{0,4}|.)", re.DOTALL)
_ESCAPES = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f", "'": "'", '"': '"', "\\": "\\"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SYMBOL_READINGS = {
    "-": ("_DASH", "-"),
    "<": ("_ANGLE", "<"),
    "|": ("_ALTERNATIVE", "|"),
    **dict.fromkeys("\u00ad\u2010\u2011\u2012\u2013\u2014\u2015\ufe58\ufe63\uff0d", ("_DASH",)),
}


@dataclass(slots=True)
class Token:
    kind: str  # NAME, NUMBER, QUOTED, PARAMETER, END, or the symbol itself.
    value: Any
    start: int
    end: int
    readings: tuple[str, ...]  # Terminals of the grammar, the preferred one first.
    # Of an opening bracket: the index after its partner, and what stands directly between the two.
    after: int | None = None
    has_comma: bool = False
    last_bar: "Token | None" = None


def tokenize(text: str, keywords: Container[str]) -> list[Token]:
    """The last token is END."""
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        pace(len(tokens))
        group = match.lastgroup
        if group is None:
            break
        written = match[group]
        start, end = match.span(group)
        if group == "symbol":
            token = Token(written, written, start, end, _SYMBOL_READINGS.get(written) or (written,))
        elif group == "word":
            word = written.upper()
            is_keyword = word in keywords and written.isascii()
            token = Token("NAME", written, start, end, (word, "NAME") if is_keyword else ("NAME",))
        elif group == "number":
            token = Token("NUMBER", _number(written, start), start, end, ("NUMBER",))
        elif group == "string":
            token = Token("QUOTED", _string(written[1:-1], start), start, end, ("QUOTED",))
        elif group == "escaped":
            token = Token("NAME", _name(written), start, end, ("NAME",))
        elif group == "parameter":
            token = Token("PARAMETER", _name(written), start - 1, end, ("PARAMETER",))
        elif written in "'\"":
            message = "Failed to parse string literal. The query must contain an even number of non-escaped"
            raise Fault(f"{message} quotes.", start)
        else:
            raise Fault(f"Invalid input '{written}': it is never closed", start)
        tokens.append(token)
    tokens.append(Token(END, "", len(text), len(text), (END,)))
    _mark_readings(tokens)
    return tokens


def _name(written: str) -> str:
    return written[1:-1].replace("``", "`") if written[0] == "`" else written


def _number(written: str, offset: int) -> int | float:
    """The range of an integer is checked later, when its sign is known."""
    if _INTEGER.fullmatch(written):
        if len(written) > 100:
            raise Fault("integer is too large", offset)
        return int(written, 0)
    try:
        digits = written[:-1] if written[-1] in "dDfF" else written  # Neo4j takes Java's suffixes.
        if digits.replace("_", "").isdigit() or not digits.isascii():
            raise ValueError
        value = float(digits)
    except ValueError:
        raise Fault("invalid literal number", offset) from None
    if isinf(value):
        raise Fault("floating point number is too large", offset)
    return value


def _string(body: str, offset: int) -> str:
    def unescape(match: re.Match[str]) -> str:
        escape = match[1]
        if escape[0] != "u":
            return _ESCAPES.get(escape, match[0])
        if not re.fullmatch("u[0-9a-fA-F]{4}", escape):
            message = "expected four hexadecimal digits specifying a unicode character"
            raise Fault(f"Invalid input '{escape[1:]}': {message}", offset + match.start() + 3)
        return chr(int(escape[1:], 16))

    if "\\" not in body:
        return body
    # Going through UTF-16 joins escaped surrogate pairs. Half a pair becomes "?", as it does in Neo4j.
    joined = _ESCAPE.sub(unescape, body).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return joined.encode(errors="replace").decode()


def _mark_readings(tokens: list[Token]) -> None:
    opened: list[Token] = []
    whens: list[tuple[Token, bool]] = []  # The commas from WHEN to THEN are not those of a list.
    for index, token in enumerate(tokens):
        if token.kind in _CLOSERS:
            opened.append(token)
        elif not opened:
            continue
        elif token.kind == _CLOSERS[opened[-1].kind]:
            opened.pop().after = index + 1
        elif token.kind == ",":
            opened[-1].has_comma = True
        elif token.kind == "|":
            opened[-1].last_bar = token
        elif token.readings[0] == "WHEN":
            whens.append((opened[-1], opened[-1].has_comma))
        elif token.readings[0] == "THEN" and whens and whens[-1][0] is opened[-1]:
            opened[-1].has_comma = whens.pop()[1]

    # From right to left, so that a list's bracket can ask whether a pattern follows it.
    for index in range(len(tokens) - 2, -1, -1):
        token, following = tokens[index], tokens[index + 1]
        if token.kind == "NAME":
            if following.kind == "(" or (
                following.kind == "." and "FUNCTION_NAME" in tokens[index + 2].readings
            ):
                token.readings = (*token.readings[:-1], "FUNCTION_NAME", "NAME")
        elif token.kind == "|":
            if following.kind == "NAME" and tokens[index + 2].kind == ":":
                token.readings = ("|", "_ALTERNATIVE")
        elif token.after is not None:
            if token.last_bar is not None:
                token.last_bar.readings = ("|", "_ALTERNATIVE")
            if token.kind == "(" and _starts_pattern(tokens, index):
                token.readings = ("_PATTERN_PAREN", "(")
            elif token.kind == "[" and not token.has_comma:
                token.readings = (*_comprehension_reading(tokens, index), "[")


def _comprehension_reading(tokens: list[Token], index: int) -> tuple[str, ...]:
    first = index + 1
    if tokens[first].kind == "NAME":
        if tokens[first + 1].readings[0] == "IN":
            return ("_LIST_BRACKET",)
        if tokens[first + 1].kind == "=":
            first += 2
    if tokens[index].last_bar is not None and tokens[first].readings[0] == "_PATTERN_PAREN":
        return ("_PATTERN_BRACKET",)
    return ()


def _starts_pattern(tokens: list[Token], index: int) -> bool:
    """Whether a node, a relationship and another node follow."""
    at = _after_element(tokens, index, "(")
    if at is None:
        return False
    at += tokens[at].kind == "<"
    if "_DASH" not in tokens[at].readings:
        return False
    at = _after_element(tokens, at + 1, "[") or at + 1
    if "_DASH" not in tokens[at].readings:
        return False
    at += 2 if tokens[at + 1].kind == ">" else 1
    return _after_element(tokens, at, "(") is not None


def _after_element(tokens: list[Token], index: int, bracket: str) -> int | None:
    """The index after these brackets, if they begin as those of a node or a relationship do."""
    opening = tokens[index]
    if opening.kind != bracket or opening.after is None:
        return None
    starts = (_CLOSERS[bracket], ":", "{", "PARAMETER", "IS", "WHERE", "*" if bracket == "[" else None)
    first, second = tokens[index + 1], tokens[index + 2]
    if first.readings[0] in starts or (first.kind == "NAME" and second.readings[0] in starts):
        return opening.after
    return None
