"""What is done through one worker holds on the other."""

import random
import re
import socket
import time
from base64 import urlsafe_b64decode
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import httpx
import neo4j
import pytest
from transactions.test_stopping import ENDLESS

from pagebolt.server.accounts import logins
from pagebolt.server.accounts.errors import TooManyLogins
from pagebolt.storage.environment import open_environment
from pagebolt.storage.tables import MAP_SIZE
from support.accounts import UNAUTHORIZED, create_user, fails_with
from support.paging import GONE, load, page, refused, values
from support.protocols import http_client, retriever, walk
from support.server import Graph
from support.waiting import eventually
from support.workers import connection_of

RATE_LIMIT = "Neo.ClientError.Security.AuthenticationRateLimit"
INCREMENT = "MATCH (c:Counter) SET c.n = c.n + 1 RETURN c.n"


def walruses(graph, size, **properties):
    load(graph, [{"k": k, "body": "walrus", **properties} for k in range(size)])


def test_the_sessions_of_a_test_go_to_each_worker_in_turn(server, graph):
    numbers = [connection_of(graph.driver)[0] for _ in range(6)]
    assert numbers in ([1, 2] * 3, [2, 1] * 3)


def test_caches_follow_the_other_workers_commits(pair):
    one, other = pair
    total = "MATCH (n:N) RETURN sum(n.k)"
    one.run("UNWIND range(1, 1000) AS k CREATE (:N {k: 1, body: 'walrus'})")
    for k in (1, 2, 3):
        assert [other.value(total) for _ in range(3)] == [1000 * k] * 3
        assert values(page(other, query="walrus", n=2)["results"]) == [k, k]
        one.run("MATCH (n:N) SET n.k = n.k + 1")
    other.run("MERGE (:Key {id: 1})")
    one.run("CREATE CONSTRAINT FOR (k:Key) REQUIRE k.id IS UNIQUE")
    assert "IndexSeek" in str(other.summary("EXPLAIN MERGE (:Key {id: 1})").plan)
    with fails_with("Neo.ClientError.Schema.ConstraintValidationFailed"):
        other.run("CREATE (:Key {id: 1})")


def test_clearing_the_caches_clears_every_workers(pair):
    one, other = pair
    one.run("CALL db.clearQueryCaches()")
    for number in range(10):
        other.run(f"RETURN {number} AS x{number}")
    cleared = [int(one.value("CALL db.clearQueryCaches()").split()[-2]) for _ in range(2)]
    assert cleared[0] - cleared[1] == 10


def test_ids_rise_in_the_order_of_creation_and_few_are_skipped(pair):
    chance, made = random.Random(1), []
    for turn in range(40):
        size = chance.choice([1, 1, 3, 40, 3000])
        made += pair[turn % 2].column("UNWIND range(1, $n) AS i CREATE (n) RETURN id(n)", n=size)
    assert made == sorted(set(made))
    assert made[-1] < len(made) * 17 / 16


def test_loads_on_both_workers_at_once_get_distinct_ids(pair):
    def create(graph):
        statement = "UNWIND range(1, 2000) AS i CREATE (n)-[r:R]->(n) RETURN [id(n), id(r)]"
        return [ids for _ in range(3) for ids in graph.column(statement)]

    with ThreadPoolExecutor(4) as pool:
        nodes, relationships = zip(*(ids for made in pool.map(create, pair * 2) for ids in made))
    assert len(set(nodes)) == len(set(relationships)) == pair[0].value("MATCH (n) RETURN count(n)") == 24_000


def test_writers_on_both_workers_take_turns_instead_of_failing(pair):
    def increment(graph):
        with graph.session() as session, session.begin_transaction() as tx:  # Never retried.
            return tx.run(INCREMENT).single().value()

    pair[0].run("CREATE (:Counter {n: 0})")
    with ThreadPoolExecutor(2) as pool:
        seen = pool.map(lambda graph: [increment(graph) for _ in range(30)], pair)
        assert sorted(n for some in seen for n in some) == list(range(1, 61))


def test_a_cursor_goes_from_worker_to_worker_until_one_discards_it(pair):
    walruses(pair[0], 1500)
    pages = [page(pair[0], query="walrus", n=100)]
    while pages[-1]["has_more"]:
        pages.append(page(pair[len(pages) % 2], qid=pages[-1]["qid"]))
    assert [k for one in pages for k in values(one["results"])] == list(range(1500))
    page(pair[1], qid=pages[0]["qid"], discard=True)
    with refused(GONE):
        page(pair[0], qid=pages[3]["qid"])


