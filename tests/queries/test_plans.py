"""The planner's choices, as EXPLAIN and PROFILE show them."""

import pytest

from support.accounts import scoped


def operators(plan):
    """From the first to run to the last; a subplan comes before the operator that runs it."""
    return [name for child in plan["children"] for name in operators(child)] + [plan["operatorType"]]


def planned(graph, query):
    return operators(graph.summary("EXPLAIN " + query).plan)


@pytest.fixture(scope="module")
def people(server):
    graph = server.create_graph()
    graph.run("CREATE CONSTRAINT FOR (p:Person) REQUIRE p.id IS UNIQUE")
    graph.run("CREATE INDEX FOR (p:Person) ON (p.name)")
    graph.run("CREATE INDEX FOR (p:Person) ON (p.age, p.height)")
    graph.run("CREATE INDEX FOR ()-[k:KNOWS]-() ON (k.since)")
    graph.run("CREATE (:City {name: 'Oslo'})")
    graph.run(
        """MATCH (c:City) UNWIND range(0, 499) AS i
           CREATE (:Person {id: i, name: 'p' + i, age: i % 50, height: i % 7, code: i})-[:IN]->(c)"""
    )
    graph.run(
        """MATCH (a:Person) UNWIND [1, 7] AS step MATCH (b:Person {id: (a.id + step) % 500})
           CREATE (a)-[:KNOWS {since: a.id}]->(b)"""
    )
    yield graph
    server.drop_graph(graph)


@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("MATCH (n) RETURN n", "AllNodesScan"),
        ("MATCH (n:Person {code: 1}) RETURN n", "NodeByLabelScan"),
        ("MATCH (n:Person|City) RETURN n", "UnionNodeByLabelsScan"),
        ("MATCH (n:Person {id: $id}) RETURN n", "NodeUniqueIndexSeek"),
        ("MATCH (n:Person) WHERE n.name IN $names RETURN n", "NodeIndexSeek"),
        ("MATCH (n:Person) WHERE 10 < n.id <= 20 RETURN n", "NodeIndexSeekByRange"),
        ("MATCH (n:Person) WHERE n.name STARTS WITH 'p1' RETURN n", "NodeIndexSeekByRange"),
        ("MATCH (n:Person) WHERE n.age = 3 AND n.height > 2 RETURN n", "NodeIndexSeekByRange"),
        (
            "MATCH (n:Person) WHERE n.age = 3 RETURN n",
            "NodeByLabelScan",
        ),  # The index lacks those with no height.
        ("MATCH (n:Person) WHERE n.id = 1 OR n.name = 'p2' RETURN n", "NodeUniqueIndexSeek"),
        ("MATCH (n:Person {id: 1}) USING SCAN n:Person RETURN n", "NodeByLabelScan"),
        ("MATCH (n) WHERE id(n) = 3 RETURN n", "NodeByIdSeek"),
        ("MATCH (n:Person) WHERE elementId(n) IN $ids RETURN n", "NodeByElementIdSeek"),
        ("MATCH (a)-[r]->(b) WHERE elementId(r) = $id RETURN a", "DirectedRelationshipByElementIdSeek"),
        ("MATCH (a)-[:KNOWS {since: 3}]->(b) RETURN a", "DirectedRelationshipIndexSeek"),
        ("MATCH (a:Person)-[:KNOWS]->()-[:KNOWS]->(b:Person {id: 1}) RETURN a", "NodeUniqueIndexSeek"),
        ("MATCH (a:Person) MATCH (a)-[:KNOWS]->(b:Person {id: 1}) RETURN a", "NodeUniqueIndexSeek"),
        ("MATCH (n:Person) RETURN count(n)", "NodeCountFromCountStore"),
        ("MATCH ()-[r:KNOWS]->() RETURN count(*)", "RelationshipCountFromCountStore"),
    ],
)
def test_start_point(people, query, start):
    assert planned(people, query)[0] == start


