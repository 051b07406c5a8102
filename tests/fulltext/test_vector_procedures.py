import neo4j
import numpy as np
import pytest
from neo4j.exceptions import ClientError

NEAREST = "CALL db.index.vector.queryNodes('docs', $k, $vector) YIELD node, score RETURN node.key, score"


@pytest.fixture
def docs(graph):
    graph.run("CALL db.index.vector.createNodeIndex('docs', 'Doc', 'v', 2, 'cosine')")
    graph.run(
        "CREATE (:Doc {key: 1, v: [1, 0], tenant: 'a'}), (:Doc {key: 2, v: [0.0, 2.0], tenant: 'b'}),"
        " (:Doc {key: 3, v: [-1, 0], tenant: 'b'}), (:Doc {key: 4, v: [1, 2, 3]}), (:Other {v: [1, 0]})"
    )
    return graph


def test_scores_are_on_neo4js_scale(docs):
    assert docs.rows(NEAREST, k=2**62, vector=[3, 0]) == [(1, 1.0), (2, 0.5), (3, 0.0)]
    assert docs.rows(NEAREST, k=1, vector=[0, 1]) == [(2, 1.0)]


def test_of_equal_vectors_the_oldest_is_kept_and_comes_last(docs):
    docs.run("UNWIND [5, 6] AS key CREATE (:Doc {key: key, v: [1, 0]})")
    assert [docs.column(NEAREST, k=k, vector=[1, 0]) for k in (1, 2, 4)] == [[1], [5, 1], [6, 5, 1, 2]]


def test_a_scope_applies_before_the_cut(docs):
    scoped = neo4j.Query(NEAREST, metadata={"pagebolt_scope": {"tenant": "b"}})
    assert docs.column(scoped, k=1, vector=[1, 0]) == [2]


def test_a_transaction_gets_its_own_versions_and_none_that_it_deleted(docs):
    with docs.session() as session, session.begin_transaction() as transaction:
        transaction.run("MATCH (a {key: 1}), (b {key: 2}) DELETE a SET b.key = 20")
        assert transaction.run(NEAREST, k=5, vector=[1, 0]).value() == [20, 3]


def test_bad_queries_are_refused(docs):
    for k, vector, reason in [
        (0, [1, 0], "must be positive"),
        (1, [1, 0, 0], "has 3 dimensions, but indexed vectors have 2"),
        (1, [0, 0], "all zeros"),
        *((1, vector, "finite") for vector in (None, "text", [], [1, None], [1e300, 0], [True, False])),
    ]:
        with pytest.raises(ClientError, match=reason) as raised:
            docs.run(NEAREST, k=k, vector=vector)
        assert raised.value.code == "Neo.ClientError.Procedure.ProcedureCallFailed"


def test_the_setters_store_float32_and_pass_rows_through(graph):
    graph.run("CREATE VECTOR INDEX docs FOR (n:Doc) ON n.v")
    stored = graph.rows(
        """UNWIND [1, 2] AS key CREATE (n:Doc {key: key})-[r:R]->(m)
        WITH n, r, m CALL db.create.setNodeVectorProperty(n, 'v', [0.1, n.key])
        CALL db.create.setRelationshipVectorProperty(r, 'v', [2])
        CALL db.create.setVectorProperty(m, 'v', [3]) YIELD node
        RETURN n.v, r.v, node.v"""
    )
    assert stored == [([float(np.float32(0.1)), key], [2.0], [3.0]) for key in (1.0, 2.0)]
    assert graph.column(NEAREST, k=5, vector=[0, 1]) == [2, 1]
    with pytest.raises(ClientError, match="finite"):
        graph.run("MATCH (n:Doc) CALL db.create.setNodeVectorProperty(n, 'v', ['a'])")
