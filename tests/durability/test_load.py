"""A thousand connections, most of them badly behaved, and a stop in the middle of work."""

import resource
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count

import neo4j
import psutil
import pytest
from durability.command import pagebolt

from support import wire
from support.paging import hits
from support.server import AUTH, Server

ENDLESS = wire.run("UNWIND range(1, 100000000) AS i RETURN i, $text", {"text": "x" * 1000})


@pytest.fixture
def many_files():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def silent(client):
    """Connects, and sends nothing."""


def idle(client):
    client.log_in(AUTH)


def idle_in_a_write(client):
    client.log_in(AUTH).ask(wire.begin(), wire.run("CREATE (:Stray)"), wire.pull())


def idle_in_a_result(client):
    client.log_in(AUTH).ask(wire.run("MATCH (d:Doc) RETURN d"), wire.pull(1))


def half_sent(client):
    client.log_in(AUTH).send(wire.run("CREATE (:Stray)")[:-6])


def not_reading(client):
    client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
    client.log_in(AUTH).send(ENDLESS, wire.pull())


CROWD = {silent: 150, idle: 300, idle_in_a_write: 200, idle_in_a_result: 200, half_sent: 100, not_reading: 50}


def vanish(client):
    """With a TCP reset, and no GOODBYE."""
    client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


def until(condition):
    while not condition():
        time.sleep(0.05)


def test_a_thousand_connections_cost_others_nothing_and_leave_nothing(tmp_path, many_files):
    def serves():
        assert graph.value("MATCH (d:Doc) SET d.visits = d.visits + 1 RETURN count(d)") == 100
        assert len(hits(graph, query="walrus", n=30)) == 100

    with Server(tmp_path, login_timeout=300) as server, ExitStack() as opened:
        graph, process = server.graph(), psutil.Process(server.process.pid)
        graph.run("UNWIND range(1, 100) AS k CREATE (:Doc {k: k, body: 'walrus', visits: 0})")
        serves()
        handles, memory = process.num_fds(), process.memory_info().rss

        crowd = {}
        for behave, number in CROWD.items():
            crowd[behave] = [opened.enter_context(wire.Wire(server.address())) for _ in range(number)]
            for client in crowd[behave]:
                behave(client)
        for client in crowd[not_reading]:  # Slowly, from here on.
            assert wire.names(wire.read_reply(client.stream) for _ in range(3)) == "SUCCESS RECORD RECORD"
        serves()
        assert process.num_fds() >= handles + 1000
        grown = (process.memory_info().rss - memory) / 2**20
        print(f"\n1,000 connections: {grown:.0f} MiB more memory, {process.num_threads()} threads.")
        assert grown < 400

        for client in crowd[idle]:  # All at once.
            client.send(wire.run("MATCH (d:Doc {k: 1}) SET d.visits = d.visits + 1"), wire.pull())
        assert {wire.names(client.receive(2)) for client in crowd[idle]} == {"SUCCESS SUCCESS"}
        assert wire.names(crowd[idle_in_a_write][0].ask(wire.COMMIT)) == "SUCCESS"

        for clients in crowd.values():
            for client in clients:
                vanish(client)
        until(lambda: process.num_fds() <= handles and len(graph.run("SHOW TRANSACTIONS")) == 1)
        serves()
        assert graph.value("MATCH (d:Doc {k: 1}) RETURN d.visits") == CROWD[idle] + 3
        assert graph.value("MATCH (s:Stray) RETURN count(s)") == 1
        assert "Traceback" not in server.log


def test_sigterm_under_load_leaves_no_commit_in_doubt(tmp_path):
    """Unlike a kill: whatever was committed was also acknowledged."""
    numbers, acknowledged = count(), []

    def write():
        with suppress(neo4j.exceptions.DriverError), graph.session() as session:
            for number in numbers:
                session.run("CREATE (:Note {number: $number})", number=number).consume()
                acknowledged.append(number)

    with Server(tmp_path) as server, ThreadPoolExecutor(8) as pool:
        graph = server.graph()
        writing = [pool.submit(write) for _ in range(8)]
        until(lambda: len(acknowledged) > 100 or any(each.done() for each in writing))
        assert server.stop() == 0
        assert not any(each.result() for each in writing)
        pagebolt("check", "--data", server.data)
        server.restart()
        assert graph.column("MATCH (n:Note) RETURN n.number ORDER BY n.number") == sorted(acknowledged)
        assert "Traceback" not in server.log