@pytest.mark.parametrize(
    ("query", "operator"),
    [
        ("MATCH (a:Person {id: 1}), (b:Person {id: 2}) MERGE (a)-[:KNOWS]->(b)", "Expand(Into)"),
        ("MATCH (a:Person), (b:Person) WHERE a.code = b.height RETURN a, b", "ValueHashJoin"),
        ("UNWIND $rows AS row MATCH (n:Person {code: row.code}) SET n.seen = true", "ValueHashJoin"),
        ("MATCH (n:Person) RETURN n ORDER BY n.code LIMIT 3", "Top"),
        ("MATCH (:Person {id: 1})-[*]-(b) RETURN DISTINCT b", "VarLengthExpand(Pruning,BFS,All)"),
        ("MATCH (:Person {id: 1})-[*..3]-(b) RETURN b", "VarLengthExpand(All)"),
    ],
)
def test_operator(people, query, operator):
    assert operator in planned(people, query)


@pytest.mark.parametrize(
    "query",
    [
        "UNWIND $rows AS row MERGE (n:Person {id: row.id}) SET n.name = row.name",
        "UNWIND $rows AS row MATCH (a:Person {id: row.a}), (b:Person {id: row.b}) MERGE (a)-[:KNOWS]->(b)",
        "UNWIND $rows AS row CREATE (n:Person) SET n = row",
        "MATCH (n:Person) SET n.age = n.age + 1",
        "MATCH (n:Person {id: $id}) SET n += $changes RETURN n",
        "LOAD CSV FROM $url AS row CALL (row) { MERGE (:Person {id: row[0]}) } IN TRANSACTIONS",
    ],
)
def test_loads_stream(people, query):
    assert "Eager" not in planned(people, query)


def test_profile_counts_the_rows_of_each_operator(people):
    records, summary = people.execute(
        "PROFILE MATCH (:Person {id: 1})-[:KNOWS]->(b) WHERE b.id > 2 RETURN b.id"
    )
    rows, node = [], summary.profile
    while node:
        rows.append((node["operatorType"], node["rows"]))
        node = node["children"][0] if node["children"] else None
    assert [record[0] for record in records] == [8]
    assert rows[::-1] == [
        ("NodeUniqueIndexSeek", 1),
        ("Expand(All)", 2),
        ("Filter", 1),
        ("Projection", 1),
        ("ProduceResults", 1),
    ]


def test_no_operator_shows_more_than_two_children(people):
    def widest(plan):
        return max([len(plan["children"]), *map(widest, plan["children"])])

    query = "EXPLAIN MATCH (n) RETURN COUNT { (n)-->() }, EXISTS { (n)<--() }, [(n)--(m) | m] AS near"
    assert widest(people.summary(query).plan) == 2


def test_explain_runs_nothing(graph):
    assert graph.run("EXPLAIN CREATE (n {x: $missing}) RETURN n") == []
    assert graph.value("MATCH (n) RETURN count(n)") == 0


def test_a_new_index_replaces_the_cached_plan(graph):
    query = "MATCH (n:A {x: 1}) RETURN n"
    assert planned(graph, query)[0] == "NodeByLabelScan"
    graph.run("CREATE INDEX x FOR (n:A) ON (n.x)")
    assert planned(graph, query)[0] == "NodeIndexSeek"
    graph.run("DROP INDEX x")
    assert planned(graph, query)[0] == "NodeByLabelScan"


def test_growth_replaces_the_cached_plan(graph):
    def start():
        plan = graph.summary("EXPLAIN MATCH (n:A:B) RETURN n").plan
        while plan["children"]:
            plan = plan["children"][0]
        return plan["args"]["Details"]

    graph.run("UNWIND range(1, 50) AS i CREATE (:A)")
    assert start() == "n:B"
    graph.run("UNWIND range(1, 500) AS i CREATE (:B)")
    assert start() == "n:A"


def test_a_scoped_plan_says_nothing_of_other_tenants(server, graph):
    def plan():
        graph.run("CALL db.clearQueryCaches()")
        with graph.session() as session:
            return session.run(scoped("EXPLAIN MATCH (a:A)-[:R]->(b:B) RETURN a", "small")).consume().plan

    graph.run("CREATE (:A {tenant: 'small'})-[:R]->(:B {tenant: 'small'})")
    alone = plan()
    graph.run("UNWIND range(1, 300) AS i CREATE (:A {tenant: 'big'})")
    assert plan() == alone
