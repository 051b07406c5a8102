"""What an import has stored, and what it could not."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

_OUTCOMES = ("created", "updated", "unchanged", "removed")
_SCHEMA = ("Indexes", "Constraints")
_MOST_QUOTED = 40


class Place(NamedTuple):
    source: str
    line: int = 0  # From 1. Where a format has no lines, the row.

    def __str__(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source


class BadInput(Exception):
    """A row, or what is left of a file, cannot be imported. The message names the cause."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


def shown(value: object) -> str:
    """A user's value within a message."""
    text = repr(value)
    return text if len(text) <= _MOST_QUOTED else text[:_MOST_QUOTED] + "…"


class Report:
    """Counts only what has been committed, so it is true even if the import fails."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self.advance: Callable[[int], None] = lambda _: None  # Takes the amount of input just read.
        self.errors = 0
        self.remarks: list[str] = []  # For the summary.
        self._tell = tell
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._properties: defaultdict[str, dict[str, dict[str, None]]] = defaultdict(dict)
        self._noted: set[tuple[str, str]] = set()

    @property
    def stored(self) -> bool:
        """Whether any of the input is now in the database."""
        return any(counts.total() for things, counts in self._counts.items() if things not in _SCHEMA)

    def count(self, things: str, outcome: str, number: int = 1) -> None:
        self._counts[things][outcome] += number

    def describe(self, things: str, key: str, kind: str) -> None:
        self._properties[things].setdefault(key, {})[kind] = None

    def error(self, place: Place, message: str) -> None:
        self.errors += 1
        self._tell(f"{place}: error: {message}")

    @contextmanager
    def about(self, place: Callable[[int], Place]) -> Iterator[None]:
        """Bad input ends the block, and is reported at the place of its line."""
        try:
            yield
        except BadInput as error:
            self.error(place(error.line), str(error))

    def note(self, place: Place, message: str) -> None:
        """How something was understood. It is said once for each file."""
        if (place.source, message) not in self._noted:
            self._noted.add((place.source, message))
            self._tell(f"{place}: note: {message}")

    def summary(self) -> Iterator[str]:
        for things, counts in sorted(self._counts.items(), key=lambda each: each[0] in _SCHEMA):
            if not counts.total():
                continue
            yield f"{things}: " + ", ".join(f"{counts[each]:,} {each}" for each in _OUTCOMES if counts[each])
            if properties := self._properties.get(things):
                yield "  " + ", ".join(f"{key} ({' or '.join(kinds)})" for key, kinds in properties.items())
        if not self.stored:
            yield "Nothing was stored."
        yield from self.remarks
        if self.errors:
            yield f"Errors: {self.errors:,}. What each names was left out."
