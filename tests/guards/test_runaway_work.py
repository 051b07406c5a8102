"""A request that would take all memory or time gets an error, on a server that the system caps at 1.5 GiB."""

import time

import neo4j
import psutil
import pytest
from guards.background import running

from support.accounts import ARGUMENT_ERROR, fails_with
from support.protocols import http_client
from support.server import Server

TOO_LARGE = "Neo.ClientError.General.TransactionOutOfMemoryError"
TOO_DEEP = "Neo.ClientError.Statement.UnsupportedOperation"
SERVER_FULL = "Neo.TransientError.General.MemoryPoolOutOfMemoryError"
TIMED_OUT = "Neo.ClientError.Transaction.TransactionTimedOutClientConfiguration"

SELF_SHARING = {
    "list": "reduce(a = [], i IN range(1, 60) | [a, a])",
    "map": "reduce(a = {}, i IN range(1, 60) | {l: a, r: a})",
}
DEEP = "reduce(a = [], i IN range(1, 20000) | [a])"
MEGABYTE = "reduce(s = 'x', i IN range(1, 20) | s + s)"
ENDLESS_SUM = "UNWIND range(1, 1000000000000) AS i RETURN sum(size(toString(i)))"

USES = [
    "RETURN v = v",
    "RETURN [v] < [v]",
    "RETURN v IN [v]",
    "UNWIND [1, 2] AS i RETURN [1] IN [v, 1, 2, 3, 4, 5, 6, 7, 8]",
    "RETURN count(DISTINCT v)",
    "WITH v, count(*) AS c RETURN c",
    "UNWIND [v, v] AS w WITH w ORDER BY w RETURN count(*)",
    "RETURN max(v) IS NULL",
    "RETURN valueType([v])",
    "RETURN apoc.coll.flatten([v], true)",
    "RETURN size(apoc.coll.toSet([v]))",
    "CALL tx.setMetaData({v: v}) RETURN 1",
    "CALL db.retrieve({query: 'a', where: '$v IS NULL', params: {v: v}}) YIELD page RETURN 1",
    "CALL apoc.merge.node(['A'], {v: v}) YIELD node RETURN 1",
]


class CappedServer(Server):
    def _command(self):
        return ["sh", "-c", f'ulimit -d {1536 * 1024} && exec "$@"', "sh", *super()._command()]


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    limits = {"max_memory": 250, "max_write_bytes": 10**7, "max_writes": 2000}
    with CappedServer(tmp_path_factory.mktemp("capped"), **limits) as server:
        yield server
        assert "Traceback" not in server.log


@pytest.fixture
def graph(capped):
    """A bystander's transaction is open throughout, and must still commit."""
    graph = capped.graph()
    with graph.session() as session, session.begin_transaction() as bystander:
        bystander.run("MERGE (n:Bystander) SET n.seen = rand()").consume()
        yield graph
        bystander.commit()


@pytest.mark.parametrize("use", USES)
def test_a_value_that_is_endless_or_bottomless_when_written_out(graph, use):
    for value in SELF_SHARING.values():
        with fails_with(TOO_LARGE, "Written out in full"):
            graph.run(f"WITH {value} AS v {use}")
    with fails_with(TOO_DEEP, "nested too deeply"):
        graph.run(f"WITH {DEEP} AS v {use}")


@pytest.mark.parametrize("value", [*SELF_SHARING.values(), DEEP])
def test_such_a_value_is_neither_stored_nor_sent(capped, graph, value):
    queries = [f"CREATE ({{v: {value}}})", f"MERGE (:A {{v: {value}}})"]
    queries += [f"RETURN {value}"] * 2  # The second time, the result cache weighs it.
    with http_client(capped) as http:
        for query in (*queries, f"CREATE (n) RETURN n, {value}"):
            with pytest.raises(neo4j.exceptions.Neo4jError) as caught:
                graph.run(query)
            assert caught.value.code.startswith("Neo.ClientError")
            assert http.post("/db/neo4j/query/v2", json={"statement": query}).status_code == 400


def test_rows_that_are_read_ahead_count_and_are_given_back(capped, graph):
    with fails_with(SERVER_FULL, "--max-memory"):
        graph.run("UNWIND range(1, 1000) AS i RETURN range(1, 1000000)")
    while (memory := psutil.Process(capped.process.pid).memory_info()).rss - memory.shared > 200 << 20:
        time.sleep(0.02)  # The test's own time limit fails it if that never comes.


