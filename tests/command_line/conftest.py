import os
from pathlib import Path

import pytest

from support.command_line import CommandLine


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mask = os.umask(0o022)  # A command that opens a data directory changes it.
    yield
    os.umask(mask)


@pytest.fixture
def pagebolt(server, graph):
    """Works on `graph`, through --uri."""
    return CommandLine.on(server, graph)


@pytest.fixture
def local():
    return CommandLine("--data", "data")


@pytest.fixture
def write():
    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def stored(graph):
    """Every node's properties, less the importer's own, in the order of their creation."""

    def stored():
        nodes = graph.column("MATCH (n) RETURN properties(n) ORDER BY id(n)")
        return [{key: value for key, value in node.items() if key != "_key"} for node in nodes]

    return stored
