"""What a transaction and its open results see."""

import neo4j
import pytest

from support.accounts import fails_with

COUNT = "MATCH (n) RETURN count(n)"


def test_a_transaction_reads_its_snapshot_and_its_own_writes(graph):
    with graph.session() as session, session.begin_transaction() as tx:
        assert tx.run(COUNT).single().value() == 0
        graph.run("CREATE (:Theirs)")
        tx.run("CREATE (:Mine)")
        assert tx.run("MATCH (n) RETURN labels(n)").value() == [["Mine"]]
        assert graph.column("MATCH (n) RETURN labels(n)") == [["Theirs"]]
    assert graph.value(COUNT) == 2


def test_a_failed_transaction_leaves_nothing_for_match_or_search(graph):
    def work(tx):
        tx.run("CREATE (:Doc {content: 'walrus', embedding: [1.0, 0.0]})").consume()
        tx.run("RETURN 1 / 0").consume()

    with graph.session() as session, fails_with("Neo.ClientError.Statement.ArithmeticError"):
        session.execute_write(work)
    assert graph.value(COUNT) == 0
    for request in ({"query": "walrus"}, {"embedding": [1.0, 0.0]}):
        assert graph.run("CALL db.retrieve($request) YIELD node", request=request) == []


def test_an_acknowledged_write_is_seen_at_once_by_a_new_session(graph):
    def look(tx, word):
        found = tx.run("MATCH (d:Doc {content: $word}) RETURN count(d)", word=word).single().value()
        page = tx.run("CALL db.retrieve({query: $word, n: 5}) YIELD page", word=word).single().value()
        return found, page["returned"]

    for number in range(100):
        graph.run("CREATE (:Doc {content: $word})", word=f"word{number}")
        with graph.session() as session:
            assert session.execute_read(look, f"word{number}") == (1, 1)


def test_open_results_are_read_alternately(graph):
    with graph.session(fetch_size=1) as session, session.begin_transaction() as tx:
        first, second = iter(tx.run("UNWIND [1, 2, 3] AS x RETURN x")), iter(tx.run("RETURN 9"))
        assert [next(result)[0] for result in (first, second, first, first)] == [1, 9, 2, 3]


def test_an_open_result_is_not_disturbed_by_later_writes_of_its_transaction(graph):
    graph.run("UNWIND range(1, 3000) AS i CREATE (:N {i: i})")
    with graph.session(fetch_size=10) as session, session.begin_transaction() as tx:
        tx.run("MATCH (n:N {i: 3000}) SET n.i = 0").consume()
        reading = tx.run("MATCH (n:N) RETURN n.i")
        reading.peek()
        tx.run("MATCH (n:N) WHERE n.i % 2 = 0 DELETE n").consume()
        tx.run("MATCH (n:N) SET n.i = -1 CREATE (:N {i: -2})").consume()
        assert sorted(reading.value()) == list(range(3000))


@pytest.mark.parametrize("rows", [999, 1000, 1001, 1002, 2001, 12_345])
@pytest.mark.parametrize("fetch_size", [7, 1000, -1])
def test_a_long_result_arrives_whole(graph, rows, fetch_size):
    with graph.session(fetch_size=fetch_size) as session:
        assert session.run("UNWIND range(1, $n) AS i RETURN i", n=rows).value() == list(range(1, rows + 1))


@pytest.mark.parametrize("good", [3, 1001, 2500])
def test_rows_before_an_error_arrive_before_it(graph, good):
    seen = []
    with graph.session() as session, fails_with("Neo.ClientError.Statement.ArithmeticError"):
        for record in session.run("UNWIND range($good, 0, -1) AS i RETURN i, 1 / i", good=good):
            seen.append(record["i"])
    assert seen == list(range(good, 0, -1))


def test_read_mode_refuses_writes_but_explains_them(graph):
    with graph.session(default_access_mode=neo4j.READ_ACCESS) as session:
        for statement in ("CREATE ()", "CREATE INDEX FOR (n:L) ON (n.p)", "CREATE ROLE never"):
            with fails_with("Neo.ClientError.Statement.AccessMode"):
                session.run(statement).consume()
        assert session.run("EXPLAIN CREATE ()").consume().query_type == "w"
    assert graph.value(COUNT) == 0


def test_bookmarks_carry_across_sessions_and_databases(server, graph):
    with graph.session() as session:
        session.run("CREATE ()").consume()
        bookmarks = session.last_bookmarks()
    with graph.session(bookmarks=bookmarks) as session:
        assert session.run(COUNT).single().value() == 1
    with server.graph().session(bookmarks=bookmarks) as session:
        assert session.run("RETURN 1").single().value() == 1


def test_a_bookmark_that_was_never_issued_is_refused(graph):
    with graph.session() as session:
        session.run("CREATE ()").consume()
        [real] = session.last_bookmarks().raw_values
    for bookmark, code in [
        ("FB:nonsense", "Neo.ClientError.Transaction.InvalidBookmark"),
        (real + "000", "Neo.TransientError.Transaction.BookmarkTimeout"),
    ]:
        with (
            graph.session(bookmarks=neo4j.Bookmarks.from_raw_values([bookmark])) as session,
            fails_with(code),
        ):
            session.run("RETURN 1").consume()


def test_use_chooses_the_database(server, graph):
    server.graph().run(f"USE {graph.name} CREATE (:Here)")
    assert graph.value(COUNT) == 1
    with graph.session() as session:
        tx = session.begin_transaction()
        tx.run("CREATE ()").consume()
        with fails_with("Neo.ClientError.Statement.UnsupportedOperation", match="one database"):
            tx.run("USE neo4j RETURN 1").consume()


def test_batches_commit_as_they_go(graph):
    with fails_with("Neo.ClientError.Statement.ArithmeticError"):
        graph.run(
            "UNWIND [1, 2, 3, 4, 5, 0] AS i CALL (i) { CREATE ({q: 60 / i}) } IN TRANSACTIONS OF 2 ROWS"
        )
    assert graph.column("MATCH (n) RETURN n.q ORDER BY n.q") == [15, 20, 30, 60]


def test_batches_need_an_auto_commit_transaction(graph):
    with (
        graph.session() as session,
        fails_with(
            "Neo.DatabaseError.Transaction.TransactionStartFailed", match="in an implicit transaction"
        ),
    ):
        session.begin_transaction().run("CALL () { CREATE () } IN TRANSACTIONS").consume()


def test_a_cached_result_follows_writes_and_parameter_types(graph):
    for expected in range(3):
        assert [graph.value(COUNT) for _ in range(3)] == [expected] * 3
        graph.run("CREATE ()")
    for value in (1, 1, 1.0, 1.0, True, True):
        assert type(graph.value("RETURN $value", value=value)) is type(value)
