"""Large queries get an answer or a clear error, and the server goes on."""

import neo4j
import pytest

from support.accounts import fails_with
from support.server import Server

ENDLESS = "UNWIND range(1, 1000000000000) AS i"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("small"), query_memory=4) as server:
        yield server.graph()


@pytest.mark.parametrize(
    "query",
    [
        "RETURN range(1, 1000000000000)",
        f"{ENDLESS} RETURN collect(i)",
        f"{ENDLESS} RETURN i ORDER BY i",
        f"{ENDLESS} RETURN count(DISTINCT i)",
        f"{ENDLESS} RETURN i, count(*)",
        f"{ENDLESS} WITH DISTINCT i RETURN count(*)",
        f"{ENDLESS} RETURN percentileDisc(i, 0.5)",
        f"RETURN COLLECT {{ {ENDLESS} RETURN i }}",
        f"PROFILE {ENDLESS} RETURN i",
        "RETURN size([i IN range(1, 10000) | range(1, 10000)])",
        "UNWIND range(1, 9999) AS a UNWIND range(1, 9999) AS b RETURN a, b ORDER BY b",
    ],
)
def test_holding_too_much_is_an_error(small, query):
    with fails_with("Neo.ClientError.General.TransactionOutOfMemoryError"):
        small.run(query)
    assert small.value("RETURN 1") == 1


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (f"{ENDLESS} RETURN i SKIP 99999 LIMIT 1", 100_000),
        ("UNWIND range(1, 100000) AS i RETURN i ORDER BY i DESC LIMIT 1", 100_000),
        ("UNWIND range(1, 100) AS i RETURN count(COLLECT { UNWIND range(1, 999) AS j RETURN j })", 100),
        ("WITH range(1, 9999) AS all UNWIND all AS i WITH all, i ORDER BY i RETURN count(all)", 9999),
    ],
)
def test_what_is_not_held_is_not_counted(small, query, expected):
    assert small.value(query) == expected


@pytest.mark.parametrize(
    "query",
    [
        f"{ENDLESS} RETURN count(*)",
        "RETURN reduce(x = 0, i IN range(1, 1000000000000) | i)",
        "MATCH p = ()-[*]-() RETURN count(p)",
        "MATCH (a), (b) WHERE a <> b MATCH p = shortestPath((a)-[*]-(b)) WHERE length(p) > 999 RETURN p",
    ],
)
def test_endless_work_stops_at_its_timeout(graph, query):
    graph.run("UNWIND range(1, 12) AS i CREATE ()")
    graph.run("MATCH (a), (b) WHERE a < b CREATE (a)-[:R]->(b)")
    with fails_with("Neo.ClientError.Transaction.TransactionTimedOutClientConfiguration"):
        graph.run(neo4j.Query(query, timeout=0.1))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("WITH 1999 AS x RETURN " + " OR ".join(f"x = {i}" for i in range(2000)), True),
        ("WITH 1 AS x RETURN " + " + ".join(["x"] * 120), 120),
        ("WITH 1 AS x RETURN " + "[y IN " * 25 + "[x]" + " | y]" * 25, [1]),
        ("WITH 299 AS x RETURN CASE " + " ".join(f"WHEN x = {i} THEN {i}" for i in range(300)) + " END", 299),
        (" ".join(f"UNWIND [{i}] AS x{i}" for i in range(100)) + " RETURN x0 + x99", 99),
        ("WITH 0 AS x " + "WITH x + 1 AS x WHERE x > 0 " * 300 + "RETURN x", 300),
        ("CREATE p = ()" + "-[:R]->()" * 30 + " WITH p MATCH ()" + "-->()" * 30 + " RETURN count(*)", 1),
        (" ".join(f"MERGE (n{i}:A {{i: {i}}})" for i in range(600)) + " RETURN n599.i", 599),
    ],
    ids=["or", "sum", "comprehensions", "case", "unwinds", "withs", "hops", "merges"],
)
def test_long_queries_are_answered(graph, query, expected):
    assert graph.value(query) == expected


def test_text_in_a_query_stays_text(graph):
    text = "'\")]: import os #\n{x}\\"
    name = f"`{text}`"
    query = f"CREATE ({name}:{name} {{{name}: ${name}}}) RETURN labels({name})[0], {name}.{name} AS {name}"
    assert graph.rows(query, **{text: text}) == [(text, text)]
