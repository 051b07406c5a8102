"""What the user has said about the rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..report import Place

Record = tuple[Place, dict[str, Any]]


class Reference(NamedTuple):
    """A column that names other nodes, by their label and key."""

    column: str
    label: str
    key: str


class Link(NamedTuple):
    type: str
    to: Reference


@dataclass(frozen=True, slots=True, kw_only=True)
class RowOptions:
    key: str | None = None
    no_key: bool = False
    tenant: str | None = None
    tenant_column: str | None = None
    roles: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    ends: tuple[Reference, ...] = ()  # Start and end, if the rows are relationships.
    types: Mapping[str, str] = field(default_factory=dict)  # By the column's name, taken `loosely`.
    nulls: tuple[str, ...] = ()
    decimal: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    keep_case: bool = False
    no_quotes: bool = False
    records: str | None = None

    @property
    def references(self) -> list[Reference]:
        return [*self.ends, *(link.to for link in self.links)]
