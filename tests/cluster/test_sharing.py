"""What three healthy servers have in common. Each call of `graph` goes to the next of them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count
from random import Random
from threading import Event

import neo4j

from support.accounts import FORBIDDEN, create_user, fails_with
from support.cluster import routes
from support.paging import hits, load, page, values
from support.protocols import http_client
from support.server import Graph
from support.waiting import eventually


def thrice(call, *arguments, **keywords):
    return [call(*arguments, **keywords) for _ in range(3)]


def test_ids_are_the_same_everywhere_and_rise_in_the_order_of_creation(graph):
    for k in range(30):
        graph.run("CREATE ({k: $k})", k=k)
    seen = thrice(graph.rows, "MATCH (n) RETURN n.k, id(n), elementId(n) ORDER BY id(n)")
    assert seen[0] == seen[1] == seen[2]
    assert [k for k, _, _ in seen[0]] == list(range(30))
    assert seen[0][-1][1] < 100  # Search indexes keep arrays by id.


def test_a_commit_larger_than_a_message_gets_through_a_stream_of_small_ones(graph):
    done, blob = Event(), Random(1).randbytes(3 << 20)

    def write_on(_):
        with graph.session() as session:
            for written in count():
                if done.is_set():
                    return written
                session.run("CREATE (:Small {k: 1})").consume()

    with ThreadPoolExecutor(3) as pool:
        writers = pool.map(write_on, range(3))
        try:
            graph.run("CREATE (:Large {blob: $blob})", blob=blob)
            graph.run("CREATE INDEX FOR (s:Small) ON (s.k)")
        finally:
            done.set()
        written = sum(writers)
    assert thrice(graph.value, "MATCH (n:Large) RETURN n.blob") == [blob] * 3
    assert (
        thrice(graph.value, "MATCH (s:Small) USING INDEX s:Small(k) WHERE s.k = 1 RETURN count(s)")
        == [written] * 3
    )


def test_a_stream_goes_round_the_servers_and_outlasts_a_change_of_key(server, graph):
    load(graph, [{"k": k, "content": "same"} for k in range(1300)])
    first = page(graph, query="same", n=100, limit=10)
    graph.run("MATCH (n) WHERE n.k % 2 = 0 SET n.content = 'other'")
    server.system.run("CALL dbms.rotateCursorKey()")
    again = {each["page_qid"] for each in thrice(page, graph, qid=first["page_qid"])}
    assert len(again) == 1 and first["page_qid"] not in again
    assert values(first["results"] + hits(graph, qid=first["qid"])) == list(range(1300))


def test_a_quota_counts_the_cursors_of_all_servers_even_when_they_race(graph):
    load(graph, [{"content": "same", "tenant": "a"}] * 3)

    def start(_):
        try:
            return page(graph, query="same", n=1, tenant="a")["qid"]
        except neo4j.exceptions.ClientError as error:
            assert error.code == "Neo.ClientError.Request.CursorQuotaExceeded"

    with ThreadPoolExecutor(12) as pool:
        qids = [qid for qid in pool.map(start, range(12)) if qid]
    assert len(qids) == 5
    eventually(lambda: thrice(graph.value, "CALL db.cursors() YIELD mode RETURN count(*)") == [5] * 3)
    page(graph, qid=qids[0], discard=True, tenant="a")
    assert [bool(start(None)) for _ in range(3)] == [True, False, False]


def test_a_revocation_holds_everywhere_once_it_is_acknowledged(server, graph):
    name, password = create_user(server, "editor", home=graph.name)
    theirs = thrice(server.graph, graph.name, auth=(name, password))
    for each in theirs:
        each.run("CREATE ()")
    server.system.run("REVOKE ROLE editor FROM $name", name=name)
    for each in theirs:
        with fails_with(FORBIDDEN):
            each.run("CREATE ()")


def test_a_routing_driver_uses_every_server(server, graph):
    eventually(lambda: [len(each) for each in thrice(routes, server)] == [3] * 3)
    routed, used = Graph(server.driver(uri=server.routing_uri), graph.name), set()
    for written in count(1):
        used.add(routed.summary("CREATE ()").server.address)
        assert routed.value("MATCH (n) RETURN count(n)") == written
        if len(used) == 3:
            break
    assert sorted(map(str, used)) == routes(server)


def test_a_transaction_is_terminated_from_another_server_and_no_other_is(graph):
    with ExitStack() as stack:
        sessions = [stack.enter_context(session) for session in thrice(graph.session)]
        transactions = [each.begin_transaction(metadata={"place": n}) for n, each in enumerate(sessions)]
        ids = graph.column(
            "SHOW TRANSACTIONS YIELD * WHERE metaData.place >= 0 RETURN transactionId ORDER BY metaData.place"
        )
        assert len({int(id.rpartition("-")[2]) // 10**12 for id in ids}) == 3
        graph.run("TERMINATE TRANSACTION $id", id=ids[2])
        assert [each.run("RETURN 1").value() for each in transactions[:2]] == [[1], [1]]
        with fails_with("Neo.ClientError.Transaction.Terminated"):
            transactions[2].run("RETURN 1").consume()


def test_a_transaction_over_http_needs_no_affinity(server, graph):
    def post(path, statement, **parameters):
        with http_client(server) as http:
            body = {"statement": statement, "parameters": parameters}
            return http.post(f"/db/{graph.name}/query/v2/tx{path}", json=body).raise_for_status().json()

    id, text = post("", "CREATE ()")["transaction"]["id"], "long " * 300_000
    assert post(f"/{id}", "CREATE (n {text: $text}) RETURN n.text", text=text)["data"]["values"] == [[text]]
    post(f"/{id}/commit", "CREATE ()")
    assert graph.value("MATCH (n) RETURN count(n)") == 3


def test_what_is_too_large_to_pass_on_ends_its_transaction_and_hides_no_other(server, graph):
    large, path = "x" * (17 << 20), f"/db/{graph.name}/query/v2/tx"
    with http_client(server) as owner, http_client(server) as other:
        path += "/" + owner.post(path, json={}).json()["transaction"]["id"]
        body = {"statement": "CREATE () RETURN [$half, $half]", "parameters": {"half": large[: 9 << 20]}}
        assert "passed to another server" in other.post(path, json=body).text
        assert owner.post(f"{path}/commit", json={}).status_code == 404
    with graph.session() as session, session.begin_transaction(metadata={"large": large}):
        listed = "SHOW TRANSACTIONS YIELD database WHERE database = $name RETURN count(*)"
        assert thrice(server.system.value, listed, name=graph.name) == [1] * 3


def test_a_database_that_is_dropped_amid_writes_leaves_every_disk(server):
    graph = server.create_graph()
    graph.run("CREATE ()")
    id = server.system.value("SHOW DATABASE $name YIELD databaseID", name=graph.name)
    folders = list(server.directory.rglob(f"databases/{id}"))
    assert len(folders) == 3

    def write_on(_):
        with suppress(neo4j.exceptions.ClientError):
            while True:
                graph.run("CREATE ()")

    with ThreadPoolExecutor(3) as pool:
        writers = pool.map(write_on, range(3))
        server.drop_graph(graph)
        list(writers)
    eventually(lambda: not any(folder.exists() for folder in folders))
    assert thrice(server.graph().value, "RETURN 1") == [1] * 3
