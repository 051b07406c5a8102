"""A delimited file's rows as cells of text, with the lines that they stand on."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from .options import RowOptions

_LONGEST_FIELD = 64 << 20


class Line(NamedTuple):
    number: int  # Where the row starts.
    end: int  # Where the next one does: a quoted cell may hold line breaks.
    cells: list[str]
    fault: str | None = None

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def width(self) -> int:
        """Up to the last cell that is filled."""
        return max((index + 1 for index, cell in enumerate(self.cells) if cell.strip()), default=0)


def parse(lines: Iterable[str], delimiter: str, options: RowOptions, first: int = 1) -> Iterator[Line]:
    """The rows from line `first` on, less blank ones. Strict, or a stray quote would silently join many."""
    csv.field_size_limit(_LONGEST_FIELD)
    quoting = csv.QUOTE_NONE if options.no_quotes else csv.QUOTE_MINIMAL
    rest = islice(lines, first - 1, None)
    reader = csv.reader(rest, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    while True:
        number = first + reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            end = first + reader.line_num
            extent = f" (through line {end - 1})" if end - 1 > number else ""
            fault = f"a quote is misplaced or not closed{extent}: {error}. See --no-quotes."
            yield Line(number, end, [], fault)
        else:
            if any(map(str.strip, cells)):
                yield Line(number, first + reader.line_num, cells)
