"""A full disk fails writes clearly, stops no read or search, and leaves nothing to repair."""

import os
import resource
import subprocess
from contextlib import contextmanager, suppress
from itertools import count
from random import Random

import neo4j
import pytest
from durability.command import pagebolt

from support.accounts import fails_with
from support.paging import hits, load, one_shot, page, values
from support.server import Server
from support.sizes import LONG

COMMIT_FAILED = "Neo.DatabaseError.Transaction.TransactionCommitFailed"
NO_ROOM_FOR_CURSORS = "Neo.TransientError.Request.CursorCapacityExceeded"


def documents(first, count, words=3):
    chance = Random(first)
    return [
        {"k": k, "body": "walrus " * words, "embedding": [chance.gauss(0, 1) for _ in range(16)]}
        for k in range(first, first + count)
    ]


@contextmanager
def size_limit(server, size=8192):
    """No file of the server can be written past this offset. It needs no privilege."""
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, limits[1]))
    yield
    if server.process.poll() is None:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)


@contextmanager
def ballast(server):
    """Takes all the room on the small disk."""
    path = server.data / "ballast"
    with suppress(OSError), path.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    yield
    path.unlink()


@pytest.fixture
def small_disk(tmp_path):
    if os.geteuid():
        pytest.skip("only root can mount a tmpfs")
    (data := tmp_path / "data").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "pagebolt-test", data], check=True)
    yield
    subprocess.run(["umount", data], check=True)


def write_until_refused(graph, first):
    """Gives the number of documents there are then."""
    for k in count(first):
        try:
            load(graph, documents(k, 1, words=5000))
        except neo4j.exceptions.Neo4jError as error:
            assert error.code == COMMIT_FAILED
            assert "nothing of it was kept" in error.message
            return k


def serves_everything(graph, total):
    assert graph.column("MATCH (d:Doc) RETURN d.k ORDER BY d.k") == list(range(total))
    for search in ({"query": "walrus"}, {"embedding": [1.0] * 16}):
        assert sorted(values(one_shot(graph, **search, limit=1000))) == list(range(total))


def survive(server, full):
    graph = server.graph()
    load(graph, documents(0, 200))
    qid = page(graph, query="walrus", limit=200, n=10)["qid"]
    with full(server):
        total = write_until_refused(graph, 200)
        with fails_with(NO_ROOM_FOR_CURSORS):
            for _ in range(100):
                page(graph, query="walrus", n=1)
        with fails_with(COMMIT_FAILED):
            for number in range(100):
                server.system.run(f"CREATE ROLE r{number}{'x' * 40}")
        serves_everything(graph, total)
        assert len(hits(graph, qid=qid)) == 190
        assert server.driver().execute_query("RETURN 1").records  # A new login.
    load(graph, documents(total, 1))
    assert len(hits(graph, query="walrus", n=50)) == total + 1
    return total + 1


def test_a_limit_on_file_size(tmp_path):
    with Server(tmp_path) as server:
        total = survive(server, size_limit)
        with size_limit(server):
            assert server.stop() == 0
        server.restart()
        serves_everything(server.graph(), total)
    pagebolt("check", "--data", server.data)


def test_a_database_that_is_first_used_on_a_full_disk(tmp_path):
    with Server(tmp_path) as server:
        with size_limit(server), pytest.raises(neo4j.exceptions.DatabaseError, match="cannot be opened"):
            server.graph().run("CREATE ()")
        assert server.graph().value("CREATE (n) RETURN count(n)") == 1


def test_a_graph_that_was_saved_in_part_is_not_trusted(tmp_path):
    """hnswlib does not report a failed write. Its file is the only one here that is over the limit."""
    with Server(tmp_path, graph_threshold=100) as server:
        graph = server.graph()
        load(graph, documents(0, 500))
        serves_everything(graph, 500)
        one_shot(graph, embedding=[1.0] * 16, limit=5)
        graph.run("CALL db.awaitIndexes()")
        with size_limit(server, 60_000):
            server.stop()
        server.restart()
        serves_everything(graph, 500)


if LONG:

    def test_a_disk_that_is_really_full(tmp_path, small_disk):
        with Server(tmp_path) as server:
            total = survive(server, ballast)
            for stop in (server.kill, server.stop):
                with ballast(server):
                    stop()
                with ballast(server):
                    server.restart()
                    serves_everything(server.graph(), total)
            load(server.graph(), documents(total, 1))
            assert len(hits(server.graph(), query="walrus", n=50)) == total + 1
        pagebolt("check", "--data", server.data)
