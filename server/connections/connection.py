"""What the two kinds of connection have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any


class Unavailable(Exception):
    """The database cannot be opened, reached or logged in to."""


class Refused(Exception):
    """A statement failed, with this Neo4j status code."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def forbidden(self) -> bool:
        return self.code == "Neo.ClientError.Security.Forbidden"


@dataclass(slots=True)
class Rows:
    """A result that is read as it comes. The rest is filled in when its statement has committed."""

    columns: Sequence[str]
    values: Iterator[Sequence[Any]]
    counters: Mapping[str, int] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    plan: Mapping[str, Any] | None = None


class Connection(ABC):
    @abstractmethod
    def stream(self, query: str, parameters: dict[str, Any]) -> AbstractContextManager[Rows]:
        """Run one auto-commit statement."""

    @abstractmethod
    def embedders(self) -> list[str]:
        """The names of the embedders that a database here may choose."""

    @abstractmethod
    def close(self) -> None: ...

    def run(self, query: str, /, **parameters: Any) -> list[Sequence[Any]]:
        with self.stream(query, parameters) as rows:
            return list(rows.values)

    def write(self, query: str, /, **parameters: Any) -> Mapping[str, int]:
        """What it changed, by Bolt's names."""
        with self.stream(query, parameters) as rows:
            pass
        return rows.counters

    def value(self, query: str, /, **parameters: Any) -> Any:
        """The only value of the only row."""
        [(value,)] = self.run(query, **parameters)
        return value

    def record(self, query: str, /, **parameters: Any) -> dict[str, Any]:
        """The only row, by column."""
        with self.stream(query, parameters) as rows:
            [values] = rows.values
            return dict(zip(rows.columns, values))


def quoted(name: str) -> str:
    """A label, type or property key as Cypher that means only that name."""
    return "`" + name.replace("`", "``") + "`"
