"""What Pagebolt and Neo4j share: the official driver, and their declared indexes."""

import re
from abc import abstractmethod
from typing import Any

import neo4j

from ..corpora import DIMENSIONS
from .engine import Engine

SEARCH_INDEXES = (
    "CREATE INDEX tenants IF NOT EXISTS FOR (doc:Doc) ON doc.tenant",
    "CREATE FULLTEXT INDEX words IF NOT EXISTS FOR (doc:Doc) ON EACH [doc.text] "
    "OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}",
    "CREATE VECTOR INDEX vectors IF NOT EXISTS FOR (doc:Doc) ON doc.embedding "
    f"OPTIONS {{indexConfig: {{`vector.dimensions`: {DIMENSIONS}, `vector.similarity_function`: 'cosine'}}}}",
    "CALL db.awaitIndexes(3600)",
)
UNIQUE_KEY = "CREATE CONSTRAINT keys IF NOT EXISTS FOR (doc:Doc) REQUIRE doc.key IS UNIQUE"
BY_KEY = "MATCH (doc:Doc {key: $key}) RETURN doc.text"


def escape(text: str) -> str:
    """Plain text as a Lucene query."""
    return re.sub(r'[-+&|!(){}\[\]^"~*?:\\/]', r"\\\g<0>", text.lower())


class BoltEngine(Engine):
    driver: neo4j.Driver
    uri: str
    auth: tuple[str, str] | None
    process: int

    @abstractmethod
    def start(self) -> None:
        """Launch the server and connect to it."""

    def connect(self, driver: neo4j.Driver) -> None:
        self.driver = driver
        self._session = driver.session(database="neo4j", fetch_size=-1)

    def disconnect(self) -> None:
        self._session.close()
        self.driver.close()

    def run(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        return list(self._session.run(query, parameters))

    def declare_search_indexes(self) -> None:
        for statement in SEARCH_INDEXES:
            self.run(statement)

    def run_in_batches(self, query: str, rows: list, size: int = 5000) -> None:
        for start in range(0, len(rows), size):
            self.run(query, rows=rows[start : start + size])
