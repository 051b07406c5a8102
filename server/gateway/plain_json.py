"""Values as ordinary JSON. What JSON lacks (times, points, bytes, NaN) is sent as text."""

from base64 import b64encode
from math import isfinite
from typing import Any

from ...bolt.limits import Limits
from ...values.control import Control
from ...values.errors import InvalidRequest
from ...values.graph import Node, Path, Relationship
from ...values.limits import MAX_INTEGER, MIN_INTEGER
from ...values.text import format_float
from ...values.vector import Vector
from .calls import pace
from .literals import to_literal

MEDIA_TYPE = "application/json"

_AS_IS = frozenset({str, int, bool, type(None)})
_MAX_NESTING = Limits().nesting


def encode(value: Any, control: Control) -> Any:
    kind = type(value)
    if kind in _AS_IS:
        return value
    if kind is float:
        return value if isfinite(value) else format_float(value)
    if kind is dict:
        return {key: item if type(item) in _AS_IS else encode(item, control) for key, item in value.items()}
    if kind is list:
        pace(control, value)
        return [encode(item, control) for item in value]
    match value:
        case Node():
            properties = encode(value.properties, control)
            return {"elementId": value.element_id, "labels": value.labels, "properties": properties}
        case Relationship():
            start, end = end_element_ids(value)
            return {
                "elementId": value.element_id,
                "startNodeElementId": start,
                "endNodeElementId": end,
                "type": value.type,
                "properties": encode(value.properties, control),
            }
        case Path():
            return encode(path_elements(value), control)
        case bytes() | bytearray():
            return b64encode(value).decode()
        case Vector():
            return encode(value.array().tolist(), control)
    return to_literal(value)[1]


def decode(value: Any, depth: int = 0) -> Any:
    """Parsed JSON is a value already, provided that its integers and its nesting are within bounds."""
    kind = type(value)
    if kind is int and not MIN_INTEGER <= value <= MAX_INTEGER:
        raise InvalidRequest("An integer in the request does not fit in 64 bits.")
    if kind is list or kind is dict:
        check_nesting(depth)
        for item in value.values() if kind is dict else value:
            if type(item) is not float:
                decode(item, depth + 1)
    return value


def check_nesting(depth: int) -> None:
    if depth >= _MAX_NESTING:
        raise too_deep()


def too_deep() -> InvalidRequest:
    return InvalidRequest(f"The request is nested deeper than the limit of {_MAX_NESTING} levels.")


def end_element_ids(relationship: Relationship) -> list[str]:
    return [
        Node(relationship.database, id, (), {}).element_id for id in (relationship.start, relationship.end)
    ]


def path_elements(path: Path) -> list[Node | Relationship]:
    return [path.nodes[0], *(part for step in zip(path.relationships, path.nodes[1:]) for part in step)]
