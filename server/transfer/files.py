"""Finding the files to import, and opening them as text."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, TextIO

from propcache.api import cached_property

from .report import BadInput, Place

RECORD_FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}
DOCUMENT_FORMATS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".mdx": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".txt": "text",
    ".rst": "text",
}
_FORMATS = RECORD_FORMATS | DOCUMENT_FORMATS


class Folder(NamedTuple):
    """One that was given, or that holds a file that was."""

    path: Path  # Absolute.
    name: str  # What the names of its files start with.
    rooted: bool  # Whether --root gave that name. Otherwise it gives way to one from an earlier import.

    @property
    def longer_names(self) -> list[str]:
        """What it would be called as part of each folder above it, longest first."""
        names = [f"{name}/" for name in _tails(self.path)]
        return [] if self.rooted else [name for name in names if len(name) > len(self.name)]


@dataclass(frozen=True)
class File:
    path: Path
    folder: Folder
    within: str  # Its path from that folder.
    format: str
    size: int
    encoding: str

    @property
    def name(self) -> str:
        """What identifies it from one import to the next."""
        return self.folder.name + self.within

    @cached_property
    def possible_names(self) -> list[str]:
        """Its path from each folder above it, longest first."""
        return _tails(_absolute(self.path))

    @property
    def is_document(self) -> bool:
        return self.format in DOCUMENT_FORMATS.values()

    @cached_property
    def _shown(self) -> str:
        return _text(self.path)

    def at(self, line: int = 0) -> Place:
        return Place(self._shown, line)

    @contextmanager
    def open(self, newline: str | None = None) -> Iterator[TextIO]:
        try:
            with self.path.open(encoding=self.encoding, newline=newline) as text:
                yield text
        except UnicodeError as error:
            raise BadInput(
                f"this is not {self.encoding.removesuffix('-sig')} text. "
                "Name its encoding, as in --encoding cp1252 or --encoding utf-16."
            ) from error
        except OSError as error:
            raise BadInput(f"it cannot be read: {error.strerror}.") from error


@dataclass(frozen=True, slots=True)
class Found:
    files: list[File]
    folders: list[Folder]  # Those that were given.
    passed_over: list[Path]


def find(
    paths: Sequence[Path], *, root: Path | None, exclude: Sequence[str], format: str | None, encoding: str
) -> Found:
    """A file is named by its path from `root`, or else from the folder above the one that it was found by.

    So `en/index.md` and `de/index.md` differ, and keep their names whatever the working directory is.
    """
    files: dict[Path, File] = {}
    folders, passed_over = [], []
    for given in paths:
        folder = _folder(given, root)
        if given.is_dir():
            folders.append(folder)
            members = {path: _FORMATS.get(path.suffix.lower()) for path in _walk(given, exclude)}
            # A manual's folder also holds its search index and the like, which are not its content.
            wanted = {format} if format else {*DOCUMENT_FORMATS.values()} & {*members.values()}
            wanted = wanted or {*RECORD_FORMATS.values()}
            taken = {path: kind for path, kind in members.items() if kind in wanted and path.is_file()}
            passed_over += [path for path in members if path not in taken]
        elif not given.is_file():
            raise BadInput(f"{given} is not a file or a folder.")
        elif kind := format or _FORMATS.get(given.suffix.lower()):
            taken = {given: kind}
        else:
            raise BadInput(f"{given} does not end in one of {' '.join(_FORMATS)}. Name its --format.")
        for path, kind in taken.items():
            whole = _absolute(path)
            within = _text(whole.relative_to(folder.path))
            file = File(path, folder, within, str(kind), path.stat().st_size, encoding)
            # A file that is given twice is read once.
            files[whole] = max(files.get(whole, file), file, key=lambda each: len(each.name))
    return Found(list(files.values()), folders, passed_over)


def _folder(given: Path, root: Path | None) -> Folder:
    path = _absolute(given if given.is_dir() else given.parent)
    base = _absolute(root) if root else path.parent
    if not path.is_relative_to(base):
        raise BadInput(f"{given} is not within --root {root}.")
    name = "".join(f"{_text(part)}/" for part in path.relative_to(base).parts)
    return Folder(path, name, rooted=root is not None)


def _walk(folder: Path, exclude: Sequence[str]) -> Iterator[Path]:
    """Leaves out what is hidden, and does not follow links to folders."""

    def kept(path: Path) -> bool:
        spellings = (path.name, path.relative_to(folder).as_posix())
        return path.name[0] != "." and not any(fnmatchcase(s, glob) for s in spellings for glob in exclude)

    def refuse(error: OSError) -> None:
        raise BadInput(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if kept(Path(parent, name)))
        yield from filter(kept, (Path(parent, name) for name in sorted(names)))


def _absolute(path: Path) -> Path:
    """Links are not followed, so a file has the name that the user sees."""
    return Path(os.path.abspath(path))


def _tails(path: Path) -> list[str]:
    return [_text("/".join(path.parts[at:])) for at in range(1, len(path.parts))]


def _text(path: Path | str) -> str:
    """The same under every locale."""
    return os.fsencode(path).decode(errors="backslashreplace")
