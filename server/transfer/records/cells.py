"""From a cell's text to a value of a named type."""

import re
from collections.abc import Callable
from datetime import date, datetime
from functools import partial
from math import isinf
from time import time_ns
from typing import Any

import msgspec

from ....values.chrono import zones
from ....values.chrono.parsing import parse_duration, parse_instant
from ....values.errors import PageboltError
from ....values.limits import checked_integer
from ....values.temporal import Date, DateTime, LocalDateTime, LocalTime, Time
from .. import exact_json
from ..report import BadInput, shown

Converter = Callable[[str], Any]

_EPOCH = datetime(1970, 1, 1)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SPACES = "\u00a0\u202f"  # Spreadsheets put these between thousands. A plain space may be a phone number's.


def _instant(kind: Any, text: str) -> Any:
    return parse_instant(kind, text.replace(" ", "T", 1), time_ns)


def _list(text: str) -> Any:
    return (
        _json(text) if text[0] == "[" else [item.strip() for item in re.split("[,;|]", text) if item.strip()]
    )


def _json(text: str) -> Any:
    return exact_json.decode(msgspec.json.decode(text))


_CONVERTERS: dict[str, Converter] = {
    "text": str,
    "boolean": lambda text: _TRUTHS[text.lower()],
    "date": lambda text: from_python(date.fromisoformat(text)),
    "datetime": partial(_instant, DateTime),
    "localdatetime": partial(_instant, LocalDateTime),
    "time": partial(_instant, Time),
    "localtime": partial(_instant, LocalTime),
    "duration": parse_duration,
    "list": _list,
    "json": _json,
}
TYPES = ("integer", "float", *_CONVERTERS)


def is_type(name: str) -> bool:
    """One of `TYPES`, or a date's layout such as %d/%m/%Y."""
    return name in TYPES or "%" in name


def converter(column: str, kind: str, decimal: str | None) -> Converter:
    if kind in ("integer", "float"):
        convert = _number(_integer if kind == "integer" else _float, decimal or ".")
    else:
        convert = _CONVERTERS.get(kind) or partial(_by_layout, kind)

    def checked(text: str) -> Any:
        try:
            return convert(text)
        except (ValueError, KeyError, RecursionError, re.error, PageboltError):
            raise BadInput(f"`{column}` is {shown(text)}, which cannot be read as {kind}.") from None

    return str if kind == "text" else checked


def from_python(value: date) -> Date | LocalDateTime | DateTime:
    if not isinstance(value, datetime):
        return Date(value.toordinal() - _EPOCH.toordinal())
    since = value.replace(tzinfo=None) - _EPOCH
    seconds, nanos = since.days * 86_400 + since.seconds, since.microseconds * 1000
    offset = value.utcoffset()
    if offset is None:
        return LocalDateTime(seconds, nanos)
    return zones.from_local(seconds, nanos, int(offset.total_seconds()))


def _by_layout(layout: str, text: str) -> Any:
    moment = datetime.strptime(text, layout)
    return from_python(moment if re.search("%[HIXc]", layout) else moment.date())


def _number(convert: Converter, decimal: str) -> Converter:
    """Thousands marks must stand where thousands do, or `1,5` would pass for 15."""
    marks = ("," if decimal == "." else ".") + _SPACES
    thousands = re.compile(rf"(?<=\d)[{marks}](?=\d{{3}}(?!\d))")
    stray = re.compile(f"[{marks}_]")

    def read(text: str) -> Any:
        if stray.search(text):
            whole, mark, fraction = text.partition(decimal)
            text = thousands.sub("", whole) + mark + fraction
            if stray.search(text):
                raise ValueError
        return convert(text.replace(decimal, "."))

    return read


def _integer(text: str) -> int:
    whole, _, fraction = text.partition(".")
    if fraction.strip("0"):
        raise ValueError
    return checked_integer(int(whole))


def _float(text: str) -> float:
    number = float(text)
    if isinf(number) and "n" not in text.lower():
        raise ValueError
    return number
