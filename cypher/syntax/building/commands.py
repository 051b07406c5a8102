"""Builds schema and administration commands."""

from typing import Any, NamedTuple

from .. import tree
from ..source import Fault
from ..tree import Command, Expression, PathElement
from .clauses import each_once

Names = tuple[Expression, ...]
Properties = tuple[tuple[str, str], ...]  # Each a variable and a key.
Setting = tuple[str, Any]


class Indexed(NamedTuple):
    form: str  # How it was written: PROPERTIES, EACH, or the name of a function.
    properties: Properties


def one_property(only: tuple[str, str]) -> Properties:
    return (only,)


def listed_properties(properties: Properties) -> Indexed:
    return Indexed("PROPERTIES", properties)


def each_property(properties: Properties) -> Indexed:
    return Indexed("EACH", properties)


def each_token(function: str, variable: str) -> Indexed:
    return Indexed(function.lower(), ((variable, ""),))


def _target(pattern: tuple[PathElement, ...], properties: Properties) -> tree.SchemaTarget:
    match pattern:
        case (tree.NodePattern(str(variable), labels, None, None),):
            entity = "NODE"
        case (start, tree.RelationshipPattern(str(variable), _, labels, None, None, None), end) if (
            start == end == tree.NodePattern()
        ):
            entity = "RELATIONSHIP"
        case _:
            raise Fault("Invalid input: expected a pattern like (n:Label) or ()-[r:TYPE]-()", pattern[0])
    for subject, _ in properties:
        if subject != variable:
            raise Fault(f"Variable `{subject}` not defined")
    names: list[str] = []
    for label in labels.operands if isinstance(labels, tree.AnyLabel) else filter(None, [labels]):
        if not isinstance(label, tree.Label):
            raise Fault("Invalid input: expected a label or a relationship type", label)
        names.append(label.name)
    return tree.SchemaTarget(entity, tuple(names), tuple(key for _, key in properties))


def create_index(
    kind: str | None,
    name: Expression | None,
    if_not_exists: bool | None,
    pattern: tuple[PathElement, ...],
    indexed: Indexed,
    options: Expression | None,
) -> Command:
    kind = kind or "RANGE"
    target = _target(pattern, indexed.properties)
    if kind == "LOOKUP":
        function = "labels" if target.entity == "NODE" else "type"
        if indexed.form != function or target.labels:
            raise Fault(
                f"Failed to create lookup index: it is on {function}(), with no label in its pattern."
            )
        target = tree.SchemaTarget(target.entity, (), ())
    elif kind == "FULLTEXT":
        if indexed.form != "EACH" or not target.labels:
            raise Fault("Invalid input: a full-text index is FOR (n:Label) ON EACH [n.property]")
    elif indexed.form != "PROPERTIES" or len(target.labels) != 1:
        raise Fault(f"Invalid input: a {kind.lower()} index is FOR (n:Label) ON (n.property)")
    elif kind != "RANGE" and len(target.properties) > 1:
        raise Fault(f"Only single property {kind.lower()} indexes are supported")
    return tree.CreateIndex(kind, name, target, options, bool(if_not_exists))


def unique(entity: str | None) -> tuple[str, str | None]:
    return "UNIQUENESS", entity


def key(entity: str | None) -> tuple[str, str | None]:
    return "KEY", entity


def not_null() -> tuple[str, str | None]:
    return "EXISTENCE", None


def create_constraint(
    name: Expression | None,
    if_not_exists: bool | None,
    pattern: tuple[PathElement, ...],
    properties: Properties,
    requirement: tuple[str, str | None],
    options: Expression | None,
) -> Command:
    kind, entity = requirement
    target = _target(pattern, properties)
    if len(target.labels) != 1:
        raise Fault("Invalid input: a constraint is for one label or relationship type", pattern[0])
    if entity is not None and not target.entity.startswith(entity):
        word = "UNIQUE" if kind == "UNIQUENESS" else kind
        raise Fault(f"'IS {entity} {word}' does not allow {target.entity.lower()} patterns")
    if kind == "EXISTENCE" and len(properties) > 1:
        raise Fault("Constraint type 'IS NOT NULL' does not allow multiple properties")
    return tree.CreateConstraint(kind, name, target, options, bool(if_not_exists))


def user_settings(*settings: Setting) -> tree.UserSettings:
    return tree.UserSettings(**each_once(settings))


def password(text: Expression) -> Setting:
    return "password", text


def change_required(negated: bool | None) -> Setting:
    return "change_required", not negated


def status(suspended: bool) -> Setting:
    return "suspended", suspended


def home_database(name: Expression | None = None) -> Setting:
    return "home_database", name or tree.Literal(None)


def tenant(name: Expression | None = None) -> Setting:
    return "tenant", name or tree.Literal(None)


def _if_present(replace: bool | None, if_not_exists: bool | None) -> tuple[bool, bool]:
    if replace and if_not_exists:
        raise Fault("Failed to create it: cannot have both `OR REPLACE` and `IF NOT EXISTS`.")
    return bool(replace), bool(if_not_exists)


def create_user(
    replace: bool | None, name: Expression, if_not_exists: bool | None, settings: tree.UserSettings
) -> Command:
    if settings.password is None:
        raise Fault("Clause `SET PASSWORD` is mandatory for auth provider `native`.", settings)
    return tree.CreateUser(name, settings, *_if_present(replace, if_not_exists))


def alter_user(name: Expression, if_exists: bool | None, settings: tree.UserSettings) -> Command:
    return tree.AlterUser(name, settings, bool(if_exists))


def create_role(
    replace: bool | None, name: Expression, if_not_exists: bool | None, copy_of: Expression | None
) -> Command:
    return tree.CreateRole(name, copy_of, *_if_present(replace, if_not_exists))


def create_database(
    replace: bool | None, name: Expression, if_not_exists: bool | None, _wait: object = None
) -> Command:
    return tree.CreateDatabase(name, *_if_present(replace, if_not_exists))


def alter_database(
    name: Expression, if_exists: bool | None, read_only: bool, _wait: object = None
) -> Command:
    return tree.AlterDatabase(name, read_only, bool(if_exists))


def drop(kind: str, name: Expression, if_exists: bool | None = None, _wait: object = None) -> Command:
    return tree.Drop(kind, name, bool(if_exists))


def rename(kind: str, name: Expression, if_exists: bool | None, new_name: Expression) -> Command:
    return tree.Rename(kind, name, new_name, bool(if_exists))


def revoke_roles(roles: Names, users: Names) -> Command:
    return tree.GrantRoles(roles, users, revoke=True)


def access(*databases: Expression) -> tuple[str, Names | None]:
    return "ACCESS", databases or None


def impersonate(*users: Expression) -> tuple[str, Names | None]:
    return "IMPERSONATE", users or None


def grant(privilege: tuple[str, Names | None], roles: Names) -> Command:
    return tree.GrantPrivilege(*privilege, roles)


def revoke(privilege: tuple[str, Names | None], roles: Names) -> Command:
    return tree.GrantPrivilege(*privilege, roles, revoke=True)
