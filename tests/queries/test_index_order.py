"""ORDER BY ... LIMIT through an index gives what sorting gives, and stops reading early."""

import random

import pytest

from support.accounts import scoped

VALUES = """[0, 1, 1.0, -2.5, 9007199254740993, 9007199254740992.0, 0.0 / 0.0, true, false, '', 'a',
    'a\\u0000b', 'a\\u0000a', 'ab', 'é', $long + 'b', $long + 'a', $long, [2], [1, 3], ['a'], [], $bytes,
    date('2020-01-02'), date('1900-01-01'), time('10:00+01:00'), time('09:00Z'), time('09:30Z'),
    localtime('10:00'),
    datetime('2020-01-01T01:00+01:00'), datetime('2020-01-01T00:00Z'), localdatetime('2020-01-01T00:00'),
    duration('P1D'), duration('PT1H'), point({x: 1, y: 2}), point({x: 0, y: 5}), null]"""
PARAMETERS = {"long": "x" * 600, "bytes": b"\1\4"}
CREATE = f"""WITH {VALUES} AS values UNWIND range($first, $first + 2 * size(values) - 1) AS i
    CREATE (:Indexed:Plain {{i: i, p: values[i * 7 % size(values)], q: i % 2, tenant: 't' + i % 3}})"""
PREDICATES = ["true", "n.p IS NOT NULL", "n.p > 0", "n.p <= 'ab'", "n.p STARTS WITH 'x'", "n.p >= [1]"]
PREDICATES += ["n.q = 1 AND n.p IS NOT NULL", "n.q = 0 AND n.p < 2", "3 < n.p < 1", "n.p > null"]


def operators(plan):
    return [name for child in plan["children"] for name in operators(child)] + [plan["operatorType"]]


@pytest.fixture(scope="module")
def mixed(server):
    graph = server.create_graph()
    graph.run("CREATE INDEX FOR (n:Indexed) ON n.p")
    graph.run("CREATE INDEX FOR (n:Indexed) ON (n.q, n.p)")
    graph.run(CREATE, first=0, **PARAMETERS)
    yield graph
    server.drop_graph(graph)


def agree(run):
    chance = random.Random(0)
    for predicate in PREDICATES:
        for order in ("n.p, n.i DESC", "n.p DESC, n.i"):
            query = f"MATCH (n:{{}}) WHERE {predicate} RETURN n.i ORDER BY {order} SKIP $skip LIMIT $limit"
            query = query.replace("WHERE true", "")
            for window in ({"skip": 0, "limit": 999}, {"skip": chance.randrange(9), "limit": 5}):
                assert run(query.format("Indexed"), **window) == run(query.format("Plain"), **window), query


def test_every_type_comes_in_order(mixed):
    agree(mixed.column)


def test_a_scope_is_respected(mixed):
    agree(lambda query, **window: mixed.column(scoped(query, "t1"), **window))


def test_own_writes_and_later_commits_are_respected(mixed):
    with mixed.session() as session, session.begin_transaction() as transaction:
        transaction.run(CREATE, first=1000, **PARAMETERS)
        transaction.run("MATCH (n:Plain) WHERE n.i % 5 = 0 SET n.p = n.i % 4")
        transaction.run("MATCH (n:Plain) WHERE n.i % 9 = 0 DELETE n")
        mixed.run("MATCH (n:Plain) WHERE n.i % 45 = 1 SET n.p = 'moved'")
        agree(lambda query, **window: transaction.run(query, window).value())
        transaction.rollback()


def test_a_page_reads_little_more_than_its_rows(graph):
    graph.run("CREATE CONSTRAINT FOR (n:Post) REQUIRE n.at IS KEY")
    graph.run("UNWIND range(1, 2000) AS at CREATE (:Post {at: at})")
    for query, first in [
        ("MATCH (n:Post) RETURN n.at AS at ORDER BY at LIMIT 3", 1),
        ("MATCH (n:Post) RETURN n.at ORDER BY n.at DESC LIMIT 3", 2000),
        ("MATCH (n:Post) WHERE n.at < 900 RETURN n.at ORDER BY n.at DESC LIMIT 3", 899),
    ]:
        records, summary = graph.execute(f"PROFILE {query}")
        source = summary.profile
        while source["children"]:
            source = source["children"][0]
        assert (records[0][0], "PartialTop" in operators(summary.profile)) == (first, True)
        assert source["rows"] <= 5
    with graph.session() as session, session.begin_transaction() as transaction:
        transaction.run("CREATE (:Post)")
        newest = transaction.run("MATCH (n:Post) RETURN n.at ORDER BY n.at DESC LIMIT 2").value()
        assert newest == [None, 2000]
        transaction.rollback()
