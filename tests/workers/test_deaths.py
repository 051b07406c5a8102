"""Workers that die, and the supervisor that starts, stops and replaces them."""

import re
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from itertools import count
from threading import Event

import neo4j
import pytest
from transactions.test_stopping import ENDLESS

from pagebolt.server.backup import back_up, restore
from pagebolt.server.checking import check
from support.paging import load, page, pages, values
from support.protocols import http_client, retriever, scrape
from support.server import OneProcess, StartFailed
from support.sizes import size
from support.waiting import eventually
from support.workers import Workers, await_death

LOST = (neo4j.exceptions.ServiceUnavailable, neo4j.exceptions.SessionExpired)


@pytest.fixture
def mortal(tmp_path):
    with Workers(tmp_path, grpc="127.0.0.1:0") as server:
        yield server
    assert "Traceback" not in server.log


def test_a_killed_worker_is_replaced_and_takes_only_its_transactions_with_it(mortal):
    doomed, survivor = mortal.graph_on_each()
    victim = mortal.process_of(doomed)
    load(doomed, [{"k": k, "body": "walrus"} for k in range(300)])
    first = page(doomed, query="walrus", n=50)
    page(survivor, query="walrus", n=50)
    with ExitStack() as opened:
        clients = [opened.enter_context(http_client(mortal)) for _ in range(2)]
        begun = [each.post("/db/neo4j/query/v2/tx", json={}).json()["transaction"]["id"] for each in clients]
    before = scrape(mortal)
    assert before["pagebolt_cursor_outcomes_total", "started"] == before["pagebolt_live_streams",] == 2
    assert before["pagebolt_open_transactions",] == before["pagebolt_workers",] == 2
    with doomed.session() as session, pytest.raises(LOST):
        tx = session.begin_transaction()
        tx.run("MATCH (d:Doc {k: 0}) SET d.mark = 'lost'").consume()  # It dies with the turn.
        victim.kill()
        assert survivor.value("MATCH (d:Doc {k: 0}) SET d.seen = true RETURN d.mark") is None
        tx.commit()

    mortal.await_replacements(1)
    assert f"process {victim.pid} was killed by signal 9" in mortal.log
    for graph in mortal.graph_on_each():
        rest = [k for one in pages(graph, qid=first["qid"]) for k in values(one["results"])]
        assert rest == list(range(50, 300))
    assert retriever(mortal, "grpc")(qid=first["qid"])["position"] == 50
    with http_client(mortal) as client:
        answers = [client.post(f"/db/neo4j/query/v2/tx/{id}/commit", json={}).status_code for id in begun]
    assert sorted(answers) == [202, 404]
    assert scrape(mortal)["pagebolt_cursor_outcomes_total", "started"] == 2


def test_a_relayed_commit_whose_worker_dies_is_not_called_failed(mortal):
    base, graphs = "/db/neo4j/query/v2/tx", mortal.graph_on_each()
    with http_client(mortal) as owner, http_client(mortal) as other, ThreadPoolExecutor(1) as pool:
        id = owner.post(base, json={}).json()["transaction"]["id"]
        victim = mortal.process_of(graphs[int(id.partition("-")[0]) - 1])
        committing = pool.submit(other.post, f"{base}/{id}/commit", json={"statement": ENDLESS})
        eventually(lambda: ENDLESS in graphs[0].column("SHOW TRANSACTIONS YIELD currentQuery"))
        victim.kill()
        [error] = committing.result().json()["errors"]
    assert error["code"] == "Neo.DatabaseError.Transaction.TransactionOutcomeUnknown"


def test_a_worker_that_dies_with_the_write_lock_blocks_nobody(mortal):
    def keep_the_lock_busy():
        with suppress(*LOST):
            while True:
                doomed.run("CREATE INDEX slow FOR (n:N) ON (n.k)")
                doomed.run("DROP INDEX slow")

    doomed, survivor = mortal.graph_on_each()
    _, reader = mortal.graph_on_each()
    victim = mortal.process_of(doomed)
    survivor.run("UNWIND range(1, 10000) AS k CREATE (:N {k: k})")
    with ThreadPoolExecutor(2) as pool:
        pool.submit(keep_the_lock_busy)
        try:
            for writes in count(1):  # Until it is caught holding the lock.
                victim.suspend()
                writing = pool.submit(survivor.run, "CREATE (:Written)")
                if not wait([writing], 1).done:
                    assert reader.value("MATCH (w:Written) RETURN count(w)") >= writes - 1
                    break
                victim.resume()
                time.sleep(0.02)
        finally:
            victim.kill()
        writing.result()
    assert survivor.value("MATCH (w:Written) RETURN count(w)") == writes
    assert [report.problems for report in check(mortal.data)] == [[], []]