@pytest.mark.parametrize("protocol", ["http", "grpc"])
def test_the_other_listeners_reach_both_workers(server, graph, protocol):
    walruses(graph, 40)
    workers = server.processes()
    with ExitStack() as connections:
        for _ in range(40):  # The system deals gRPC's connections by a hash.
            connections.enter_context(socket.create_connection(server.address(protocol)))
        port = server.address(protocol)[1]
        for worker in workers:
            eventually(lambda w=worker: any(c.raddr and c.laddr.port == port for c in w.net_connections()))
    hits = walk(retriever(server, protocol, graph.name), query="walrus", n=5)
    assert [hit["node"]["properties"]["k"] for hit in hits] == list(range(40))


def test_a_quota_counts_the_cursors_of_both(pair):
    walruses(pair[0], 3, tenant="acme")
    for turn in range(5):
        page(pair[turn % 2], query="walrus", n=1, tenant="acme")
    for graph in pair:
        with refused("Neo.ClientError.Request.CursorQuotaExceeded"):
            page(graph, query="walrus", n=1, tenant="acme")


def test_a_key_that_one_worker_makes_is_used_by_both(pair):
    def key_of(qid):
        return urlsafe_b64decode(qid)[1:5]

    walruses(pair[0], 3)
    qids = [page(pair[0], query="walrus", n=1)["qid"]]
    for rotating, other in (pair, pair[::-1]):
        rotating.run("CALL dbms.rotateCursorKey()")
        qids.append(page(rotating, query="walrus", n=1)["qid"])
        assert [values(page(other, qid=qid)["results"]) for qid in qids] == [[1]] * len(qids)
        rotating.run("CALL dbms.rotateCursorKey()")
        assert key_of(page(other, query="walrus", n=1)["qid"]) > key_of(qids[-1])


def test_a_graph_is_built_once_and_its_vectors_are_mapped_by_both(server, pair):
    def mapped(process):
        """The checkpoints' files, less those that have been replaced."""
        return set(re.findall(rf"{folder}/\S+$", Path(f"/proc/{process.pid}/maps").read_text(), re.MULTILINE))

    one, other = pair
    chance = random.Random(2)
    rows = [{"k": k, "embedding": [chance.gauss(0, 1) for _ in range(8)]} for k in range(2500)]
    folder = server.data / "databases" / one.value(f"SHOW DATABASE {one.name} YIELD databaseID") / "search"
    for start in (0, 2500):  # The second time, the other worker has an older copy in use.
        load(one, [row | {"k": start + row["k"]} for row in rows])
        page(one, embedding=rows[0]["embedding"], limit=5)
        other.run("CALL db.awaitIndexes()")
        found = [page(graph, embedding=rows[7]["embedding"], limit=5, n=1) for graph in pair]
        assert [(each["approximate"], values(each["results"])) for each in found] == [(True, [7])] * 2
        eventually(lambda: set.intersection(*map(mapped, server.processes())))


def test_a_dropped_database_ends_on_both_and_leaves_no_files(server, pair):
    one, other = pair
    walruses(one, 3)
    id = one.value(f"SHOW DATABASE {one.name} YIELD databaseID")
    with other.session() as session:
        tx = session.begin_transaction()
        tx.run("CREATE ()").consume()
        Graph(one.driver, "system").run("DROP DATABASE $name", name=one.name)
        assert one.name not in server.system.column("SHOW TRANSACTIONS YIELD database")
        with fails_with("Neo.ClientError.Database.DatabaseNotFound"):
            tx.commit()
    eventually(lambda: not (server.data / "databases" / id).exists())
    assert not [each for worker in server.processes() for each in worker.open_files() if id in each.path]
    assert "Traceback" not in server.log


def test_a_first_use_that_waits_for_a_long_commit_holds_up_no_other_database(server, graph):
    fresh = server.create_graph().name
    one, other = server.graph_on_each(graph.name)
    id = one.value(f"SHOW DATABASE {one.name} YIELD databaseID")
    store = open_environment(server.data / "databases" / id / "store", MAP_SIZE, subdir=True)
    with store, ThreadPoolExecutor(1) as pool:
        with store.begin(write=True):
            waiting = pool.submit(other.value, "RETURN 1")
            assert not wait([waiting], 0.3).done
            assert Graph(one.driver, fresh).value("RETURN 2") == 2
        assert waiting.result() == 1