@pytest.mark.parametrize(
    "query",
    [
        "RETURN reduce(a = [], i IN range(1, 1000000000000) | [a, range(1, 900)]) IS NULL",
        f"WITH {MEGABYTE} AS s RETURN reduce(a = [], i IN range(1, 100000) | [a, toUpper(s)]) IS NULL",
        "WITH range(1, 1000000) AS l RETURN size([" + ", ".join(["l[1..]", "reverse(l)"] * 200) + "])",
        f"WITH {MEGABYTE} AS s UNWIND range(1, 100000) AS i RETURN collect(s + i)[0]",
        f"WITH {MEGABYTE} AS s RETURN [i IN range(1, 1000) | s]",
        f"WITH {MEGABYTE} AS s WITH replace('xxxxxxxx', 'x', s) AS s RETURN [{'s, 1, ' * 60} s]",
    ],
    ids=[
        "small pieces",
        "strings",
        "no loop",
        "below --query-memory",
        "sent",
        "sent mixed",
    ],
)
def test_memory_that_no_estimate_counts(graph, query):
    with fails_with(SERVER_FULL, "--max-memory"):
        graph.run(query)


def test_requests_that_run_beside_a_runaway_are_not_stopped_in_its_place(graph):
    """They have run for longer, and so through all of the growth."""
    with running(graph, "CALL apoc.util.sleep(1000000)", ENDLESS_SUM):
        graph.run("CALL apoc.util.sleep(200)")
        with fails_with(SERVER_FULL, "--max-memory"):
            graph.run(f"WITH {MEGABYTE} AS s UNWIND range(1, 100000) AS i RETURN collect(s + i)[0]")


def test_an_allocation_that_the_system_refuses_is_the_callers_error(sandbox, monkeypatch):
    monkeypatch.setattr("pagebolt.cypher.functions.lists.check_list_size", lambda size: None)
    assert sandbox.run("RETURN size(range(1, 1000000000000000))") is None


@pytest.mark.parametrize(
    "writes",
    [
        "UNWIND range(1, 100000) AS i CREATE (:Big {text: s})",
        "CREATE (:Big {texts: [i IN range(1, 100000) | s]})",
        "CREATE (n:Big) FOREACH (i IN range(1, 100000) | SET n['key' + i] = s)",
        "UNWIND range(1, 100000) AS i CREATE (:Big:$(s))",
        "CREATE (n:Big) FOREACH (i IN range(1, 100000) | CREATE (n)-[:R {text: s}]->(n))",
    ],
)
def test_a_transaction_is_limited_in_bytes(graph, writes):
    with fails_with(TOO_LARGE, "10,000,000 bytes"):
        graph.run(f"WITH {MEGABYTE} AS s {writes}")
    assert graph.value("MATCH (n:Big) RETURN count(n)") == 0


def test_a_transaction_is_limited_in_nodes_and_relationships(graph):
    with fails_with(TOO_LARGE, "2,000 nodes and relationships"):
        graph.run("UNWIND range(1, 1000000000000) AS i CREATE (:Many)-[:R]->(:Many)")
    graph.run("UNWIND range(1, 1000) AS i CREATE (n:Many)-[:R]->(n)")
    assert graph.value("MATCH (n:Many) RETURN count(n)") == 1000


def test_only_the_last_version_of_a_node_counts(graph):
    graph.run(f"CREATE (n:Kept {{text: {MEGABYTE}}}) FOREACH (i IN range(1, 50) | SET n.turn = i)")
    assert graph.value("MATCH (n:Kept) RETURN n.turn") == 50


@pytest.mark.parametrize(
    "expression",
    [
        f"split({MEGABYTE}, [i IN range(1, 100000) | toString(i)])",
        f"btrim({MEGABYTE}, $alphabet)",
        "normalize($marks)",
        "$marks IS NORMALIZED",
    ],
)
def test_a_quadratic_step_that_would_hold_the_interpreter(graph, expression):
    alphabet, marks = "".join(map(chr, range(0x4E00, 0x9000))), "\u0301" * 100_000 + "\u0316" * 100_000
    with fails_with(ARGUMENT_ERROR):
        graph.run(f"RETURN {expression}", alphabet=alphabet, marks=marks)


@pytest.mark.parametrize(
    "query",
    [
        "WITH range(1, 500000) AS l UNWIND range(1, 90) AS i RETURN count(l = l)",
        "WITH 1 AS x RETURN " + " + ".join(["x"] * 100_000),
    ],
    ids=["few long steps", "compiling"],
)
def test_a_timeout_is_heard_outside_loops(graph, query):
    with fails_with(TIMED_OUT):
        graph.run(neo4j.Query(query, timeout=0.05))


def test_a_cross_product_ends_at_the_servers_limit_but_an_import_does_not(tmp_path):
    with Server(tmp_path, query_timeout=0.2) as server:
        graph = server.graph()
        graph.run("UNWIND range(1, 300) AS i CREATE ({i: i})")
        with fails_with("Neo.ClientError.Transaction.TransactionTimedOut", "--query-timeout"):
            graph.run("MATCH (a), (b), (c), (d), (e) RETURN sum(a.i + b.i + c.i + d.i + e.i)")
        graph.run("CALL () { CALL apoc.util.sleep(1300) CREATE (:Slow) } IN TRANSACTIONS")
        assert graph.value("MATCH (n:Slow) RETURN count(n)") == 1
