"""Reads the names in a command, which may be parameters."""

from collections.abc import Mapping
from typing import Any

from ...values.errors import ParameterMissing
from ...values.types import type_mismatch
from ..syntax import tree


def text_of(expression: tree.Expression, parameters: Mapping[str, Any]) -> str:
    """An error never shows the value: it may be a password."""
    if isinstance(expression, tree.Literal):
        return as_text(expression.value, "a name")
    assert isinstance(expression, tree.Parameter)
    if expression.name not in parameters:
        raise ParameterMissing(f"Expected parameter(s): {expression.name}")
    return as_text(parameters[expression.name], f"parameter ${expression.name}")


def as_text(value: Any, what: str) -> str:
    if type(value) is not str:
        raise type_mismatch("STRING", value, what)
    return value
