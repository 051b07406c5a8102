"""The package as another project meets it: what importing it loads, and its pytest fixtures."""

import socket
import subprocess
import sys

import pytest

THEIR_TESTS = """
import pytest
from pagebolt import Search

@pytest.fixture(scope="session")
def pagebolt_options():
    return {"page_max": 7}

@pytest.mark.parametrize("again", [False, True])
def test_starts_empty(pagebolt_driver, again):
    pagebolt_driver.execute_query("CREATE INDEX titles FOR (a:Article) ON a.title")
    pagebolt_driver.execute_query("UNWIND range(1, 9) AS i CREATE (:Article {title: 'Refunds'})")
    assert [page["returned"] for page in Search(pagebolt_driver, "refund").pages()] == [7, 2]

def test_tells_its_address(pagebolt_server):
    open("address", "w").write(pagebolt_server.uri.removeprefix("bolt://"))
"""


def python(*arguments, **options):
    process = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def test_the_fixtures_give_an_empty_database_and_then_stop_the_server(tmp_path):
    (tmp_path / "test_theirs.py").write_text(THEIR_TESTS)
    (tmp_path / "lmdb.py").write_text("raise ImportError('a file of theirs was imported by the server')")
    printed = python("-m", "pytest", "-p", "no:langsmith_plugin", "--basetemp", "temporary", cwd=tmp_path)
    assert "3 passed" in printed
    host, port = (tmp_path / "address").read_text().split(":")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((host, port))


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("from pagebolt import AsyncSearch, Search, ServerProcess", "langchain_core"),
        ("import pagebolt.server.client.fixtures", "neo4j"),
    ],
)
def test_importing_loads_neither_the_engine_nor_what_is_unused(statement, unwanted):
    loaded = python("-c", f"{statement}; import sys; print(*sys.modules)").split()
    ours = {name for name in loaded if name.startswith("pagebolt") and ".client" not in name}
    assert ours == {"pagebolt", "pagebolt.server"}
    assert unwanted not in loaded
