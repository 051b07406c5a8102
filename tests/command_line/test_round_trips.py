"""What is exported, or copied from Neo4j, comes back the same."""

import csv
import json
from pathlib import Path

import pytest

from support import needs
from support.command_line import CommandLine
from support.neo4j_peer import TOOLS, Neo4jPeer
from support.server import Graph

VALUES = [
    "true",
    "-9223372036854775808",
    "1.0",
    "-0.0",
    "1e300",
    "0.0 / 0",
    "-1.0 / 0",
    "'007'",
    "''",
    "' a\\r\\n\"🙂 '",
    "date('0001-01-01')",
    "localtime('23:59:59.999999999')",
    "time('10:00-03:30')",
    "localdatetime('1969-12-31T23:59:59.000000001')",
    "datetime('2024-01-01T00:00+05:45')",
    "datetime('2024-01-01T00:00Z')",
    "datetime('2024-01-01T00:00[UTC]')",
    "datetime('2024-10-27T02:30+01:00[Europe/Berlin]')",
    "datetime('2024-10-27T02:30+02:00[Europe/Berlin]')",
    "datetime('2100-07-01T12:00:00.123456789[Europe/Berlin]')",
    "datetime('1850-01-01T00:00[Europe/Paris]')",
    "duration('P1Y2M-3DT-0.000000001S')",
    "point({x: 1, y: 2})",
    "point({latitude: 1, longitude: 2, height: 3})",
    "[]",
    "[1, 2]",
    "[0.1, 0.0 / 0]",
    "['a', '']",
    "[date('2024-02-29')]",
    "[point({x: 1, y: 2, z: 3})]",
    "$bytes",
]
PROPERTIES = ", ".join(f"v{n}: {value}" for n, value in enumerate(VALUES))
GRAPH = f"""
    CREATE (a:A:`B b` {{id: 'a', {PROPERTIES}}}), (b), (:A {{id: 1}})
    CREATE (a)-[r:`T t`]->(b), (a)-[:`T t`]->(b), (b)-[:LOOP {{n: 1}}]->(b) SET r = properties(a)
"""
SCHEMA = [
    "CREATE CONSTRAINT one_id FOR (n:A) REQUIRE n.id IS UNIQUE",
    "CREATE INDEX `by n` FOR ()-[r:LOOP]-() ON (r.n)",
    "CREATE TEXT INDEX words FOR (n:A) ON (n.title)",
    "CREATE POINT INDEX places FOR (n:A) ON (n.at)",
    "CREATE FULLTEXT INDEX prose FOR (n:A) ON EACH [n.title] "
    "OPTIONS {indexConfig: {`fulltext.analyzer`: 'german'}}",
    "CREATE VECTOR INDEX near FOR (n:A) ON n.vector OPTIONS {indexConfig: {`vector.dimensions`: 3}}",
]


def fill(graph):
    for statement in SCHEMA:
        graph.run(statement)
    graph.run(GRAPH, bytes=b"\x00\xff")


def contents(graph):
    """As text that tells 1 from 1.0, and a zone from its offset."""

    def spelled(entity):
        return sorted((key, repr(value)) for key, value in entity.items())

    def node(each):
        return sorted(each.labels), spelled(each)

    return (
        sorted(map(node, graph.column("MATCH (n) RETURN n"))),
        sorted(
            (node(a), r.type, spelled(r), node(b))
            for a, r, b in graph.rows("MATCH (a)-[r]->(b) RETURN a, r, b")
        ),
        graph.rows(
            "SHOW INDEXES YIELD name, type, labelsOrTypes, properties, options WHERE type <> 'LOOKUP' "
            "RETURN name, type, labelsOrTypes, properties, options.indexConfig.`fulltext.analyzer`, "
            "options.indexConfig.`vector.dimensions` ORDER BY name"
        ),
        graph.rows("SHOW CONSTRAINTS YIELD name, type"),
    )


def test_a_graph_survives_a_server_a_directory_and_a_server_again(pagebolt, local, graph):
    fill(graph)
    graph.run("CALL db.configure({tenant_property: 'org'})")
    before = contents(graph)
    pagebolt("export", "first.jsonl")
    assert "Nodes: 3 created\nRelationships: 3 created\n" in local("import", "first.jsonl").stdout
    local("export", "second.jsonl")
    assert "--replace" in pagebolt("import", "second.jsonl", status=1).stderr
    assert "Nodes: 3 created, 3 removed" in pagebolt("import", "second.jsonl", "--replace").stdout
    assert contents(graph) == before
    assert local.lines("query", "CALL db.configure() YIELD tenant_property") == [{"tenant_property": "org"}]


