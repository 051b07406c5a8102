"""Which statements compile, and what is said of those that do not."""

from pathlib import Path

import pytest
from neo4j.exceptions import ClientError, CypherSyntaxError, Neo4jError


def outcomes(graph, name):
    """For each statement in the file: None, or the code of its error."""
    found = {}
    for statement in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[1:]:
        try:
            graph.run(f"EXPLAIN {statement}")
            found[statement] = None
        except Neo4jError as error:
            found[statement] = error.code
    return found


def test_what_neo4j_compiles_is_compiled(graph):
    assert {query: code for query, code in outcomes(graph, "accepted.cypher").items() if code} == {}


def test_what_neo4j_refuses_is_refused(graph):
    found = outcomes(graph, "refused.cypher")
    assert {query: code for query, code in found.items() if not str(code).endswith(".SyntaxError")} == {}


def message_of(graph, query, **parameters):
    with pytest.raises(CypherSyntaxError) as caught:
        graph.run(query, **parameters)
    return caught.value.message


def test_an_error_shows_line_column_and_excerpt(graph):
    assert message_of(graph, "MATCH (n)\nRETURN n.a, m.b").splitlines() == [
        "Variable `m` not defined (line 2, column 13 (offset: 22))",
        '"RETURN n.a, m.b"',
        "             ^",
    ]


def test_a_parse_error_says_what_could_come_next(graph):
    message = message_of(graph, "MATCH (n) RETURN n ORDER n")
    assert message.startswith("Invalid input 'n': expected 'BY' (line 1, column 26 (offset: 25))")


def test_the_excerpt_of_a_long_line_is_short(graph):
    assert len(message_of(graph, f"RETURN {list(range(5000))} + nothing + {list(range(5000))}")) < 600


@pytest.mark.parametrize(
    "command",
    [
        "CREATE USER ann SET PASSWORD 'hunter22' NONSENSE",
        "CREATE USER ann SET PASSWORD hunter22",
        "ALTER CURRENT USER SET PASSWORD FROM 'old' 'hunter22'",
    ],
)
def test_an_error_never_repeats_a_password(server, command):
    assert "hunter22" not in message_of(server.system, command)


def test_a_parameter_of_the_wrong_type_is_pointed_at(graph):
    assert "expected String but was Integer (line 1, column 16" in message_of(
        graph, "RETURN toUpper($x)", x=1
    )


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("DENY ACCESS ON DATABASE neo4j TO reader", "DENY"),
        ("GRANT TRAVERSE ON GRAPH * TO reader", "privilege"),
        ("SHOW ALIASES FOR DATABASE", "alias"),
        ("CREATE ALIAS a FOR DATABASE neo4j", "alias"),
        ("CREATE COMPOSITE DATABASE c", "composite"),
        ("STOP DATABASE neo4j", "stopping"),
        ("CREATE DATABASE d TOPOLOGY 1 PRIMARY", "topology"),
        ("SHOW SERVERS", "Server"),
        ("SHOW USER PRIVILEGES", "USER PRIVILEGES"),
        ("CREATE USER u SET ENCRYPTED PASSWORD 'x'", "ENCRYPTED"),
        ("CREATE CONSTRAINT FOR (n:A) REQUIRE n.a IS :: STRING", "property type"),
        ("USE graph.byName('x') RETURN 1", "graph"),
    ],
)
def test_what_is_missing_is_refused_by_name(graph, statement, named):
    with pytest.raises(ClientError, match=f"{named}.* not supported") as caught:
        graph.run(statement)
    assert caught.value.code == "Neo.ClientError.Statement.UnsupportedOperation"


@pytest.mark.parametrize("option", ["runtime=quick", "speed=high"])
def test_an_unknown_cypher_option_is_named(graph, option):
    assert graph.value("CYPHER runtime=slotted replan=default RETURN 1") == 1
    with pytest.raises(ClientError, match=r"quick|speed") as caught:
        graph.run(f"CYPHER {option} RETURN 1")
    assert caught.value.code == "Neo.ClientError.Statement.ArgumentError"
