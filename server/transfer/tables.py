"""A label's nodes as a table that a spreadsheet shows truly and an import reads back exactly.

Each column's name carries its type, as in `price:float`. A column of lists, or of several types, is `json`.
"""

import csv
import re
from collections.abc import Callable
from contextlib import closing
from math import isfinite
from typing import Any, TextIO

import msgspec

from ..connections import Connection, quoted
from . import exact_json
from .ledger import Ledger

_TYPES = {str: "text", int: "integer", float: "float", bool: "boolean"}

# Spreadsheets read a formula, number, date or truth value into much text, and trim the rest. Text is safe
# if it starts with a letter, and is not a word such as TRUE or a date such as MARCH1 or "Jan 5".
_SAFE = re.compile(r"(?!(?:true|false)\Z|[^\W\d]+[\s./-]*\d[\d\s.,/:-]*\Z)[^\W\d_]", re.IGNORECASE)


def write_table(
    source: Connection, label: str, output: TextIO, delimiter: str, advance: Callable[[int], None]
) -> int:
    """Gives the number of rows. They wait on disk until every column is known."""
    types: dict[str, str] = {}
    count = 0
    with closing(Ledger()) as waiting:
        with source.stream(f"MATCH (n:{quoted(label)}) RETURN properties(n)", {}) as rows:
            for count, (properties,) in enumerate(rows.values, 1):
                waiting.add(count, properties)
                for key, value in properties.items():
                    kind = _type_of(value)
                    types[key] = kind if types.get(key, kind) == kind else "json"
                advance(1)
        # Text is quoted, as a spreadsheet that expects another delimiter would otherwise split it.
        table = csv.writer(output, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow([_as_text(f"{key}:{kind}") for key, kind in types.items()])
        for properties in waiting.values():
            table.writerow([_cell(properties.get(key), kind) for key, kind in types.items()])
    return count


def _type_of(value: Any) -> str:
    return "json" if type(value) is float and not isfinite(value) else _TYPES.get(type(value), "json")


def _cell(value: Any, kind: str) -> Any:
    if value is None:
        return ""
    if kind == "json":
        return msgspec.json.encode(exact_json.encode(value)).decode()
    return _as_text(value) if kind == "text" else value


def _as_text(text: str) -> str:
    return text if _SAFE.match(text) else "'" + text
