"""The result cache never changes an answer. A procedure that counts its calls shows when it is used."""

from itertools import count

import pytest

from pagebolt.cypher.procedure import Field, Procedure
from support.accounts import create_user, scoped
from support.server import InProcessServer


def counting(name, cacheable):
    calls = count()
    column = Field("calls", "INTEGER")
    return Procedure(name, "", (), (column,), lambda _: [{"calls": next(calls)}], cacheable=cacheable)


PROCEDURES = (counting("test.cached", True), counting("test.fresh", False))
CACHED = "CALL test.cached() YIELD calls "


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with InProcessServer(tmp_path_factory.mktemp("server"), procedures=PROCEDURES) as server:
        yield server


def settled(graph, query, **parameters):
    """A result is kept from its second run on."""
    graph.run(query, **parameters)
    return graph.column(query, **parameters)[0]


def is_cached(graph, query):
    """Asked twice: clearing away an earlier test's database changes the policy version, and so the key."""
    return any(settled(graph, query) == graph.column(query)[0] for _ in range(2))


@pytest.mark.parametrize("rest", ["RETURN calls", "RETURN calls, date('2020-01-01')"])
def test_a_repeated_read_is_not_run_again(graph, rest):
    assert is_cached(graph, CACHED + rest)


@pytest.mark.parametrize(
    "rest",
    [
        "RETURN calls, rand()",
        "RETURN calls, timestamp()",
        "RETURN calls, date({timezone: 'UTC'})",
        "WHERE EXISTS { CALL test.fresh() YIELD calls AS other RETURN other } RETURN calls",
        "CALL { WITH 'x' AS r CALL db.retrieve(r) YIELD node RETURN count(*) AS n } RETURN calls",
        "UNWIND range(1, 3) AS i RETURN calls, range(1, 20000 + i)",  # Too large to keep.
    ],
)
def test_what_may_differ_is_run_again(graph, rest):
    assert not is_cached(graph, CACHED + rest)


def test_parameters_are_told_apart_by_type(graph):
    for value in (1, 1.0, True, 0.0, -0.0, [1], [1.0], b"\1", "1"):
        assert repr(settled(graph, "RETURN $x", x=value)) == repr(value)


def test_a_write_is_seen_at_once_and_a_rolled_back_one_never(graph):
    query = "MATCH (n) RETURN count(n)"
    assert settled(graph, query) == 0
    with graph.session() as session, session.begin_transaction() as transaction:
        transaction.run("CREATE ()")
        assert transaction.run(query).single()[0] == 1
        transaction.rollback()
    assert graph.value(query) == 0
    graph.run("CREATE ()")
    assert graph.value(query) == 1


def test_a_half_read_result_is_not_kept(graph):
    query = "UNWIND range(1, 3000) AS i RETURN i"
    with graph.session(fetch_size=1) as session:
        session.run(query).consume()
        session.run(query).consume()
    assert len(graph.run(query)) == 3000


def test_users_and_scopes_share_no_result(server, graph):
    query = CACHED + "RETURN calls"
    other = server.graph(graph.name, auth=create_user(server, "reader", home=graph.name))
    answers = [
        settled(graph, query),
        settled(other, query),
        *(settled(graph, scoped(query, x)) for x in "ab"),
    ]
    assert len(set(answers)) == 4


def test_both_caches_can_be_turned_off(tmp_path):
    with InProcessServer(tmp_path, procedures=PROCEDURES, plan_cache=0, result_cache=0) as server:
        assert not is_cached(server.graph(), CACHED + "RETURN calls")
