"""CALL { } IN TRANSACTIONS."""

import neo4j
import pytest

from support.accounts import fails_with

FAILING = (
    "UNWIND [1, 2, 0, 4, 5] AS i CALL (i) { CREATE (n {i: i, x: 1 / i}) RETURN n } IN TRANSACTIONS OF 2 ROWS"
)


def stored(graph):
    return graph.column("MATCH (n) RETURN n.i ORDER BY n.i")


def test_a_failure_keeps_the_batches_before_it(graph):
    with pytest.raises(neo4j.exceptions.ClientError, match="Transactions committed: 1"):
        graph.run(FAILING + " RETURN n")
    assert stored(graph) == [1, 2]


@pytest.mark.parametrize(
    ("on_error", "last"), [("CONTINUE", (5, True, True, None)), ("BREAK", (None, False, False, None))]
)
def test_on_error(graph, on_error, last):
    records, summary = graph.execute(
        f"{FAILING} ON ERROR {on_error} REPORT STATUS AS s RETURN n.i, s.started, s.committed, s.errorMessage"
    )
    failed = (None, True, False, "/ by zero")
    assert list(map(tuple, records)) == [(1, True, True, None), (2, True, True, None), failed, failed, last]
    assert stored(graph) == [1, 2, 5][: 2 + last[1]]
    assert summary.counters.nodes_created == 2 + last[1]


def test_each_batch_sees_the_earlier_ones_and_later_clauses_see_all(graph):
    graph.run("CREATE (:Counter {n: 0})")
    query = """MATCH (c:Counter) UNWIND range(1, 3) AS i
               CALL (c) { SET c.n = c.n + 1 } IN TRANSACTIONS OF 1 ROW
               SET c.done = true RETURN c.n"""
    assert graph.column(query) == [3, 3, 3]
    assert graph.rows("MATCH (c) RETURN c.n, c.done") == [(3, True)]


def test_earlier_clauses_see_no_batch(graph):
    graph.run("CREATE (), ()")
    graph.run("MATCH (a), (b) CALL () { CREATE () } IN TRANSACTIONS OF 1 ROW")
    assert graph.value("MATCH (n) RETURN count(n)") == 6


def test_deleting_in_batches(graph):
    graph.run("UNWIND range(1, 10) AS i CREATE ()-[:R]->()")
    counters = graph.summary("MATCH (n)--() CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 3 ROWS").counters
    assert (counters.nodes_deleted, counters.relationships_deleted) == (20, 10)


def test_it_is_refused_in_an_explicit_transaction(graph):
    with (
        graph.session() as session,
        fails_with("Neo.DatabaseError.Transaction.TransactionStartFailed"),
        session.begin_transaction() as transaction,
    ):
        transaction.run("CALL () { CREATE () } IN TRANSACTIONS").consume()
