"""Each clause sees all the writes of those before it, and none of those after it."""

import pytest


@pytest.mark.parametrize(
    ("setup", "query", "expected"),
    [
        ("CREATE (), ()", "MATCH (a), (b) CREATE () RETURN count(*)", [4]),
        ("RETURN 1", "UNWIND [1, 2] AS i CREATE (:A) WITH i MATCH (n:A) RETURN count(n)", [4]),
        ("CREATE ({x: 0})", "UNWIND [1, 2] AS i MATCH (n) SET n.x = n.x + i RETURN n.x", [3, 3]),
        ("CREATE ({x: 0})", "UNWIND [1, 2] AS i MATCH (n {x: 0}) SET n.x = 1 RETURN i", [1, 2]),
        ("CREATE (:A)", "UNWIND [1, 2] AS i MATCH (n:A) REMOVE n:A RETURN i", [1, 2]),
        ("CREATE ()-[:R]->()", "MATCH (a)-[r]-(b) DELETE r, a, b RETURN count(*)", [2]),
        ("CREATE (:A), (:A)", "MATCH (a:A) DELETE a MERGE (b:A) RETURN count(DISTINCT b)", [1]),
        ("CREATE ()", "MATCH (n) UNWIND [1, 2] AS i CREATE (n)-[:R]->() RETURN COUNT { (n)-->() }", [2, 2]),
        ("CREATE ()", "MATCH (n) UNWIND ['A', 'B'] AS l SET n:$(l) RETURN size(labels(n))", [2, 2]),
        ("CREATE ()", "MATCH (n) UNWIND ['a', 'b'] AS k SET n[k] = 1 RETURN size(keys(n))", [2, 2]),
        ("RETURN 1", "UNWIND [1, 1, 2] AS i MERGE (n {i: i}) RETURN count(DISTINCT n)", [2]),
        ("RETURN 1", "UNWIND [1, 2] AS i CALL { CREATE () RETURN COUNT { (n) } AS c } RETURN c", [1, 2]),
        ("RETURN 1", "UNWIND [1, 2, 3] AS i CREATE () WITH i LIMIT 1 MATCH (n) RETURN count(n)", [3]),
        ("CREATE ({a: 1, b: 2})", "MATCH (n) SET n.a = n.b, n.b = n.a RETURN [n.a, n.b]", [[2, 1]]),
    ],
)
def test_reads_and_writes_do_not_interleave(graph, setup, query, expected):
    graph.run(setup)
    assert graph.column(query) == expected


def test_a_limit_of_zero_keeps_the_writes_before_it(graph):
    for ending in ("LIMIT 0", "ORDER BY n.i LIMIT 0"):
        summary = graph.summary(f"UNWIND [1, 2] AS i CREATE (n {{i: i}}) RETURN n {ending}")
        assert summary.counters.nodes_created == 2


@pytest.mark.parametrize(
    ("change", "properties_set"),
    [
        ("SET n.a = 1", 1),
        ("SET n.a = null", 1),
        ("SET n.x = null", 0),
        ("SET n.x = null, n.y = null", 2),
        ("REMOVE n.x, n.y, n.a", 1),
        ("SET n += {x: null}", 1),
        ("SET n = {a: 1, c: null, d: 1}", 4),
        ("SET n = {}", 2),
    ],
)
def test_properties_are_counted_as_neo4j_counts_them(graph, change, properties_set):
    graph.run("CREATE ({a: 1, b: 2})")
    assert graph.summary(f"MATCH (n) {change}").counters.properties_set == properties_set


def test_a_new_node_has_its_ids_and_is_counted(graph):
    [(id, element_id)], summary = graph.execute("CREATE (a:T {x: 1}) RETURN id(a), elementId(a)")
    assert (type(id), type(element_id)) == (int, str)
    counters = summary.counters
    assert (counters.nodes_created, counters.labels_added, counters.properties_set) == (1, 1, 1)
    assert not graph.summary("MERGE (:T {x: 1})").counters.contains_updates


def test_saving_rows_as_graphiti_does(graph):
    graph.run("CREATE VECTOR INDEX names FOR (n:Entity) ON n.embedding")
    rows = [{"uuid": str(i), "labels": ["Person", f"L{i}"], "embedding": [1.0, float(i)]} for i in range(2)]
    graph.run(
        """UNWIND $rows AS row MERGE (n:Entity {uuid: row.uuid}) SET n:$(row.labels) SET n = row
           WITH n, row CALL db.create.setNodeVectorProperty(n, 'embedding', row.embedding) RETURN n.uuid""",
        rows=rows,
    )
    found = graph.column("CALL db.index.vector.queryNodes('names', 5, [1.0, 0.0]) YIELD node RETURN node")
    assert [dict(node) for node in found] == rows
    assert [node.labels for node in found] == [{"Entity", *row["labels"]} for row in rows]


def test_a_hit_keeps_its_snapshot_until_it_is_matched(graph):
    graph.run("UNWIND range(1, 2) AS i CREATE (:Doc {content: 'apple', i: i, title: 'old'})")
    qid = graph.value("CALL db.retrieve({query: 'apple', n: 1}) YIELD page RETURN page.qid")
    graph.run("MATCH (n {i: 2}) SET n.title = 'new'")
    hits = "CALL db.retrieve({qid: $qid}) YIELD page UNWIND page.results AS hit WITH hit.node AS n "
    assert graph.column(hits + "RETURN n.title", qid=qid) == ["old"]
    assert graph.column(hits + "MATCH (n) RETURN n.title", qid=qid) == ["new"]


def test_the_written_keys_of_a_map_projection_come_first_and_win(graph):
    projected = graph.value("CREATE (n {a: 1, v: 2}) RETURN n {.*, v: null}")
    assert list(projected.items()) == [("v", None), ("a", 1)]
