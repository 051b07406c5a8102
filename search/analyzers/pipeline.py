"""A word splitter followed by filters, with a memo in front.

No word spans a space, so the terms of a text are the terms of its space-separated *pieces*, joined.
Natural text repeats its pieces, so nearly all of indexing is one `str.split` and dictionary look-ups.
"""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

T = TypeVar("T")
Splitter = Callable[[str], Iterable[tuple[int, int]]]  # Gives the start and end of each word.
Filter = Callable[[str], str]

MEMO_SIZE = 200_000
MEMO_KEY_LENGTH = 40
_LONGEST_COMPOSED = 1000  # Longer than any word. A run of accents takes time in the square of its length.

# `str.split` cuts at these, but to some splitter they are part of a word.
_JOINING_SPACES = "\x85\xa0\u2007\u202f"


class Token(NamedTuple):
    term: str
    position: int  # Counts words, dropped ones included.
    start: int  # In code points, as Cypher's `substring` counts.
    end: int


class _Memo(dict[str, T]):
    """Needs no lock: an entry is a pure function of its key, and losing one costs only time."""

    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> T:
        value = self._compute(key)
        if len(key) <= MEMO_KEY_LENGTH:
            if len(self) >= MEMO_SIZE:
                self.clear()
            self[key] = value
        return value


class Analyzer:
    """Safe to share between threads. `normalizers` run first, then stop words are dropped, then `filters`."""

    def __init__(
        self,
        name: str,
        description: str,
        split: Splitter,
        normalizers: Sequence[Filter] = (),
        stop_words: frozenset[str] = frozenset(),
        filters: Sequence[Filter] = (),
    ) -> None:
        self.name = name
        self.description = description
        self.stop_words = stop_words
        self._split = split
        self._normalizers = normalizers
        self._filters = filters
        self._piece_terms = _Memo(self._analyze_piece).__getitem__
        self._word_term = _Memo(self._analyze_word).__getitem__

    def terms(self, text: str) -> list[str]:
        """The terms of `text` in order, with repeats."""
        return list(filter(None, self.by_position(text)))

    def by_position(self, text: str) -> Iterator[str]:
        """The term of each word, and '' for a word that is dropped."""
        pieces = text.split() if text.isascii() or _splits_plainly(text) else text.split(" ")
        return chain.from_iterable(map(self._piece_terms, pieces))

    def tokens(self, text: str) -> list[Token]:
        """The terms, each with where it stands."""
        return [
            Token(term, position, start, end)
            for position, (start, end) in enumerate(self._split(text))
            if (term := self._word_term(text[start:end]))
        ]

    def find(self, text: str, wanted: set[str]) -> Iterator[tuple[str, int, int]]:
        """Each wanted term that stands in the text, with its start and end."""
        start = 0
        for piece in self._between_blanks(text):
            if not wanted.isdisjoint(self._piece_terms(piece)):
                for token in self.tokens(piece):
                    if token.term in wanted:
                        yield token.term, start + token.start, start + token.end
            start += len(piece) + 1

    def _between_blanks(self, text: str) -> list[str]:
        return text.split(" ")

    def normalize(self, fragment: str) -> str:
        """Part of a wildcard, fuzzy or range term as it would be indexed, but neither split nor stemmed."""
        # Each word is composed on its own, so offsets are those of the text as it was written.
        if len(fragment) <= _LONGEST_COMPOSED:
            fragment = unicodedata.normalize("NFC", fragment)
        for normalizer in self._normalizers:
            fragment = normalizer(fragment)
        return fragment

    def _analyze_piece(self, piece: str) -> tuple[str, ...]:
        return tuple([self._word_term(piece[start:end]) for start, end in self._split(piece)])

    def _analyze_word(self, word: str) -> str:
        term = self.normalize(word)
        if term in self.stop_words:
            return ""
        for apply in self._filters:
            term = apply(term)
        return term


class KeywordAnalyzer(Analyzer):
    """The one analyzer whose word does span spaces."""

    def __init__(self, name: str, description: str) -> None:
        super().__init__(name, description, lambda text: [(0, len(text))])

    def by_position(self, text: str) -> Iterator[str]:
        return iter((self.normalize(text),))

    def _between_blanks(self, text: str) -> list[str]:
        return [text]


def _splits_plainly(text: str) -> bool:
    return not any(space in text for space in _JOINING_SPACES)
