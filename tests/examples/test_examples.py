"""Each example, run as examples/README.md says."""

import os
import re
import shutil
import sys

import pytest

from support import needs
from support.clients import call, cypher_shell, npm_package

EXAMPLES = needs.ROOT / "examples"


@pytest.fixture
def titles(pagebolt_driver):
    """Loads the articles, and gives the titles that the examples' search should find, in order."""
    pagebolt_driver.execute_query((EXAMPLES / "articles.cypher").read_text())
    found = pagebolt_driver.execute_query("CALL db.retrieve('password') YIELD node RETURN node.title").records
    assert len(found) == 7
    return [title for (title,) in found]


@pytest.fixture
def environment(pagebolt_server):
    return os.environ | {"NEO4J_URI": pagebolt_server.uri, "NEO4J_PASSWORD": pagebolt_server.auth[1]}


def pages(printed):
    return [re.findall(r"\d\.\d{3}  (.*)", page) for page in printed.split("From position")[1:]]


def test_paging_from_python(titles, environment):
    printed = call(sys.executable, EXAMPLES / "paging.py", env=environment)
    assert pages(printed) == [titles[:3], titles[3:6], titles[6:]]


def test_paging_from_javascript(titles, environment, tmp_path):
    (tmp_path / "node_modules").symlink_to(npm_package("6.3.2").parent)
    printed = call(needs.program("node"), shutil.copy(EXAMPLES / "paging.mjs", tmp_path), env=environment)
    assert pages(printed) == [titles[:3], titles[3:6], titles[6:]]


def test_paging_from_cypher_shell(titles, environment, tmp_path):
    printed = call(*cypher_shell(tmp_path), "-u", "neo4j", "-f", EXAMPLES / "paging.cypher", env=environment)
    assert [line.strip('"') for line in printed.splitlines()] == [
        *("first_page", *titles[:3]),
        *("second_page", *titles[3:6]),
        *("the_rest", *titles[3:]),
        *("page.released", "TRUE"),
    ]


def test_the_help_centre_survives_an_edit_and_a_revocation():
    printed = call(sys.executable, EXAMPLES / "help_centre.py")
    first, second, agents = printed.split("\n\n")
    assert "Globex" not in printed
    assert "(1 withheld)" in second and "$200" not in first + second and "$200" in agents
    assert "30 days.\n    [annual-plans, revision 1," in second
    assert "14 days.\n    [annual-plans, revision 2," in agents
    cited = re.findall(r"\[.*\]", first + second)
    assert len(cited) == len(set(cited)) == 4


def test_graph_rag_reaches_a_team_that_no_text_names():
    printed = call(sys.executable, EXAMPLES / "graph_rag.py")
    assert re.findall(r"INC-\d", printed) == ["INC-1", "INC-2"]
    assert "payments (team Money), ledger (team Databases)" in printed and "Growth" not in printed
