"""From a client's third page on, the server makes each ahead of its PULL. It is never out of date."""

import pytest

from support.paging import ARGUMENT, GONE, load, page, plain, refused, values
from support.server import InProcessServer

SCOPE = {"tenant": "a", "roles": ["agent"]}


@pytest.fixture
def qid(graph):
    """Of the page of 6 and 7, where 6 is for agents only."""
    load(
        graph, [{"k": k, "tenant": "a"} | ({"allowed_roles": ["agent"]} if k == 6 else {}) for k in range(20)]
    )
    qid = page(graph, mode="id", n=2, **SCOPE)["qid"]
    for _ in range(2):
        qid = page(graph, qid=qid, **SCOPE)["qid"]
    return qid


def test_it_equals_the_page_made_on_request(graph, qid):
    ahead, again = (plain(page(graph, qid=qid, **SCOPE)) for _ in range(2))
    assert ahead == again and [hit["node"]["k"] for hit in ahead["results"]] == [6, 7]


def test_a_deletion_since_is_seen(graph, qid):
    graph.run("MATCH (n {k: 7}) DELETE n")
    assert values(page(graph, qid=qid, **SCOPE)["results"]) == [6]


def test_a_role_lost_since_is_seen(graph, qid):
    assert values(page(graph, qid=qid, tenant="a")["results"]) == [7]


def test_another_page_size_is_honoured(graph, qid):
    assert values(page(graph, qid=qid, n=3, **SCOPE)["results"]) == [6, 7, 8]


def test_a_discard_since_is_seen(graph, qid):
    page(graph, qid=qid, discard=True, **SCOPE)
    with refused(GONE):
        page(graph, qid=qid, **SCOPE)


def test_another_subject_does_not_get_it(graph, qid):
    with refused(ARGUMENT):
        page(graph, qid=qid, subject="someone", **SCOPE)


def test_a_statement_that_reads_the_hits_gets_them(graph, qid):
    statement = "CALL db.retrieve($request) YIELD page RETURN [hit IN page.results | hit.node.k]"
    assert graph.value(statement, request={"qid": qid, **SCOPE}) == [6, 7]


def test_it_is_made_only_while_it_comes_to_be_used(tmp_path):
    with InProcessServer(tmp_path) as server:
        graph, made = server.graph(), []
        load(graph, [{"k": k} for k in range(20)])
        qid = page(graph, mode="id", n=2)["qid"]
        for writes in (False, False, False, True, True, False):
            graph.run("CREATE (:Other)" if writes else "RETURN 1")
            qid = page(graph, qid=qid)["qid"]
            graph.run("RETURN 1")  # By its reply, the work ahead is over.
            made.append(
                any(each and each["page_qid"] == qid for each in server.engine.streams.foreseen.values())
            )
    assert made == [False, True, True, False, False, True]


def test_a_large_one_is_not_kept_for_a_client_that_may_never_come(tmp_path):
    with InProcessServer(tmp_path) as server:
        graph = server.graph()
        load(graph, [{"text": "x" * 150_000}] * 10)
        qid = page(graph, mode="id", n=2)["qid"]
        for _ in range(2):
            qid = page(graph, qid=qid)["qid"]
        graph.run("RETURN 1")
        assert not any(server.engine.streams.foreseen.values())
        assert page(graph, qid=qid)["returned"] == 2
