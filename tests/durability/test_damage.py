"""Damaged files: `pagebolt check` finds the damage, and the server neither dies of it nor hides it."""

import os
import shutil
from collections import Counter, defaultdict
from contextlib import contextmanager
from random import Random

import lmdb
import msgpack
import pytest
from durability import sample
from durability.command import pagebolt
from durability.scale import patient

from pagebolt.server.backup import database_names, store_path
from pagebolt.server.checking import check
from pagebolt.server.settings import StartupError
from support.accounts import fails_with
from support.paging import ARGUMENT, hits, page, refused
from support.server import Server, StartFailed
from support.sizes import LONG

PAGE = 4096
DAMAGE_DETECTED = "Neo.DatabaseError.General.StorageDamageDetected"


def file_of(data, name):
    [id] = [id for id, each in database_names(data).items() if each == name]
    return store_path(data, id) / "data.mdb"


@contextmanager
def table(data, name):
    """A cursor on a table of the database `neo4j`, behind the product's back."""
    with (
        lmdb.open(str(file_of(data, "neo4j").parent), max_dbs=16) as env,
        env.begin(env.open_db(name.encode()), write=True) as txn,
    ):
        yield txn.cursor()


def lose(prefix=b""):
    return lambda cursor: cursor.set_range(prefix) and cursor.delete()


def rewrite(old, new):
    def damage(cursor):
        key, value = next(item for item in cursor if old in item[1])
        cursor.put(key, value.replace(old, new, 1))

    return damage


def copy_entry(cursor):
    """Make the first entry of a property index lead to a second entity as well."""
    cursor.set_range(b"I")
    cursor.put(cursor.key()[:-16] + (9999).to_bytes(8) + cursor.key()[-8:], b"")


TITLE = msgpack.packb("title")


@pytest.mark.parametrize(
    ("name", "damage", "finding"),
    [
        ("nodes", lose((2).to_bytes(8)), "has lost one of its nodes"),
        ("nodes", rewrite(b"walrus", b"walnut"), "has two forms that differ"),
        ("nodes", rewrite(TITLE, b"\xc1title"), "Node 0 cannot be read"),
        ("nodes", rewrite(TITLE, msgpack.packb("tible")), "breaks the constraint `titled`"),
        ("relationships", lose(), "lead to nothing"),
        ("relationships", rewrite(b"CITES", b"BITES"), "Relationship 0 is missing from an index"),
        ("arrays", lose(), "Node 0 cannot be read"),
        ("history", rewrite(TITLE, b"\xc1title"), "Node 1 cannot be read as of revision"),
        ("entries", lose(b"A"), "is missing from an index"),
        ("entries", lose(b"I"), "is missing from an index"),
        ("entries", lose(b"L"), "is missing from an index"),
        ("entries", copy_entry, "lead to nothing"),
        ("counters", lose(), "A stored count differs"),
        ("catalogs", lambda cursor: cursor.last() and cursor.delete(), "cannot be read"),
    ],
)
def test_check_finds_tables_that_disagree(data, name, damage, finding):
    with table(data, name) as cursor:
        damage(cursor)
    printed = pagebolt("check", "--data", data, status=1)
    assert printed.startswith("system: ok\nhelp: ok\nneo4j: DAMAGED\n")
    assert finding in printed


def test_check_finds_a_duplicate_under_a_constraint(tmp_path):
    with Server(tmp_path) as server:
        server.graph().run("CREATE CONSTRAINT one FOR (n:Key) REQUIRE n.k IS UNIQUE")
        server.graph().run("CREATE (:Key {k: 1})")
    with table(server.data, "entries") as cursor:
        copy_entry(cursor)
    assert "The constraint `one` has duplicates" in pagebolt("check", "--data", server.data, status=1)


def tables_in(path):
    with lmdb.open(str(path.parent), max_dbs=16, readonly=True) as env:
        opened = {name: env.open_db(name, create=False) for name in env.dbs()}
        with env.begin() as txn:
            return {name: list(txn.cursor(each)) for name, each in opened.items()}


@patient
def test_a_lost_page_is_found_unless_it_was_free(data):
    path, chance, found = file_of(data, "neo4j"), Random(3), 0
    intact, whole = path.read_bytes(), tables_in(path)
    pages = range(2 * PAGE, len(intact), PAGE)
    for start in pages if LONG else chance.sample(pages, 12):
        path.write_bytes(intact[:start] + chance.randbytes(PAGE) + intact[start + PAGE :])
        if any(report.problems for report in check(data)):
            found += 1
        else:
            assert tables_in(path) == whole, start // PAGE
    assert found