def test_transactions_are_shown_and_terminated_across_workers(pair):
    one, other = pair
    with one.session() as first, other.session() as second:
        transactions = [each.begin_transaction(metadata={"tag": one.name}) for each in (first, second)]
        shown = "SHOW TRANSACTIONS YIELD * WHERE metaData.tag = $tag RETURN transactionId"
        ids = transactions[0].run(shown, tag=one.name).value()
        assert len(set(ids)) == 2
        ended = transactions[0].run("TERMINATE TRANSACTION $id", id=ids[1]).single()
        assert ended["message"] == "Transaction terminated."
        with fails_with("Neo.ClientError.Transaction.Terminated"):
            transactions[1].run("RETURN 1").consume()


@pytest.fixture
def http_pair(server, graph):
    """A client on each worker, and a transaction that the first has begun."""
    base, clients = f"/db/{graph.name}/query/v2/tx", {}
    with ExitStack() as opened:
        while len(clients) < 2:
            client = opened.enter_context(http_client(server))
            id = client.post(base, json={}).json()["transaction"]["id"]
            clients.setdefault(id.partition("-")[0], (client, f"{base}/{id}"))
        (one, path), (other, _) = clients.values()
        yield one, other, path


def test_an_http_transaction_continues_through_any_worker(server, graph, http_pair):
    one, other, path = http_pair
    assert other.post(path, json={"statement": "CREATE (:A)"}).status_code == 202
    seen = one.post(path, json={"statement": "MATCH (a:A) RETURN count(a)"})
    assert (seen.json()["data"]["values"], graph.value("MATCH (a:A) RETURN count(a)")) == ([[1]], 0)
    stranger = create_user(server, "admin")
    assert other.post(path + "/commit", json={}, auth=stranger).status_code == 404
    assert other.post(path + "/commit", json={}).json()["bookmarks"]
    assert graph.value("MATCH (a:A) RETURN count(a)") == 1
    assert [client.post(path, json={}).status_code for client in (one, other)] == [404, 404]


def test_a_relayed_statement_stops_when_its_client_goes(graph, http_pair):
    _, other, path = http_pair
    with ThreadPoolExecutor(1) as pool, pytest.raises(httpx.TimeoutException):
        posting = pool.submit(other.post, path, json={"statement": ENDLESS}, timeout=1)
        eventually(lambda: posting.done() or ENDLESS in graph.column("SHOW TRANSACTIONS YIELD currentQuery"))
        posting.result()
    eventually(lambda: ENDLESS not in graph.column("SHOW TRANSACTIONS YIELD currentQuery"))


def test_a_revocation_reaches_open_connections_on_both(server, pair):
    auth = create_user(server, "reader", home=pair[0].name)
    graphs = [Graph(driver, pair[0].name) for driver in server.driver_for_each(auth)]
    assert [graph.value("MATCH (n) RETURN count(n)") for graph in graphs] == [0, 0]
    server.system.run("DROP USER $name", name=auth[0])
    for graph in graphs:
        with fails_with(UNAUTHORIZED):
            graph.run("MATCH (n) RETURN count(n)")


def test_failed_logins_are_counted_together(server):
    def refusal(password):
        with server.driver((name, password)) as driver, pytest.raises(neo4j.exceptions.Neo4jError) as caught:
            driver.verify_connectivity()
        return caught.value.code

    name, password = create_user(server)
    # Five are free, and one more each second. Counted apart, the first ten would be.
    started = time.monotonic()
    free = next(number for number in count() if refusal(f"guess {number}") == RATE_LIMIT)
    assert 5 <= free <= 5 + time.monotonic() - started
    server.driver((name, password)).verify_connectivity()


def test_a_remembered_password_is_no_way_round_the_count():
    stored, judge = logins.hash_password("right"), logins.Logins()
    gate = logins.DelegatedLogins(lambda *attempt: (judge.attempt(*attempt) or bool)())
    gate.attempt("ann", "right", stored, "owner")()
    with pytest.raises(TooManyLogins):
        for number in range(100):
            judge.attempt("ann", f"guess {number}", stored, "stranger")
    for password in ("another guess", "right"):
        with pytest.raises(TooManyLogins):
            gate.attempt("ann", password, stored, "stranger")()
    assert gate.attempt("ann", "right", stored, "owner") is None
