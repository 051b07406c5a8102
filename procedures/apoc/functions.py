"""APOC's functions."""

from typing import Any

from ...cypher.context import Context
from ...cypher.functions import Library
from ...cypher.functions.graph import properties
from ...values.graph import Entity
from ...values.limits import check_extent, check_list_size
from ...values.order import group_key, sort_key
from ...values.types import type_name

library = Library("")

_TYPE_NAMES = {
    "ZONED DATETIME": "DATE_TIME",
    "LOCAL DATETIME": "LOCAL_DATE_TIME",
    "ZONED TIME": "TIME",
    "LOCAL TIME": "LOCAL_TIME",
}


def apoc_type(value: Any) -> str:
    name = type_name(value)
    return _TYPE_NAMES.get(name, name)


def distinct(values: Any) -> list[Any]:
    """The first of each set of equivalent values."""
    found: dict[Any, Any] = {}
    for value in check_extent(values):
        found.setdefault(group_key(value), value)
    return list(found.values())


library.function("apoc.coll.toSet(coll :: LIST<ANY>) :: LIST<ANY>", description="The list without repeats.")(
    distinct
)


@library.function("apoc.coll.sort(coll :: LIST<ANY>) :: LIST<ANY>", propagates_null=False)
def sort(items: list[Any] | None) -> list[Any]:
    """The list in the order that ORDER BY gives."""
    return sorted(check_extent(items or []), key=sort_key)


@library.function(
    "apoc.coll.flatten(coll :: LIST<ANY>, recursive? :: BOOLEAN) :: LIST<ANY>", propagates_null=False
)
def flatten(items: list[Any] | None, recursive: bool = False) -> list[Any]:
    """The list with the lists in it spliced in: one level, or all."""
    flat: list[Any] = []
    for item in check_extent(items or []) if recursive else items or ():
        spliced = [item] if type(item) is not list else flatten(item, True) if recursive else item
        check_list_size(len(flat) + len(spliced))
        flat += spliced
    return flat


@library.function("apoc.map.clean(map :: MAP, keys :: LIST<STRING>, values :: LIST<ANY>) :: MAP")
def clean(entries: dict[str, Any], keys: list[Any], values: list[Any]) -> dict[str, Any]:
    """The map without nulls, the given keys, and the given values."""
    unwanted_keys, unwanted_values = (set(map(group_key, check_extent(each))) for each in (keys, values))
    return {
        key: value
        for key, value in entries.items()
        if value is not None
        and key not in unwanted_keys
        and not (unwanted_values and group_key(value) in unwanted_values)
    }


def _entries(context: Context, value: Any) -> dict[str, Any]:
    return properties(context, value) if isinstance(value, dict | Entity) else {}


@library.function("apoc.any.property(object :: ANY, key :: STRING) :: ANY", needs_context=True)
def any_property(context: Context, value: Any, key: str) -> Any:
    """A property of a map, node or relationship, virtual ones included."""
    return _entries(context, value).get(key)


@library.function("apoc.meta.cypher.type(value :: ANY) :: STRING", propagates_null=False)
def cypher_type(value: Any) -> str:
    """APOC's name for the type of a value."""
    if apoc_type(value) != "LIST":
        return apoc_type(value)
    elements = set(map(apoc_type, value))
    return f"LIST OF {elements.pop() if len(elements) == 1 else 'ANY'}"


@library.function("apoc.meta.cypher.types(props :: ANY) :: MAP", propagates_null=False, needs_context=True)
def cypher_types(context: Context, value: Any) -> dict[str, str]:
    """APOC's name for the type of each property."""
    return {key: cypher_type(item) for key, item in _entries(context, value).items()}
