"""Founding a cluster, joining it, coming back to it, and being refused."""

import shutil
import time
from random import Random

import pytest

from pagebolt.server.backup import back_up, restore
from pagebolt.server.checking import check
from pagebolt.server.settings import Address, Settings, StartupError
from support.accounts import create_user
from support.cluster import Cluster, contents
from support.paging import ARGUMENT, hits, load, page, refused, values
from support.server import OneProcess, StartFailed
from support.waiting import eventually

DOCUMENTS = [{"k": k, "content": "same"} for k in range(40)]


def test_a_lone_servers_directory_founds_a_cluster_and_leaves_it_by_a_backup(cluster, tmp_path):
    with OneProcess(tmp_path / "lone") as lone:
        load(lone.graph(), DOCUMENTS)
        reader = create_user(lone, "reader")
        qid = page(lone.graph(), query="same", n=10)["qid"]
    shutil.copytree(tmp_path / "lone", tmp_path / "twin")
    founder = cluster.member(tmp_path / "lone").start()
    joiner = cluster.member().start()
    assert values(hits(joiner.graph(), qid=qid)) == list(range(10, 40))
    joiner.graph().run("CREATE (:Doc {k: 40})")
    expected = contents(founder.graph())
    assert len(expected) == 41 and contents(joiner.graph(auth=reader)) == expected

    with pytest.raises(StartFailed, match="has data of its own"):
        cluster.member(tmp_path / "twin").start()
    with pytest.raises(StartFailed, match="--history-seconds is 60 here and 3600"):
        cluster.member(history_seconds=60).start()
    back_up(joiner.data, tmp_path / "backup")
    assert founder.stop() == joiner.stop() == 0
    with pytest.raises(StartFailed, match="belongs to a cluster, and opens only with --cluster"):
        OneProcess(tmp_path / "lone").start()

    cluster.nats.forget(cluster.name)
    with pytest.raises(StartFailed, match="a cluster that this NATS does not hold"):
        founder.start()
    restore(tmp_path / "backup", tmp_path / "restored" / "data")
    again = cluster.member(tmp_path / "restored").start().graph()
    again.run("MATCH (n {k: 40}) SET n.k = 40")
    assert contents(again) == expected
    with refused(ARGUMENT, "qid"):
        page(again, qid=qid)


def test_the_log_is_trimmed_and_whoever_lacks_its_start_loads_a_snapshot(tmp_path):
    with Cluster(tmp_path, cluster_lease=1, cluster_log_size=1) as cluster:
        steady = cluster.member().start()
        stopped, cut_off = cluster.start(2)
        graph, chance = steady.graph(), Random(1)
        load(graph, DOCUMENTS)
        doomed = steady.create_graph()
        doomed.run("CREATE ()")
        qid = page(graph, query="same", n=10)["qid"]
        stopped.stop()
        cut_off.network("cut")
        steady.drop_graph(doomed)
        steady.system.run("CALL dbms.rotateCursorKey()")
        later_qid = page(graph, qid=qid)["qid"]
        while "Trimmed" not in steady.log:
            graph.run("MERGE (b:Blob) SET b.bytes = $bytes", bytes=chance.randbytes(100_000))
            time.sleep(0.05)
        graph.run("CREATE (:Tail)")
        assert cluster.nats.streams(cluster.name)["log"].state.first_seq > 1

        cut_off.network("reset", "heal")
        assert cut_off.process.wait() == 1 and "The log was trimmed past" in cut_off.log
        for member in (stopped, cut_off, cluster.member()):
            member.restart()
            assert contents(member.graph()) == contents(graph)
            assert values(hits(member.graph(), qid=later_qid)) == list(range(20, 40))
            eventually(lambda member=member: len(list((member.data / "databases").iterdir())) == 2)
        assert not any(report.problems for report in check(stopped.data))


def test_a_lost_cursor_file_is_loaded_again_and_lost_commits_are_refused(cluster, tmp_path):
    [member] = cluster.start(1)
    load(member.graph(), DOCUMENTS)
    kept, discarded = (page(member.graph(), query="same", n=10)["qid"] for _ in range(2))
    page(member.graph(), qid=discarded, discard=True)
    member.stop()
    shutil.copytree(member.data / "databases", tmp_path / "older")
    (member.data / "cursors" / "streams.v1").unlink()
    member.restart()
    assert values(hits(member.graph(), qid=kept)) == list(range(10, 40))
    assert member.system.value("CALL dbms.cursorUsage() YIELD cursors") == 1

    member.graph().run("CREATE (:Missed)")
    member.stop()
    shutil.copytree(tmp_path / "older", member.data / "databases", dirs_exist_ok=True)
    with pytest.raises(StartFailed, match="is older than it was"):
        member.start()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 2}, "--workers and --cluster cannot be combined"),
        ({"cluster": "127.0.0.1:4222"}, "must be nats://HOST:PORT"),
        ({"cluster_name": "a.b"}, "--cluster-name must be"),
        ({"cluster": None, "cluster_lease": 5}, "--cluster-lease has no effect without --cluster"),
        ({"bolt": Address("0.0.0.0", 7687)}, "needs --advertised-address"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(StartupError, match=message):
        Settings(**{"cluster": "nats://127.0.0.1:4222"} | options)


def test_the_settings_show_no_password():
    shown = Settings(cluster="nats://ann:secret@one:4222,tls://token@two:4222").public()["pagebolt.cluster"]
    assert shown == "nats://(hidden)@one:4222,tls://(hidden)@two:4222"
