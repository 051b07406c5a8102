"""A parsed full-text query. Its terms have been analyzed, and each names one field."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(slots=True)  # A query has many, and a frozen one is slow to make.
class Term:
    field: str
    term: str


@dataclass(frozen=True, slots=True)
class Phrase:
    field: str
    terms: tuple[str, ...]
    offsets: tuple[int, ...]  # A dropped stop word leaves a gap.
    slop: int


@dataclass(frozen=True, slots=True)
class Fuzzy:
    field: str
    term: str
    edits: int


@dataclass(frozen=True, slots=True)
class AnyTerm:
    """A wildcard, regular expression or range. Every row that has a term it accepts scores 1."""

    field: str
    accepts: Callable[[str], object]
    backtracks: bool = False  # Then how long it takes tells of the terms that it is tried on.


@dataclass(frozen=True, slots=True)
class Everything:
    pass


@dataclass(frozen=True, slots=True)
class Boosted:
    query: "Query"
    boost: float


@dataclass(frozen=True, slots=True)
class Boolean:
    """Matches all of `required`, or any of `optional` if nothing is required; and none of `prohibited`."""

    optional: tuple["Query", ...] = ()
    required: tuple["Query", ...] = ()
    prohibited: tuple["Query", ...] = ()


Query = Term | Phrase | Fuzzy | AnyTerm | Everything | Boosted | Boolean
