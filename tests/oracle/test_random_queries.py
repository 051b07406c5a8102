"""A slice of the random queries. `PYTHONPATH=tests python -m oracle` runs 20,000."""

import pytest
from oracle.comparison import NEO4J, compare, connect, pagebolt_databases

from support import needs
from support.neo4j_peer import TOOLS, Neo4jPeer


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    with pagebolt_databases(tmp_path_factory.mktemp("oracle")) as databases:
        yield databases


def check(report):
    assert not report.differences, str(report)
    assert report.tally["same result"] > 0.7 * report.tally.total()
    assert report.tally["same error"] > 0


def test_indexes_and_caches_change_no_outcome(databases):
    plain, tuned = databases
    check(compare(plain, [tuned], seeds=range(4, 7)))


@pytest.mark.timeout(600)
def test_outcomes_are_those_of_neo4j(databases):
    for tool in TOOLS:
        needs.program(tool)
    with Neo4jPeer(brief=True) as peer, connect(NEO4J, peer) as reference:
        check(compare(reference, databases, seeds=range(2)))
