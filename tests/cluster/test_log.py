"""The log and the replicas on their own, with what a whole cluster meets only by rare chance."""

import asyncio
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from secrets import token_hex
from typing import Any

import pytest

from pagebolt.server.cluster.link import Link
from pagebolt.server.cluster.log import Log
from pagebolt.server.cluster.snapshots import Manifest, Snapshots
from pagebolt.server.cluster.stream import Stream
from pagebolt.server.settings import Settings
from pagebolt.storage.replica import Diverged, Replica
from pagebolt.values.control import Control
from support import jetstream


@dataclass
class Entry:
    body: bytes
    position: int
    time: float = 1e12
    outcome: Any = None


class Journal:
    """Appends without a condition, and brings only the writer's own copy up to date."""

    id = "test"

    def __init__(self, folder, entries):
        self.entries = entries
        self.replica = Replica(folder, self, "one id")

    def append(self, body):
        self.entries.append(Entry(body, len(self.entries) + 1))
        return self.follow()[-1].outcome

    def commit(self, propose):
        while (body := propose()) and not self.append(body):
            pass

    def follow(self):
        self.replica.apply(copies := [replace(entry) for entry in self.entries])
        return copies

    def await_everywhere(self):
        pass

    def create(self, name):
        transaction = self.replica.begin()
        transaction.create_node((), {"name": name})
        return transaction.commit()

    def nodes(self):
        self.follow()
        return [(node.element_id, node.revision, node.get("name")) for node in self.replica.begin().nodes()]


def test_copies_stay_equal_when_a_proposal_is_stale_or_is_stored_twice(tmp_path):
    entries = []
    one, other = (Journal(tmp_path / name, entries) for name in ("one", "other"))
    late = other.replica.begin()
    late.create_node((), {"name": "b"})
    assert one.create("a") == 1
    entries.append(replace(entries[-1], position=len(entries) + 1))
    assert late.commit() == 2  # It was first proposed to follow revision 0.
    assert one.nodes() == other.nodes()
    assert sorted(name for _, _, name in one.nodes()) == ["a", "b"]


def test_a_copy_of_another_history_of_the_same_length_is_noticed(tmp_path):
    one, other = (Journal(tmp_path / name, []) for name in ("one", "other"))
    one.create("a"), other.create("b"), one.create("c")
    other.entries = one.entries
    with pytest.raises(Diverged):
        other.follow()


def test_an_entry_that_a_mark_cuts_is_sent_again_and_taken_once():
    nats = jetstream.shared()
    failures, early, late, body = [], [], [], bytes(range(256)) * 8000
    with closing(Link(Settings(cluster=nats.urls, cluster_name=token_hex(4)), failures.append)) as link:
        stream = Stream(link, "log")

        async def reading(number, position, taken):
            link.start((log := Log(link, stream, number, position, taken.append, lambda: True)).follow())
            await log.catch_up()
            return log

        async def scenario():
            await stream.create(echoed=True)
            log = await reading(1, 0, early)
            writing = asyncio.create_task(log.append("large", body))
            while not (await log.unfinished())[0]:
                await asyncio.sleep(0)
            mark = await log.mark()
            entry = await writing
            await reading(2, mark, late)
            await stream.delete()
            return mark, entry

        mark, entry = link.run(scenario())
    assert entry.start > mark and not failures
    assert [each.body for each in early] == [each.body for each in late] == [body]


def test_snapshots_that_fail_or_are_overtaken_leave_nothing_behind(tmp_path):
    nats, name, path = jetstream.shared(), token_hex(4), tmp_path / "cursors" / "a.file"
    path.parent.mkdir()
    with closing(Link(Settings(cluster=nats.urls, cluster_name=name), pytest.fail)) as link:
        snapshots = Snapshots(link)

        def make(mark, series, start, *more):
            path.write_bytes(bytes([mark]) * 1_000_000)
            return Manifest(
                "id", mark, {}, snapshots.upload(tmp_path, [path, *more], series, Control()), start
            )

        def overtaken(series, start):
            slow = make(1, series, start)
            snapshots.replace(snapshots.latest(), partial(make, 2))
            return slow

        def megabytes():
            return nats.streams(name)["snapshots"].state.bytes // 1_000_000

        snapshots.publish(make(0, "first", 0), after=0)
        with pytest.raises(FileNotFoundError):
            snapshots.replace(snapshots.latest(), lambda *place: make(9, *place, tmp_path / "missing"))
        assert megabytes() == 1
        snapshots.replace(snapshots.latest(), overtaken)
        loading = snapshots.latest()
        assert (loading.mark, megabytes()) == (2, 2)
        snapshots.replace(loading, partial(make, 3))
        assert megabytes() == 2
        snapshots.download(loading, loading.files, tmp_path)
        assert path.read_bytes() == b"\2" * 1_000_000
    nats.forget(name)
