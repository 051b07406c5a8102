"""Choosing a column's type from all of its cells.

Each cell has a *shape*. A column takes a type only if every shape in it fits that type, so one `007` keeps
all of it text, and no value is ever changed to suit its neighbours.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..report import BadInput, shown

_WHOLE = r"-?(?:0|[1-9]\d{0,14})"  # What a float also holds exactly.
_LEAD = r"-?[1-9]\d{0,2}"
_SPACED = rf"{_LEAD}(?:[\u00a0\u202f]\d{{3}})+"
_DAY = r"\d{4}-\d\d-\d\d"
_MOMENT = rf"{_DAY}[T ]\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?"

# The first that matches is the shape.
_SHAPES = {
    "whole": _WHOLE,
    "long": r"-?[1-9]\d{15,17}",
    "identifier": r"\+?\d+",
    "point_or_thousands": rf"{_LEAD}\.\d{{3}}",
    "comma_or_thousands": rf"{_LEAD},\d{{3}}",
    "thousands_commas": rf"{_LEAD}(?:,\d{{3}})+",
    "thousands_points": rf"{_LEAD}(?:\.\d{{3}})+",
    "thousands_spaces": _SPACED,
    "point": rf"(?:{_WHOLE}|{_LEAD}(?:,\d{{3}})+|{_SPACED}|-?)\.\d{{1,20}}(?:[eE][-+]?\d{{1,3}})?",
    "comma": rf"(?:{_WHOLE}|{_LEAD}(?:\.\d{{3}})+|{_SPACED}),\d{{1,20}}(?:[eE][-+]?\d{{1,3}})?",
    "float": r"-?\d[eE][-+]\d{1,3}|NaN|nan|-?(?:Infinity|inf)",  # But `12E3` is a part number.
    "boolean": r"(?i:true|false)",
    "date": _DAY,
    "localdatetime": _MOMENT,
    "datetime": rf"{_MOMENT}(?:Z|[-+]\d\d(?::?\d\d)?)",
    "local_date": r"(?:\d\d?[/.-]\d\d?[/.-]\d{4}|\d\d?/\d\d?/\d\d|\d{4}[/.]\d\d?[/.]\d\d?"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4})(?:,? \d\d?:\d\d.{0,12})?",
    "other_digits": r"(?u:-?[^\D0-9][\d.,．，٫٬]*)",
    "amount": r"[$€£¥] ?-?\d[\d.,]*|-?\d[\d.,]*[ \u00a0]?(?:[%$€£¥]|(?<!\d)[A-Za-z]{1,4})",
}
_SHAPE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SHAPES.items()), re.ASCII)

# By decimal mark: the shapes that are then whole numbers, and those that are fractions.
_NUMBERS = {
    ".": (
        {"whole", "thousands_spaces", "thousands_commas", "comma_or_thousands"},
        {"float", "point", "point_or_thousands"},
    ),
    ",": (
        {"whole", "thousands_spaces", "thousands_points", "point_or_thousands"},
        {"float", "comma", "comma_or_thousands"},
    ),
}
_MARK_NAMES = {".": "point", ",": "comma"}  # Also the shapes that prove them.
_NAMED = ("boolean", "date", "localdatetime", "datetime")
_PLAINLY_TEXT = 100  # After this many more words than values, a column is looked at no further.


def shape(text: str) -> str:
    match = _SHAPE.fullmatch(text)
    return (match and match.lastgroup) or "text"


@dataclass(slots=True)
class Column:
    name: str
    type: str | None = None  # Until it is decided.
    decimal: str | None = None
    guarded: bool = False  # An export wrote it: its text is not trimmed, and may be behind an apostrophe.
    shapes: Counter[str] = field(default_factory=Counter)
    examples: dict[str, tuple[int, str]] = field(default_factory=dict)  # The first line and text of each.

    def see(self, line: int, text: str) -> None:
        seen = shape(text)
        self.shapes[seen] += 1
        if seen not in self.examples:
            self.examples[seen] = (line, text)
        if seen == "text" and 2 * self.shapes[seen] > self.shapes.total() + _PLAINLY_TEXT:
            self.type = "text"

    def marks(self) -> set[str]:
        """The decimal marks under which every cell is a number."""
        return {mark for mark, (whole, parts) in _NUMBERS.items() if self.shapes.keys() <= whole | parts}

    def proven_marks(self) -> set[str]:
        return {mark for mark in self.marks() if _MARK_NAMES[mark] in self.shapes}


def decide(columns: Iterable[Column], decimal: str | None, delimiter: str) -> Iterator[tuple[int, str]]:
    """Give each column its type. Yields notes, with their lines."""
    undecided = [column for column in columns if column.type is None]
    proven = {mark for column in undecided for mark in column.proven_marks()}
    usual = decimal or (min(proven) if len(proven) == 1 else None)
    for column in undecided:
        shapes = column.shapes.keys()
        if not shapes or "identifier" in shapes:
            column.type = "text"
        elif shapes <= {"whole", "long"}:
            column.type = "integer"
        elif len(shapes) == 1 and min(shapes) in _NAMED:
            column.type = min(shapes)
        elif mark := _mark(column, decimal, usual, delimiter):
            column.type = "float" if shapes & _NUMBERS[mark][1] else "integer"
            column.decimal = mark
            if local := [
                example for example in column.examples.values() if not _reads_plainly(example[1], mark)
            ]:
                (line, text), name = local[0], _MARK_NAMES[mark]
                yield (
                    line,
                    f"numbers in `{column.name}`, such as {shown(text)}, are read with a decimal {name}.",
                )
        else:
            column.type = "text"
            yield from _why_text(column)


def _mark(column: Column, given: str | None, usual: str | None, delimiter: str) -> str | None:
    possible = column.marks()
    if given:
        return given if given in possible else None
    if proven := column.proven_marks():
        return min(proven)
    if usual in possible:
        return usual
    if len(possible) < 2:  # `10.100.200.250` is a number only among other numbers of that style.
        return "." if "." in possible else None
    # Where fields end in semicolons, a point is as likely to mark thousands.
    for doubtful in ("comma_or_thousands", *(["point_or_thousands"] if delimiter == ";" else [])):
        if doubtful in column.examples:
            line, text = column.examples[doubtful]
            raise BadInput(
                f"`{column.name}` is {shown(text)}, which may be a fraction or be in the thousands. "
                "Say which with --decimal point or --decimal comma.",
                line,
            )
    return "."


def _reads_plainly(text: str, mark: str) -> bool:
    return text.isascii() and "," not in text and (mark == "." or "." not in text)


def _why_text(column: Column) -> Iterator[tuple[int, str]]:
    name, shapes = column.name, column.shapes
    if 2 * shapes["text"] > shapes.total():
        return
    kept = f"`{name}` is kept as text"
    if "local_date" in shapes:
        line, text = column.examples["local_date"]
        yield line, f"{kept}. If {shown(text)} is a date, give its layout, as in --type '{name}=%d/%m/%Y'."
    elif "amount" in shapes:
        line, text = column.examples["amount"]
        yield line, f"{kept}, since {shown(text)} has a unit."
    else:
        line, text = column.examples["text" if "text" in shapes else shapes.most_common()[-1][0]]
        yield line, f"{kept} because of {shown(text)}. See --null, --type and --decimal."
