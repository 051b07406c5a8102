"""Where words begin and end. `standard` follows Unicode's Annex 29 as Lucene's standard tokenizer does."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

MAX_WORD = 255  # A longer word is cut into pieces of this length.

Spans = Iterable[tuple[int, int]]

_MARKS = r"[\p{WB=Extend}\p{WB=Format}\p{WB=ZWJ}]*+"  # These belong to the character before them.
_LETTER = r"[\p{WB=ALetter}\p{WB=Hebrew_Letter}]"
_HEBREW = r"\p{WB=Hebrew_Letter}"
_DIGIT = r"\p{WB=Numeric}"
_CONNECTOR = rf"(?:\p{{WB=ExtendNumLet}}{_MARKS})"
_WITHIN_LETTERS = r"[\p{WB=MidLetter}\p{WB=MidNumLet}']"
_WITHIN_DIGITS = r"[\p{WB=MidNum}\p{WB=MidNumLet}']"
_RUN = rf"""(?:
    (?: \p{{WB=Katakana}}{_MARKS} )++
  | (?: {_HEBREW}{_MARKS} (?: '{_MARKS} | "{_MARKS}(?={_HEBREW}) )
      | {_LETTER}{_MARKS} (?: {_WITHIN_LETTERS}{_MARKS}(?={_LETTER}) )?
      | {_DIGIT}{_MARKS} (?: {_WITHIN_DIGITS}{_MARKS}(?={_DIGIT}) )?
    )++
)"""
_PICTURE = (
    r"(?: [\p{Extended_Pictographic}\p{Emoji_Modifier}] [[\p{WB=Extend}\p{WB=Format}\u200d]--\ufe0e]*+ )"
)

# In each pattern group 1 is the word. What matches outside it is passed over in one step.
_STANDARD = rf"""(
    {_CONNECTOR}*+ {_RUN} (?: {_CONNECTOR}++ {_RUN} )*+ {_CONNECTOR}*+
  | [\p{{Script=Han}}\p{{Script=Hiragana}}]{_MARKS}
  | (?: \p{{Line_Break=Complex_Context}}{_MARKS} )++
  | {_PICTURE} (?: (?<=\u200d) {_PICTURE} )*+
  | [\#*] \ufe0f? \u20e3
  | (?: \p{{WB=Regional_Indicator}}{_MARKS} ){{2}}
) | {_CONNECTOR}++"""
_PLAIN_WORD = re.compile(rf"\W*+([a-zA-Z0-9]{{1,{MAX_WORD}}}+)\W*+")  # As most pieces of ASCII text are.
_LETTERS = r"(\p{L}[\p{L}\p{M}]*+)"
_NOT_SPACE = r"([^\t-\r\x1c-\x1f[\p{Z}--[\xa0\u2007\u202f]]]+)"  # A no-break space does not part words.
_NOT_UNICODE_SPACE = r"([^\p{White_Space}\x1c-\x1f]+)"
_UNSPACED = r"""(
    [\p{Script=Han}\p{Script=Hiragana}\p{WB=Katakana}\p{Script=Hangul}]
    [\p{WB=Extend}\p{GCB=V}\p{GCB=T}]*+  # With its marks, or the rest of a decomposed Korean syllable.
)"""


@cache
def _compiled(pattern: str) -> Any:
    import regex  # Slow to import, and much text never needs it.

    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1)


def _spans(pattern: str, text: str) -> Iterator[tuple[int, int]]:
    for match in _compiled(pattern).finditer(text):
        start, end = match.span(1)
        for cut in range(start, end, MAX_WORD):
            yield cut, min(cut + MAX_WORD, end)


def standard(text: str) -> Spans:
    """Keeps `don't`, `3.14` and `snake_case` whole, parts `e-mail`, and makes a word of each ideograph."""
    if text.isascii() and (plain := _PLAIN_WORD.fullmatch(text)):
        return (plain.span(1),)
    return _spans(_STANDARD, text)


def letters(text: str) -> Spans:
    return _spans(_LETTERS, text)


def between_spaces(text: str) -> Spans:
    return _spans(_NOT_SPACE, text)


def between_unicode_spaces(text: str) -> Spans:
    return _spans(_NOT_UNICODE_SPACE, text)


def bigrams(text: str) -> Spans:
    """As `standard`, but each run of Chinese, Japanese or Korean gives overlapping pairs of characters."""
    unspaced, all_unspaced = _compiled(_UNSPACED), _compiled(_UNSPACED + "++")
    run: list[tuple[int, int]] = []
    for start, end in standard(text):
        joins = all_unspaced.fullmatch(text, start, end)
        if run and (not joins or run[-1][1] != start):
            yield from _pairs(run)
            run = []
        if joins:
            run += [match.span() for match in unspaced.finditer(text, start, end)]
        else:
            yield start, end
    yield from _pairs(run)


def _pairs(characters: list[tuple[int, int]]) -> Spans:
    return [(first[0], second[1]) for first, second in pairwise(characters)] or characters
