"""Each library's own integration tests. All that passes on Neo4j must pass on Pagebolt."""

import re
from collections import Counter
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pytest
from libraries.environments import Environment

from support.server import Graph, Server


class Suite(NamedTuple):
    password: str  # Some suites have theirs written in.
    passing: int  # Here. The shared Neo4j remembers earlier suites' labels, and fails a few tests for that.
    arguments: tuple[str, ...]


# Left out: tests that need a hosted model or another service, or that dial another port to see it fail.
SUITES = {
    "neo4j-graphrag": Suite(
        "password",
        92,
        ("tests/e2e", *(f"--ignore=tests/e2e/{store}_e2e" for store in ("pinecone", "qdrant", "weaviate"))),
    ),
    "langchain-neo4j": Suite(
        "password", 103, ("tests/integration_tests", "--override-ini=addopts=", "-k", "not test_invalid_url")
    ),
    "graphiti-core": Suite(
        "password",
        37,
        tuple(f"tests/test_{name}.py" for name in ("node_int", "edge_int", "graphiti_mock", "add_triplet")),
    ),
    "neomodel": Suite(
        "foobarbaz", 673, ("test/async_", "test/sync_", "test/test_scripts.py", "-k", "not aura")
    ),
}

# These expect a less similar vector ahead of a more similar one. The last test here shows why Neo4j gives it.
DEPARTURES = (".test_neo4jvector_relevance_score", ".test_neo4jvector_hybrid_deduplicate")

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
def test_all_that_passes_on_neo4j_passes_here(library, empty_neo4j, tmp_path):
    password = SUITES[library].password
    with Server(tmp_path / "server", auth=("neo4j", password)) as server:
        ours = outcomes(library, server.uri, tmp_path / "pagebolt")
    theirs = outcomes(library, empty_neo4j(password).uri, tmp_path / "neo4j")
    print(f"{library}: Pagebolt {dict(Counter(ours.values()))}, Neo4j {dict(Counter(theirs.values()))}")
    expected = [
        name for name, result in theirs.items() if result == "passed" and not name.endswith(DEPARTURES)
    ]
    assert len(expected) > len(theirs) / 2, f"The suite hardly ran on Neo4j: see {tmp_path}"
    assert [name for name in expected if ours.get(name) != "passed"] == [], f"See {tmp_path}"
    assert Counter(ours.values())["passed"] == SUITES[library].passing, f"See {tmp_path}"


def test_the_departures_expect_an_order_that_only_quantising_gives(graph, empty_neo4j):
    vectors = [
        [1.0] * 1535 + [100.0 * n] for n in (1, 2, 3, 4)
    ]  # Those tests' own; the first is their query.
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    true_scores = dict(enumerate((1 + units @ units[0]) / 2))

    def scores(server, name, quantised):
        config = {"vector.dimensions": 1536, "vector.quantization.enabled": quantised}
        server.run(f"CREATE VECTOR INDEX {name} FOR (n:{name}) ON n.v OPTIONS {{indexConfig: $c}}", c=config)
        server.run("CALL db.awaitIndexes()")
        server.run(f"UNWIND range(0, 3) AS key CREATE (:{name} {{key: key, v: $all[key]}})", all=vectors)
        query = "CALL db.index.vector.queryNodes($name, 4, $query) YIELD node, score RETURN node.key, score"
        return dict(server.rows(query, name=name, query=vectors[0]))

    with empty_neo4j("password").driver() as driver:
        peer = Graph(driver, "neo4j")
        assert list(scores(peer, "rounded", True)) == [0, 3, 2, 1]
        for found in scores(peer, "whole", False), scores(graph, "rounded", True):
            assert list(found) == [0, 1, 2, 3]
            assert found == pytest.approx(true_scores, abs=1e-5)
