"""Constraint violations, in the words that Neo4j's client libraries look for."""

from typing import Any

from ..values.graph import Entity
from .catalog import KINDS, Constraint, Index, labels_of
from .errors import ConstraintViolation


def check_existence(rule: Constraint, entity: Entity) -> None:
    if KINDS[rule.entity] != entity.kind or rule.label not in labels_of(entity):
        return
    if any(entity.get(key) is None for key in rule.properties):
        noun = "property" if len(rule.properties) == 1 else "properties"
        names = ", ".join(f"`{key}`" for key in rule.properties)
        subject = f"{rule.entity.title()}({entity.id}) with {_label(rule.entity, rule.label)}"
        raise ConstraintViolation(f"{subject} must have the {noun} {names}")


def duplicate(index: Index, entity: Entity, holder: int) -> ConstraintViolation:
    """`entity` wants the values that `holder` has."""
    noun = "property" if len(index.properties) == 1 else "properties"
    values = ", ".join(f"`{key}` = {_literal(entity.get(key))}" for key in index.properties)
    label = _label(index.entity, index.labels[0])
    return ConstraintViolation(
        f"{index.entity.title()}({holder}) already exists with {label} and {noun} {values}"
    )


def _label(entity_type: str, label: str) -> str:
    return f"label `{label}`" if entity_type == "NODE" else f"type `{label}`"


def _literal(value: Any) -> str:
    if type(value) is list:
        return f"[{', '.join(map(_literal, value))}]"
    if type(value) is str:
        return f"'{value}'"
    return str(value).lower() if type(value) is bool else str(value)
