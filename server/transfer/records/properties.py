"""From a record, which may be nested, to the properties that a node can hold."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec

from ....storage.records import storable
from ....values.errors import CypherTypeError
from ....values.limits import MAX_INTEGER, MIN_INTEGER
from ....values.types import TYPE_NAMES
from .. import exact_json
from ..report import BadInput
from .cells import from_python

Note = Callable[[str], None]


def flatten(record: dict[str, Any], note: Note) -> dict[str, Any]:
    """`{author: {name: x}}` becomes `author.name`. A null stays, so that an update removes the property."""
    properties: dict[str, Any] = {}

    def add(entries: dict[Any, Any], prefix: str) -> None:
        for name, value in entries.items():
            key = f"{prefix}{name}"
            if type(value) is dict:
                add(value, f"{key}.")
            elif not key or key in properties:
                raise BadInput(f"two fields would be stored as `{key}`." if key else "a field has no name.")
            else:
                properties[key] = _property(key, value, note)

    try:
        add(record, "")
        msgspec.json.encode(properties, enc_hook=str)
    except UnicodeEncodeError:
        raise BadInput("some text has half of a surrogate pair, which is not a character.") from None
    except RecursionError:
        raise BadInput("this record is nested too deeply.") from None
    return properties


def _property(key: str, value: Any, note: Note) -> Any:
    if value is None or type(value) is str or type(value) is float:
        return value
    value = _cypher(key, value, note)
    try:
        return storable(value)
    except CypherTypeError:
        note(f"`{key}` is kept as JSON text where it is a list of objects, lists, nulls or mixed values.")
        return msgspec.json.encode(exact_json.encode(value)).decode()


def _cypher(key: str, value: Any, note: Note) -> Any:
    match value:
        case list():
            plain = {str, float}.issuperset(map(type, value))
            return value if plain else [_cypher(key, item, note) for item in value]
        case dict():
            return {str(name): _cypher(key, item, note) for name, item in value.items()}
        case int() if not MIN_INTEGER <= value <= MAX_INTEGER:
            note(f"`{key}` is kept as text where it does not fit in 64 bits.")
            return str(value)
        case Decimal():
            return float(value)
        case date():
            return from_python(value)
        case UUID():
            return str(value)
    if type(value) not in TYPE_NAMES:
        raise BadInput(f"`{key}` holds a {type(value).__name__}, which cannot be stored.")
    return value
