"""Each library does what its users do with it, with its defaults and stand-ins for models."""

import pytest
from libraries.environments import HERE, Environment

from support.server import Server
from support.sizes import LONG

LIBRARIES = ["neo4j-graphrag", "langchain-neo4j", "llama-index", "graphiti-core", "neomodel"]
PASSWORD = "scenario-password"


def play(library, uri, folder):
    script = HERE / "scenarios" / f"use_{library.replace('-', '_')}.py"
    return Environment(library).run(script, uri=uri, password=PASSWORD, cwd=folder)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("library", LIBRARIES)
def test_scenario(library, tmp_path):
    with Server(tmp_path, auth=("neo4j", PASSWORD)) as server:
        finished = play(library, server.uri, tmp_path)
    assert finished.returncode == 0, finished.stdout


if LONG:

    @pytest.mark.timeout(900)
    @pytest.mark.parametrize("library", LIBRARIES)
    def test_a_scenario_expects_what_neo4j_gives(library, empty_neo4j, tmp_path):
        finished = play(library, empty_neo4j(PASSWORD).uri, tmp_path)
        assert finished.returncode == 0, finished.stdout
