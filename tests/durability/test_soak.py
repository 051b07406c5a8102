"""Mixed work at a fixed rate, on a graph of a fixed size: what the server holds must stop growing."""

import os
import time
from contextlib import suppress
from random import Random
from typing import NamedTuple

import httpx
import neo4j
import psutil
import pytest
from durability.scale import patient

from pagebolt.server.checking import check
from support import wire
from support.paging import hits, page
from support.server import AUTH, OneProcess
from support.sizes import LONG

SECONDS = int(os.environ.get("PAGEBOLT_SOAK_SECONDS", 3600 if LONG else 5))
WARM_SECONDS = 180  # A shorter run ends while caches and the history window are still filling.
RATE = 40  # Operations a second.
DOCUMENTS, TENANTS = 1000, 4
WORDS = [f"word{n}" for n in range(200)]

CREATE = """
UNWIND $rows AS row MATCH (t:Topic {k: row.k % 10})
CREATE (d:Doc)-[:ABOUT]->(t) SET d = row
"""


class Work:
    """Each public method is an operation, and checks its own result."""

    def __init__(self, server, http):
        self._server, self._http, self._graph = server, http, server.graph()
        self._chance = Random(1)
        self._graph.run("CREATE CONSTRAINT FOR (d:Doc) REQUIRE d.k IS UNIQUE")
        self._graph.run("CREATE FULLTEXT INDEX bodies FOR (d:Doc) ON EACH [d.body]")
        self._graph.run("UNWIND range(0, 9) AS k CREATE (:Topic {k: k, balance: 0})")
        self._graph.run(CREATE, rows=[self._document(k) for k in range(DOCUMENTS)])

    def _vector(self):
        return [self._chance.gauss(0, 1) for _ in range(32)]

    def _text(self, words):
        return " ".join(self._chance.choices(WORDS, k=words))

    def _document(self, k):
        fixed = {"k": k, "lot": k % 5, "tenant": f"tenant{k % TENANTS}"}
        return fixed | {"body": self._text(20), "embedding": self._vector()}

    def _documents(self):
        return [self._document(k) for k in self._chance.sample(range(DOCUMENTS), 8)]

    def replace(self):
        def work(tx):
            tx.run("UNWIND $rows AS row MATCH (d:Doc {k: row.k}) DETACH DELETE d", rows=rows)
            return tx.run(CREATE, rows=rows).consume().counters.nodes_created

        rows = self._documents()
        with self._graph.session() as session:
            assert session.execute_write(work) == len(rows)

    def update(self):
        query = "UNWIND $rows AS row MATCH (d:Doc {k: row.k}) SET d = row RETURN count(*)"
        assert self._graph.value(query, rows=self._documents()) == 8

    def roll_back(self):
        with self._graph.session() as session, session.begin_transaction() as tx:
            assert tx.run("MATCH (t:Topic) SET t.balance = 1 RETURN count(*)").single().value() == 10
            tx.rollback()

    def read(self):
        k = self._chance.randrange(DOCUMENTS)
        assert self._graph.value("MATCH (:Doc {k: $k})-->(t) RETURN t.k + t.balance", k=k) == k % 10

    def read_with_new_text(self):
        number = self._chance.randrange(10**9)
        assert self._graph.value(f"MATCH (t:Topic) RETURN count(t) + {number}") == number + 10

    def abandon_a_search(self):
        first = page(self._graph, query=self._text(2), embedding=self._vector(), all_tenants=True, n=10)
        assert first["returned"] == 10

    def walk_a_search(self):
        search = {"query": self._text(2), "embedding": self._vector(), "filters": {"lot": 0}, "limit": 20}
        found = hits(self._graph, **search, tenant="tenant1", n=20)
        assert len({hit["node"]["k"] for hit in found}) == len(found) == DOCUMENTS // TENANTS // 5

    def search_by_procedure(self):
        query = "CALL db.index.fulltext.queryNodes('bodies', $text, {limit: 5}) YIELD node RETURN count(*)"
        assert self._graph.value(query, text=self._text(2)) == 5

    def fail(self):
        with pytest.raises(neo4j.exceptions.ClientError):
            self._graph.run(self._chance.choice(["CREATE (:Doc {k: 1})", "RETURN 1 / 0", "RETRUN 1"]))

    def vanish(self):
        with wire.Wire(self._server.address()) as client:
            client.log_in(AUTH).ask(wire.begin(), wire.run("CREATE (:Stray)"), wire.pull())
            client.ask(wire.run("MATCH (d:Doc) RETURN d"), wire.pull(1))

    def ask_over_http(self):
        reply = self._http.post("/db/neo4j/query/v2", json={"statement": "MATCH (n) RETURN count(n)"})
        assert reply.json()["data"]["values"] == [[DOCUMENTS + 10]]

    def make_and_drop_an_index(self):
        self._graph.run("CREATE INDEX lots FOR (d:Doc) ON (d.lot)")
        assert self._graph.value("MATCH (d:Doc {lot: 1}) RETURN count(d)") == DOCUMENTS // 5
        self._graph.run("DROP INDEX lots")

    def make_and_drop_a_database(self):
        graph = self._server.create_graph()
        graph.run("CREATE (:Doc {body: 'walrus'}), (:Doc {body: 'walrus'})")
        assert page(graph, query="walrus", n=1)["has_more"]
        self._server.drop_graph(graph)