if LONG:

    def test_how_many_flipped_bits_are_found(data):
        """Records have no checksums, so only what is stored twice can be. The manual gives these figures."""
        path, chance, found = file_of(data, "neo4j"), Random(4), Counter()
        intact, whole = path.read_bytes(), tables_in(path)
        parts = defaultdict(list)
        for name, items in whole.items():
            part = name if name in (b"nodes", b"entries", b"relationships", b"arrays") else b"the rest"
            parts[part.decode()] += [(name.decode(), *item) for item in items]
        for part, items in parts.items():
            for name, key, value in chance.choices(items, k=100):
                changed = bytearray(key + value)
                changed[chance.randrange(len(changed))] ^= 1 << chance.randrange(8)
                path.write_bytes(intact)
                with table(data, name) as cursor:
                    cursor.pop(key)
                    cursor.put(changed[: len(key)], changed[len(key) :])
                try:
                    found[part] += any(report.problems for report in check(data))
                except StartupError:  # The format's own number was hit.
                    found[part] += 1
        print(f"\nFound, of 100 flipped bits in each part: {dict(found)}")
        assert found["nodes"] >= 90


FILE_DAMAGES = {
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "cut to its header": lambda path: os.truncate(path, 2 * PAGE),
    "emptied": lambda path: os.truncate(path, 0),
    "deleted": lambda path: path.unlink(),
    "overwritten": lambda path: path.write_bytes(b"something else" * 10_000),
}


@pytest.mark.parametrize("damage", FILE_DAMAGES)
def test_a_lost_store_fails_its_database_alone(tmp_path, data, damage):
    FILE_DAMAGES[damage](file_of(data, "help"))
    with Server(tmp_path) as server:
        with fails_with(DAMAGE_DETECTED):
            server.graph("help").run("MATCH (n) RETURN n")
        assert server.graph().value("MATCH (n:Doc) RETURN count(n)") == 40
        assert "help: DAMAGED" in pagebolt("check", "--data", data, status=1)
        assert "Cannot copy" in pagebolt("backup", "--data", data, tmp_path / "backup", status=1)
        server.system.run("DROP DATABASE help")
        pagebolt("check", "--data", data)


@pytest.mark.parametrize("damage", ["halved", "emptied"])
def test_a_lost_system_store_is_not_replaced_by_a_new_one(tmp_path, data, damage):
    FILE_DAMAGES[damage](file_of(data, "system"))
    with pytest.raises(StartFailed, match=r"Cannot open the data.* Restore"), Server(tmp_path):
        pass
    assert pagebolt("check", "--data", data, status=1).startswith("system: DAMAGED")


@pytest.mark.parametrize("lost", ["ID", "ID/store"])
def test_a_lost_folder_does_not_pass_for_a_database_that_was_never_used(tmp_path, lost):
    with Server(tmp_path) as server:
        server.system.run("CREATE DATABASE unused")
        server.graph().run("CREATE ()")
        server.stop()
        folder = file_of(server.data, "neo4j").parents[1]
        shutil.rmtree(folder.parent / lost.replace("ID", folder.name))
        server.restart()
        for query in ("MATCH (n) RETURN n", "CREATE ()"):
            with fails_with(DAMAGE_DETECTED, "so is its folder"):
                server.graph().run(query)
        printed = pagebolt("check", "--data", server.data, status=1)
        assert "neo4j: DAMAGED" in printed
        assert "unused: ok" in printed
        assert "`neo4j`" in pagebolt("backup", "--data", server.data, tmp_path / "backup", status=1)
        assert server.graph("unused").run("MATCH (n) RETURN n") == []
        server.system.run("CREATE OR REPLACE DATABASE neo4j")
        assert server.graph().run("MATCH (n) RETURN n") == []


def test_a_restored_directory_notices_the_loss_of_every_folder(tmp_path, data):
    restored = tmp_path / "restored/data"
    pagebolt("backup", "--data", data, tmp_path / "backup")
    pagebolt("restore", "--data", restored, tmp_path / "backup")
    shutil.rmtree(restored / "databases")
    with pytest.raises(StartFailed, match="so is its folder"), Server(restored.parent):
        pass


def test_a_lost_system_folder_is_not_replaced_either(tmp_path, data):
    shutil.rmtree(data / "databases/system")
    with pytest.raises(StartFailed, match="`system` is missing"), Server(tmp_path):
        pass


def test_a_damaged_search_index_is_noted_but_is_no_loss(data):
    manifest = next(data.rglob("search/*/manifest"))
    manifest.write_bytes(b"")
    assert f"{manifest.parent.name} will be rebuilt" in pagebolt("check", "--data", data)


def test_a_damaged_signing_key_costs_only_the_cursors(tmp_path, data):
    keys = data / "cursors/keys.json"
    with Server(tmp_path, history_seconds=sample.FOR_EVER) as server:
        graph = server.graph()
        for damaged in (b'{"1": ["00ff', b"[1]", b'{"1": ["", 0, null]}'):
            qid = page(graph, query="facts", n=1)["qid"]
            server.stop()
            keys.write_bytes(damaged)
            server.restart()
            with refused(ARGUMENT):
                page(graph, qid=qid)
            assert len(hits(graph, query="facts", n=15)) == 40
        assert server.log.count("signing keys cannot be read") == 3
