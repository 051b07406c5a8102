"""Every scenario of the openCypher TCK, one test to a feature file.

pytest tests/tck -k "Match1 or temporal"     # by feature or folder
TCK_TARGET=neo4j pytest tests/tck            # the same checks on real Neo4j
TCK_TARGET=columns pytest tests/tck          # on columns wherever they can be used, however few the rows
"""

import os
from functools import cache

import pytest
from tck import procedures
from tck.departures import follow_neo4j
from tck.runner import Runner
from tck.scenarios import read_feature

from support import needs
from support.neo4j_peer import Neo4jPeer
from support.server import InProcessServer
from support.temporals import exact_temporals

TCK = needs.shared("tck")
FEATURES = sorted((TCK / "features").rglob("*.feature"))

scenarios_of = cache(read_feature)


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    calls = [scenario for path in FEATURES if path.parent.name == "call" for scenario in scenarios_of(path)]
    declared = {call.procedure.name: call.procedure for call in calls if call.procedure}.values()
    folder = tmp_path_factory.mktemp("tck")
    if os.environ.get("TCK_TARGET") == "neo4j":
        server = Neo4jPeer(plugins=[procedures.for_neo4j(declared, folder)], brief=True)
    else:
        forced = {"columnar_rows": 0} if os.environ.get("TCK_TARGET") == "columns" else {}
        extra = tuple(map(procedures.for_pagebolt, declared))
        server = InProcessServer(folder, auth=None, procedures=extra, **forced)
    with (
        server,
        exact_temporals(),
        server.driver(notifications_min_severity="OFF") as driver,
        driver.session(database="neo4j") as session,
    ):
        yield Runner(session, TCK / "graphs")


@pytest.mark.parametrize("path", FEATURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_feature(runner, path):
    failures = []
    for scenario in scenarios_of(path):
        try:
            runner.run(follow_neo4j(scenario))
        except AssertionError as failure:
            query = next(step.query for step in scenario.steps if step.text == "executing query:")
            heading = f"FAIL {scenario.number} #{scenario.example} {scenario.title}"
            failures.append(f"{heading}\n    {' '.join(query.split())}\n    {failure}")
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


def test_no_scenario_is_left_out():
    assert sum(len(scenarios_of(path)) for path in FEATURES) == 3897