MIX = {
    Work.replace: 20,
    Work.update: 20,
    Work.roll_back: 10,
    Work.read: 50,
    Work.read_with_new_text: 10,
    Work.abandon_a_search: 50,
    Work.walk_a_search: 10,
    Work.search_by_procedure: 10,
    Work.fail: 10,
    Work.vanish: 3,
    Work.ask_over_http: 5,
    Work.make_and_drop_an_index: 1,
    Work.make_and_drop_a_database: 1,
}


class Held(NamedTuple):
    memory: float  # MiB that are not mapped files.
    handles: int
    threads: int
    disk: float  # MiB.


def held_by(server):
    process, disk = psutil.Process(server.process.pid), 0
    for folder, _, files in os.walk(server.data):
        for name in files:
            with suppress(FileNotFoundError):
                disk += os.stat(os.path.join(folder, name)).st_blocks * 512
    memory = process.memory_info()
    return Held((memory.rss - memory.shared) / 2**20, process.num_fds(), process.num_threads(), disk / 2**20)


def peak(samples):
    return Held(*map(max, zip(*samples)))


def soak(server, work):
    """A sample for each second's work. The mix is dealt as a deck, so that all stretches are alike."""
    chance, deck, samples = Random(2), [], []
    end = time.monotonic() + SECONDS
    while time.monotonic() < end or len(samples) < 4:  # A busy machine does less work, and takes no longer.
        due = time.monotonic() + 1
        deck = deck or chance.sample(list(MIX), sum(MIX.values()), counts=MIX.values())
        for _ in range(RATE):
            deck.pop()(work)
        samples.append(held_by(server))
        time.sleep(max(0, due - time.monotonic()))
    return samples


@patient
def test_memory_handles_and_disk_stay_flat(tmp_path):
    small = {"history_seconds": 15, "cursor_ttl": 10, "plan_cache": 50, "result_cache": 1}
    with (
        OneProcess(tmp_path, graph_threshold=100, log_level="info", **small) as server,
        httpx.Client(base_url=server.http_url, auth=AUTH, trust_env=False, timeout=60) as http,
    ):
        samples = soak(server, Work(server, http))
        busy = sum(psutil.Process(server.process.pid).cpu_times()[:2])
        assert not [report for report in check(server.data) if report.problems]
        log = server.log

    size = len(samples) // 4
    quarters = [peak(samples[start * size : (start + 1) * size]) for start in range(4)]
    print(f"\n{len(samples) * RATE:,} operations; the server used {busy:.0f} s of CPU.")
    for number, held in enumerate(quarters, 1):
        print(
            f"Peak in quarter {number}: {held.memory:.1f} MiB of memory, {held.handles} handles, "
            f"{held.threads} threads, {held.disk:.1f} MiB on disk"
        )
    assert "Traceback" not in log, log
    if SECONDS >= WARM_SECONDS:
        _, warm, _, last = quarters
        assert last.memory <= 1.05 * warm.memory
        assert last.disk <= 1.10 * warm.disk
        assert last.handles <= warm.handles + 4
        assert last.threads <= warm.threads + 4
