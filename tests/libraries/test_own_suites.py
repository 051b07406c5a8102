"""Each library's own integration tests. All that passes on Neo4j must pass on Pagebolt."""

import re
from collections import Counter
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
from libraries.environments import Environment

from support import needs
from support.neo4j_peer import TOOLS, Neo4jPeer
from support.server import Server


class Suite(NamedTuple):
    password: str  # Some suites have theirs written in.
    arguments: tuple[str, ...]


# Left out: tests that need a hosted model or another service, or that dial another port to see it fail.
SUITES = {
    "neo4j-graphrag": Suite(
        "password",
        ("tests/e2e", *(f"--ignore=tests/e2e/{store}_e2e" for store in ("pinecone", "qdrant", "weaviate"))),
    ),
    "langchain-neo4j": Suite(
        "password", ("tests/integration_tests", "--override-ini=addopts=", "-k", "not test_invalid_url")
    ),
    "graphiti-core": Suite(
        "password",
        tuple(f"tests/test_{name}.py" for name in ("node_int", "edge_int", "graphiti_mock", "add_triplet")),
    ),
    "neomodel": Suite("foobarbaz", ("test/async_", "test/sync_", "test/test_scripts.py", "-k", "not aura")),
}

DEPARTURES = (
    # These expect the wrong order that Neo4j's index gives by rounding vectors. Ours is by true score.
    ".test_neo4jvector_relevance_score",
    ".test_neo4jvector_hybrid_deduplicate",
    # This expects the newer of two equal vectors first. Our ties go by id, as in every other search.
    ".test_neo4jvector_prefer_indexname_insert",
)

# Some suites have Neo4j's usual address written in. Their unpacked copies get the real one.
WRITTEN_ADDRESS = re.compile(r"(neo4j://|bolt://neo4j:\S+@)localhost:7687")


def outcomes(library, uri, folder):
    """Run the suite, and give 'passed', 'skipped' or 'failed' for each test. Its output stays in `folder`."""
    environment, suite = Environment(library), SUITES[library]
    root = environment.unpack_source(folder)
    for path in root.glob("test*/**/*.py"):
        path.write_text(WRITTEN_ADDRESS.sub(rf"\g<1>{uri.removeprefix('bolt://')}", path.read_text()))
    report = folder / "report.xml"
    arguments = ("-m", "pytest", "--tb=short", f"--junit-xml={report}", *suite.arguments)
    finished = environment.run(*arguments, uri=uri, password=suite.password, cwd=root)
    (folder / "output.txt").write_text(finished.stdout)
    assert finished.returncode in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED), finished.stdout
    cases = ElementTree.parse(report).iter("testcase")
    return {f"{case.get('classname')}.{case.get('name')}": outcome(case) for case in cases}


def outcome(case):
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("library", SUITES)
def test_all_that_passes_on_neo4j_passes_here(library, tmp_path):
    for tool in TOOLS:
        needs.program(tool)
    password = SUITES[library].password
    with Server(tmp_path / "server", auth=("neo4j", password)) as server:
        ours = outcomes(library, server.uri, tmp_path / "pagebolt")
    with Neo4jPeer(password=password, apoc=True, brief=True) as peer:
        theirs = outcomes(library, peer.uri, tmp_path / "neo4j")
    print(f"{library}: Pagebolt {dict(Counter(ours.values()))}, Neo4j {dict(Counter(theirs.values()))}")
    expected = [
        name for name, result in theirs.items() if result == "passed" and not name.endswith(DEPARTURES)
    ]
    assert len(expected) > len(theirs) / 2, f"The suite hardly ran on Neo4j: see {tmp_path}"
    assert [name for name in expected if ours.get(name) != "passed"] == [], f"See {tmp_path}"