def test_vectors_and_far_years_survive(local, pagebolt, write):
    properties = {
        "v": {"$type": "Vector", "_value": {"coordinatesType": "INT16", "coordinates": ["1", "-2"]}},
        "far": {"$type": "Date", "_value": "+20000-01-01"},
    }
    for command, key in [(local, "far"), (pagebolt, "v")]:
        record = {"id": 1, key: properties[key]}
        command("import", write("a.jsonl", json.dumps(record)), "--label", "A")
        assert [item["properties"] for item in command.lines("export", "-") if "node" in item] == [record]
    result = pagebolt("import", write("a.jsonl", json.dumps(properties)), "--label", "A", status=1)
    assert "a.jsonl:1: error: The driver cannot carry a value" in result.stderr


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_a_table_survives(pagebolt, graph, name):
    graph.run(GRAPH, bytes=b"\x00\xff")
    graph.run("MATCH (n) WHERE NOT n:A DETACH DELETE n")
    graph.run("MATCH (n:A) REMOVE n:`B b` SET n.Title = 'x'")
    before = contents(graph)[0]
    pagebolt("export", name, "--label", "A")
    graph.run("MATCH (n) DELETE n")
    pagebolt("import", name, "--label", "A")
    assert contents(graph)[0] == before


def test_text_stays_text_in_a_spreadsheet(pagebolt, graph):
    texts = [
        "=1+1",
        "+1",
        "-1",
        "@a",
        "\t=1",
        "\r=1",
        "007",
        "1/2",
        "TRUE",
        "MARCH1",
        "Jan 5",
        "'a",
        " a",
        "\0",
    ]
    graph.run("UNWIND $texts AS text CREATE (:A {`=key`: text})", texts=[*texts, "Plain words;=1"])
    pagebolt("export", "a.csv", "--label", "A")
    with open("a.csv", encoding="utf-8-sig", newline="") as file:
        assert [cell for (cell,) in csv.reader(file)] == [
            "'=key:text",
            *(f"'{t}" for t in texts),
            "Plain words;=1",
        ]
    pagebolt("import", "a.csv", "--label", "B")
    assert graph.column("MATCH (n:B) RETURN n.`=key`") == [*texts, "Plain words;=1"]


def test_a_damaged_dump_deletes_nothing_and_runs_nothing(pagebolt, graph, write):
    graph.run("CREATE (:A)")
    pagebolt("export", "a.jsonl")
    *lines, last = Path("a.jsonl").read_text().splitlines(keepends=True)
    assert "cut short" in pagebolt("import", write("b.jsonl", "".join(lines)), "--replace", status=1).stderr
    assert graph.value("MATCH (n) RETURN count(n)") == 1
    altered = write("b.jsonl", "".join([*lines, '{"schema": "MATCH (n) DELETE n"}\n', last]))
    assert "does not create an index" in pagebolt("import", altered, "--replace", status=3).stderr
    assert graph.value("MATCH (n) RETURN count(n)") == 1


def test_a_database_is_not_copied_over_itself(server, graph):
    graph.run("CREATE (:A)")
    pagebolt = CommandLine.on(server, graph)
    copy = ("import", server.uri, "--source-database", graph.name, "--replace")
    assert "PAGEBOLT_SOURCE_PASSWORD" in pagebolt(*copy, status=4).stderr
    pagebolt.environment["PAGEBOLT_SOURCE_PASSWORD"] = server.auth[1]
    assert "same database" in pagebolt(*copy, status=1).stderr
    assert graph.value("MATCH (n) RETURN count(n)") == 1


def test_a_graph_is_copied_from_neo4j(pagebolt, graph):
    for tool in TOOLS:
        needs.program(tool)
    with Neo4jPeer(heap="512m", brief=True) as peer, peer.driver() as driver:
        source = Graph(driver, "neo4j")
        fill(source)
        source.run(
            "CREATE FULLTEXT INDEX odd FOR (n:C) ON EACH [n.x] "
            "OPTIONS {indexConfig: {`fulltext.analyzer`: 'thai'}}"
        )
        result = pagebolt("import", peer.uri, status=3)
        source.run("DROP INDEX odd")
        assert contents(graph) == contents(source)
    assert "CREATE FULLTEXT INDEX `odd`" in result.stderr
    assert "Constraints: 1 created\nIndexes: 5 created\nErrors: 1" in result.stdout
