"""A slice of the random queries. `PYTHONPATH=tests python -m oracle` runs 20,000."""

from collections import Counter

import pytest
from oracle.comparison import compare, pagebolt_databases
from oracle.reference import neo4j_reference

from support import needs
from support.neo4j_peer import TOOLS


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    with pagebolt_databases(tmp_path_factory.mktemp("oracle")) as databases:
        yield databases


def check(verdicts):
    tally = Counter()
    for verdict in verdicts:
        assert verdict.name != "different", str(verdict)
        tally[verdict.name] += 1
    assert tally["same result"] > 0.7 * tally.total()
    assert tally["same error"] > 0


def test_indexes_and_caches_change_no_outcome(databases):
    plain, tuned = databases
    check(compare(plain, [tuned], seeds=range(4, 7)))


@pytest.mark.timeout(600)
def test_outcomes_are_those_of_neo4j(databases):
    for tool in TOOLS:
        needs.program(tool)
    with neo4j_reference(brief=True) as reference:
        check(compare(reference, databases, seeds=range(2)))
