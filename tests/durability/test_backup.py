"""`pagebolt backup` and `restore`."""

import json
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest
from durability import sample
from durability.command import contents, pagebolt

from pagebolt.storage import Store
from support.paging import ARGUMENT, page, refused
from support.server import Server


@pytest.fixture
def backup(tmp_path, data):
    pagebolt("backup", "--data", data, tmp_path / "backup")
    return tmp_path / "backup"


def test_a_restore_has_everything_but_the_cursors(tmp_path, data):
    backup, restored = tmp_path / "backup", tmp_path / "restored/data"
    with Server(tmp_path, history_seconds=sample.FOR_EVER) as server:
        qid = page(server.graph(), query="facts", n=1)["qid"]
        assert "help, neo4j, system" in pagebolt("backup", "--data", data, backup)
        server.graph().run("MATCH (n:Doc) DETACH DELETE n")
        assert page(server.graph(), qid=qid)["withheld"] == 1
    assert "help, neo4j, system" in pagebolt("restore", "--data", restored, backup)

    for folder in (backup, restored):
        assert not [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]
    with Server(restored.parent) as server:
        assert sample.survey(server) == json.loads((tmp_path / "survey.json").read_text())
        with refused(ARGUMENT):
            page(server.graph(), qid=qid)


def test_backups_and_checks_of_a_busy_server_see_one_revision(tmp_path):
    transfer = """
        MATCH (a:Account {id: $step % 500}), (b:Account {id: ($step * 7 + 1) % 500})
        SET a.balance = a.balance - $step, b.balance = b.balance + $step
        CREATE (:Receipt {step: $step})-[:FROM]->(a)
    """
    acknowledged, stop = [], Event()

    def write():
        while not stop.is_set():
            graph.run(transfer, step=len(acknowledged) + 1)
            acknowledged.append(True)

    def churn_databases():
        while not stop.wait(0.02):
            (other := server.create_graph()).run("CREATE ()")
            server.drop_graph(other)

    def command(*arguments):
        subprocess.run([sys.executable, "-m", "pagebolt.server.cli", *arguments], check=True)

    with Server(tmp_path) as server, ThreadPoolExecutor() as pool:
        graph = server.graph()
        graph.run("CREATE INDEX FOR (a:Account) ON (a.id)")
        graph.run("UNWIND range(0, 499) AS id CREATE (:Account {id: id, balance: 0})")
        working = [pool.submit(write), pool.submit(churn_databases)]
        try:
            command("check", "--data", server.data)
            before = len(acknowledged)
            command("backup", "--data", server.data, tmp_path / "backup")
            assert len(acknowledged) > before > 0
        finally:
            stop.set()
        assert not any(each.result() for each in working)

    pagebolt("restore", "--data", tmp_path / "restored/data", tmp_path / "backup")
    pagebolt("check", "--data", tmp_path / "restored/data")
    with Server(tmp_path / "restored") as server:
        steps = server.graph().column("MATCH (r:Receipt)-->() RETURN r.step ORDER BY r.step")
        balances = server.graph().column("MATCH (a:Account) RETURN a.balance ORDER BY a.id")
    assert len(steps) >= before
    assert steps == list(range(1, len(steps) + 1))
    for step in steps:
        balances[step % 500] += step
        balances[(step * 7 + 1) % 500] -= step
    assert balances == [0] * 500


def test_nothing_is_overwritten(tmp_path, data, backup):
    before = contents(data), contents(backup)
    assert "is not empty" in pagebolt("restore", "--data", data, backup, status=1)
    assert "is not empty" in pagebolt("backup", "--data", data, backup, status=1)
    assert (contents(data), contents(backup)) == before


def test_a_folder_of_the_wrong_kind_is_named(tmp_path, data, backup):
    new = tmp_path / "new"
    assert "not a Pagebolt data directory" in pagebolt("backup", "--data", new, tmp_path / "out", status=1)
    assert "not a Pagebolt data directory" in pagebolt("check", "--data", new, status=1)
    assert "not a finished backup" in pagebolt("restore", "--data", new, data, status=1)
    assert "no `format` file" in pagebolt("check", "--data", backup, status=1)
    assert not new.exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:-4096]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"agent", b"admin")),
    ],
)
def test_a_damaged_backup_restores_nothing(tmp_path, backup, damage):
    damage(backup / "databases/system/store/data.mdb")
    printed = pagebolt("restore", "--data", tmp_path / "new", backup, status=1)
    assert "databases/system/store/data.mdb is not as it was written" in printed
    assert not contents(tmp_path / "new")


def test_a_backup_that_runs_out_of_room_leaves_nothing(tmp_path, data):
    done = subprocess.run(
        [sys.executable, "-B", "-m", "pagebolt.server.cli", "backup", "--data", data, tmp_path / "backup"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr.startswith("Error: Cannot copy")
    assert not contents(tmp_path / "backup")


def test_a_reader_that_was_killed_does_not_make_the_store_grow(tmp_path):
    """As when a backup is: LMDB reuses no page while a reader that began before is on its books."""

    def size_after_churn():
        for _ in range(100):
            transaction = store.begin()
            transaction.set_properties(transaction.node(node.id), {"text": "x" * 5000})
            transaction.commit()
            store.collect(time.time() + 1)
        return (tmp_path / "data.mdb").stat().st_size

    with closing(Store(tmp_path, history_seconds=0)) as store:
        transaction = store.begin()
        node = transaction.create_node((), {})
        transaction.commit()
        steady = size_after_churn()
        reader = "import lmdb, os; held = lmdb.open('.').begin(); os.kill(os.getpid(), 9)"
        assert subprocess.run([sys.executable, "-c", reader], cwd=tmp_path).returncode == -9
        assert size_after_churn() < 3 * steady
