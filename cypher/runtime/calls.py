"""Fitting a procedure's arguments to their declared types. A procedure may go through all that it gets."""

from collections.abc import Callable
from typing import Any

from ...values.graph import Entity
from ...values.limits import check_extent
from ...values.types import TYPE_NAMES, CypherType, parse_type, type_mismatch
from ..procedure import Field, Procedure
from .evaluation import items_of


def coercion(procedure: Procedure, argument: Field) -> Callable[[Any], Any]:
    declared = parse_type(argument.type)

    def coerce(value: Any, wanted: CypherType = declared) -> Any:
        name = TYPE_NAMES[type(check_extent(value))]
        if name in wanted.names:
            return value
        if name == "INTEGER" and "FLOAT" in wanted.names:
            return float(value)
        if name == "FLOAT" and "INTEGER" in wanted.names and abs(value) < 2**63:
            return int(value)
        if isinstance(value, Entity) and "MAP" in wanted.names:
            return value.properties
        if value is not None and "LIST" in wanted.names:
            return items_of(value)
        if value is not None and wanted.lists:
            items = items_of(value)
            names = {TYPE_NAMES[kind] for kind in set(map(type, items))}
            if any(names <= element.names for element in wanted.lists):
                return items
            element = min(wanted.lists, key=str)
            return [coerce(item, element) for item in items]
        raise type_mismatch(str(wanted), value, f"argument `{argument.name}` of {procedure.name}")

    return coerce