def test_under_load_no_death_loses_a_commit_and_a_backup_is_whole(mortal, tmp_path):
    def client(number):
        graph = mortal.graph(auth=mortal.auth)
        for step in count():
            if stopping.is_set():
                return
            with suppress(*LOST):
                graph.run(
                    "MATCH (c:Counter) SET c.n = c.n + 1 CREATE (:Step {id: $id})", id=f"{number}/{step}"
                )
                acknowledged.append(f"{number}/{step}")

    def progress():
        goal = len(acknowledged) + 30
        eventually(lambda: len(acknowledged) >= goal or any(each.done() for each in clients))

    def steps_of(graph):
        [(counted, ids)] = graph.rows("MATCH (c:Counter), (s:Step) RETURN c.n, collect(s.id)")
        assert counted == len(ids) == len(set(ids))
        return set(ids)

    acknowledged, stopping = [], Event()
    mortal.graph(auth=mortal.auth).run("CREATE (:Counter {n: 0})")
    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(client, number) for number in range(4)]
        try:
            replaced = 0
            for victims in [1, 2] * size(usual=1, full=20):
                progress()
                for victim in mortal.processes()[:victims]:
                    victim.kill()
                    await_death(victim)
                mortal.await_replacements(replaced := replaced + victims)
            progress()
            backed_up = set(acknowledged)
            back_up(mortal.data, tmp_path / "backup")
        finally:
            stopping.set()
        assert [each.result() for each in clients] == [None] * 4
    assert steps_of(mortal.graph()) >= set(acknowledged)
    restore(tmp_path / "backup", tmp_path / "restored/data")
    with OneProcess(tmp_path / "restored") as restored:
        assert steps_of(restored.graph()) >= backed_up


def test_a_worker_that_hangs_shows_in_the_metrics_and_one_that_is_stopped_drains(mortal):
    graphs = mortal.graph_on_each()
    with http_client(mortal) as client:
        id = client.post("/db/neo4j/query/v2/tx", json={}).json()["transaction"]["id"]
        other = graphs[2 - int(id.partition("-")[0])]
        worker = mortal.process_of(other)
        worker.suspend()
        try:
            assert "pagebolt_workers 1.0" in client.get("/metrics").text
        finally:
            worker.resume()
    with other.session() as session, session.begin_transaction() as tx:
        worker.terminate()
        tx.run("CREATE (:Late)").consume()
    mortal.await_replacements(1)
    assert [each.value("MATCH (n:Late) RETURN count(n)") for each in mortal.graph_on_each()] == [1, 1]


def test_the_workers_die_with_the_supervisor_and_a_new_server_starts_at_once(mortal):
    graph, workers = mortal.graph(), mortal.processes()
    load(graph, [{"k": k, "body": "walrus"} for k in range(3)])
    qid = page(graph, query="walrus", n=1)["qid"]
    mortal.process.kill()
    mortal.process.wait()
    mortal.start()
    for worker in workers:
        await_death(worker)
    assert values(page(graph, qid=qid)["results"]) == [1]
    assert graph.value("CREATE (n) RETURN id(n)") > 2


def test_one_password_one_connection_limit_and_one_drain(tmp_path):
    options = {"environment": {"NEO4J_AUTH": None}, "max_connections": 3, "workers": 3, "tls": "required"}
    with Workers(tmp_path, **options) as server, ExitStack() as opened:
        [password] = re.findall(r"with the password (\S{20,})", server.log)
        server.auth = "neo4j", password
        sessions = [opened.enter_context(graph.session()) for graph in server.graph_on_each()]
        transactions = [session.begin_transaction() for session in sessions]
        with socket.create_connection(server.address()) as fourth:
            assert fourth.recv(1) == b""
        workers = server.processes()
        server.process.send_signal(signal.SIGINT)
        with pytest.raises(ConnectionError):
            eventually(lambda: socket.create_connection(server.address()).close())
        for tx in transactions:
            tx.run("CREATE (:Late)").consume()
            tx.commit()
        assert server.process.wait() == 0
        assert not any(worker.is_running() for worker in workers)
        assert not (server.data / "cursors/running").exists()
    assert "Traceback" not in server.log and "replaced" not in server.log
    with OneProcess(tmp_path, auth=server.auth) as alone:
        assert alone.graph().value("MATCH (n:Late) RETURN count(n)") == 3


def test_what_stops_a_start_is_said_once(tmp_path, server):
    def refusal(directory, **options):
        with pytest.raises(StartFailed) as caught, Workers(directory, **options):
            pass
        [line] = str(caught.value).splitlines()
        return line

    assert "NAME/PASSWORD" in refusal(tmp_path, environment={"NEO4J_AUTH": "just-a-password"})
    assert "gRPC cannot listen" in refusal(tmp_path, grpc=server.grpc_target)
    assert "at most 32" in refusal(tmp_path, workers=33)
    (tmp_path / "twin").mkdir()
    (tmp_path / "twin/data").symlink_to(server.data)
    assert f"(process {server.process.pid})" in refusal(tmp_path / "twin")
