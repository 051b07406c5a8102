"""CSV and TSV. The file is read twice: once to choose the columns' types, and once for the rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

from ..files import File
from ..names import loosely
from ..report import BadInput, Report, shown
from .cells import TYPES, converter
from .columns import Column, decide, shape
from .layout import Layout, find_layout
from .lines import Line, parse
from .options import Record, RowOptions

_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_TOTALS = "this last row is taken as totals, and skipped."


def read_delimited(file: File, options: RowOptions, report: Report) -> Iterator[Record]:
    layout = find_layout(file, options)
    if layout.skipped:
        above = layout.skipped[0]
        report.note(
            file.at(layout.header.number),
            f"this is taken as the header, and what is above it, from {shown(''.join(above.cells))}, is "
            "skipped. If that is wrong, give --header-line.",
        )
    columns = _columns(layout.header, options)
    _survey(file, layout, columns, options, report)
    converters = [
        (at, column.name, column.guarded, converter(column.name, column.type or "text", column.decimal))
        for at, column in columns.items()
    ]
    nulls = {"", *options.nulls}
    with file.open(newline="") as text:
        for row in _rows(_measured(text, report.advance), layout, columns, options):
            place = file.at(row.number)
            if row.fault is _TOTALS:
                report.note(place, _TOTALS)
                continue
            try:
                if row.fault:
                    raise BadInput(row.fault)
                record = {}
                for at, name, guarded, convert in converters:
                    if guarded:
                        record[name] = row.cells[at].removeprefix("'") if row.cells[at] else None
                    else:
                        record[name] = None if (cell := row.cells[at].strip()) in nulls else convert(cell)
            except BadInput as error:
                report.error(place, str(error))
            else:
                yield place, record


def _columns(header: Line, options: RowOptions) -> dict[int, Column]:
    """By position. One with no name is left out, and must be empty."""
    columns: dict[int, Column] = {}
    names = set()
    for at, cell in enumerate(header.cells):
        name, colon, kind = cell.rpartition(":")
        if colon and kind in TYPES:
            column = Column(name.removeprefix("'"), kind, guarded=kind == "text")
        elif name := cell.strip() or ("index" if at == 0 else ""):
            # `Title` and `TITLE` are how people write `title`, but `createdAt` is meant.
            plain = name.isupper() or all(word[1:] == word[1:].lower() for word in re.split(r"[\W_]", name))
            column = Column(name.lower() if plain and not options.keep_case else name)
        else:
            continue
        if "\0" in column.name:
            raise BadInput("the header has NUL characters. If it is UTF-16, say --encoding utf-16-le.")
        if column.name in names:
            raise BadInput(f"two columns are named `{column.name}`.", header.number)
        names.add(column.name)
        column.type = column.type or options.types.get(loosely(column.name))
        column.decimal = None if column.guarded else options.decimal
        columns[at] = column
    return columns


def _survey(
    file: File, layout: Layout, columns: dict[int, Column], options: RowOptions, report: Report
) -> None:
    nulls = {"", *options.nulls}
    with file.open(newline="") as text:
        for row in _rows(text, layout, columns, options):
            undecided = [] if row.fault else [each for each in columns.items() if each[1].type is None]
            if not undecided and not row.fault:
                break
            for at, column in undecided:
                if (cell := row.cells[at].strip()) not in nulls:
                    column.see(row.number, cell)
    for line, note in decide(columns.values(), options.decimal, layout.delimiter):
        report.note(file.at(line), note)
    values = [column.name for column in columns.values() if shape(column.name) != "text"]
    if values and not options.header_line:
        raise BadInput(
            f"this row is taken as the header, but {shown(values[0])} looks like a value. "
            "Add a row of names, or say which line has them with --header-line.",
            layout.header.number,
        )


def _rows(
    lines: Iterable[str], layout: Layout, columns: dict[int, Column], options: RowOptions
) -> Iterator[Line]:
    """The rows below the header that are not blank. One without a fault has a cell for each column."""
    rows = parse(lines, layout.delimiter, options, layout.header.end)
    width = max(columns) + 1
    gaps = [at for at in range(width) if at not in columns]
    for row, following in pairwise(chain(rows, [None])):
        assert row is not None
        if row.fault:
            yield row
        elif following is None and _is_total(row):
            yield row._replace(fault=_TOTALS)
        elif len(row.cells) != width and (len(row.cells) < width or row.width > width):
            yield row._replace(fault=f"the header has {width} fields, and this row has {len(row.cells)}.")
        elif unnamed := [at for at in gaps if row.cells[at].strip()]:
            yield row._replace(fault=f"field {unnamed[0] + 1} has a value, but no name in the header.")
        else:
            yield row


def _is_total(row: Line) -> bool:
    label, *sums = (cell.strip() for cell in row.cells if cell.strip())
    return bool(_TOTAL.fullmatch(label) and sums) and all(shape(cell) != "text" for cell in sums)


def _measured(lines: Iterable[str], advance: Callable[[int], None]) -> Iterator[str]:
    for line in lines:
        advance(len(line))
        yield line
