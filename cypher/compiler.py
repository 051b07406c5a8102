"""The way in: text to a `Plan`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .plan import Plan
from .procedure import Procedure

if TYPE_CHECKING:
    from ..storage.transaction import Transaction


class Compiler:
    """One for the whole server. Both tables are keyed by lower-case name."""

    def __init__(
        self, procedures: Mapping[str, Procedure], functions: Mapping[str, Any], plan_cache_size: int = 1000
    ) -> None:
        self.procedures = procedures
        self.functions = functions

    def compile(self, text: str, transaction: "Transaction") -> Plan:
        raise NotImplementedError

    def clear(self) -> int:
        raise NotImplementedError
