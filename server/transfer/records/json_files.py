"""JSON and JSON Lines, a record at a time."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any

import ijson

from .. import exact_json
from ..files import File
from ..names import loosely
from ..report import BadInput, Place, Report, shown
from .options import Record, RowOptions

_PIECE = 1 << 16
_MOST_NESTING = 100
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def read_json_lines(file: File, report: Report) -> Iterator[Record]:
    with file.open() as text:
        for number, line in enumerate(text, 1):
            report.advance(len(line))
            if line.isspace():
                continue
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = (
                    f"{error.msg}, at column {error.colno}"
                    if isinstance(error, json.JSONDecodeError)
                    else error
                )
                report.error(file.at(number), f"this line is not JSON: {cause}.")
            else:
                yield from _record(file.at(number), value, report)


def read_json(file: File, options: RowOptions, scope: Mapping[str, str], report: Report) -> Iterator[Record]:
    """An array of records, an object that holds one such array, or one record after another.

    `scope` has the fields that restrict a record, each with the option that could give it and has not.
    """
    start = first_character(file)
    if not start:
        raise BadInput("the file is empty.")
    prefix = "item" if start == "[" else _wrapped(file, options, scope, report)
    for line, size, values in _parse(file, partial(ijson.items_coro, prefix=prefix)):
        report.advance(size)
        for value in values:
            yield from _record(file.at(line), value, report)


def first_character(file: File) -> str:
    with file.open() as text:
        return next(
            (piece.lstrip()[0] for piece in iter(partial(text.read, _PIECE), "") if piece.strip()), ""
        )


def _wrapped(file: File, options: RowOptions, scope: Mapping[str, str], report: Report) -> str:
    """Where the records are, in a file such as an API returns: {"count": 2, "articles": [...]}."""
    keys: set[str] = set()
    arrays: dict[str, None] = {}
    objects = 0
    for _, _, events in _parse(file, ijson.parse_coro):
        for prefix, event, value in events:
            if event == "map_key" and not prefix:
                keys.add(loosely(value))
            elif event == "start_map" and not prefix:
                objects += 1
            elif event == "start_map" and prefix.endswith(".item") and ".item." not in prefix:
                arrays[prefix.removesuffix(".item")] = None
        if objects > 1 and not options.records:
            return ""
    if not options.records and (not arrays or loosely(options.key or "id") in keys):
        return ""
    for name, option in scope.items():
        if loosely(name) in keys:
            raise BadInput(
                f"`{name}` stands outside the records, and would not restrict them. "
                f"Give {option}, or move it into each record."
            )
    if options.records in arrays:
        return f"{options.records}.item"
    if options.records or len(arrays) > 1:
        raise BadInput(
            f"say which list has the records with --records. It has: {', '.join(arrays) or 'none'}."
        )
    report.note(file.at(), f"the records are taken from `{min(arrays)}`, and the rest is skipped.")
    return f"{min(arrays)}.item"


class _Nesting:
    """ijson names each value by its whole path, which takes memory in the square of the depth."""

    def __init__(self) -> None:
        self._events = ijson.sendable_list()
        self._parser = ijson.basic_parse_coro(self._events, multiple_values=True)
        self._depth = 0

    def deepest_in(self, piece: bytes) -> int:
        with suppress(ijson.JSONError):  # The parser that follows meets it too.
            self._parser.send(piece)
        depths = list(accumulate([_STEPS.get(event, 0) for event, _ in self._events], initial=self._depth))
        self._events.clear()
        self._depth = depths[-1]
        return max(depths)


def _parse(file: File, parser: Any) -> Iterator[tuple[int, int, list[Any]]]:
    """Feeds it a line at a time. Yields each piece's line and size, and what that piece completed."""
    found = ijson.sendable_list()
    sink = parser(found, multiple_values=True)
    nesting, line = _Nesting(), 1
    with file.open() as text:
        try:
            while piece := text.readline(_PIECE):
                data = piece.encode()
                if nesting.deepest_in(data) > _MOST_NESTING:
                    raise BadInput(f"this is nested deeper than {_MOST_NESTING} levels.", line)
                sink.send(data)
                yield line, len(piece), found
                found.clear()
                line += piece.endswith("\n")
            sink.close()
        except (ijson.JSONError, ArithmeticError) as error:
            yield line, 0, found
            cause = str(error).partition("\n")[0].rstrip(".")
            raise BadInput(
                f"this is not JSON, so the rest of the file is not read: {cause}.", line
            ) from error


def _record(place: Place, value: Any, report: Report) -> Iterator[Record]:
    try:
        record = exact_json.decode(value)
        if type(record) is not dict:
            raise BadInput(f"a record is an object, and this is {shown(value)}.")
    except RecursionError:
        report.error(place, "this record is nested too deeply.")
    except BadInput as error:
        report.error(place, str(error))
    else:
        yield place, record
