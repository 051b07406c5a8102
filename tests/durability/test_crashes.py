"""SIGKILL at any moment loses no acknowledged commit, applies none by half, and leaves search in step."""

import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, cycle
from random import Random

import neo4j
import numpy as np
import pytest
from durability.scale import patient
from durability.victim import Trap, Victim

from pagebolt.server.checking import check
from support.paging import one_shot, page, values
from support.server import AUTH
from support.sizes import LONG

WORDS = ["walrus", "narwhal", "otter", "seal", "orca", "puffin"]
KEPT, PARTS = 8, 4

# Where the server dies, and within how many of that function's calls on files.
MOMENTS = {
    "any moment": None,
    "commit": ("pagebolt.storage:Store._commit_group", 150),
    "index fill": ("pagebolt.storage.commit:populate", 6),
    "search index build": ("pagebolt.search.derived:DerivedIndex.catch_up", 40),
    "checkpoint": ("pagebolt.search.checkpoint:save", 60),
    "collection": ("pagebolt.storage.store:collect", 150),
    "cursor": ("pagebolt.continuation.cursor_file:CursorFile.add_stream", 10),
    "dropping a database": ("pagebolt.server.engine.databases:Databases.destroy", 12),
    "start-up": ("pagebolt.server.engine:Engine.__init__", 20),
    "shutdown": ("pagebolt.server.engine:Engine.close", 20),
}


class Client:
    """Takes numbered steps of one commit each. The state after each step is known, and unlike the last."""

    done = 0

    def work(self, victim):
        with suppress(neo4j.exceptions.DriverError, neo4j.exceptions.DatabaseUnavailable):
            while True:
                self.advance(victim)

    def advance(self, victim):
        with suppress(neo4j.exceptions.TransientError):  # Refused, so it must have left nothing.
            self.step(victim, self.done + 1)
            self.done += 1

    def verify(self, victim):
        """The step that was under way may have committed, but only whole."""
        found = self.observe(victim)
        if found == self.expected(self.done + 1):
            self.done += 1
        assert found == self.expected(self.done)


class Writer(Client):
    """Adds linked entries, rewrites the last ones, and deletes old ones."""

    STATEMENTS = (
        "MERGE (l:Ledger {writer: $writer}) SET l.step = $step",
        "MATCH (l:Ledger {writer: $writer}) UNWIND $new AS row CREATE (l)-[:HAS]->(e:Entry) SET e = row",
        "MATCH (:Ledger {writer: $writer})-->(e {step: $step - 1}) SET e.body = e.body + ' old'",
        "MATCH (:Ledger {writer: $writer})-->(e {step: $step - $kept}) DETACH DELETE e",
    )

    def __init__(self, name):
        self.name = name

    def entries(self, step):
        chance = Random(f"{self.name} {step}")
        return [
            {
                "k": f"{self.name}-{step:08}-{part}",
                "step": step,
                "body": " ".join(chance.choices(WORDS, k=3)),
                "embedding": [chance.gauss(0, 1) for _ in range(16)],
            }
            for part in range(PARTS)
        ]

    def step(self, victim, step):
        parameters = {"writer": self.name, "step": step, "new": self.entries(step), "kept": KEPT}
        if step % 2:
            victim.graph().run(" ".join(f"CALL () {{ {each} }}" for each in self.STATEMENTS), **parameters)
            return
        with victim.graph().session() as session, session.begin_transaction() as tx:
            for statement in self.STATEMENTS:
                tx.run(statement, parameters)

    def observe(self, victim):
        graph = victim.graph()
        own = "MATCH (e:Entry) WHERE e.k STARTS WITH $writer RETURN properties(e) ORDER BY e.k"
        ledger = "MATCH (l:Ledger {writer: $writer}) RETURN l.step, COUNT { (l)-->() }"
        return graph.rows(ledger, writer=self.name), graph.column(own, writer=self.name)

    def expected(self, last):
        entries = [
            entry if step == last else entry | {"body": entry["body"] + " old"}
            for step in range(max(1, last - KEPT + 1), last + 1)
            for entry in self.entries(step)
        ]
        return [(last, len(entries))] if last else [], entries


