"""Concurrent writers: no update is lost, and a conflict reaches the app only when it has to."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import neo4j
import pytest

from support.accounts import fails_with

OUTDATED = "Neo.TransientError.Transaction.Outdated"
INCREMENT = "MATCH (c:Counter) SET c.n = c.n + 1 RETURN c.n"


def in_parallel(graph, client, clients=8):
    """What each client gives, joined. Each gets its number and a session."""

    def run(number):
        with graph.session() as session:
            return list(client(number, session))

    with ThreadPoolExecutor(clients) as pool:
        return [value for values in pool.map(run, range(clients)) for value in values]


def auto_commit(session):
    return session.run(INCREMENT).single().value()


def managed(session):
    return session.execute_write(lambda tx: tx.run(INCREMENT).single().value())


def locking_first(session):
    def work(tx):
        tx.run("MATCH (c:Counter) SET c.lock = true").consume()
        n = tx.run("MATCH (c:Counter) RETURN c.n").single().value() + 1
        tx.run("MATCH (c:Counter) SET c.n = $n REMOVE c.lock", n=n).consume()
        return n

    return session.execute_write(work)


@pytest.mark.parametrize("ways", [[auto_commit], [managed], [locking_first], [auto_commit, managed]])
def test_eight_clients_increment_one_counter(graph, ways):
    graph.run("CREATE (:Counter {n: 0})")
    seen = in_parallel(graph, lambda number, session: [ways[number % len(ways)](session) for _ in range(25)])
    assert sorted(seen) == list(range(1, 201))
    assert graph.value("MATCH (c:Counter) RETURN c.n") == 200


def test_a_second_writer_waits_its_turn_and_sees_the_first(graph):
    graph.run("CREATE (:Counter {n: 0})")
    with graph.session() as one, graph.session() as two, ThreadPoolExecutor(1) as pool:
        first, second = one.begin_transaction(), two.begin_transaction()
        assert first.run(INCREMENT).single().value() == 1
        waiting = pool.submit(lambda: second.run(INCREMENT).single().value())
        first.commit()
        assert waiting.result() == 2
        second.commit()
    assert graph.value("MATCH (c:Counter) RETURN c.n") == 2


def test_transfers_in_opposite_orders_keep_the_total(graph):
    graph.run("UNWIND range(0, 3) AS id CREATE (:Account {id: id, balance: 100})")

    def transfer(tx, source, target):
        for id, change in ((source, -7), (target, 7)):
            tx.run("MATCH (a:Account {id: $id}) SET a.balance = a.balance + $change", id=id, change=change)

    def client(number, session):
        random = Random(number)
        for _ in range(15):
            pair = random.sample(range(4), 2)
            session.execute_write(transfer, *pair)
            yield pair

    transfers = in_parallel(graph, client, clients=4)
    expected = [
        100 + sum(7 * ((target == id) - (source == id)) for source, target in transfers) for id in range(4)
    ]
    assert graph.column("MATCH (a:Account) RETURN a.balance ORDER BY a.id") == expected


def test_concurrent_merges_under_a_constraint_make_one_node_and_one_relationship(graph):
    graph.run("CREATE CONSTRAINT FOR (k:Key) REQUIRE k.id IS UNIQUE")
    graph.run("CREATE (:Hub)")
    merge = "MATCH (h:Hub) MERGE (k:Key {id: $id}) MERGE (h)-[:HAS]->(k)"
    counters = in_parallel(graph, lambda _, s: [s.run(merge, id=id).consume().counters for id in range(10)])
    assert sum(each.nodes_created for each in counters) == 10
    assert graph.value("MATCH (:Hub)-[r:HAS]->(:Key) RETURN count(r)") == 10


def test_concurrent_schema_commands_all_succeed(graph):
    in_parallel(graph, lambda number, session: session.run(f"CREATE INDEX FOR (n:L{number}) ON (n.p)"))
    assert len(graph.run("SHOW RANGE INDEXES")) == 8


@pytest.fixture
def overtaken(graph):
    """Runs statements in a transaction, lets another client increment the counter, and gives the former."""
    graph.run("CREATE (:Counter {n: 0})")
    with graph.session() as session:

        def begin(*statements):
            tx = session.begin_transaction()
            results = [tx.run(statement).values() for statement in statements]
            graph.run(INCREMENT)  # An idle writer holds nobody up for long.
            return tx, results

        yield begin


def test_a_transaction_is_replayed_if_its_results_stay_the_same(graph, overtaken):
    tx, [[[id]], _] = overtaken("CREATE (l:Log) RETURN elementId(l)", "MATCH (c:Counter) SET c.n = c.n + 10")
    tx.commit()
    assert graph.value("MATCH (c:Counter) RETURN c.n") == 11
    assert graph.column("MATCH (l:Log) RETURN elementId(l)") == [id]


@pytest.mark.parametrize(
    "statements",
    [
        [INCREMENT],
        ["MATCH (c:Counter) SET c.flag = true RETURN c"],
        ["MATCH (c:Counter) RETURN c.n", "MATCH (c:Counter) SET c.n = 1"],
        ["MATCH (c:Counter {n: 0}) SET c.n = 100"],  # No rows, but its counters would differ.
    ],
)
def test_a_transaction_whose_results_would_change_gets_a_transient_error(graph, overtaken, statements):
    tx, _ = overtaken("CREATE (:Log)", *statements)
    with fails_with(OUTDATED) as caught:
        tx.commit()
    assert caught.value.is_retryable()
    assert graph.data("MATCH (n) RETURN properties(n) AS all") == [{"all": {"n": 1}}]


def test_a_stale_read_fails_at_the_write_that_depends_on_it(graph, overtaken):
    tx, _ = overtaken("MATCH (c:Counter) RETURN c.n")
    with pytest.raises(neo4j.exceptions.TransientError):
        tx.run("MATCH (c:Counter) SET c.n = 1").consume()
    assert graph.value("MATCH (c:Counter) RETURN c.n") == 1


def test_the_loser_of_a_unique_value_is_told_so(graph):
    graph.run("CREATE CONSTRAINT FOR (k:Key) REQUIRE k.id IS UNIQUE")
    with graph.session() as session, session.begin_transaction() as tx:
        tx.run("CREATE (:Key {id: 1})").consume()
        graph.run("CREATE (:Key {id: 1})")
        with fails_with("Neo.ClientError.Schema.ConstraintValidationFailed"):
            tx.commit()
    assert graph.value("MATCH (k:Key) RETURN count(k)") == 1


def test_linking_to_a_node_that_is_deleted_meanwhile_leaves_nothing_dangling(graph):
    graph.run("CREATE (:A), (:B)")
    with graph.session() as session, session.begin_transaction() as tx:
        tx.run("MATCH (a:A), (b:B) CREATE (a)-[:R]->(b)").consume()
        graph.run("MATCH (b:B) DELETE b")
        with fails_with(OUTDATED):
            tx.commit()
    assert graph.value("MATCH ()-[r]->() RETURN count(r)") == 0
