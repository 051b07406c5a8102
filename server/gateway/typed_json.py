"""Values as the Query API's typed JSON, in which each is `{"$type": ..., "_value": ...}`."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import Any

import numpy as np

from ...values.control import Control
from ...values.errors import InvalidRequest
from ...values.graph import Node, Path, Relationship
from ...values.text import format_float
from ...values.vector import Vector
from . import plain_json
from .calls import pace
from .literals import from_literal, to_literal

MEDIA_TYPES = tuple(f"application/vnd.neo4j.query{version}" for version in ("", ".v1.0", ".v1.1"))

_DTYPES = {"INT8": "i1", "INT16": "i2", "INT32": "i4", "INT64": "i8", "FLOAT32": "f4", "FLOAT64": "f8"}
_COORDINATE_TYPES = {dtype: name for name, dtype in _DTYPES.items()}
_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "String": str,
    "Integer": lambda text: plain_json.decode(int(text)),
    "Float": float,
    "Base64": lambda text: b64decode(text, validate=True),
}


def encode(value: Any, control: Control) -> dict[str, Any]:
    kind, content = _describe(value, control)
    return {"$type": kind, "_value": content}


def _describe(value: Any, control: Control) -> tuple[str, Any]:
    match value:
        case None:
            return "Null", None
        case bool():
            return "Boolean", value
        case int():
            return "Integer", str(value)
        case float():
            return "Float", format_float(value)
        case str():
            return "String", value
        case bytes() | bytearray():
            return "Base64", b64encode(value).decode()
        case list():
            pace(control, value)
            return "List", [encode(item, control) for item in value]
        case dict():
            return "Map", _entries(value, control)
        case Node():
            properties = _entries(value.properties, control)
            return "Node", {
                "_element_id": value.element_id,
                "_labels": value.labels,
                "_properties": properties,
            }
        case Relationship():
            start, end = plain_json.end_element_ids(value)
            return "Relationship", {
                "_element_id": value.element_id,
                "_start_node_element_id": start,
                "_end_node_element_id": end,
                "_type": value.type,
                "_properties": _entries(value.properties, control),
            }
        case Path():
            return "Path", [encode(element, control) for element in plain_json.path_elements(value)]
        case Vector():
            coordinates = [_describe(number, control)[1] for number in value.array().tolist()]
            return "Vector", {"coordinatesType": _COORDINATE_TYPES[value.dtype], "coordinates": coordinates}
    return to_literal(value)


def _entries(entries: dict[str, Any], control: Control) -> dict[str, Any]:
    return {key: encode(item, control) for key, item in entries.items()}


def decode(typed: Any, depth: int = 0) -> Any:
    match typed:
        case {"$type": str(kind), "_value": content} if len(typed) == 2:
            try:
                return _read(kind, content, depth)
            except (ValueError, ArithmeticError):
                raise InvalidRequest(f"The `_value` given is not a valid {kind[:40]}.") from None
    raise InvalidRequest(
        'In typed JSON, each value is an object such as {"$type": "Integer", "_value": "1"}.'
    )


def _read(kind: str, content: Any, depth: int) -> Any:
    match kind, content:
        case ("Null", None) | ("Boolean", bool()):
            return content
        case "List", list():
            plain_json.check_nesting(depth)
            return [decode(item, depth + 1) for item in content]
        case "Map", dict():
            plain_json.check_nesting(depth)
            return {key: decode(item, depth + 1) for key, item in content.items()}
        case "Vector", {"coordinatesType": str(name), "coordinates": list(texts)} if name in _DTYPES:
            return _vector(_DTYPES[name], texts)
        case _, str():
            return _FROM_TEXT[kind](content) if kind in _FROM_TEXT else from_literal(kind, content)
    raise ValueError


def _vector(dtype: str, texts: list[Any]) -> Vector:
    number = int if dtype.startswith("i") else float
    with np.errstate(over="raise"):
        return Vector(dtype, np.array([number(str(text)) for text in texts], ">" + dtype).tobytes())
