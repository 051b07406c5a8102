"""Servers and NATS nodes that die or are cut off. PAGEBOLT_LONG=1 goes through ten times as many faults."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import count
from random import Random
from threading import Event

import neo4j
import pytest
from durability.scale import LONG, patient

from support.accounts import FORBIDDEN, create_user, fails_with
from support.cluster import Cluster, await_acquaintance, contents, routes
from support.jetstream import Nats
from support.paging import GONE, hits, load, page, refused, values
from support.protocols import http_client
from support.server import Graph
from support.waiting import eventually

UNAVAILABLE = "Neo.TransientError.General.DatabaseUnavailable"
UNKNOWN = "Neo.DatabaseError.Transaction.TransactionOutcomeUnknown"
DOCUMENTS = [{"k": k, "content": "same"} for k in range(150)]
LOST_TOUCH = neo4j.exceptions.DriverError, neo4j.exceptions.TransientError, OSError


def healthy(member):
    with http_client(member) as http:
        return http.get("/health").status_code == 200


def test_a_cursor_outlives_its_server_and_one_that_is_cut_off_serves_nothing_stale(cluster):
    first, second, third = cluster.start()
    load(first.graph(), DOCUMENTS)
    reader = create_user(first, "reader")
    start = page(first.graph(), query="same", n=20, limit=5)
    first.kill()
    assert values(start["results"] + hits(second.graph(), qid=start["qid"])) == list(range(150))

    theirs = third.graph(auth=reader)
    assert theirs.value("MATCH (n) RETURN count(n)") == 150
    with third.graph().session(fetch_size=10) as session:
        unread = session.run("UNWIND range(1, 5000) AS i RETURN i")
        third.network("cut")
        page(second.graph(), qid=start["qid"], discard=True)
        assert not healthy(third)  # The discard was acknowledged only once its lease had ended.
        second.system.run("REVOKE ROLE reader FROM $name", name=reader[0])
        second.graph().run("CREATE (:Later)")
        with fails_with(UNAVAILABLE):
            list(unread)
    for statement in ("MATCH (n) RETURN count(n)", "CREATE (:Never)", "CALL db.retrieve({qid: $qid})"):
        with fails_with(UNAVAILABLE):
            third.graph().run(statement, qid=start["qid"])
    assert routes(second) == [second.options["bolt"]]

    third.network("reset", "heal")
    eventually(lambda: healthy(third))
    with refused(GONE):
        page(third.graph(), qid=start["qid"])
    with fails_with(FORBIDDEN):
        theirs.run("MATCH (n) RETURN count(n)")
    assert contents(third.graph()) == contents(second.graph())
    await_acquaintance([second, third])


def test_a_server_that_is_behind_waits_for_the_commit_of_a_bookmark_or_of_a_cursor(cluster):
    ahead, behind = cluster.start(2, cluster_lease=10)
    graph, lagging = ahead.graph(), behind.graph()
    load(graph, DOCUMENTS[:10])
    counted = "MATCH (n) RETURN count(n)"
    assert lagging.value(counted) == 10
    with ThreadPoolExecutor(3) as pool, graph.session() as session:
        behind.network("deafen")
        unacknowledged = pool.submit(load, graph, DOCUMENTS[10:12])
        eventually(lambda: session.run(counted).single()[0] == 12)
        qid = page(graph, query="same", n=10)["qid"]
        marked = pool.submit(behind.graph(bookmarks=session.last_bookmarks()).value, counted)
        pulled = pool.submit(hits, lagging, qid=qid)
        assert not wait([unacknowledged, marked, pulled], timeout=0.3).done
        behind.network("heal")
        assert (marked.result(), values(pulled.result()), unacknowledged.result()) == (12, [10, 11], None)


def test_a_commit_that_is_not_answered_is_called_unknown_and_happens_once_or_not_at_all(cluster):
    [witness] = cluster.start(1)  # The first keeps the turns, so it stays in touch.
    deaf, mute = cluster.start(2, cluster_lease=3)
    stored, held = names = [witness.create_graph().name for _ in range(2)]
    for name in names:
        witness.graph(name).run("CREATE (:Counter {n: 0})")

    deaf.graph().run("CREATE ()")  # So that it has ids in hand.
    batches = []

    def create_in_batches():
        with fails_with(UNKNOWN):
            deaf.graph().run(
                "UNWIND [1, 2] AS i CALL () { CREATE () } IN TRANSACTIONS OF 1 ROW ON ERROR CONTINUE"
            )

    def increment(member, name, change):
        def work(tx):
            tx.run("MATCH (c:Counter) SET c.n = c.n + 1").consume()
            member.network(change)
            if member is deaf:
                batches.append(pool.submit(create_in_batches))

        with member.graph(name).session() as session, fails_with(UNKNOWN) as caught:
            session.execute_write(work)
        assert not caught.value.is_retryable()

    with ThreadPoolExecutor(3) as pool:
        late, unheard = (
            pool.submit(increment, mute, held, "cut"),
            pool.submit(increment, deaf, stored, "deafen"),
        )
        eventually(lambda: witness.graph(stored).value("MATCH (c) RETURN c.n") == 1)
        unheard.result(), late.result(), batches[0].result()
    witness.graph(held).run("MATCH (c) SET c.n = 100")  # The commit that is held back follows an older one.
    for member in (deaf, mute):
        member.network("heal")
    eventually(lambda: healthy(deaf) and healthy(mute))
    for member in cluster.members:
        assert [member.graph(name).value("MATCH (c) RETURN c.n") for name in (stored, held)] == [1, 100]
        assert member.graph().value("MATCH (n) RETURN count(n)") == 2


class Load:
    """Clients that append to lists and page through a search, each request at a server chosen by chance."""

    LISTS = 4

    def __init__(self, members):
        self.members = members
        self.stopping = Event()
        self.outcomes = {}  # By value appended: 'acknowledged', 'failed' or 'unknown'.
        self.reads = []  # (key, its list, the values acknowledged for it before the read began)
        self.progress = Counter()
        self._acknowledged = [[] for _ in range(self.LISTS)]
        self._values = count()
        graph = members[0].graph()
        load(graph, DOCUMENTS)
        graph.run("UNWIND range(0, $n - 1) AS key CREATE (:List {key: key, items: []})", n=self.LISTS)

    def _graphs(self):
        return [Graph(member.driver(), "neo4j") for member in self.members]

    def append(self, seed):
        chance, graphs = Random(seed), self._graphs()
        statement = """
            MATCH (l:List {key: $key}) SET l.items = l.items + $value, l.padding = $padding
            CREATE (:Trace {value: $value})
        """
        while not self.stopping.wait(0.01):
            key, value = chance.randrange(self.LISTS), next(self._values)
            padding = chance.randbytes(chance.choice([600_000] + [1000] * 30))
            try:
                chance.choice(graphs).run(statement, key=key, value=value, padding=padding)
            except neo4j.exceptions.TransientError:
                self.outcomes[value] = "failed"
            except neo4j.exceptions.DatabaseError as error:
                assert error.code == UNKNOWN
                self.outcomes[value] = "unknown"
            except LOST_TOUCH:
                self.outcomes[value] = "unknown"
            else:
                self.outcomes[value] = "acknowledged"
                self._acknowledged[key].append(value)
                self.progress["commits"] += 1
            with suppress(*LOST_TOUCH):
                known = len(self._acknowledged[key])
                items = chance.choice(graphs).value("MATCH (l:List {key: $key}) RETURN l.items", key=key)
                self.reads.append((key, items, known))

    def walk(self, seed):
        chance, graphs = Random(seed), self._graphs()

        def anywhere(**request):
            while True:
                time.sleep(0.02)
                with suppress(*LOST_TOUCH):
                    return page(chance.choice(graphs), **request)

        while not self.stopping.is_set():
            found = [anywhere(query="same", labels=["Doc"], n=15, limit=20)]
            while found[-1]["has_more"]:
                found.append(anywhere(qid=found[-1]["qid"]))
            assert [k for one in found for k in values(one["results"])] == list(range(150))
            anywhere(qid=found[0]["qid"], discard=True)
            with refused(GONE):
                anywhere(qid=found[0]["qid"])
            self.progress["walks"] += 1

    def await_progress(self, clients):
        before = self.progress.copy()
        while self.progress["commits"] < before["commits"] + 15 or self.progress["walks"] == before["walks"]:
            for client in clients:
                assert not client.done(), client.result()
            time.sleep(0.05)

    def check(self, graph):
        final = dict(graph.rows("MATCH (l:List) RETURN l.key, l.items"))
        kept = Counter(value for items in final.values() for value in items)
        assert kept == Counter(graph.column("MATCH (t:Trace) RETURN t.value"))
        for value, outcome in self.outcomes.items():
            assert kept[value] in {"acknowledged": [1], "failed": [0], "unknown": [0, 1]}[outcome], value
        for key, items, known in self.reads:
            assert items == final[key][: len(items)], "a read was of another history"
            assert set(items).issuperset(self._acknowledged[key][:known]), "a read was stale"


@patient
@pytest.mark.parametrize("seed", range(2 if LONG else 1))
def test_no_fault_under_load_loses_a_commit_forks_the_history_or_breaks_a_cursor(tmp_path, seed):
    chance = Random(seed)
    with (
        Nats(tmp_path / "nats") as nats,
        Cluster(tmp_path, nats, cluster_lease=1, cluster_log_size=1) as cluster,
    ):
        members = cluster.start()
        clients, work = [], Load(members)

        def kill_server():
            (member := chance.choice(members)).kill()
            work.await_progress(clients)
            member.start()

        def cut_off_server():
            (member := chance.choice(members)).network(chance.choice(["cut", "deafen"]))
            eventually(lambda: not healthy(member))
            time.sleep(chance.random())
            member.network(*chance.choice([["heal"], ["reset", "heal"]]))

        def kill_nats(leader):
            node = (nats.leader(cluster.name) + (not leader) * chance.randint(1, 2)) % 3
            nats.kill(node)
            work.await_progress(clients)
            nats.start(node)
            nats.await_replicas(cluster.name)

        faults = [kill_server, cut_off_server, lambda: kill_nats(True), lambda: kill_nats(False)]
        faults *= 5 if LONG else 1
        chance.shuffle(faults)
        with ThreadPoolExecutor(4) as pool:
            clients += [pool.submit(work.append, chance.random()) for _ in range(3)]
            clients.append(pool.submit(work.walk, chance.random()))
            try:
                for fault in faults:
                    work.await_progress(clients)
                    fault()
                work.await_progress(clients)
            finally:
                work.stopping.set()
            for client in clients:
                client.result()

        print(
            f"\n{len(faults)} faults: {dict(Counter(work.outcomes.values()))}, {work.progress['walks']} walks"
        )
        eventually(lambda: all(map(healthy, members)))
        graphs = [Graph(member.driver(), "neo4j") for member in members]
        graphs[0].run("CREATE (:End)")
        work.check(graphs[0])
        assert contents(graphs[0]) == contents(graphs[1]) == contents(graphs[2])
