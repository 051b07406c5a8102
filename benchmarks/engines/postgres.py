"""PostgreSQL with pgvector on loopback: GIN and HNSW indexes, fused by RRF in one prepared statement."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from pathlib import Path

import psycopg
from pgvector.psycopg import register_vector

from ..corpora import DIMENSIONS, Corpus, Query
from .engine import Engine, Pager, by_offset, installed

_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "''",
    "shared_buffers": "2GB",
    "maintenance_work_mem": "2GB",
    "work_mem": "64MB",
    "max_wal_size": "8GB",
    "random_page_cost": "1.1",
    "jit": "off",
}

# Adding 0 to the distance keeps the planner off the HNSW index, which filters only after it has ranked.
_HYBRID = """
WITH nearest AS (
    SELECT key, row_number() OVER () AS rank
    FROM (SELECT key FROM docs WHERE {within} ORDER BY (embedding <#> %(vector)s) {scan} LIMIT %(depth)s) best
), matching AS (
    SELECT key, row_number() OVER () AS rank
    FROM (SELECT key FROM docs, any_word(%(text)s) query WHERE {within} AND words @@ query
          ORDER BY ts_rank(words, query, 1) DESC, key LIMIT %(depth)s) best
), page AS (
    SELECT key, sum(1 / (60 + rank)::float) AS score FROM (TABLE nearest UNION ALL TABLE matching) hits
    GROUP BY key ORDER BY score DESC, key OFFSET %(offset)s LIMIT %(size)s
)
SELECT key, text, tenant, score FROM page JOIN docs USING (key) ORDER BY score DESC, key
"""
_SCHEMA = f"""
CREATE TABLE docs (
    key int, text text, tenant text, embedding vector({DIMENSIONS}) STORAGE PLAIN,
    words tsvector GENERATED ALWAYS AS (to_tsvector('english', text)) STORED
);
CREATE FUNCTION any_word(text) RETURNS tsquery IMMUTABLE
RETURN replace(plainto_tsquery('english', $1)::text, '&', '|')::tsquery
"""
_INDEXES = """
ALTER TABLE docs ADD PRIMARY KEY (key);
CREATE INDEX ON docs (tenant);
CREATE INDEX ON docs USING gin (words);
CREATE INDEX ON docs USING hnsw (embedding vector_ip_ops)
"""


class Postgres(Engine):
    name = "PostgreSQL"

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._programs = installed("postgres", "postgresql", "pgvector")
        password = directory / "password"
        if not password.exists():
            password.touch(0o600)
            password.write_text(secrets.token_hex())
            if _USER:
                shutil.chown(directory, _USER)
                shutil.chown(password, _USER)
            self._command("initdb", "--username=postgres", "--auth=scram-sha-256", f"--pwfile={password}")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        options = " ".join(f"-c {name}={value}" for name, value in {**_SETTINGS, "port": port}.items())
        self._command("pg_ctl", "start", "--log", str(directory / "log"), "--options", options)
        self._connection = psycopg.connect(
            host="127.0.0.1", port=port, user="postgres", password=password.read_text(), autocommit=True
        )
        self._connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
        register_vector(self._connection)

    def load(self, corpus: Corpus) -> float:
        start = time.perf_counter()
        self._connection.execute(_SCHEMA)
        copy_rows = "COPY docs (key, text, tenant, embedding) FROM STDIN (FORMAT BINARY)"
        for rows in corpus.batches():
            with self._connection.cursor().copy(copy_rows) as copy:
                copy.set_types(["int4", "text", "text", "vector"])
                for row in rows:
                    copy.write_row((row["key"], row["text"], row["tenant"], corpus.vectors[row["key"]]))
        self._connection.execute(_INDEXES)
        elapsed = time.perf_counter() - start
        self._connection.execute("VACUUM ANALYZE docs")
        return elapsed

    def reopen(self, corpus: Corpus) -> None:
        """The server is already running on its data."""

    def close(self) -> None:
        self._connection.close()
        self._command("pg_ctl", "stop")

    def pagers(self) -> dict[str, Pager]:
        return {self.name: Pager(by_offset(self._search), _keys)}

    def exact(self, query: Query, depth: int) -> list[int]:
        return _keys(self._search(query, 0, depth, exact=True))

    def _search(self, query: Query, offset: int, size: int, exact: bool = False) -> list[tuple]:
        statement = _HYBRID.format(
            within="tenant = %(tenant)s" if query.tenant else "true",
            scan="+ 0" if exact or query.tenant else "",
        )
        depth = offset + size
        parameters = {**query._asdict(), "depth": depth, "offset": offset, "size": size}
        with self._connection.pipeline():  # One round trip. The index gives no more rows than `ef_search`.
            self._connection.execute("SELECT set_config('hnsw.ef_search', %s, false)", [str(depth)])
            hits = self._connection.execute(statement, parameters, prepare=True, binary=True)
        return hits.fetchall()

    def _command(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, "--pgdata", self.directory / "data", *arguments]
        subprocess.run(command, user=_USER, check=True, stdout=subprocess.DEVNULL)


def _keys(rows: list[tuple]) -> list[int]:
    return [row[0] for row in rows]
