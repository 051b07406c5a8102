"""LMDB's limits on map size, readers, writers and keys never reach a client."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from threading import Event

import pytest
from neo4j.exceptions import ClientError

from pagebolt.storage import Store
from pagebolt.values.control import Control
from support.accounts import fails_with
from support.paging import GONE, hits, load, page, refused, values
from support.server import Server
from support.sizes import size
from support.wire import Wire, begin, names, pull, run

DOCUMENTS = [{"k": k, "content": "walrus"} for k in range(9)]
COUNT = "MATCH (n) RETURN count(n)"


def stored_bytes(server):
    return sum(path.stat().st_size for path in server.data.glob("databases/**/data.mdb"))


@pytest.mark.timeout(1800)
def test_readers_finish_after_the_file_has_grown_under_them(tmp_path):
    megabytes = size(usual=32, full=2048)
    with Server(tmp_path) as server, server.graph().session(fetch_size=1) as session:
        graph = server.graph()
        load(graph, DOCUMENTS)
        qid = page(graph, query="walrus", n=3)["qid"]
        reader = session.begin_transaction()
        rows = iter(reader.run("MATCH (n) RETURN n.k"))
        assert next(rows)[0] == 0
        for _ in range(megabytes // 16):
            graph.run("UNWIND range(1, 16) AS i CREATE (:Blob {data: $data})", data=bytes(1 << 20))
        assert stored_bytes(server) > megabytes << 20
        assert [row[0] for row in rows] == list(range(1, 9))
        assert reader.run(COUNT).single().value() == 9
        assert values(hits(graph, qid=qid)) == list(range(3, 9))
        assert graph.value("MATCH (b:Blob) RETURN count(b)") == megabytes


def test_hundreds_of_readers_and_a_kill_use_up_no_slot(tmp_path):
    with Server(tmp_path) as server:
        graph = server.graph()
        load(graph, DOCUMENTS)
        qids = [page(graph, query="walrus", n=3)["qid"] for _ in range(200)]
        for _ in range(2):
            with ExitStack() as readers:
                for qid in qids:
                    reader = readers.enter_context(Wire(server.address()).log_in(server.auth, (5, 8)))
                    replies = reader.ask(begin(), run("MATCH (n) RETURN n.k"), pull(1))
                    assert names(replies) == "SUCCESS SUCCESS RECORD SUCCESS"
                    assert values(page(graph, qid=qid)["results"]) == [3, 4, 5]
                server.kill()
            server.restart()
        graph.run("CREATE ()")
        assert graph.value(COUNT) == 10


def test_a_request_that_reads_many_snapshots_uses_up_no_slot(tmp_path):
    with closing(Store(tmp_path)) as store:
        control = Control()
        control.held = {}
        assert [store.begin(None, control).count_nodes() for _ in range(2000)] == [0] * 2000


@pytest.mark.timeout(1800)
def test_churn_under_a_cursor_costs_its_versions_until_the_history_ends(tmp_path):
    updates = size(usual=300, full=5000)

    def churn(count):
        with graph.session() as session:
            for step in range(count):
                session.run("MATCH (n {k: 8}) SET n.content = $text", text=f"{step:04}" * 1024).consume()

    def first_version_is_kept():
        with suppress(ClientError):
            return graph.run("CALL db.nodeAt($id, $revision)", id=node.element_id, revision=first["revision"])

    with Server(tmp_path) as server:
        graph = server.graph()
        load(graph, DOCUMENTS)
        first, before = page(graph, query="walrus", n=3, ttl=3000), stored_bytes(server)
        churn(updates)
        grown = stored_bytes(server)
        assert grown - before < updates * 4 * 4096  # Up to four pages for each 4 KB version.
        node = hits(graph, qid=first["qid"])[-1]["node"]
        assert node["content"] == "walrus"
        assert first_version_is_kept()

        server.options |= {"history_seconds": 1, "cursor_ttl": 1}
        time.sleep(1)
        server.restart()
        while first_version_is_kept():
            time.sleep(0.05)
        with refused(GONE):
            page(graph, qid=first["qid"])
        churn(updates // 2)
        assert stored_bytes(server) < grown * 1.1


def test_writers_commit_on_a_busy_pool_while_an_idle_one_times_out(tmp_path):
    finished = Event()

    def keep_busy():
        while not finished.is_set():
            graph.run("CALL apoc.util.sleep(20)")

    def write(writer):
        with graph.session() as session, session.begin_transaction() as transaction:
            for _ in range(3):
                transaction.run("CREATE (:Row {writer: $writer})", writer=writer).consume()

    with Server(tmp_path, threads=8, idle_transaction_timeout=3) as server, ThreadPoolExecutor(20) as pool:
        graph = server.graph()
        busy = [pool.submit(keep_busy) for _ in range(16)]
        try:
            with graph.session() as session:
                idle = session.begin_transaction(metadata={"idle": True})
                idle.run("CREATE (:Row {writer: 0})").consume()
                list(pool.map(write, (1, 2, 3)))
                while graph.run("SHOW TRANSACTIONS YIELD metaData WHERE metaData.idle"):
                    time.sleep(0.05)
                with fails_with("Neo.ClientError.Transaction.TransactionTimedOut"):
                    idle.commit()
        finally:
            finished.set()
        for client in busy:
            client.result()
        written = graph.rows("MATCH (n:Row) RETURN n.writer AS writer, count(*) ORDER BY writer")
        assert written == [(1, 3), (2, 3), (3, 3)]


KEYS = ["w" * 600, "w" * 600 + "a", "w" * 600 + "b", "語" * 200, "語" * 199 + "学", ""]


@pytest.mark.parametrize(
    "definition",
    [
        "CREATE INDEX FOR (n:Doc) ON (n.key)",
        "CREATE TEXT INDEX FOR (n:Doc) ON (n.key)",
        "CREATE CONSTRAINT FOR (n:Doc) REQUIRE n.key IS UNIQUE",
        "CREATE CONSTRAINT FOR (n:Doc) REQUIRE (n.key, n.copy) IS UNIQUE",
    ],
)
def test_long_and_empty_indexed_values_are_told_apart(graph, definition):
    graph.run(definition)
    load(graph, [{"key": key, "copy": key} for key in KEYS])
    for key in KEYS:
        assert graph.column("MATCH (n:Doc {key: $key, copy: $key}) RETURN n.key", key=key) == [key]
    assert graph.column("MATCH (n:Doc) WHERE n.key STARTS WITH $key RETURN n.key", key=KEYS[2]) == [KEYS[2]]
    if "UNIQUE" in definition:
        for key in KEYS:
            with fails_with("Neo.ClientError.Schema.ConstraintValidationFailed"):
                load(graph, [{"key": key, "copy": key}])


def test_long_and_empty_texts_and_tenants_are_searched(graph):
    tenants = KEYS[:-1]
    load(graph, [{"k": k, "tenant": key, "content": key, "title": ""} for k, key in enumerate(tenants)])
    for k, key in enumerate(tenants):
        assert values(hits(graph, query=key, tenant=key)) == [k]
