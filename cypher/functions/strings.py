"""Strings. Lengths and positions count code points."""

import re
import unicodedata
from functools import partial
from typing import Any

import regex

from ...values.errors import ArgumentError, CypherTypeError
from ...values.limits import check_list_size, check_string_size
from ...values.running import pace
from ...values.types import type_mismatch
from .function import Library

library = Library("String")

# Java's white space: Unicode's, less the spaces that do not break.
_WHITESPACE = "\t\n\v\f\r\x1c\x1d\x1e\x1f \u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a"
_WHITESPACE += "\u2028\u2029\u205f\u3000"
_STRIPS = {"BOTH": str.strip, "LEADING": str.lstrip, "TRAILING": str.rstrip}
_NORMAL_FORMS = ("NFC", "NFD", "NFKC", "NFKD")

# These steps cannot be interrupted, and hold the interpreter for a time that is quadratic in their input.
_MOST_COMPARISONS = 10**9
_MOST_MARKS = 1000
_MARKS = regex.compile(r"[\p{M}\uff9e\uff9f]++")  # The last two become marks in the compatible forms.

for _name in ("toLower", "lower"):
    library.function(f"{_name}(input :: STRING) :: STRING", description="The string in lower case.")(
        str.lower
    )
for _name in ("toUpper", "upper"):
    library.function(f"{_name}(input :: STRING) :: STRING", description="The string in upper case.")(
        str.upper
    )
for _name in ("char_length", "character_length"):
    library.function(
        f"{_name}(input :: STRING) :: INTEGER", category="Scalar", description="The number of characters."
    )(len)


def _strip(side: str, text: str, characters: str = _WHITESPACE) -> str:
    if len(characters) > 100:
        characters = "".join(set(characters))
        _check_comparisons(text, len(characters), "characters to trim")
    return _STRIPS[side](text, characters)


def _check_comparisons(text: str, count: int, what: str) -> None:
    if len(text) * count > _MOST_COMPARISONS:
        raise ArgumentError(
            f"The length of the string times the number of {what} may be at most {_MOST_COMPARISONS:,}."
        )
    pace(len(text) * count)


for _name, _side in (("btrim", "BOTH"), ("ltrim", "LEADING"), ("rtrim", "TRAILING")):
    library.function(
        f"{_name}(input :: STRING, trimCharacterString? :: STRING) :: STRING",
        description=f"The string without white space, or the given characters, at its ends ({_side}).",
    )(partial(_strip, _side))


@library.function(
    "trim(input :: STRING) :: STRING",
    "trim(trimSpecification :: STRING, input :: STRING) :: STRING",
    "trim(trimSpecification :: STRING, trimCharacterString :: STRING, input :: STRING) :: STRING",
)
def trim(*arguments: str) -> str:
    """The string without white space, or the given character, at its ends."""
    *options, text = arguments
    side, *character = options or ["BOTH"]
    if character and len(character[0]) != 1:
        raise ArgumentError(
            "The argument `trimCharacterString` in the `trim()` function must be of length 1."
        )
    if side.upper() not in _STRIPS:
        raise ArgumentError("trim() takes LEADING, TRAILING or BOTH.")
    return _strip(side.upper(), text, *character)


def _not_negative(name: str, number: int) -> int:
    if number < 0:
        raise ArgumentError(f"`{name}` cannot be negative, but was {number}.")
    return number


@library.function("left(original :: STRING, length :: INTEGER) :: STRING")
def left(text: str, length: int) -> str:
    """The first `length` characters."""
    return text[: _not_negative("length", length)]


@library.function("right(original :: STRING, length :: INTEGER) :: STRING")
def right(text: str, length: int) -> str:
    """The last `length` characters."""
    return text[-length:] if _not_negative("length", length) else ""


@library.function("substring(original :: STRING, start :: INTEGER, length? :: INTEGER) :: STRING")
def substring(text: str, start: int, length: int | None = None) -> str:
    """The characters from `start`, counted from 0: `length` of them, or all the rest."""
    return text[
        _not_negative("start", start) : None if length is None else start + _not_negative("length", length)
    ]


@library.function("replace(original :: STRING, search :: STRING, replace :: STRING) :: STRING")
def replace(text: str, search: str, replacement: str) -> str:
    """The string with every occurrence of `search` replaced."""
    if len(replacement) > len(search):
        check_string_size(len(text) + text.count(search) * (len(replacement) - len(search)))
    return text.replace(search, replacement)


@library.function("split(original :: STRING, splitDelimiters :: STRING | LIST<STRING>) :: LIST<STRING>")
def split(text: str, delimiters: Any) -> list[str] | None:
    """The pieces between occurrences of a delimiter, or of any of several."""
    if not text:
        return [""]
    if type(delimiters) is str:
        check_list_size(text.count(delimiters))
        return text.split(delimiters) if delimiters else list(text)
    if None in delimiters:
        return None
    for delimiter in delimiters:
        if type(delimiter) is not str:
            raise type_mismatch("STRING", delimiter, "a delimiter of split()")
    _check_comparisons(text, sum(map(len, delimiters)) + len(delimiters), "characters in its delimiters")
    check_list_size(sum(map(text.count, delimiters)))
    if not delimiters:
        return [text]
    pieces = re.split("|".join(map(re.escape, delimiters)), text)
    return list(filter(None, pieces)) if "" in delimiters else pieces


@library.function("reverse(input :: STRING | LIST<ANY>) :: STRING | LIST<ANY>")
def reverse(value: Any) -> Any:
    """The string or list backwards."""
    return value[::-1]


@library.function("normalize(input :: STRING, normalForm? :: STRING) :: STRING")
def normalize(text: str, form: Any = "NFC") -> str:
    """The string in a Unicode normal form: NFC, NFD, NFKC or NFKD."""
    if form not in _NORMAL_FORMS:
        raise CypherTypeError(f"Unknown normal form. Valid values are: {', '.join(_NORMAL_FORMS)}.")
    return unicodedata.normalize(form, _sortable(text))


def is_normalized(text: Any, form: Any) -> bool | None:
    """`text IS form NORMALIZED`"""
    return unicodedata.is_normalized(form, _sortable(text)) if type(text) is str else None


def _sortable(text: str) -> str:
    """Normalising puts each run of combining marks in order, by insertion sort."""
    if len(text) > _MOST_MARKS and not text.isascii():
        pace(len(text))
        if any(len(run[0]) > _MOST_MARKS for run in _MARKS.finditer(text)):
            raise ArgumentError(f"A string to normalize may have {_MOST_MARKS:,} combining marks in a row.")
    return text
