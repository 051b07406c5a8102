"""Each library does what its users do with it, with its defaults and stand-ins for models."""

import pytest
from libraries.environments import HERE, Environment

from support import needs
from support.neo4j_peer import TOOLS, Neo4jPeer
from support.server import Server
from support.sizes import LONG

LIBRARIES = ["neo4j-graphrag", "langchain-neo4j", "llama-index", "graphiti-core", "neomodel"]
PASSWORD = "scenario-password"


def pagebolt(folder):
    return Server(folder, auth=("neo4j", PASSWORD))


def neo4j(folder):
    """Shows that what a scenario expects is what Neo4j gives."""
    for tool in TOOLS:
        needs.program(tool)
    return Neo4jPeer(password=PASSWORD, apoc=True, brief=True)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("target", [pagebolt, neo4j] if LONG else [pagebolt])
@pytest.mark.parametrize("library", LIBRARIES)
def test_scenario(library, target, tmp_path):
    environment = Environment(library)
    script = HERE / "scenarios" / f"use_{library.replace('-', '_')}.py"
    with target(tmp_path) as server:
        finished = environment.run(script, uri=server.uri, password=PASSWORD, cwd=tmp_path)
    assert finished.returncode == 0, finished.stdout
