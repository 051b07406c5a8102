"""Many clients record what they see, and the record is then held to snapshot isolation.

Nothing is retried: a transient error is an abort, and what it tried to write must never be seen.
"""

import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import count, pairwise
from random import Random

import neo4j
import pytest
from durability.scale import patient

from support.server import AUTH
from support.sizes import LONG

CLIENTS, ROUNDS = 8, 1000 if LONG else 30

pytestmark = patient


@dataclass
class Transaction:
    seen: list = field(default_factory=list)
    committed: bool = False
    began: int = 0  # Ticks of a clock that all clients share.
    ended: int = sys.maxsize


def record(graph, work):
    """`work(run, chance, round)` yields what it sees. One in ten is rolled back."""
    clock, uri = count(), f"bolt://{graph.driver.get_server_info().address}"

    def client(number):
        chance, history = Random(number), []
        # A driver each: in a shared pool, threads whose transactions fail were seen to block each other.
        with (
            neo4j.GraphDatabase.driver(uri, auth=AUTH) as driver,
            driver.session(database=graph.name) as session,
        ):
            for round in range(ROUNDS):
                history.append(transaction := Transaction(began=next(clock)))
                try:
                    with session.begin_transaction() as tx:
                        transaction.seen.extend(work(runner(tx), chance, round))
                        if chance.random() < 0.1:
                            tx.rollback()
                            continue
                except neo4j.exceptions.TransientError:
                    continue
                transaction.committed, transaction.ended = True, next(clock)
        return history

    def runner(tx):
        return lambda query, **parameters: tx.run(query, parameters).values()

    with ThreadPoolExecutor(CLIENTS) as pool:
        history = [each for some in pool.map(client, range(CLIENTS)) for each in some]
    print(f"\n{sum(each.committed for each in history):,} of {len(history):,} transactions committed.")
    assert sum(each.committed for each in history) > len(history) // 4
    return history


def seen_by_committed(history):
    return [seen for each in history if each.committed for seen in each.seen]


# List appends. A list shows the order of all its writes, so every dependency between transactions is known.


def anomaly(history, final):
    """Each transaction has seen ('append', key, value) and ('read', key, list).

    Snapshot isolation holds if the starts and commits can be put in one order, in which each transaction
    reads just what committed before its start, and two writers of a key never overlap.
    """
    appended = {
        (key, value): number
        for number, each in enumerate(history)
        for action, key, value in each.seen
        if action == "append" and each.committed
    }
    if Counter(appended.keys()) != Counter((key, value) for key in final for value in final[key]):
        return "a committed write is missing or doubled, or an aborted one is there"

    after = defaultdict(set)  # An event, and those that it must come after.
    for key, values in final.items():
        for earlier, later in pairwise(appended[key, value] for value in values):
            if earlier != later:
                after["start", later].add(("commit", earlier))
    for number, each in enumerate(history):
        # An acknowledged commit is seen by all that begin later: ticks chain the two.
        after["commit", number].add(("start", number))
        after["start", number].add(("tick", each.began))
        after["tick", each.ended].add(("commit", number))
        own = defaultdict(list)
        for action, key, value in each.seen:
            if action == "append":
                own[key].append(value)
                continue
            length = len(value) - len(own[key])
            if value != final[key][:length] + own[key]:
                return "a read is not of committed writes and then its own"
            if length:
                after["start", number].add(("commit", appended[key, final[key][length - 1]]))
            if length < len(final[key]):
                after["commit", appended[key, final[key][length]]].add(("start", number))
    for earlier, later in pairwise(sorted({tick for each in history for tick in (each.began, each.ended)})):
        after["tick", later].add(("tick", earlier))
    try:
        TopologicalSorter(after).prepare()
    except CycleError:
        return "no order of starts and commits explains the reads"
    return None


def test_list_appends(graph):
    keys, values = ROUNDS // 10 + 4, count()
    graph.run("CREATE INDEX FOR (l:List) ON (l.key)")
    graph.run("UNWIND range(0, $keys) AS key CREATE (:List {key: key, items: []})", keys=keys)

    def work(run, chance, round):
        for _ in range(chance.randint(1, 4)):
            key = round // 10 + chance.randrange(4)  # A few at a time, so that lists stay short.
            if chance.random() < 0.5:
                yield "read", key, run("MATCH (l:List {key: $key}) RETURN l.items", key=key)[0][0]
            else:
                yield "append", key, (value := next(values))
                run("MATCH (l:List {key: $key}) SET l.items = l.items + $value", key=key, value=value)

    history = record(graph, work)
    assert anomaly(history, dict(graph.rows("MATCH (l:List) RETURN l.key, l.items"))) is None


X1, Y1, X2 = ("append", "x", 1), ("append", "y", 1), ("append", "x", 2)


def read(key, *items):
    return "read", key, list(items)


@pytest.mark.parametrize(
    ("allowed", "transactions"),
    [
        pytest.param(True, [[read("y"), X1], [read("x"), Y1]], id="write skew"),
        pytest.param(False, [[read("x"), X1], [read("x"), X2]], id="lost update"),
        pytest.param(False, [[X1, Y1], [read("x"), read("y", 1)]], id="read skew"),
        pytest.param(False, [[X1, X2], [read("x", 1)]], id="intermediate read"),
        pytest.param(False, [[X1], [read("x", 3)]], id="dirty read"),
        pytest.param(False, [[X1], [read("x"), read("x", 1)]], id="unrepeatable read"),
        pytest.param(False, [[X1, read("y", 1)], [Y1, read("x", 1)]], id="circular flow"),
        pytest.param(
            False, [[X1], [Y1], [read("x", 1), read("y")], [read("x"), read("y", 1)]], id="long fork"
        ),
    ],
)
def test_the_checker_knows_the_anomalies(allowed, transactions):
    writes = [seen for each in transactions for seen in each if seen[0] == "append"]
    final = {name: [value for _, key, value in writes if key == name] for name in "xy"}
    assert (anomaly([Transaction(each, True) for each in transactions], final) is None) == allowed


