"""A small data directory with some of everything, and all that can be seen in it.

`PYTHONPATH=tests python -m durability.sample` has the product make one of the current format, and keeps it in
`formats/`. Once a format has been released its archive is never made again: every later release must open it.
"""

import json
import shutil
import tarfile
import tempfile
from pathlib import Path

from neo4j.vector import Vector

from pagebolt.server.directory import FORMAT
from support.paging import one_shot, values
from support.server import Server

ARCHIVES = Path(__file__).with_name("formats")
FOR_EVER = 10**10  # As a history window.
PASSWORD = "the sample's password"

PARAMETERS = {"bytes": b"\0\xff", "floats": Vector([1.5, -2.0], "f32"), "integers": Vector([1, -2], "i8")}
VALUES = {
    "boolean": "true",
    "integer": "-9223372036854775807",
    "float": "0.1",
    "infinite": "-1.0 / 0",
    "string": r"'Grüße, 世界 🦭\n'",
    "long_string": "reduce(text = '', i IN range(1, 2000) | text + i)",
    "bytes": "$bytes",
    "date": "date('1815-12-10')",
    "local_time": "localtime('23:59:59.123456789')",
    "time": "time('12:00:01.5-03:30')",
    "local_datetime": "localdatetime('2024-02-29T01:02:03.000000004')",
    "datetime": "datetime('2024-02-29T01:02:03+05:45')",
    "zoned_datetime": "datetime('2020-07-01T12:00[Europe/Stockholm]')",
    "duration": "duration('P1Y2M3DT4H5M6.000000007S')",
    "point": "point({x: 1.5, y: -2})",
    "point_3d": "point({longitude: 12.5, latitude: 56.25, height: 100})",
    "vector": "$floats",
    "integer_vector": "$integers",
    "empty_list": "[]",
    "booleans": "[true, false]",
    "integers": "[1, 2, 3]",
    "strings": "['a', '']",
    "dates": "[date('2000-01-01'), date('2001-01-01')]",
    "points": "[point({x: 1, y: 2}), point({x: 3, y: 4})]",
    "narrow_floats": "[i IN range(1, 32) | i / 4.0]",
    "wide_floats": "[i IN range(1, 32) | i / 3.0]",
}

_SCHEMA = (
    "CREATE INDEX by_value FOR (n:Value) ON (n.value)",
    "CREATE INDEX by_lot_and_title FOR (n:Doc) ON (n.lot, n.title)",
    "CREATE TEXT INDEX titles FOR (n:Doc) ON (n.title)",
    "CREATE POINT INDEX places FOR (n:Value) ON (n.value)",
    "CREATE FULLTEXT INDEX bodies FOR (n:Doc) ON EACH [n.title, n.body] "
    "OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}",
    "CREATE VECTOR INDEX meanings FOR (n:Doc) ON n.embedding "
    "OPTIONS {indexConfig: {`vector.dimensions`: 16, `vector.similarity_function`: 'euclidean'}}",
    "CREATE INDEX by_weight FOR ()-[r:CITES]-() ON (r.weight)",
    "CREATE FULLTEXT INDEX remarks FOR ()-[r:CITES]-() ON EACH [r.remark]",
    "CREATE CONSTRAINT one_k FOR (n:Doc) REQUIRE n.k IS UNIQUE",
    "CREATE CONSTRAINT titled FOR (n:Doc) REQUIRE n.title IS NOT NULL",
    "CREATE CONSTRAINT named FOR (n:Value) REQUIRE n.name IS NODE KEY",
    "CREATE CONSTRAINT one_serial FOR ()-[r:CITES]-() REQUIRE r.serial IS UNIQUE",
    "CREATE CONSTRAINT weighed FOR ()-[r:CITES]-() REQUIRE r.weight IS NOT NULL",
)

_DOCUMENTS = (
    """
    UNWIND range(0, 40) AS k
    CREATE (:Doc {k: k, lot: k % 4, title: 'Title ' + k, body: ['walrus', 'otters', 'seal'][k % 3] + ' facts',
                  embedding: [i IN range(1, 16) | toFloat((k * i) % 41)]})
    """,
    """
    MATCH (a:Doc), (b:Doc) WHERE b.k = a.k * 2
    CREATE (a)-[:CITES {serial: a.k, weight: a.k % 3, remark: 'remark number' + a.k}]->(b)
    """,
    "MATCH (n:Doc {k: 1}) SET n.title = 'Rewritten', n:Edited",
    "MATCH (n:Doc {k: 40}) DETACH DELETE n",
    "CREATE INDEX dropped FOR (n:Doc) ON (n.body)",
    "DROP INDEX dropped",
)

