"""A running Pagebolt or Neo4j, through the official driver."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j.exceptions import AuthError, BrokenRecordError, DriverError, Neo4jError

from ...search.models.spec import Spec
from .connection import Connection, Refused, Rows, Unavailable
from .driver_values import from_driver, to_driver

_CONNECT_SECONDS = 10

# With no handler, the driver prints each notification and failure itself.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class LoginRefused(Unavailable):
    pass


class RemoteConnection(Connection):
    def __init__(
        self, uri: str, auth: tuple[str, str] | None, database: str | None, metadata: Mapping[str, Any]
    ) -> None:
        if "@" in uri:
            raise Unavailable("A URI cannot hold a user or a password. See --help for where they go.")
        self._uri = uri
        self._metadata = dict(metadata) or None
        try:
            self._driver = neo4j.GraphDatabase.driver(uri, auth=auth, connection_timeout=_CONNECT_SECONDS)
        except (DriverError, ValueError) as error:
            raise Unavailable(f"{uri} is not an address such as bolt://localhost:7687.") from error
        self._session = self._driver.session(database=database)
        try:
            self._driver.verify_connectivity()
        except AuthError as error:
            self.close()
            raise LoginRefused(f"{uri} refused the login: {error.message}") from error
        except (DriverError, Neo4jError, ValueError) as error:
            self.close()
            raise Unavailable(f"Cannot reach {uri}: {_first_cause(error)}") from error

    @contextmanager
    def stream(self, query: str, parameters: dict[str, Any]) -> Iterator[Rows]:
        try:
            statement = neo4j.Query(query, self._metadata)  # pyright: ignore[reportArgumentType]
            result = self._session.run(statement, to_driver(parameters))
            rows = Rows(result.keys(), (from_driver(list(record)) for record in result))
            yield rows
            summary = result.consume()
        except Neo4jError as error:
            raise Refused(error.code or "", error.message or "") from error
        except (BrokenRecordError, OverflowError) as error:
            raise Refused(
                "Neo.ClientError.Statement.TypeError",
                f"The driver cannot carry a value: {_first_cause(error)}. Use --data in place of a URI.",
            ) from error
        except DriverError as error:
            raise Unavailable(f"Lost the connection to {self._uri}: {_first_cause(error)}") from error
        counters = summary.metadata.get("stats", {})
        rows.counters = {name: count for name, count in counters.items() if count and type(count) is int}
        rows.warnings = [
            status.status_description
            for status in summary.gql_status_objects
            if status.raw_severity == "WARNING"
        ]
        rows.plan = summary.profile or summary.plan

    def embedders(self) -> list[str]:
        listed = self.value("SHOW SETTINGS 'pagebolt.embedder' YIELD value")
        return [spec.name(spec.model) for spec in map(Spec.parse, filter(None, listed.split(";")))]

    def close(self) -> None:
        self._driver.close()


def _first_cause(error: BaseException) -> BaseException:
    """The driver wraps a refused connection in several paragraphs."""
    return error if error.__cause__ is None else _first_cause(error.__cause__)
