from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..procedure import Procedure
from ..syntax import tree
from .notifications import Notification


@dataclass(frozen=True, slots=True)
class Analysis:
    statement: tree.Statement
    columns: tuple[str, ...]
    parameters: frozenset[str]  # Those that the caller must supply.
    notifications: tuple[Notification, ...]


def analyse(text: str, procedures: Mapping[str, Procedure], functions: Mapping[str, Any]) -> Analysis:
    """Parse and check a statement. Both tables are keyed by lower-case name."""
    raise NotImplementedError


def analyse_predicate(text: str, variable: str, functions: Mapping[str, Any]) -> tree.Expression:
    """Parse and check a condition on one node."""
    raise NotImplementedError
