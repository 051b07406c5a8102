"""Finding the files to import, and opening them as text."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import TextIO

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


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # What identifies it from one import to the next.
    format: str
    size: int
    encoding: str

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
    folders: list[str]  # What the names of each folder's files start with.
    passed_over: list[Path]


def find(
    paths: Sequence[Path], *, root: Path | None, exclude: Sequence[str], format: str | None, encoding: str
) -> Found:
    """A file is named by its path from `root`, or else from the folder above the one that it was found by.

    So `en/index.md` and `de/index.md` differ, and keep their names whatever the working directory is.
    """
    found = Found([], [], [])
    for given in paths:
        whole = Path(os.path.abspath(given))
        base = (
            Path(os.path.abspath(root)) if root else whole.parent if given.is_dir() else whole.parent.parent
        )
        if not whole.is_relative_to(base):
            raise BadInput(f"{given} is not within --root {root}.")
        named = whole.relative_to(base)
        if given.is_dir():
            found.folders.append("".join(f"{part}/" for part in _text(named).split("/") if part != "."))
            members = {path: _FORMATS.get(path.suffix.lower()) for path in _walk(given, exclude)}
            # A manual's folder also holds its search index and the like, which are not its content.
            wanted = {format} if format else {*DOCUMENT_FORMATS.values()} & {*members.values()}
            for path, kind in members.items():
                if kind in (wanted or RECORD_FORMATS.values()) and kind and path.is_file():
                    name = _text(named / path.relative_to(given))
                    found.files.append(File(path, name, kind, path.stat().st_size, encoding))
                else:
                    found.passed_over.append(path)
        elif not given.is_file():
            raise BadInput(f"{given} is not a file or a folder.")
        elif kind := format or _FORMATS.get(given.suffix.lower()):
            found.files.append(File(given, _text(named), kind, given.stat().st_size, encoding))
        else:
            raise BadInput(f"{given} does not end in one of {' '.join(_FORMATS)}. Name its --format.")
    return found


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


def _text(path: Path) -> str:
    """The same under every locale."""
    return os.fsencode(path).decode(errors="backslashreplace")
