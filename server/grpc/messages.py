"""Between protocol buffers and Cypher's values."""

from collections.abc import Mapping
from typing import Any

from google.protobuf.message import DecodeError

from ...values.control import Control
from ...values.errors import InvalidRequest
from ...values.vector import Vector
from ..gateway.calls import pace
from ..gateway.literals import from_literal, to_literal
from .pagebolt_pb2 import Hit, Page, RetrieveRequest, Value

_SCALAR_FIELDS = {
    bool: "bool_value",
    int: "integer_value",
    float: "float_value",
    str: "string_value",
    bytes: "bytes_value",
}


def read_request(data: bytes, control: Control) -> tuple[str | None, dict[str, Any]]:
    """The database and the request. The parser itself bounds the nesting."""
    pace(control, data)
    try:
        message = RetrieveRequest.FromString(data)
    except DecodeError:
        raise InvalidRequest("The message is not a RetrieveRequest, or is nested too deeply.") from None
    return message.database or None, _read_entries(message.request)


def _read_entries(entries: Mapping[str, Value]) -> dict[str, Any]:
    return {key: _read_value(entries[key]) for key in sorted(entries)}


def _read_value(value: Value) -> Any:
    match kind := value.WhichOneof("kind"):
        case None:
            return None
        case "list_value":
            return [_read_value(item) for item in value.list_value.values]
        case "map_value":
            return _read_entries(value.map_value.entries)
        case "float_list":
            return list(value.float_list.values)
        case "literal_value":
            return from_literal(value.literal_value.type, value.literal_value.text)
    return getattr(value, kind)


def write_page(page: dict[str, Any], control: Control) -> bytes:
    fields = dict(page)
    hits = fields.pop("results")
    if fields.get("expires_at") is not None:
        fields["expires_at"] = to_literal(fields["expires_at"])[1]
    message = Page(**fields)
    for hit in hits:
        _write_hit(message.results.add(), hit, control)
    return message.SerializeToString()


def _write_hit(message: Hit, hit: dict[str, Any], control: Control) -> None:
    control.check()
    for key, value in hit.items():
        if value is None:
            continue
        match key:
            case "node":
                message.node.element_id = value.element_id
                message.node.labels.extend(value.labels)
                _write_entries(message.node.properties, value.properties, control)
            case "passages":
                for passage in value:
                    _write_hit(message.passages.add(), passage, control)
            case "matches":
                for found in value:
                    message.matches.add(**found)
            case "citation":
                _write_entries(message.citation, value, control)
            case "group_key":
                _write_value(message.group_key, value, control)
            case _:
                setattr(message, key, value)


def _write_entries(entries: Mapping[str, Value], values: dict[str, Any], control: Control) -> None:
    for key, value in values.items():
        _write_value(entries[key], value, control)  # Reading a key adds it.


def _write_value(message: Value, value: Any, control: Control) -> None:
    """Writes what a property can hold, which a map is not."""
    if field := _SCALAR_FIELDS.get(type(value)):
        setattr(message, field, value)
    elif isinstance(value, list):
        pace(control, value)
        message.list_value.SetInParent()
        for item in value:
            _write_value(message.list_value.values.add(), item, control)
    elif isinstance(value, Vector):
        _write_value(message, value.array().tolist(), control)
    elif value is not None:
        message.literal_value.type, message.literal_value.text = to_literal(value)
