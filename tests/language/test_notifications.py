"""Advice that comes with a result."""

import pytest
from neo4j import Query


def advice(graph, query):
    statuses = graph.execute(query)[1].gql_status_objects
    return [status for status in statuses if status.is_notification]


@pytest.mark.parametrize(
    ("query", "statuses"),
    [
        ("MATCH (a:Doc {title: 'x'})-[:CITES]->(b) RETURN b.title", []),
        ("MATCH (a:Dco) RETURN a", ["01N50"]),
        ("MATCH ()-[r:CTIES]->() RETURN r", ["01N51"]),
        ("MATCH (a:Doc) RETURN a.titel", ["01N52"]),
        ("MERGE (a:New {fresh: 1})", []),
        ("MATCH (a:Doc) RETURN id(a)", ["01N02"]),
        ("MATCH (a:Doc) CALL { WITH a RETURN 1 AS x } RETURN x", ["01N00"]),
        ("MATCH (a:Doc), (b:Doc) RETURN a, b", ["03N90"]),
        ("MATCH p = shortestPath((:Doc {title: 'x'})-[*]-(:Doc {title: 'y'})) RETURN p", ["03N91"]),
        ("MATCH ()-[r]->()-[r]->() RETURN r", ["01N63"]),
        ("MATCH (a)-->(b)-->(c) USING JOIN ON b RETURN a", ["01N30"]),
        ("MATCH (a:Doc {title: 'x'}) USING INDEX a:Doc(title) RETURN a", ["01N31"]),
        ("DROP INDEX missing IF EXISTS", ["00NA1"]),
    ],
)
def test_notifications(graph, query, statuses):
    graph.run("CREATE (:Doc {title: 'x'})-[:CITES]->(:Doc {title: 'y'})")
    assert [status.gql_status for status in advice(graph, query)] == statuses


def test_a_notification_has_a_position(graph):
    (status,) = advice(graph, "MATCH\n(a:Missing) RETURN a")
    assert (status.position.line, status.position.column, status.position.offset) == (2, 4, 9)


def test_a_warning_ends_when_the_label_is_in_use(graph):
    assert advice(graph, "MATCH (a:Late) RETURN a")
    graph.run("CREATE (:Late)")
    assert not advice(graph, "MATCH (a:Late) RETURN a")


def test_a_hint_of_an_index_that_exists_is_no_cause_for_warning(graph):
    graph.run("CREATE (:Doc {title: 'x'})")
    graph.run("CREATE INDEX FOR (d:Doc) ON d.title")
    assert not advice(graph, "MATCH (a:Doc {title: 'x'}) USING INDEX a:Doc(title) RETURN a")


def test_warnings_tell_a_tenant_nothing_of_the_others(graph):
    graph.run("CREATE (:Secret {tenant: 'other'})")
    for label in ("Secret", "Absent"):
        text = f"MATCH (a:{label}) RETURN a"
        advice(graph, text)
        assert advice(graph, Query(text, metadata={"pagebolt_scope": {"tenant": "acme"}})) == []
