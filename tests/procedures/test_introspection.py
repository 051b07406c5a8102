"""What tools and libraries ask about the server and the shape of the data."""

from importlib.metadata import version

import pytest
from neo4j import Query
from neo4j.exceptions import ClientError

SCHEMA_CALLS = [
    *("db.labels()", "db.relationshipTypes()", "db.propertyKeys()", "db.schema.visualization()"),
    *(
        "db.schema.nodeTypeProperties()",
        "db.schema.relTypeProperties()",
        "apoc.meta.data()",
        "apoc.meta.schema()",
    ),
    *("apoc.meta.graph()", "apoc.schema.nodes()", "apoc.schema.properties.distinct('Person', 'name')"),
]


@pytest.fixture
def films(graph):
    graph.run("CREATE CONSTRAINT FOR (film:Film) REQUIRE film.title IS UNIQUE")
    graph.run("CREATE INDEX FOR (person:Person) ON person.name")
    graph.run("""
        CREATE (film:Film {title: 'Alien', tags: ['space']}), (:Film {title: 'Heat'}),
               (:Person {name: 'Ann'})-[:ACTED {year: 1979}]->(film), (:Person {name: 'Ann'})-[:ACTED]->(film)
        WITH film MATCH (n) SET n.tenant = 'acme'
    """)
    return graph


def test_the_server_gives_neo4js_version_and_its_own(server):
    assert server.system.rows("CALL dbms.components()") == [("Neo4j Kernel", ["5.26.0"], "community")]
    assert server.system.rows("CALL dbms.info() YIELD product, version") == [
        ("Pagebolt", version("pagebolt"))
    ]


def test_what_the_shell_and_browser_ask_on_connecting(server):
    system = server.system
    assert system.value("CALL db.ping()") is True
    assert system.value("CALL db.info() YIELD name") == "system"
    assert system.value("CALL dbms.showCurrentUser() YIELD username") == "neo4j"
    assert system.value("CALL dbms.licenseAgreementDetails() YIELD status") == "yes"
    assert (
        dict(system.rows("CALL dbms.clientConfig() YIELD name, value"))["dbms.security.auth_enabled"]
        == "true"
    )
    assert system.column("CALL dbms.listConfig('AUTH_ENABLED') YIELD name") == ["dbms.security.auth_enabled"]
    servers = system.value("CALL dbms.routing.getRoutingTable({address: 'here:1'}) YIELD servers")
    assert {entry["role"]: entry["addresses"] for entry in servers}["ROUTE"] == ["here:1"]


def test_transaction_metadata_can_be_read_and_replaced(graph):
    with graph.session() as session, session.begin_transaction(metadata={"app": "a"}) as transaction:
        assert transaction.run("CALL tx.getMetaData()").value() == [{"app": "a"}]
        transaction.run("CALL tx.setMetaData({step: 2})").consume()
        assert transaction.run("CALL tx.getMetaData()").value() == [{"step": 2}]


def test_awaiting_an_index_checks_its_name(graph):
    graph.run("CREATE FULLTEXT INDEX titles FOR (n:Film) ON EACH [n.title]")
    assert graph.run("CALL db.awaitIndex('titles')") == []
    with pytest.raises(ClientError) as caught:
        graph.run("CALL db.awaitIndex('other')")
    assert caught.value.code == "Neo.ClientError.Schema.IndexNotFound"


def test_names_in_use(films):
    assert films.column("CALL db.labels()") == ["Film", "Person"]
    assert films.column("CALL db.relationshipTypes()") == ["ACTED"]
    assert films.column("CALL db.propertyKeys()") == ["name", "tags", "tenant", "title", "year"]


def test_properties_by_type(films):
    rows = films.rows("CALL db.schema.nodeTypeProperties()")
    assert (":`Film`", ["Film"], "tags", ["StringArray"], False) in rows
    assert (":`Film`", ["Film"], "title", ["String"], True) in rows
    assert films.rows("CALL db.schema.relTypeProperties()") == [(":`ACTED`", "year", ["Long"], False)]


def test_a_schema_graph_can_be_queried_and_returned(films):
    assert films.rows("""
        CALL db.schema.visualization() YIELD relationships UNWIND relationships AS r
        RETURN startNode(r).name, type(r), labels(endNode(r))
    """) == [("Person", "ACTED", ["Film"])]
    [(nodes, counts)] = films.rows("""
        CALL apoc.meta.subGraph({}) YIELD nodes, relationships
        RETURN nodes, [r IN relationships | [apoc.any.property(r, 'type'), apoc.any.property(r, 'count')]]
    """)
    assert [dict(node) for node in nodes] == [{"name": "Film", "count": 2}, {"name": "Person", "count": 2}]
    assert counts == [["ACTED", 2]]


def test_meta_data_lists_properties_and_relationships(films):
    rows = films.rows(
        "CALL apoc.meta.data({sample: -1}) YIELD elementType, label, property, type, other, unique"
    )
    assert ("node", "Film", "title", "STRING", [], True) in rows
    assert ("node", "Film", "tags", "LIST", [], False) in rows
    assert ("node", "Person", "ACTED", "RELATIONSHIP", ["Film"], False) in rows
    assert ("relationship", "ACTED", "year", "INTEGER", [], False) in rows


def test_meta_schema_shows_a_relationship_from_both_ends(films):
    schema = films.value("CALL apoc.meta.schema({sample: 1000})")
    year = {"year": {"type": "INTEGER", "indexed": False, "existence": False, "array": False}}
    assert schema["ACTED"] == {"type": "relationship", "count": 2, "properties": year}
    assert schema["Person"]["properties"]["name"]["indexed"]
    for label, direction, other in (("Person", "out", "Film"), ("Film", "in", "Person")):
        expected = {"direction": direction, "count": 2, "labels": [other], "properties": year}
        assert schema[label]["relationships"] == {"ACTED": expected}


def test_index_statistics_and_distinct_values(films):
    assert films.rows("""
        CALL apoc.schema.nodes() YIELD label, properties, type, size, valuesSelectivity WHERE type = 'RANGE'
        RETURN label, properties, size, size * valuesSelectivity
    """) == [("Film", ["title"], 2, 2.0), ("Person", ["name"], 2, 1.0)]
    assert films.value("CALL apoc.schema.properties.distinct('Person', 'name')") == ["Ann"]


def test_an_unknown_option_is_refused_by_name(graph):
    with pytest.raises(ClientError, match="`smaple` is not supported"):
        graph.run("CALL apoc.meta.data({smaple: 1})")


def test_under_a_scope_no_call_shows_another_tenants_data(films):
    def observe():
        metadata = {"pagebolt_scope": {"tenant": "acme"}}
        return [repr(films.rows(Query(f"CALL {call}", metadata=metadata))) for call in SCHEMA_CALLS]

    alone = observe()
    films.run("""
        MATCH (film:Film {title: 'Alien'})
        CREATE (spy:Person:Spy {tenant: 'other', name: 'Eve', code: 7}),
               (spy)-[:ACTED {fee: 1}]->(film)-[:LEAKS]->(spy)
    """)
    assert observe() == alone
    assert "Spy" in films.column("CALL db.labels()")


def test_labels_are_described_oldest_first_and_indexes_by_label(graph):
    for label in ("B", "A"):
        graph.run(f"CREATE INDEX FOR (n:{label}) ON n.x")
        graph.run(f"CREATE (:{label} {{x: 1}})")
    assert graph.column("CALL apoc.meta.data() YIELD label") == ["B", "A"]
    assert graph.column("CALL apoc.schema.nodes() YIELD label") == ["<any-labels>", "A", "B"]
