"""A page that goes to the client unread is packed from columns. It must equal one that Cypher has handled."""

import numpy as np
import pytest
from neo4j.vector import Vector

CALL = "CALL db.retrieve($request) YIELD page "


@pytest.fixture(scope="module")
def graph(server):
    graph = server.create_graph()
    for part in range(3):  # So that revisions differ.
        rows = [
            {"body": "tea " * (n % 5) + "cup", "embedding": Vector([1, n, part], "i8")} for n in range(12)
        ]
        graph.run("UNWIND $rows AS row CREATE (n:Doc) SET n = row", rows=rows)
    return graph


def plain(hits):
    return [hit | {"node": (hit["node"].element_id, repr(dict(hit["node"])))} for hit in hits]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fusion": "rrf"},
        {"mode": "ranked_then_id", "ranked_limit": 9},
        {"matches": True, "citation": True},
        {"include_properties": ["embedding"]},
    ],
)
def test_it_is_the_same_however_it_is_returned(graph, options):
    request = {"query": "tea", "embedding": [1, 2, 1], "n": 7, "limit": 10} | options
    qid = graph.value(CALL + "RETURN page.page_qid", request=request)
    while qid:
        pull = {"request": {"qid": qid}}
        handled = graph.value(CALL + "RETURN [hit IN page.results | hit]", **pull)
        assert handled and plain(graph.value(CALL + "RETURN page.results", **pull)) == plain(handled)
        page = graph.value("CALL db.retrieve($request)", **pull)
        assert plain(page["results"]) == plain(handled)
        qid = page["qid"]


@pytest.mark.parametrize(
    "ending",
    [
        "WHERE size(page.results) = 3 RETURN page.results",
        "RETURN DISTINCT page.results",
        "RETURN page.results ORDER BY page.results",
        "RETURN page {.results}.results",
        "WITH page.results AS hits RETURN hits[..3]",
    ],
)
def test_an_expression_always_meets_a_real_list(graph, ending):
    assert len(graph.value(CALL + ending, request={"query": "tea", "n": 3})) == 3


def test_a_replayed_transaction_compares_the_page_that_it_sent(graph):
    graph.run("CREATE (:Counter {n: 0})")
    with graph.session() as session, session.begin_transaction() as transaction:
        page = transaction.run(CALL + "RETURN page", request={"query": "tea", "n": 3}).single()["page"]
        transaction.run("MATCH (c:Counter) SET c.touched = true").consume()
        graph.run("MATCH (c:Counter) SET c.n = 1")
    assert page["returned"] == 3
    assert graph.rows("MATCH (c:Counter) RETURN c.n, c.touched") == [(1, True)]


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "f4", "f8"])
def test_a_typed_vector_is_searched_left_out_of_hits_and_kept_as_it_came(graph, dtype):
    vector = Vector(np.array([-7, 1, 3, 100], dtype))
    node = graph.value("CREATE (n:Typed {embedding: $v, dtype: $d}) RETURN n", v=vector, d=dtype)
    request = {"embedding": vector, "filters": {"dtype": dtype}, "n": 1}
    [hit] = graph.value(CALL + "RETURN page.results", request=request)
    assert (dict(hit["node"]), hit["score"]) == ({"dtype": dtype}, pytest.approx(1))
    assert repr(node["embedding"]) == repr(vector)
    stored = graph.value("MATCH (n:Typed {dtype: $d}) RETURN [n.embedding, properties(n).embedding]", d=dtype)
    assert repr(stored) == repr([vector, vector])


def test_a_replay_gets_the_same_page_whatever_of_its_window_is_in_memory(server):
    graph = server.create_graph()
    graph.run("UNWIND range(1, 1700) AS k CREATE (:Doc {k: k})")
    qid = graph.value(CALL + "RETURN page.qid", request={"mode": "id", "n": 400, "limit": 2000})
    for _ in range(2):  # Slots 400 to 1,424 are now in memory, and the next page ends after those.
        qid = graph.value("WITH 1 AS one " + CALL + "RETURN page.qid", request={"qid": qid})
    with graph.session() as session, session.begin_transaction() as transaction:
        transaction.run(CALL + "RETURN page.results", request={"qid": qid}).data()
        transaction.run("MATCH (d:Doc {k: 1}) SET d.mine = true").consume()
        graph.run("MATCH (d:Doc {k: 1}) SET d.theirs = true")
    assert graph.rows("MATCH (d:Doc {k: 1}) RETURN d.mine, d.theirs") == [(True, True)]
