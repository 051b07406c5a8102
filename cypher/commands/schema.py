"""Creates and drops indexes and constraints. They share one set of names."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, cast
from zlib import crc32

from ...storage.catalog import Catalog, Constraint, EntityType, Index, IndexKind
from ...values.errors import Forbidden, PageboltError
from ..syntax import tree
from ..syntax.notifications import ALREADY_EXISTS, DOES_NOT_EXIST, Notification
from . import errors
from .descriptions import Rule, describe, labels_of, schema_of
from .names import as_text
from .options import index_config

if TYPE_CHECKING:
    from ...storage.transaction import Transaction

Evaluate = Callable[[tree.Expression], Any]

_CONSTRAINT_KINDS: dict[str, Any] = {"UNIQUENESS": "UNIQUE", "KEY": "KEY", "EXISTENCE": "EXISTS"}


class SchemaChange(NamedTuple):
    counters: dict[str, int]  # By Bolt's names.
    notifications: tuple[Notification, ...] = ()


class _Clash(NamedTuple):
    error: PageboltError
    existing: Rule
    excusable: bool = True  # By IF NOT EXISTS.


def change_schema(
    command: tree.SchemaCommand, transaction: "Transaction", evaluate: Evaluate
) -> SchemaChange:
    if transaction.scope is not None:
        raise Forbidden("The schema cannot be changed under a tenant scope.")
    if isinstance(command, tree.CreateIndex | tree.CreateConstraint):
        return _create(_rule(command, evaluate), command.if_not_exists, transaction)
    assert isinstance(command, tree.DropIndex | tree.DropConstraint)
    name = as_text(evaluate(command.name), "a name")
    catalog = transaction.catalog
    existing = (catalog.indexes if isinstance(command, tree.DropIndex) else catalog.constraints).get(name)
    match existing:
        case Constraint():
            transaction.drop_constraint(name)
            return SchemaChange({"constraints-removed": 1})
        case Index(constraint=None):
            transaction.drop_index(name)
            return SchemaChange({"indexes-removed": 1})
        case Index():
            raise errors.IndexDropFailed(f"Unable to drop index: Index belongs to constraint: `{name}`")
    if command.if_exists:
        return SchemaChange({}, (DOES_NOT_EXIST.about(name),))
    if isinstance(command, tree.DropIndex):
        raise errors.IndexDropFailed(f"Unable to drop index called `{name}`. There is no such index.")
    raise errors.ConstraintDropFailed(f"Unable to drop constraint `{name}`: No such constraint {name}.")


def _rule(command: tree.CreateIndex | tree.CreateConstraint, evaluate: Evaluate) -> Rule:
    target = command.target
    entity = cast(EntityType, target.entity)
    options = evaluate(command.options) if command.options else {}
    if isinstance(command, tree.CreateIndex):
        kind = cast(IndexKind, command.kind)
        rule = Index("", kind, entity, target.labels, target.properties, index_config(kind, options))
    else:
        index_config("RANGE", options)  # Of the index behind it.
        rule = Constraint("", _CONSTRAINT_KINDS[command.kind], entity, target.labels[0], target.properties)
    noun = type(rule).__name__
    if len(set(target.properties)) < len(target.properties):
        raise errors.RepeatedProperty(f"{noun} on {schema_of(rule)} includes a property more than once.")
    if len(set(target.labels)) < len(target.labels):
        raise errors.RepeatedLabel(f"{noun} on {schema_of(rule)} includes a label or type more than once.")
    if command.name is None:
        # The same definition gets the same name, so that making it twice is "equivalent" and no clash.
        return replace(rule, name=f"{noun.lower()}_{crc32(repr((rule.kind, _subject(rule))).encode()):08x}")
    name = as_text(evaluate(command.name), "a name").strip()
    if not name or "\0" in name:
        raise errors.InvalidArguments("Schema rule name cannot be blank or contain a null byte.")
    return replace(rule, name=name)


def _subject(rule: Rule) -> tuple[Any, ...]:
    properties = tuple(sorted(rule.properties)) if rule.kind == "FULLTEXT" else rule.properties
    return rule.entity, tuple(sorted(labels_of(rule))), properties


def _create(rule: Rule, if_not_exists: bool, transaction: "Transaction") -> SchemaChange:
    catalog = transaction.catalog
    clash = _index_clash(rule, catalog) if isinstance(rule, Index) else _constraint_clash(rule, catalog)
    if clash is not None:
        if if_not_exists and clash.excusable:
            return SchemaChange({}, (ALREADY_EXISTS.about(clash.existing.name),))
        raise clash.error
    if isinstance(rule, Index):
        transaction.create_index(rule)
        return SchemaChange({"indexes-added": 1})
    transaction.create_constraint(rule)
    return SchemaChange({"constraints-added": 1})


def _index_on(rule: Rule, kind: str, catalog: Catalog) -> Index | None:
    indexes = catalog.indexes.values()
    return next(
        (index for index in indexes if index.kind == kind and _subject(index) == _subject(rule)), None
    )


def _name_clash(rule: Rule, catalog: Catalog) -> _Clash | None:
    if (constraint := catalog.constraints.get(rule.name)) is not None:
        error = errors.ConstraintNameTaken(f"There already exists a constraint called '{rule.name}'.")
        return _Clash(error, constraint, isinstance(rule, Constraint) or rule.name in catalog.indexes)
    if (index := catalog.indexes.get(rule.name)) is not None:
        error = errors.IndexNameTaken(f"There already exists an index called '{rule.name}'.")
        return _Clash(error, index, isinstance(rule, Index))
    return None


def _index_clash(index: Index, catalog: Catalog) -> _Clash | None:
    twin = _index_on(index, index.kind, catalog)
    if twin is None:
        return _name_clash(index, catalog)
    if twin.constraint is not None:
        message = f"There is a uniqueness constraint on {schema_of(twin)}, so an index is already created"
        error = errors.ConstraintExists(f"{message} that matches this.")
    elif twin.name == index.name:
        error = errors.EquivalentRuleExists(f"An equivalent index already exists, '{describe(twin)}'.")
    else:
        error = errors.IndexExists(f"There already exists an index {schema_of(twin)}.")
    return _Clash(error, twin)


def _constraint_clash(constraint: Constraint, catalog: Catalog) -> _Clash | None:
    has_index = constraint.kind != "EXISTS"
    for twin in catalog.constraints.values():
        if _subject(twin) == _subject(constraint) and (twin.kind != "EXISTS") == has_index:
            same = twin.kind == constraint.kind
            if same and twin.name == constraint.name:
                error = errors.EquivalentRuleExists(
                    f"An equivalent constraint already exists, '{describe(twin)}'."
                )
            else:
                error = errors.ConstraintExists(f"Constraint already exists: {describe(twin)}")
            return _Clash(error, twin, same)
    if (clash := _name_clash(constraint, catalog)) is not None:
        return clash
    if has_index and (index := _index_on(constraint, "RANGE", catalog)) is not None:
        message = "A constraint cannot be created until the index has been dropped."
        return _Clash(
            errors.IndexExists(f"There already exists an index {schema_of(index)}. {message}"), index, False
        )
    return None
