"""Data written by every earlier release opens whole, and that of a later one is refused untouched."""

import json

import lmdb
import pytest
from durability import sample
from durability.command import contents, pagebolt

from pagebolt.server.directory import FORMAT
from support.accounts import fails_with
from support.server import Server, StartFailed

VIOLATION = "Neo.ClientError.Schema.ConstraintValidationFailed"


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_a_directory_of_each_format_opens_whole(tmp_path, format):
    surveyed = sample.unpack(format, tmp_path)
    assert all(surveyed.values())
    with Server(tmp_path, history_seconds=sample.FOR_EVER) as server:
        graph, seen = server.graph(), sample.survey(server)
        assert {query: seen[query] for query in surveyed} == surveyed

        for name, value in sample.VALUES.items():
            query = f"MATCH (n:Value {{value: {value}}})-[r]->() RETURN n, n.value, r.value, {value}"
            [(node, *found)] = graph.rows(query, **sample.PARAMETERS)
            assert node["name"] == name
            assert list(map(repr, found)) == [repr(node["value"])] * 3

        history = """
            MATCH (n:Edited) UNWIND range(1, 16) AS revision
            CALL db.nodeAt(elementId(n), revision) YIELD node RETURN DISTINCT node.title
        """
        assert graph.column(history) == ["Title 1", "Rewritten"]

        for breach in ("(:Doc {k: 1, title: ''})", "(:Doc {k: 99})", "(:Value)", "()-[:CITES]->()"):
            with fails_with(VIOLATION):
                graph.run(f"CREATE {breach}")
        assert graph.value("MATCH (n) WITH max(id(n)) AS last CREATE (m) RETURN id(m) > last")
    assert pagebolt("check", "--data", server.data) == "system: ok\nhelp: ok\nneo4j: ok\n"


def test_every_command_refuses_a_newer_directory_untouched(tmp_path, data):
    (data / "format").write_text(f"{FORMAT + 1}\n")
    before = contents(data)
    with pytest.raises(StartFailed, match="left untouched"), Server(tmp_path):
        pass
    assert "left untouched" in pagebolt("check", "--data", data, status=1)
    assert "left untouched" in pagebolt("backup", "--data", data, tmp_path / "backup", status=1)
    assert contents(data) == before
    assert not (tmp_path / "backup").exists()


def test_a_newer_store_is_refused_untouched(tmp_path, data):
    store = data / "databases/system/store"
    with lmdb.open(str(store), max_dbs=1) as env, env.begin(env.open_db(b"meta"), write=True) as txn:
        txn.put(b"format", (FORMAT + 1).to_bytes(8))
    before = (store / "data.mdb").read_bytes()
    assert f"format {FORMAT + 1}" in pagebolt("backup", "--data", data, tmp_path / "backup", status=1)
    assert (store / "data.mdb").read_bytes() == before


def test_a_newer_backup_is_refused(tmp_path, data):
    pagebolt("backup", "--data", data, tmp_path / "backup")
    manifest = tmp_path / "backup/backup.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": FORMAT + 1}))
    printed = pagebolt("restore", "--data", tmp_path / "new", manifest.parent, status=1)
    assert f"has format {FORMAT + 1}" in printed
    assert not (tmp_path / "new").exists()
