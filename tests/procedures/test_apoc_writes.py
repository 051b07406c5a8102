"""The APOC calls with which libraries build a graph."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from neo4j import Query
from neo4j.exceptions import ClientError

TWINS = """
    CREATE (a:A {id: 1, name: 'a'}), (b:B {id: 2, name: 'b', age: 3}), (c:C),
           (a)-[:TO {w: 1}]->(c), (b)-[:TO {w: 2}]->(c), (a)-[:KNOWS]->(b)
"""
MERGE_TWINS = "MATCH (a:A), (b:B) CALL apoc.refactor.mergeNodes([a, b], $config) YIELD node RETURN node"


@pytest.mark.parametrize("schema", ["RETURN 1", "CREATE CONSTRAINT FOR (n:`A`` b`) REQUIRE n.id IS UNIQUE"])
def test_merging_nodes_sees_earlier_rows_and_takes_any_label(graph, schema):
    graph.run(schema)
    graph.run("""
        UNWIND [1, 2, 1.0] AS id
        CALL apoc.merge.node(['A` b'], {id: id}, {made: true}, {seen: true}) YIELD node RETURN count(*)
    """)
    assert graph.rows("MATCH (n) RETURN labels(n), n.id, n.made, n.seen ORDER BY n.id") == [
        (["A` b"], 1, True, True),
        (["A` b"], 2, True, None),
    ]


def test_concurrent_merges_make_one_relationship(graph):
    graph.run("CREATE (:A), (:B)")
    merge = "MATCH (a:A), (b:B) CALL apoc.merge.relationship(a, 'R', {}, {n: 1}, b) YIELD rel RETURN rel.n"
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(graph.value, [merge] * 8)) == [1] * 8
    assert graph.value("MATCH (:A)-[r:R]->(:B) RETURN count(r)") == 1


@pytest.mark.parametrize(
    "call",
    [
        "apoc.merge.node(['A'], {})",
        "apoc.merge.node(['A'], {id: null})",
        "apoc.merge.node([''], {id: 1})",
        "apoc.merge.relationship(null, 'R', {}, {}, null)",
        "apoc.create.addLabels(true, ['A'])",
        "apoc.refactor.mergeNodes([null])",
    ],
)
def test_bad_arguments_are_refused(graph, call):
    with pytest.raises(ClientError) as caught:
        graph.run(f"CALL {call}")
    assert caught.value.code == "Neo.ClientError.Procedure.ProcedureCallFailed"


@pytest.mark.parametrize("reference", ["n", "[n]", "id(n)", "elementId(n)"])
def test_labels_are_added_to_a_node_however_it_is_named(graph, reference):
    query = (
        f"CREATE (n:A) WITH n CALL apoc.create.addLabels({reference}, ['B', 'A']) YIELD node RETURN labels(n)"
    )
    assert graph.value(query) == ["A", "B"]


@pytest.mark.parametrize(
    ("policy", "properties"),
    [
        ("discard", {"id": 1, "name": "a", "age": 3}),
        ("overwrite", {"id": 2, "name": "b", "age": 3}),
        ({"name": "combine", ".*": "discard"}, {"id": 1, "name": ["a", "b"], "age": 3}),
    ],
)
def test_merged_nodes_keep_properties_by_policy(graph, policy, properties):
    graph.run(TWINS)
    node = graph.value(MERGE_TWINS, config={"properties": policy})
    assert (node.labels, dict(node)) == ({"A", "B"}, properties)
    assert graph.value("MATCH (n) RETURN count(n)") == 2


@pytest.mark.parametrize(
    ("config", "links"),
    [
        ({}, [("KNOWS", None), ("TO", 1), ("TO", 2)]),
        ({"mergeRels": True, "properties": "discard"}, [("KNOWS", None), ("TO", 1)]),
        ({"mergeRels": True, "produceSelfRel": False}, [("TO", [1, 2])]),
    ],
)
def test_merged_nodes_keep_their_relationships(graph, config, links):
    graph.run(TWINS)
    graph.run(MERGE_TWINS, config=config)
    assert graph.rows("MATCH (:A:B)-[r]->() RETURN type(r) AS type, r.w AS w ORDER BY type, w") == links


def test_functions_that_shape_rows(graph):
    assert graph.rows("""
        RETURN apoc.map.clean({a: 1, b: null, c: 'x', d: 2}, ['d'], ['x']),
               apoc.coll.flatten(apoc.coll.toSet([[1, [2]], [1, [2]], 3])),
               apoc.coll.flatten([[1, [2]]], true),
               apoc.meta.cypher.types({a: [1], b: datetime()})
    """) == [({"a": 1}, [1, [2], 3], [1, 2], {"a": "LIST OF INTEGER", "b": "DATE_TIME"})]


def test_sorting_a_list(graph):
    assert graph.rows("RETURN apoc.coll.sort(['b', 'B', 'a']), apoc.coll.sort(null)") == [
        (["B", "a", "b"], [])
    ]


def test_sleep_ends_with_its_transaction(graph):
    with pytest.raises(ClientError) as caught:
        graph.run(Query("CALL apoc.util.sleep(3600000)", timeout=0.05))
    assert "TransactionTimedOut" in caught.value.code
