"""Where a table is within a file that a person saved: its delimiter, and its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from ..files import File
from ..report import BadInput, shown
from .options import RowOptions

_SAMPLE_LINES = 200
_LONGEST_FIELD = 64 << 20
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


class Line(NamedTuple):
    number: int  # Where the row starts.
    cells: list[str]
    fault: str | None = None

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def width(self) -> int:
        """Up to the last cell that is filled."""
        return max((index + 1 for index, cell in enumerate(self.cells) if cell.strip()), default=0)


class Layout(NamedTuple):
    delimiter: str
    header: Line
    skipped: list[Line]  # What stands above the header.


def parse(lines: Iterable[str], delimiter: str, options: RowOptions, first: int = 1) -> Iterator[Line]:
    """The rows from line `first` on. Strict, since one stray quote would silently join many rows."""
    csv.field_size_limit(_LONGEST_FIELD)
    quoting = csv.QUOTE_NONE if options.no_quotes else csv.QUOTE_MINIMAL
    rest = islice(lines, first - 1, None)
    reader = csv.reader(rest, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    while True:
        number = first + reader.line_num
        try:
            yield Line(number, next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            last = first + reader.line_num - 1
            extent = f" (through line {last})" if last > number else ""
            yield Line(number, [], f"a quote is misplaced or not closed{extent}: {error}. See --no-quotes.")


def find_layout(file: File, options: RowOptions) -> Layout:
    first = options.header_line or 1
    with file.open(newline="") as text:
        sample = list(islice(text, first + _SAMPLE_LINES))
    hint = _EXCEL_HINT.fullmatch(sample[0]) if sample and first == 1 else None
    first += bool(hint)
    candidates = options.delimiter or (hint and hint[1]) or ("\t,;|" if file.format == "tsv" else ",;\t|")
    readings = {each: list(parse(sample, each, options, first)) for each in candidates}
    delimiter = max(readings, key=lambda each: _regularity(readings[each]))
    rows = [row for row in readings[delimiter] if row.filled or row.fault]
    if not rows:
        raise BadInput("the file is empty.")
    at = 0 if options.header_line else _header_index(rows)
    if fault := next((row for row in rows[: at + 1] if row.fault), None):
        raise BadInput(str(fault.fault), fault.number)
    return Layout(delimiter, rows[at], rows[:at])


def _regularity(rows: list[Line]) -> int:
    """How many rows have the usual number of cells, if that is more than one."""
    widths = Counter(len(row.cells) for row in rows if row.filled)
    width, count = max(widths.items(), key=lambda each: (each[1], each[0]), default=(0, 0))
    return count if width > 1 else 0


def _header_index(rows: list[Line]) -> int:
    """The header is the first row that names as many columns as most rows fill."""
    usual = median_low(row.filled for row in rows[len(rows) // 2 :])
    # The first column may lack a name: pandas and R write their index so.
    named = (row.filled + (row.filled > 1 and not row.cells[0].strip()) for row in rows)
    at = next(at for at, count in enumerate(named) if count >= usual)
    # Above it may stand titles, and whatever a blank line sets apart. Anything else may be the header itself.
    if at and rows[at - 1].filled > 1 and rows[at - 1].number + 1 == rows[at].number:
        above = rows[at - 1]
        raise BadInput(
            f"this row, which starts with {shown(above.cells[0])}, fills {above.filled} cells and those "
            f"below fill {usual}. Say which line names the columns, as in --header-line {rows[at].number}.",
            above.number,
        )
    return at
