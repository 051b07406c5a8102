"""JSON that keeps every value's type.

What JSON has is written plainly. The rest is tagged as in the Query API: {"$type": "Date", "_value": ...}.
"""

from math import isfinite
from typing import Any

from ...values.control import Control
from ...values.errors import PageboltError
from ..gateway import typed_json
from .report import BadInput

_PLAIN = frozenset({str, int, bool, type(None)})

_UNLIMITED = Control()


def encode(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN or (kind is float and isfinite(value)):
        return value
    if kind is list:
        return list(map(encode, value))
    if kind is dict and not _is_tagged(value):
        return {key: encode(item) for key, item in value.items()}
    return typed_json.encode(value, _UNLIMITED)


def decode(value: Any) -> Any:
    if type(value) is list:
        return value if dict not in map(type, value) else list(map(decode, value))
    if type(value) is not dict:
        return value
    if not _is_tagged(value):
        return {key: decode(item) for key, item in value.items()}
    try:
        return typed_json.decode(value)
    except PageboltError as error:
        raise BadInput(error.message) from error


def _is_tagged(value: dict[str, Any]) -> bool:
    return len(value) == 2 and "$type" in value and "_value" in value
