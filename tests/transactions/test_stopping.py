"""Timeouts, termination, and clients that go away."""

from concurrent.futures import ThreadPoolExecutor

import neo4j
import pytest

from pagebolt.cypher.procedure import Field, Procedure
from support.accounts import create_user, fails_with
from support.server import Graph, InProcessServer, Server
from support.waiting import eventually

ENDLESS = (
    "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b WITH a + b AS c WHERE c < 0 RETURN count(c)"
)
TIMED_OUT = "Neo.ClientError.Transaction.TransactionTimedOutClientConfiguration"
TERMINATED = "Neo.ClientError.Transaction.Terminated"


def tagged(graph, tag):
    return graph.data("SHOW TRANSACTIONS YIELD * WHERE metaData.tag = $tag", tag=tag)


def test_a_timeout_stops_a_statement_and_undoes_it(graph):
    with fails_with(TIMED_OUT):
        graph.run(neo4j.Query("CREATE () WITH 1 AS one " + ENDLESS, timeout=0.05))
    assert graph.value("MATCH (n) RETURN count(n)") == 0


def test_a_running_statement_is_shown_and_terminated_while_others_are_served(graph):
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(graph.run, neo4j.Query(ENDLESS, metadata={"tag": graph.name}, timeout=60))
        [row] = eventually(lambda: [row for row in tagged(graph, graph.name) if row["currentQuery"]])
        assert (row["database"], row["username"], row["currentQuery"]) == (graph.name, "neo4j", ENDLESS)
        assert graph.rows("TERMINATE TRANSACTIONS $id", id=row["transactionId"]) == [
            (row["transactionId"], "neo4j", "Transaction terminated.")
        ]
        with fails_with(TERMINATED):
            running.result()
    assert tagged(graph, graph.name) == []


def test_a_terminated_transaction_cannot_commit(graph):
    with graph.session() as session:
        tx = session.begin_transaction(metadata={"tag": graph.name})
        tx.run("CREATE ()").consume()
        graph.run("TERMINATE TRANSACTION $id", id=tagged(graph, graph.name)[0]["transactionId"])
        with fails_with(TERMINATED):
            tx.commit()
    assert graph.value("MATCH (n) RETURN count(n)") == 0


def test_only_an_admin_sees_or_ends_the_transactions_of_others(server, graph):
    other = server.graph(graph.name, auth=create_user(server, "editor", home=graph.name))
    with graph.session() as session, session.begin_transaction(metadata={"tag": graph.name}) as tx:
        [row] = tagged(graph, graph.name)
        assert tagged(other, graph.name) == []
        [(_, user, message)] = other.rows("TERMINATE TRANSACTION $id", id=row["transactionId"])
        assert (user, message) == (None, "Transaction not found.")
        assert tx.run("RETURN 1").single().value() == 1


def test_a_client_that_vanishes_mid_write_blocks_nobody(server, graph):
    graph.run("CREATE (:Counter {n: 0})")
    driver = server.driver()
    session = Graph(driver, graph.name).session()
    session.begin_transaction(metadata={"tag": graph.name}).run("MATCH (c:Counter) SET c.n = 99").consume()
    driver.close()
    assert graph.value("MATCH (c:Counter) SET c.n = c.n + 1 RETURN c.n") == 1
    eventually(lambda: not tagged(graph, graph.name))


def test_the_server_ends_idle_and_overlong_transactions(tmp_path):
    with Server(tmp_path, idle_transaction_timeout=0.1, transaction_timeout=3) as server:
        graph = server.graph()
        with graph.session() as session:
            tx = session.begin_transaction(metadata={"tag": "idle"})
            tx.run("CREATE ()").consume()
            eventually(lambda: not tagged(graph, "idle"))
            with fails_with("Neo.ClientError.Transaction.TransactionTimedOut", match="idle"):
                tx.commit()
        assert graph.value("MATCH (n) RETURN count(n)") == 0
        server.options["transaction_timeout"] = 0.3
        server.restart()
        with fails_with(TIMED_OUT):
            graph.run(neo4j.Query(ENDLESS, timeout=3600))


def test_many_open_transactions_and_cursors_use_up_nothing_and_survive_a_kill(tmp_path):
    retrieve = "CALL db.retrieve($request) YIELD page"
    with Server(tmp_path) as server:
        graph = server.graph()
        graph.run("CREATE (:Doc {content: 'walrus'}), (:Doc {content: 'walrus'})")
        qids = [graph.value(retrieve, request={"query": "walrus", "n": 1})["qid"] for _ in range(200)]
        many = Graph(server.driver(max_connection_pool_size=200), graph.name)
        sessions = [many.session() for _ in range(200)]
        transactions = [session.begin_transaction() for session in sessions]
        graph.run("CREATE ()")
        assert {tx.run("MATCH (n) RETURN count(n)").single().value() for tx in transactions} == {2}
        server.kill()
        for session in sessions:
            session.close()
        server.restart()
        assert {graph.value(retrieve, request={"qid": qid})["returned"] for qid in qids} == {1}


def test_writers_finish_on_a_crowded_pool_while_one_of_them_is_idle(tmp_path):
    def read():
        for number in range(10):
            graph.run(
                "UNWIND range(1, 20000) AS i WITH sum(i + $number) AS s RETURN s, rand()", number=number
            )

    def write():
        with graph.session() as session:
            session.execute_write(lambda tx: [tx.run(increment).consume() for _ in range(3)])

    increment = "MATCH (c:Counter) SET c.n = c.n + 1"
    with Server(tmp_path, threads=4) as server, ThreadPoolExecutor(20) as pool:
        graph = server.graph()
        graph.run("CREATE (:Counter {n: 0})")
        with graph.session() as idle:
            idle.begin_transaction().run(increment).consume()
            clients = [pool.submit(work) for work in [read] * 16 + [write] * 4]
            assert [client.result() for client in clients] == [None] * 20
        assert graph.value("MATCH (c:Counter) RETURN c.n") == 12


def test_a_fault_is_a_database_error_that_gives_nothing_away(tmp_path, caplog):
    def broken(context, secret):
        raise KeyError(secret)

    procedure = Procedure("test.broken", "Fails.", (Field("secret", "STRING"),), (), broken)
    with InProcessServer(tmp_path, procedures=[procedure]) as server:
        with pytest.raises(neo4j.exceptions.DatabaseError) as caught:
            server.graph().run("CALL test.broken($secret)", secret="hunter2")
        assert "hunter2" not in str(caught.value)
        assert "in broken" in caplog.text
        assert server.graph().value("RETURN 1") == 1
