"""SHOW, with its filters, YIELD, WHERE and RETURN."""

import pytest
from neo4j import Query
from neo4j.exceptions import Forbidden


@pytest.fixture
def described(graph):
    graph.run("CREATE INDEX by_age FOR (n:Person) ON n.age")
    graph.run("CREATE TEXT INDEX by_name FOR (n:Person) ON n.name")
    graph.run("CREATE CONSTRAINT one_id FOR (n:Person) REQUIRE n.id IS UNIQUE")
    graph.run("CREATE CONSTRAINT dated FOR ()-[r:KNOWS]-() REQUIRE r.since IS NOT NULL")
    return graph


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("SHOW RANGE INDEXES", ["by_age", "one_id"]),
        ("SHOW INDEXES WHERE owningConstraint IS NOT NULL", ["one_id"]),
        ("SHOW ALL INDEXES YIELD name, type WHERE type = 'TEXT'", ["by_name"]),
        ("SHOW INDEXES YIELD name ORDER BY name DESC LIMIT 1", ["one_id"]),
        (
            "SHOW INDEXES YIELD type AS name WHERE type < 'S' RETURN DISTINCT name ORDER BY name",
            ["LOOKUP", "RANGE"],
        ),
        ("SHOW CONSTRAINTS", ["dated", "one_id"]),
        ("SHOW UNIQUE CONSTRAINTS", ["one_id"]),
        ("SHOW REL PROPERTY EXISTENCE CONSTRAINTS", ["dated"]),
        ("SHOW NODE KEY CONSTRAINTS", []),
        (
            "SHOW PROCEDURES YIELD name, signature WHERE signature = 'db.labels() :: (label :: STRING)'",
            ["db.labels"],
        ),
        ("SHOW BUILT IN FUNCTIONS YIELD * WHERE aggregating AND name STARTS WITH 'co'", ["collect", "count"]),
        ("SHOW USER DEFINED FUNCTIONS WHERE NOT name STARTS WITH 'apoc.'", []),
        ("SHOW DATABASE SYSTEM", ["system"]),
        ("SHOW DEFAULT DATABASE", ["neo4j"]),
    ],
)
def test_filters(described, query, names):
    assert [record["name"] for record in described.run(query)] == names


def test_the_default_columns_are_those_of_neo4j(described):
    (row,) = described.data("SHOW CONSTRAINTS WHERE name = $name", name="one_id")
    assert row.pop("id") > 0
    assert list(row.items()) == [
        ("name", "one_id"),
        ("type", "UNIQUENESS"),
        ("entityType", "NODE"),
        ("labelsOrTypes", ["Person"]),
        ("properties", ["id"]),
        ("ownedIndex", "one_id"),
        ("propertyType", None),
    ]


def test_a_listing_is_never_stale(graph):
    assert graph.run("SHOW TEXT INDEXES") == []
    graph.run("CREATE TEXT INDEX FOR (n:A) ON n.a")
    assert len(graph.run("SHOW TEXT INDEXES")) == 1


def as_tenant(text):
    return Query(text, metadata={"pagebolt_scope": {"tenant": "acme"}})


def test_a_tenant_learns_nothing_of_the_others_data(described):
    def listings():
        return [described.data(as_tenant(f"SHOW {what} YIELD *")) for what in ("INDEXES", "CONSTRAINTS")]

    before = listings()
    described.run("UNWIND range(1, 50) AS id CREATE (:Person {tenant: 'other', id: id, age: id})")
    described.run("MATCH (n:Person {age: 7}) RETURN n")
    assert listings() == before


@pytest.mark.parametrize("command", ["DROP INDEX by_age", "DROP INDEX missing IF EXISTS"])
def test_a_tenant_cannot_change_the_schema(described, command):
    with pytest.raises(Forbidden):
        described.run(as_tenant(command))
