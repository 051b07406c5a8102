"""What a search engine must do to take part."""

import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from ..corpora import CACHE, Corpus, Query

PAGE = 50
PAGES = 20

E = TypeVar("E", bound="Engine")


class Pager(NamedTuple):
    """One way to page a hybrid search. Only `pages` is timed."""

    pages: Callable[[Query], Iterator[Any]]  # Pages of hits with their text, each fetched when asked for.
    keys: Callable[[Any], list[int]]  # The documents on one of those pages.
    walks_only: bool = False  # Nobody would choose it for a first page.


class Engine(ABC):
    name: ClassVar[str]

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.load_seconds: float | None = None

    @abstractmethod
    def load(self, corpus: Corpus) -> float:
        """Store `corpus` in durable batches and index it fully. Gives the seconds that this took."""

    @abstractmethod
    def reopen(self, corpus: Corpus) -> None:
        """Get ready to search what an earlier `load` left in the directory."""

    @abstractmethod
    def pagers(self) -> dict[str, Pager]:
        """Each set of search settings that might be this engine's best, by name."""

    @abstractmethod
    def exact(self, query: Query, depth: int) -> list[int]:
        """The best `depth` keys by this engine's own fusion, with no approximate index."""

    @abstractmethod
    def close(self) -> None: ...


def by_offset(fetch: Callable[..., Any], *settings: Any) -> Callable[[Query], Iterator[Any]]:
    """Paging for an engine without cursors: `fetch(query, offset, size, *settings)` for each page."""

    def pages(query: Query) -> Iterator[Any]:
        for offset in count(0, PAGE):
            yield (page := fetch(query, offset, PAGE, *settings))
            if len(page) < PAGE:
                return

    return pages


def installed(name: str, *packages: str) -> Path:
    """The programs of some conda-forge packages, which are fetched on first use."""
    prefix = CACHE.parent / name
    if not prefix.exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages], check=True
        )
    return prefix / "bin"


def workspace(kind: type[Engine], name: str, *, keep: bool = False) -> Path:
    """A directory for one engine's data: empty, unless `keep` is asked and an earlier load finished there."""
    directory = CACHE / f"{kind.__name__.lower()}-{name}"
    if not (keep and (directory / "complete").exists()):
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
    return directory


@contextmanager
def loaded(kind: type[E], corpus: Corpus, *, reuse: bool) -> Iterator[E]:
    """An engine that holds `corpus`. Its `load_seconds` is None if an earlier run's data was reused."""
    directory = workspace(kind, corpus.name, keep=reuse)
    complete = directory / "complete"
    with closing(kind(directory)) as engine:
        if complete.exists():
            engine.reopen(corpus)
        else:
            print(f"Loading {corpus.name} into {kind.name}.", flush=True)
            engine.load_seconds = engine.load(corpus)
            complete.touch()
        yield engine
