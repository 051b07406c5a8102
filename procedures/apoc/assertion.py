"""`apoc.schema.assert`: makes the indexes and constraints those that are given."""

from operator import attrgetter
from typing import Any, Literal, NamedTuple

from ...cypher.commands import change_schema
from ...cypher.context import Context
from ...cypher.procedure import Row
from ...cypher.syntax import tree
from ...storage.catalog import Catalog
from ...values.errors import ProcedureCallFailed
from ..declaration import Declarations

PROCEDURES = procedure = Declarations()

KeysByLabel = dict[str, Any] | None


class _Rule(NamedTuple):
    """An index or a constraint, as far as APOC tells them apart."""

    role: Literal["index", "unique", "required"]
    entity: str
    label: str
    keys: tuple[str, ...]

    def row(self, action: str) -> Row:
        return {
            "label": self.label,
            "key": self.keys[0] if len(self.keys) == 1 else None,
            "keys": list(self.keys),
            "unique": self.role == "unique",
            "action": action,
        }


def _is_name(value: Any) -> bool:
    return type(value) is str and value != ""


def _wanted(given: KeysByLabel, role: Literal["index", "unique"]) -> dict[_Rule, tree.SchemaCommand]:
    """Each rule, and the command that makes it. A list of keys asks for a composite index or a node key."""
    commands: dict[_Rule, tree.SchemaCommand] = {}
    for label, entries in (given or {}).items():
        if not label or type(entries) is not list:
            raise ProcedureCallFailed(f"`{label}` must be a label, given with a list of property keys.")
        for entry in entries:
            keys = tuple(entry) if type(entry) is list else (entry,)
            if not keys or not all(map(_is_name, keys)):
                raise ProcedureCallFailed(
                    f"Each entry for `{label}` must be a property key or a list of them."
                )
            target = tree.SchemaTarget("NODE", (label,), keys)
            commands[_Rule(role, "NODE", label, keys)] = (
                tree.CreateConstraint("KEY" if type(entry) is list else "UNIQUENESS", None, target)
                if role == "unique"
                else tree.CreateIndex("RANGE", None, target)
            )
    return commands


def _existing(catalog: Catalog) -> list[tuple[_Rule, tree.SchemaCommand]]:
    """Each rule, and the command that drops it. APOC leaves lookup, vector and multi-label indexes alone."""
    found: list[tuple[_Rule, tree.SchemaCommand]] = []
    for index in catalog.indexes.values():
        if len(index.labels) == 1 and index.kind != "VECTOR" and index.constraint is None:
            rule = _Rule("index", index.entity, index.labels[0], index.properties)
            found.append((rule, tree.DropIndex(tree.Literal(index.name))))
    for constraint in catalog.constraints.values():
        role = "required" if constraint.kind == "EXISTS" else "unique"
        rule = _Rule(role, constraint.entity, constraint.label, constraint.properties)
        found.append((rule, tree.DropConstraint(tree.Literal(constraint.name))))
    return found


@procedure(
    "apoc.schema.assert(indexes :: MAP, constraints :: MAP, dropExisting = true :: BOOLEAN) ::"
    " (label :: ANY, key :: STRING, keys :: LIST<STRING>, unique :: BOOLEAN, action :: STRING)",
    mode="SCHEMA",
)
def assert_schema(context: Context, indexes: KeysByLabel, constraints: KeysByLabel, drop: bool) -> list[Row]:
    """Creates the given indexes and constraints on nodes, and by default drops the others."""
    wanted = _wanted(indexes, "index") | _wanted(constraints, "unique")
    existing = _existing(context.transaction.catalog)
    steps = [
        (rule, command, "DROPPED" if drop and rule not in wanted else "KEPT") for rule, command in existing
    ]
    present = {rule for rule, _ in existing}
    steps += [(rule, command, "CREATED") for rule, command in wanted.items() if rule not in present]
    for _, command, action in steps:
        if action != "KEPT":
            change_schema(command, context.transaction, attrgetter("value"))
    return [rule.row(action) for rule, _, action in steps]
