"""The rows of each listing.

Those of the catalog hold definitions and no figure that depends on data, so they are the same under any
scope. The server supplies the rest, and decides which of them the caller may see.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ...storage.catalog import Index
from ..context import Context
from ..procedure import REQUIRED, Field, Row
from .descriptions import Rule, create_statement, labels_of, type_of
from .names import as_text
from .options import PROVIDERS


def _names(given: Sequence[Any]) -> list[str]:
    """Each item is a name or a list of names."""
    return [as_text(name, "a name") for item in given for name in (item if type(item) is list else [item])]


def _definition(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "name": rule.name,
        "type": type_of(rule),
        "entityType": rule.entity,
        "labelsOrTypes": list(labels_of(rule)) or None,
        "properties": list(rule.properties) or None,
    }


def _options(index: Index) -> Row:
    return {"indexConfig": dict(index.options), "indexProvider": PROVIDERS[index.kind][0]}


def indexes(context: Context, kind: str) -> Iterator[Row]:
    catalog = context.transaction.catalog
    for _, index in sorted(catalog.indexes.items()):
        if kind in ("", index.kind):
            yield _definition(index) | {
                "state": "ONLINE",  # A search waits for its index to catch up, so none is ever partial.
                "populationPercent": 100.0,
                "indexProvider": PROVIDERS[index.kind][0],
                "owningConstraint": index.constraint,
                "options": _options(index),
                "failureMessage": "",
                "createStatement": create_statement(catalog.constraints.get(index.name, index)),
            }


def constraints(context: Context, entity: str, kind: str) -> Iterator[Row]:
    catalog = context.transaction.catalog
    for name, constraint in sorted(catalog.constraints.items()):
        if entity in ("", constraint.entity) and type_of(constraint).endswith(kind):
            index = catalog.indexes.get(name)
            yield _definition(constraint) | {
                "ownedIndex": index and name,
                "options": index and _options(index),
                "createStatement": create_statement(constraint),
            }


def _spelled(value: Any) -> str:
    return value if type(value) is str else repr(value).lower().replace("none", "null")


def _signature(fields: Iterable[Field]) -> str:
    def spell(field: Field) -> str:
        default = "" if field.default is REQUIRED else f" = {_spelled(field.default)}"
        return f"{field.name}{default} :: {field.type}"

    return f"({', '.join(map(spell, fields))})"


def _described(fields: Iterable[Field]) -> list[Row]:
    return [
        {"name": field.name, "type": field.type, "description": "", "isDeprecated": False}
        | ({} if field.default is REQUIRED else {"default": _spelled(field.default)})
        for field in fields
    ]


def procedures(context: Context, only_executable: bool) -> Iterator[Row]:
    for procedure in sorted(context.host.compiler.procedures.values(), key=lambda each: each.name):
        if only_executable and procedure.admin and not context.host.admin:
            continue
        returns = f" :: {_signature(procedure.columns)}" if procedure.columns else ""
        yield {
            "name": procedure.name,
            "description": procedure.description,
            "mode": procedure.mode,
            "worksOnSystem": procedure.on_system,
            "signature": f"{procedure.name}{_signature(procedure.arguments)}{returns}",
            "argumentDescription": _described(procedure.arguments),
            "returnDescription": _described(procedure.columns),
            "admin": procedure.admin,
            "isDeprecated": False,
            "option": {"deprecated": False},
        }


def functions(context: Context, origin: str) -> Iterator[Row]:
    for function in sorted(context.host.compiler.functions.values(), key=lambda each: each.name):
        built_in = not function.name.startswith("apoc.")
        if origin not in ("", "BUILT IN" if built_in else "USER DEFINED"):
            continue
        for signature in function.signatures:
            yield {
                "name": function.name,
                "category": function.category,
                "description": function.description,
                "signature": f"{function.name}{signature}",
                "isBuiltIn": built_in,
                "argumentDescription": _described(signature.arguments),
                "returnDescription": signature.returns,
                "aggregating": function.aggregate,
                "isDeprecated": False,
            }


def settings(context: Context, given: Sequence[Any]) -> Iterator[Row]:
    names = _names(given)
    for name, value in sorted(context.host.configuration.items()):
        if not given or name in names:
            yield {
                "name": name,
                "value": value,
                "startupValue": value,
                "isDynamic": False,
                "isDeprecated": False,
            }


def of_host(subject: str, key: str, fold: Callable[[str], str] = str) -> Callable[..., Iterable[Row]]:
    """The server's rows; if names are given, those whose `key` is one of them."""

    def source(context: Context, given: Sequence[Any] = ()) -> Iterable[Row]:
        names = set(map(fold, _names(given)))
        return (row for row in context.host.listing(subject) if not given or row[key] in names)

    return source


def database_marked(column: str) -> Callable[[Context], Iterable[Row]]:
    return lambda context: (row for row in context.host.listing("DATABASES") if row[column])


def members(context: Context, only_populated: bool) -> Iterable[Row]:
    return (row for row in context.host.listing("ROLES") if row["member"] is not None or not only_populated)


def roles(context: Context, only_populated: bool) -> Iterable[Row]:
    return {row["role"]: row for row in members(context, only_populated)}.values()


def terminate(context: Context, given: Sequence[Any]) -> Iterable[Row]:
    context.control.blocking()  # It has effects, so it must not be tried and then run again.
    return context.host.listing("TERMINATE TRANSACTIONS", _names(given))