_HELP_CENTRE = (
    "CALL db.configure({tenant_property: 'customer', analyzer: 'german'})",
    """
    CREATE (:Article {k: 1, customer: 'acme', body: 'Häuser'}),
           (:Article {k: 2, customer: 'acme', allowed_roles: ['agent'], body: 'Haus'}),
           (:Article {k: 3, customer: 'acme', allowed_roles: ['owner'], body: 'Haus'}),
           (:Article {k: 4, customer: 'other', body: 'Haus'}), (:Article {k: 5, customer: '*', body: 'Haus'})
    """,
)

_ACCOUNTS = (
    "CREATE DATABASE help",
    "CREATE USER ann SET PASSWORD $password CHANGE NOT REQUIRED SET HOME DATABASE help SET TENANT 'acme'",
    "CREATE USER bob SET PASSWORD $password SET STATUS SUSPENDED",
    "CREATE ROLE agent AS COPY OF reader",
    "GRANT ACCESS ON DATABASE help TO agent",
    "GRANT IMPERSONATE (bob) ON DBMS TO agent",
    "GRANT ROLE agent TO ann",
)

_QUERIES = {
    "system": (
        "SHOW USERS YIELD user, roles, passwordChangeRequired, suspended, home",
        "SHOW PRIVILEGES YIELD role, action, graph, segment",
        "SHOW DATABASES YIELD name, databaseID, access",
    ),
    "neo4j": (
        "SHOW INDEXES YIELD name, createStatement",
        "SHOW CONSTRAINTS YIELD name, createStatement",
        "MATCH (n:Doc) RETURN elementId(n), labels(n), properties(n) ORDER BY n.k",
        "MATCH (a)-[r:CITES]->(b) RETURN elementId(r), a.k, b.k, properties(r) ORDER BY a.k",
        "MATCH (b:Doc)<-[:CITES]-(a) RETURN b.k, a.k ORDER BY b.k",
        "MATCH (n:Doc {lot: 1}) WHERE n.title > 'Title 2' RETURN n.k ORDER BY n.k",
        "MATCH (n:Doc) WHERE n.title STARTS WITH 'Title 3' RETURN n.k ORDER BY n.k",
        "MATCH ()-[r:CITES {weight: 2}]->() RETURN r.serial ORDER BY r.serial",
        "MATCH (n:Doc) RETURN count(n)",
        "CALL db.index.fulltext.queryNodes('bodies', 'otter') YIELD node RETURN node.k",
        "CALL db.index.fulltext.queryRelationships('remarks', 'number7') YIELD relationship "
        "RETURN relationship.serial",
        "MATCH (n:Doc {k: 3}) CALL db.index.vector.queryNodes('meanings', 1, n.embedding) YIELD node "
        "RETURN node.k",
    ),
    "help": ("MATCH (n) RETURN properties(n) ORDER BY n.k",),
}


def fill(server):
    for statement in _ACCOUNTS:
        server.system.run(statement, password=PASSWORD)
    graph = server.graph()
    for statement in (*_SCHEMA, *_DOCUMENTS):
        graph.run(statement)
    for name, value in VALUES.items():
        query = f"CREATE (n:Value {{name: $name, value: {value}}})-[:HOLDS {{value: {value}}}]->(n)"
        graph.run(query, name=name, **PARAMETERS)
    for statement in _HELP_CENTRE:
        server.graph("help").run(statement)
    server.system.run("ALTER DATABASE help SET ACCESS READ ONLY")


def survey(server):
    """What the sample shows, as JSON data. Its `VALUES` need no record, as they can be written again."""
    seen = {
        f"{name}: {query}": server.graph(name).rows(query)
        for name, queries in _QUERIES.items()
        for query in queries
    }
    seen["ann's search"] = values(one_shot(server.graph("help", auth=("ann", PASSWORD)), query="Haus"))
    return json.loads(json.dumps(seen))


def unpack(format, directory):
    """Gives what `survey` saw when it was made. The data directory is `data`."""
    with tarfile.open(ARCHIVES / f"{format}.tar.xz") as archive:
        archive.extractall(directory, filter="data")
    return json.loads((directory / "survey.json").read_text())


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main():
    with tempfile.TemporaryDirectory() as directory:
        with Server(directory, history_seconds=FOR_EVER) as server:
            fill(server)
            (server.directory / "survey.json").write_text(json.dumps(survey(server), indent=1))
        shutil.rmtree(server.data / "cursors")  # A signing key has no place in a repository.
        ARCHIVES.mkdir(exist_ok=True)
        with tarfile.open(ARCHIVES / f"{FORMAT}.tar.xz", "w:xz") as archive:
            for name in ("data", "survey.json"):
                archive.add(server.directory / name, name, filter=_anonymous)


if __name__ == "__main__":
    main()
