"""Where a table is within a file that a person saved: its delimiter, and its header.

Each is chosen from the file's first rows, and then doubted. If another reading has evidence too, the user
is asked, since a wrong choice would store every row wrongly and raise no error.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from statistics import median_low
from typing import NamedTuple

from ..files import File
from ..names import loosely
from ..report import BadInput, shown
from .columns import shape
from .lines import Line, parse
from .options import RowOptions

_SAMPLE_ROWS = 200
_MOST_TITLES = 10
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
# Text that stands for a value, as `n/a`, `about 5` and R's `NA` do.
_STAND_IN = re.compile(
    r"[\d/]|^(?:na|nil|none|null|missing|unknown|tb[acd]|pending|draft|never|free|custom|unlimited)$",
    re.IGNORECASE,
)
_OPENING_QUOTE = re.compile(r'[,;\t|]"')
_NAME = re.compile(r"(?:[^\W\d].{0,39}(?<![.?!]))?")


class Layout(NamedTuple):
    delimiter: str
    header: Line
    skipped: list[Line]  # What stands above the header.


def find_layout(file: File, options: RowOptions) -> Layout:
    with file.open(newline="") as text:
        hint = _EXCEL_HINT.fullmatch(text.readline())
    first = options.header_line or 1 + bool(hint)
    readings = {}
    for each in options.delimiter or (hint and hint[1]) or ("\t,;|" if file.format == "tsv" else ",;\t|"):
        with file.open(newline="") as text:
            readings[each] = list(islice(parse(text, each, options, first), _SAMPLE_ROWS))
    delimiter = _delimiter(readings, "\t" if file.format == "tsv" else None)
    if not (rows := readings[delimiter]):
        raise BadInput("the file is empty.")
    at = 0 if options.header_line else _header_index(rows)
    if fault := next((row for row in rows[: at + 1] if row.fault), None):
        raise BadInput(str(fault.fault), fault.number)
    if not options.header_line:
        _doubt_header(rows[at:], _prose_lines(file, delimiter, rows[at].number), options)
    return Layout(delimiter, rows[at], rows[:at])


def _delimiter(readings: dict[str, list[Line]], expected: str | None) -> str:
    """The one that makes a table of the most lines."""
    tables = {each: _table_lines(rows) for each, rows in readings.items()}
    best = max(tables, key=lambda each: len(tables[each]))
    lines = tables.pop(best)
    if not lines or best == expected:
        return best
    first, last = min(lines), max(lines)
    for rival, others in tables.items():
        if 2 * len(others) < len(lines):
            continue
        # One that first stands within the table's cells, and not in its header, is just text.
        if (start := min(others)) == first or (start not in lines and start < last):
            raise BadInput(
                f"its fields may end in {shown(best)} or in {shown(rival)}. Say which with --delimiter.",
                first,
            )
    return best


def _table_lines(rows: list[Line]) -> set[int]:
    """Those of the rows that have the usual number of cells, if that is more than one."""
    widths = Counter(len(row.cells) for row in rows if row.cells)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    table = [row for row in rows if len(row.cells) == usual > 1 and not _torn(row)]
    return {line for row in table for line in range(row.number, row.end)}


def _torn(row: Line) -> bool:
    """Whether it was cut within a cell that another delimiter shows to be quoted."""
    return any(cell.count('"') % 2 and _OPENING_QUOTE.search(cell) for cell in row.cells)


def _header_index(rows: list[Line]) -> int:
    """The header is the first row that names as many columns as most rows fill."""
    usual = median_low(row.filled for row in rows[len(rows) // 2 :])
    at = next(at for at, row in enumerate(rows) if _named(row) >= usual)
    # Above it may stand titles, and whatever a blank line sets apart. Anything else may be the header itself.
    if at and rows[at - 1].filled > 1 and rows[at - 1].end == rows[at].number:
        above = rows[at - 1]
        raise BadInput(
            f"this row, which starts with {shown(above.cells[0])}, fills {above.filled} cells and those "
            f"below fill {usual}. Say which line names the columns, as in --header-line {rows[at].number}.",
            above.number,
        )
    return at


def _named(row: Line) -> int:
    """The first column may lack a name: pandas and R write their index so."""
    return row.filled + (row.filled > 1 and not row.cells[0].strip())


def _prose_lines(file: File, delimiter: str, first: int) -> set[int]:
    """Those near the top that have a space after a delimiter, as a sentence does."""
    with file.open(newline="") as text:
        lines = islice(enumerate(text, 1), first - 1, first + _SAMPLE_ROWS)
        return {number for number, line in lines if f"{delimiter} " in re.sub('"[^"]*"', "", line)}


def _doubt_header(rows: list[Line], prose: set[int], options: RowOptions) -> None:
    """A title such as `Prices, spring` can be as wide as its table. Then a later row looks like a header."""
    header, key = rows[0], loosely(options.key or "id")
    if key in _names(header):
        return
    gaps = [above.end < row.number for above, row in pairwise(rows)]  # Whether a blank line is under each.
    for at, row in enumerate(rows[1:-1][:_MOST_TITLES], 1):
        below = rows[at + 1 :]
        if _could_name_columns(row, header.filled) and (
            _heads_keys(row, below, key)
            or _heads_more(row, below, header)
            or (gaps[at - 1] and not gaps[at] and not any(gaps[at:_MOST_TITLES]))
            or (all(above.number in prose for above in rows[:at]) and row.number not in prose)
            or _heads_values(row, rows[1:at], below, options)
        ):
            raise BadInput(
                f"this row, which starts with {shown(header.cells[0])}, may be the header, or a title above "
                f"the one on line {row.number}. Say which with --header-line {header.number} or "
                f"--header-line {row.number}.",
                header.number,
            )
        # Under a title stand sentences, or pairs such as `By,Ann`. Anything wider is the table.
        if row.filled > 2 and row.number not in prose:
            return


def _names(row: Line) -> set[str]:
    return {loosely(cell.strip()) for cell in row.cells if cell.strip()}


def _could_name_columns(row: Line, count: int) -> bool:
    cells = [cell.strip() for cell in row.cells]
    plain = all(_NAME.fullmatch(cell) and shape(cell) == "text" for cell in cells)
    return plain and len(_names(row)) == row.filled and _named(row) >= min(count, 2)


def _columns(row: Line, others: list[Line]) -> Iterator[tuple[str, list[str]]]:
    """Each of its cells, with those that the others have there."""
    alike = [each.cells for each in others if len(each.cells) == len(row.cells)]
    for at, cell in enumerate(row.cells):
        yield cell.strip(), [cells[at].strip() for cells in alike]


def _heads_keys(row: Line, below: list[Line], key: str) -> bool:
    """Whether it names the key. But above `IA` and `OH`, `ID` is one more code."""
    return any(
        loosely(name) == key and not all(len(cell) == len(name) and cell.isalpha() for cell in cells)
        for name, cells in _columns(row, below)
    )


def _heads_more(row: Line, below: list[Line], header: Line) -> bool:
    """Whether it names columns that the header does not, and that the rows have, if only as empty cells."""
    return median_low(len(each.cells) for each in below) >= row.width > header.width


def _heads_values(row: Line, above: list[Line], below: list[Line], options: RowOptions) -> bool:
    """Whether one of its words has nothing but numbers, dates and the like under it, and none over it."""
    nulls = {"", *options.nulls}
    for (name, over), (_, under) in zip(_columns(row, above), _columns(row, below)):
        shapes = {shape(cell) for cell in under if cell not in nulls}
        word = name not in nulls and not _STAND_IN.search(name)
        if word and shapes and "text" not in shapes and all(shape(cell) == "text" for cell in over):
            return True
    return False