class Architect(Client):
    """Creates an index or a constraint, and then drops it."""

    KINDS = (
        ("INDEX", "INDEX {} FOR (e:Entry) ON (e.step, e.body)"),
        ("INDEX", "FULLTEXT INDEX {} FOR (e:Entry) ON EACH [e.body]"),
        ("CONSTRAINT", "CONSTRAINT {} FOR (e:Entry) REQUIRE e.k IS UNIQUE"),
        ("INDEX", "VECTOR INDEX {} FOR (e:Entry) ON e.embedding"),
    )

    def step(self, victim, step):
        noun, definition = self.KINDS[(step - 1) // 2 % len(self.KINDS)]
        time.sleep(0.02)  # Each change of the schema makes the writers start over.
        victim.graph().run(
            "CREATE " + definition.format(f"made{step}") if step % 2 else f"DROP {noun} made{step - 1}"
        )

    def observe(self, victim):
        return victim.graph().column("SHOW INDEXES YIELD name WHERE name STARTS WITH 'made'")

    def expected(self, step):
        return [f"made{step}"] if step % 2 else []


class Administrator(Architect):
    """Creates a database, and then uses and drops it."""

    def step(self, victim, step):
        time.sleep(0.05)
        if step % 2:
            victim.graph().run(f"CREATE DATABASE made{step}")
        else:
            victim.graph(f"made{step - 1}").run("CREATE ()")
            victim.graph().run(f"DROP DATABASE made{step - 1}")

    def observe(self, victim):
        return victim.graph().column("SHOW DATABASES YIELD name WHERE name STARTS WITH 'made'")


class Searcher(Client):
    def step(self, victim, step):
        time.sleep(0.02)
        page(victim.graph(), query="walrus", embedding=[1.0] * 16, n=1)

    def verify(self, victim):
        graph, probe = victim.graph(), np.random.default_rng(self.done).normal(size=16)
        stored = graph.column("MATCH (e:Entry) RETURN properties(e)")
        for word in ("old", WORDS[self.done % len(WORDS)]):
            found = values(one_shot(graph, query=word, limit=1000))
            assert sorted(found) == sorted(entry["k"] for entry in stored if word in entry["body"].split())
        cosines = {e["k"]: probe @ e["embedding"] / np.linalg.norm(e["embedding"]) for e in stored}
        ranked = sorted(cosines, key=cosines.get, reverse=True)
        assert values(one_shot(graph, embedding=probe.tolist(), exact=True, limit=1000)) == ranked
        first = page(graph, embedding=probe.tolist(), limit=20, n=1)  # By the graph, if it has been built.
        assert values(first["results"]) == ranked[:1]


def damage_found(data):
    return [str(report) for report in check(data) if report.problems]


def live_and_die(victim, clients, moment, chance):
    """One life: it must have kept what the last one acknowledged, and is then killed at work. Gives when."""
    aim = MOMENTS[moment]
    trap = aim and Trap(aim[0], chance.randint(1, aim[1]))
    if not victim.start(trap, armed=moment == "start-up"):
        return moment
    for client in clients:
        client.verify(victim)
    clients[0].advance(victim)  # Unhindered, so that even on a busy machine each life has a commit to lose.
    victim.arm()
    with ThreadPoolExecutor(len(clients)) as pool:
        try:
            working = [pool.submit(client.work, victim) for client in clients]
            if moment in ("any moment", "shutdown"):
                time.sleep(chance.uniform(0.02, 0.4))
                victim.process.terminate() if trap else victim.process.kill()
            if moment != "start-up":
                victim.process.join(3)
            sprung = not victim.process.is_alive()
        finally:
            victim.kill()
    for each in working:
        each.result()
    return moment if sprung else "any moment"


@patient
@pytest.mark.parametrize("seed", range(5 if LONG else 1))
def test_kills_at_random_moments(tmp_path, seed):
    chance, kills = Random(seed), Counter()
    clients = [Writer("ann"), Writer("bob"), Architect(), Administrator(), Searcher()]
    moments = cycle([*MOMENTS, "any moment", "any moment"])
    with Victim(tmp_path) as victim:
        while kills.total() < (100 if LONG else len(MOMENTS)):
            moment = live_and_die(victim, clients, next(moments), chance)
            victim.bury()
            assert not damage_found(victim.data), (kills.total(), moment)
            kills[moment] += victim.process.exitcode != 0  # A shutdown can end before its trap.
            if chance.random() < 0.1:  # So that whole builds are cut short too.
                for folder in victim.data.glob("databases/*/search"):
                    shutil.rmtree(folder)
        assert victim.start()
        for client in clients:
            client.verify(victim)
    victim.bury()
    commits = sum(client.done for client in clients[:-1])
    assert clients[0].done
    print(f"\n{kills.total()} kills, {commits:,} commits: {dict(kills)}")


@patient
def test_a_first_start_that_is_cut_short_at_any_point_is_taken_up(tmp_path):
    for call in count(1, 1 if LONG else 17):
        (directory := tmp_path / str(call)).mkdir()
        with Victim(directory, AUTH) as victim:
            survived = victim.start(Trap("uvloop:run", call), armed=True)
            victim.kill()
            victim.bury()
            assert victim.start()
            assert victim.graph().value("CREATE (n) RETURN count(n)") == 1
            assert victim.graph().column("SHOW USERS YIELD user") == ["neo4j"]
        victim.bury()
        assert not damage_found(victim.data)
        if survived:
            break
    assert call > 20
    print(f"\nA first start makes fewer than {call} calls on files.")