def test_the_checker_knows_a_stale_read():
    assert anomaly([Transaction([X1], True, 0, 1), Transaction([read("x")], True, 2, 3)], {"x": [1]})


# Other workloads, each with an invariant of its own.


def test_transfers_that_the_client_computes(graph):
    graph.run("UNWIND range(0, 11) AS id CREATE (:Account {id: id, balance: 100})")

    def work(run, chance, _):
        if chance.random() < 0.4:
            halves = "MATCH (a:Account) WHERE a.id % 2 = $half RETURN sum(a.balance)"
            assert run(halves, half=0)[0][0] + run(halves, half=1)[0][0] == 1200
            return
        amount = chance.randint(1, 20)
        for id, change in zip(chance.sample(range(12), 2), (-amount, amount)):
            [[balance]] = run("MATCH (a:Account {id: $id}) RETURN a.balance", id=id)
            run("MATCH (a:Account {id: $id}) SET a.balance = $new", id=id, new=balance + change)
            yield id, change

    expected = dict.fromkeys(range(12), 100)
    for id, change in seen_by_committed(record(graph, work)):
        expected[id] += change
    assert dict(graph.rows("MATCH (a:Account) RETURN a.id, a.balance")) == expected


def test_merging_and_deleting_one_key_and_one_relationship(graph):
    graph.run("CREATE CONSTRAINT FOR (k:Key) REQUIRE k.id IS UNIQUE")
    graph.run("CREATE (:Hub)")

    def work(run, chance, _):
        id, roll = chance.randrange(3), chance.random()
        if roll < 0.2:
            [[lost]] = run("MATCH (k:Key {id: $id}) WITH k, k.uses AS n DETACH DELETE k RETURN sum(n)", id=id)
            yield -lost
        elif roll < 0.4:
            run("MATCH (:Hub)-[r]->(:Key {id: $id}) DELETE r", id=id)
        elif roll < 0.7:
            run("MERGE (k:Key {id: $id}) ON CREATE SET k.uses = 1 ON MATCH SET k.uses = k.uses + 1", id=id)
            yield 1
        else:
            run("MATCH (h:Hub), (k:Key {id: $id}) MERGE (h)-[:HAS]->(k)", id=id)
        if chance.random() < 0.3:
            held = run("MATCH (k:Key) OPTIONAL MATCH (k)<-[r]-() RETURN k.id")
            assert len(held) == len({id for [id] in held})

    uses = sum(seen_by_committed(record(graph, work)))
    assert graph.value("MATCH (k:Key) RETURN sum(k.uses)") == uses
    ids = graph.column("MATCH (k:Key) OPTIONAL MATCH (k)<-[r]-() RETURN k.id")
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("lock", ["SET r.lock = true REMOVE r.lock", "SET r.name = r.name"])
def test_a_dummy_write_rules_out_write_skew(graph, lock):
    """Each takes the next seat in a room. They write different nodes, so only the lock keeps them apart."""
    graph.run("UNWIND range(0, $rounds) AS name CREATE (:Room {name: name})", rounds=ROUNDS // 3)
    graph.run("CREATE INDEX FOR (r:Room) ON (r.name)")

    def work(run, _, round):
        room, match = round // 3, "MATCH (r:Room {name: $room})"
        run(f"{match} {lock}", room=room)
        [[seat]] = run(f"{match} RETURN COUNT {{ (r)<--() }}", room=room)
        run(f"{match} CREATE (:Seat {{number: $seat}})-[:IN]->(r)", room=room, seat=seat)
        yield room, seat

    taken = seen_by_committed(record(graph, work))
    assert len(taken) == len(set(taken))
    assert sorted(graph.rows("MATCH (s:Seat)-->(r) RETURN r.name, s.number")) == sorted(taken)


def test_deleting_nodes_while_others_link_to_them(graph):
    graph.run("UNWIND range(0, 5) AS slot CREATE (:Item {slot: slot})")
    serials = count()
    replace = """
        MATCH (n:Item {slot: $slot}) WITH n, COLLECT { MATCH (n)-[r]-() RETURN r.serial } AS cut
        DETACH DELETE n CREATE (:Item {slot: $slot}) RETURN cut
    """
    link = "MATCH (a:Item {slot: $a}), (b:Item {slot: $b}) CREATE (a)-[:TO {serial: $serial}]->(b)"

    def work(run, chance, _):
        a, b = chance.sample(range(6), 2)
        if chance.random() < 0.3:
            [[cut]] = run(replace, slot=a)
            yield from (("cut", serial) for serial in cut)
        else:
            run(link, a=a, b=b, serial=(serial := next(serials)))
            yield "made", serial

    seen = seen_by_committed(record(graph, work))
    left = graph.column("MATCH (:Item)-[r]->(:Item) RETURN r.serial")
    made, cut = ([serial for deed, serial in seen if deed == name] for name in ("made", "cut"))
    assert sorted(left + cut) == sorted(made)
    assert graph.value("MATCH ()-[r]->() RETURN count(r)") == len(left)
    assert graph.column("MATCH (n:Item) RETURN n.slot ORDER BY n.slot") == list(range(6))
