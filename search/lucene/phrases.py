"""How often a phrase occurs in a text, as Lucene counts it.

Each word of the phrase has a cursor on that word's positions in the text. A cursor's *start* is where the
phrase would begin if the word stood in its proper place, so in an exact occurrence all starts agree. In a
loose one they spread by at most the slop, and it counts 1 / (1 + spread).
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ...values.control import Control
from .tree import Phrase


def frequency(phrase: Phrase, words: Iterable[str], control: Control) -> float:
    positions: dict[str, list[int]] = {term: [] for term in phrase.terms}
    for position, word in enumerate(words):
        if word in positions:
            positions[word].append(position)
    if phrase.slop:
        return _Cursors(phrase, positions).frequency(control)
    starts = {position - phrase.offsets[0] for position in positions[phrase.terms[0]]}
    for term, offset in zip(phrase.terms[1:], phrase.offsets[1:]):
        control.check()
        starts = starts.intersection(position - offset for position in positions[term])
        if not starts:
            break
    return len(starts)


class _Cursors:
    def __init__(self, phrase: Phrase, positions: Mapping[str, Sequence[int]]) -> None:
        self._phrase = phrase
        self._positions = [positions[term] for term in phrase.terms]
        self._at: list[int] = []  # A word that the phrase repeats needs a position for each time.
        seen: Counter[str] = Counter()
        for term in phrase.terms:
            self._at.append(seen[term])
            seen[term] += 1

    def frequency(self, control: Control) -> float:
        """Keep moving the rearmost cursor. When it overtakes another, one occurrence is complete."""
        words = range(len(self._at))
        if any(self._at[word] >= len(self._positions[word]) for word in words):
            return 0
        total, more = 0.0, True
        while more:
            control.check()
            rearmost, second, *_ = order = sorted(words, key=self._start)
            limit = self._start(second)
            spread = self._start(order[-1]) - self._start(rearmost)
            while (more := self._advance(rearmost)) and self._start(rearmost) <= limit:
                spread = min(spread, max(map(self._start, words)) - self._start(rearmost))
            if spread <= self._phrase.slop:
                total += 1 / (1 + spread)
        return total

    def _start(self, word: int) -> int:
        return self._positions[word][self._at[word]] - self._phrase.offsets[word]

    def _advance(self, word: int) -> bool:
        """Move a cursor on, pushing ahead of it any later one for the same term. False once one runs out."""
        terms, at = self._phrase.terms, self._at
        at[word] += 1
        for later in range(word + 1, len(terms)):
            if terms[later] == terms[word] and at[later] == at[word]:
                at[later] += 1
                word = later
        return at[word] < len(self._positions[word])
