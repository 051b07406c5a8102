r"""LOAD CSV. It reads `file:` addresses within the import folder, and nothing else.

The dialect is Neo4j's, which the standard library cannot be made to read: an empty field is null unless it
is quoted, and within quotes both `""` and `\"` stand for a quote. Blank lines are skipped.
"""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import unquote, urlsplit
from zipfile import BadZipFile, ZipFile

from ...values.types import type_mismatch
from ..context import Context
from .errors import ExternalResourceFailed

_LONGEST_RECORD = 16 << 20  # Characters.
_QUOTED = re.compile(r'(?:[^"\\]++|""|\\["\\]?+)*+')
_ESCAPE = re.compile(r'"(")|\\(["\\])')


def read_csv(context: Context, url: Any, headers: bool, delimiter: str) -> Iterator[tuple[Any, str, int]]:
    """Gives each row, with the file's name and the row's number."""
    if type(url) is not str:
        raise type_mismatch("STRING", url, "the address in LOAD CSV")
    context.control.blocking()
    try:
        path, name = _locate(url, context.settings.import_directory)
        with _open(path) as file:
            records = enumerate(_records(file, delimiter), 1)
            keys = _header(next(records, (0, []))[1], delimiter) if headers else None
            for number, fields in records:
                yield fields if keys is None else _keyed(keys, fields, number), name, number
    except UnicodeDecodeError:
        raise ExternalResourceFailed(f"Cannot load from URL '{url}': save the file as UTF-8.") from None
    except (OSError, EOFError, ValueError, BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ExternalResourceFailed(f"Cannot load from URL '{url}': {cause}.") from None


def _open(path: Path) -> TextIO:
    opener: Any = {".gz": gzip.open, ".zip": _only_member}.get(path.suffix, open)
    return io.TextIOWrapper(opener(path, "rb"), encoding="utf-8-sig", newline="")


def _only_member(path: Path, _mode: str) -> Any:
    with ZipFile(path) as archive:  # Its file stays open until the member is closed.
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX/)", name)]
        if len(names) != 1:
            raise ValueError(f"a zip archive must hold one file, but this has {len(names)}")
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # It is encrypted, or compressed in a way that we cannot read.
            raise ValueError(error) from None


def _header(keys: list[str | None], delimiter: str) -> list[str | None]:
    if len(keys) == 1 and delimiter == "," and (other := re.search("[;\t]", keys[0] or "")):
        raise ValueError(f"the header is one field that holds {other[0]!r}. Name that as the FIELDTERMINATOR")
    return keys


def _keyed(keys: list[str | None], fields: list[str | None], number: int) -> dict[str, str | None]:
    if any(fields[len(keys) :]):  # Neo4j drops them, which hides a title line or a stray comma.
        raise ValueError(f"row {number} has {len(fields)} fields, but the header, row 1, has {len(keys)}")
    return {key: field for key, field in zip_longest(keys, fields) if key is not None}


def _locate(url: str, folder: Path | None) -> tuple[Path, str]:
    if folder is None:
        raise ValueError("the server has no import folder")
    parts = urlsplit(url)
    if parts.scheme != "file" or parts.netloc or parts.query:
        raise ValueError("only addresses like file:///name.csv, in the import folder, can be read")
    folder = folder.resolve()
    path = (folder / unquote(parts.path).lstrip("/")).resolve()
    if not path.is_relative_to(folder):
        raise ValueError("it is outside the import folder")
    if not path.is_file():
        raise ValueError("the import folder has no such file")
    return path, str(path.relative_to(folder))


def _records(file: Any, delimiter: str) -> Iterator[list[str | None]]:
    lines = enumerate(iter(lambda: file.readline(_LONGEST_RECORD), ""), 1)
    for number, line in lines:
        if len(line) == _LONGEST_RECORD:
            raise ValueError(f"line {number} is longer than {_LONGEST_RECORD:,} characters")
        if '"' in line:
            yield _split_quoted(line, number, lines, delimiter)
        elif line := line.rstrip("\r\n"):
            yield [field or None for field in line.split(delimiter)]


def _split_quoted(
    line: str, number: int, lines: Iterator[tuple[int, Any]], delimiter: str
) -> list[str | None]:
    fields: list[str | None] = []
    position = 0
    while True:
        if line.startswith('"', position):
            field, line, position = _quoted(line, position + 1, number, lines)
            fields.append(field)
            if line[position : position + 1] in ("", "\r", "\n"):
                return fields
            if line[position] != delimiter:
                raise ValueError(
                    f"in the row at line {number}, {line[position]!r} follows a closing quote, "
                    f"where the field terminator {delimiter!r} should"
                )
        elif (end := line.find(delimiter, position)) < 0:
            return [*fields, line[position:].rstrip("\r\n") or None]
        else:
            fields.append(line[position:end] or None)
            position = end
        position += 1


def _quoted(line: str, position: int, number: int, lines: Iterator[tuple[int, Any]]) -> tuple[str, str, int]:
    """A quoted field, the line on which it ends, and the position after its closing quote."""
    pieces: list[str] = []
    size = 0
    while line and size < _LONGEST_RECORD:
        found = _QUOTED.match(line, position)
        assert found is not None
        pieces.append(found[0])
        if found.end() < len(line):
            return _ESCAPE.sub(r"\1\2", "".join(pieces)), line, found.end() + 1
        size += len(line)
        line, position = next(lines, (0, ""))[1], 0
    raise ValueError(f"a quote in the row at line {number} is never closed")
