"""Cursors: each way in which paged search has gone wrong elsewhere, and the shape of a page."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import neo4j
import pytest

from support.paging import ARGUMENT, GONE, hits, load, one_shot, page, pages, plain, refused, values
from support.server import Server

QUOTA = "Neo.ClientError.Request.CursorQuotaExceeded"


def same_documents(graph, count, **properties):
    load(graph, [{"k": k, "content": "the same words", **properties} for k in range(count)])


def test_a_plain_node_is_found_with_no_set_up(graph):
    graph.run("CREATE (:Doc {content: 'Resetting your password'}), (:Doc {content: 'Billing'})")
    [row] = graph.data("CALL db.retrieve('reset passwords')")
    assert row["node"]["content"] == "Resetting your password"
    assert (row["search_method"], row["fallback_reason"], row["bounded"]) == ("bm25", "no_embedder", False)


def test_a_page_has_every_field(graph):
    same_documents(graph, 5)
    first = page(graph, query="words", vector_weight=0, n=2)
    expires = first.pop("expires_at").to_native().timestamp()
    assert 290 < expires - time.time() <= 300
    assert [set(hit) for hit in first.pop("results")] == [{"node", "score", "revision", "phase"}] * 2
    assert first.pop("qid") != first.pop("page_qid")
    assert first == {
        **{"returned": 2, "withheld": 0, "position": 0, "has_more": True, "completion": "more_results"},
        **{"collection_exhausted": False, "ranked_pool_exhausted": False, "released": False},
        **{"total": 5, "eligible_count": None, "ranked_count": 5, "discovered": 5},
        **{"mode": "ranked", "order": "relevance", "revision": 1, "approximate": False},
        **{"search_method": "bm25", "fallback_triggered": False, "fallback_reason": None},
    }


@pytest.mark.parametrize(
    "search", [{"query": "same"}, {"embedding": [1, 2]}, {"query": "same", "embedding": [1, 2]}]
)
def test_tied_rows_straddle_pages_in_order_of_id(graph, search):
    same_documents(graph, 10, embedding=[2.0, 1.0])
    found = pages(graph, **search, n=3, limit=4)
    assert [values(one["results"]) for one in found] == [[0, 1, 2], [3, 4, 5], [6, 7, 8], [9]]
    assert found[-1]["collection_exhausted"] and found[-1]["ranked_pool_exhausted"]


def test_a_row_that_is_middling_in_both_branches_leads_under_rrf(graph):
    def text(rank):
        return "apple " + "filler " * rank

    def vector(rank):
        return [1.0, rank / 20]

    rows = [{"k": f"t{rank}", "content": text(rank)} for rank in range(1, 21) if rank != 11]
    rows += [{"k": f"v{rank}", "embedding": vector(rank)} for rank in range(1, 22) if rank != 11]
    load(graph, [*rows, {"k": "x", "content": text(11), "embedding": vector(11)}])
    search = {"query": "apple", "embedding": [1, 0], "fusion": "rrf", "limit": 2}
    small, large = hits(graph, **search, n=2), hits(graph, **search, n=40)
    assert values(small) == values(large) and len(set(values(small))) == 40
    best = small[0]
    assert (best["node"]["k"], best["vector_rank"], best["bm25_rank"]) == ("x", 11, 11)
    assert best["score"] == best["rrf_score"] == pytest.approx(2 / 71)
    assert values(hits(graph, **search, n=9, min_rrf_score=1 / 61.5)) == ["x", "t1", "v1"]


def test_groups_page_like_rows_and_keep_their_passages(graph):
    rows = [
        {"asset": asset, "content": "report " + "and so on " * 5} for asset in range(300) for _ in range(3)
    ]
    load(graph, [*rows, *[{"asset": "big", "content": "report"}] * 200])
    found = pages(graph, query="report", group_by="asset", n=10)
    groups = [hit for one in found for hit in one["results"]]
    assert found[0]["returned"] == 10
    assert [hit["group_key"] for hit in groups] == ["big", *range(300)]
    assert [(len(hit["passages"]), hit["passage_count"]) for hit in groups] == [(10, 200), *[(3, 3)] * 300]


def test_a_cap_is_not_called_exhaustion(graph):
    same_documents(graph, 120)
    last = pages(graph, query="same", max_results=50, n=20)[-1]
    assert (last["completion"], last["total"], last["ranked_count"]) == ("max_results_reached", 50, 120)
    assert not last["collection_exhausted"] and not last["ranked_pool_exhausted"]
    assert (
        pages(graph, query="same", max_results=120, n=60)[-1]["completion"] == "eligible_population_exhausted"
    )
    assert [row["bounded"] for row in one_shot(graph, query="same", limit=119)[:1]] == [True]
    assert [row["bounded"] for row in one_shot(graph, query="same", limit=120)[:1]] == [False]


def test_every_qid_can_be_pulled_again_from_anywhere(server, graph):
    same_documents(graph, 9)
    other = server.graph(graph.name, auth=server.auth)
    found = pages(graph, query="same", n=3, limit=2)
    for one in found:
        assert plain(page(other, qid=one["page_qid"])) == plain(one)
    for before, one in pairwise(found):
        assert plain(page(other, qid=before["qid"])) == plain(one)

    attempts = []

    def pull_and_fail_once(transaction):
        attempts.append(
            transaction.run("CALL db.retrieve({qid: $qid})", qid=found[1]["qid"]).single()["page"]
        )
        if len(attempts) == 1:
            raise neo4j.exceptions.SessionExpired("the reply was lost")

    with server.driver(initial_retry_delay=0.001).session(database=graph.name) as session:
        session.execute_read(pull_and_fail_once)
    assert plain(attempts) == [plain(found[2])] * 2


def test_a_stream_that_fits_one_page_gets_no_cursor(graph):
    same_documents(graph, 3)
    for limit in (1, 100):
        only = page(graph, query="same", n=3, limit=limit)
        assert (only["returned"], only["qid"], only["page_qid"], only["expires_at"]) == (3, None, None, None)


def test_identical_starts_are_two_streams_and_discard_frees_one(graph):
    same_documents(graph, 9)
    one, two = page(graph, query="same", n=3), page(graph, query="same", n=3)
    assert one["qid"] != two["qid"]
    for _ in range(2):
        assert page(graph, qid=one["page_qid"], discard=True)["released"]
    with refused(GONE):
        page(graph, qid=one["qid"])
    assert values(page(graph, qid=two["qid"])["results"]) == [3, 4, 5]
    assert page(graph, qid=None, discard=True)["results"] == []


@pytest.mark.parametrize(
    "statement",
    [
        "CALL db.retrieve({query: 'same', n: 1}) YIELD page RETURN page.qid",
        "CALL db.retrieve($request) YIELD page RETURN page.qid",
        "WITH {query: 'same', n: 1} AS request CALL db.retrieve(request) YIELD page RETURN page.qid",
        "CALL { CALL db.retrieve($request) YIELD page RETURN page } RETURN page.qid",
        "RETURN COLLECT { CALL db.retrieve($request) YIELD page RETURN page.qid }[0]",
    ],
)
def test_no_spelling_of_a_call_is_served_from_the_result_cache(graph, statement):
    same_documents(graph, 2)
    assert len({graph.value(statement, request={"query": "same", "n": 1}) for _ in range(3)}) == 3


def test_one_statement_serves_start_and_pull_and_composes_with_the_graph(graph):
    graph.run("UNWIND range(0, 4) AS k CREATE (:Doc {content: 'same'})-[:CITES]->(:Source {k: k})")
    statement = """
        CALL db.retrieve({query: 'same', n: 2, qid: $qid}) YIELD page
        RETURN page.qid, page.has_more,
               COLLECT { UNWIND page.results AS hit WITH hit.node AS n MATCH (n)-[:CITES]->(m) RETURN m.k }
    """
    qid, more, cited = None, True, []
    while more:
        [(qid, more, some)] = graph.rows(statement, qid=qid)
        cited.append(some)
    assert cited == [[0, 1], [2, 3], [4]]


def test_a_hit_reads_as_the_snapshot_but_is_matched_and_written_as_it_is_now(graph):
    same_documents(graph, 2, embedding=[1.0] * 20)
    qid = page(graph, query="same", n=1)["qid"]
    graph.run("MATCH (n {k: 1}) SET n.content = 'edited'")
    hit = "CALL db.retrieve({qid: $qid}) YIELD page WITH page.results[0].node AS n "
    assert graph.value(hit + "RETURN n.content", qid=qid) == "the same words"
    assert graph.value(hit + "MATCH (n:Doc) RETURN n.content", qid=qid) == "edited"
    graph.run(hit + "SET n.seen = true", qid=qid)
    assert dict(graph.value("MATCH (n {k: 1}) RETURN n")) == {
        "k": 1,
        "content": "edited",
        "embedding": [1.0] * 20,
        "seen": True,
    }


def test_a_write_through_a_hit_builds_on_the_whole_and_latest_node(graph):
    same_documents(graph, 1, views=0)
    hit = "CALL db.retrieve({query: 'same', include_properties: ['k']}) YIELD page "
    writes = [
        "UNWIND page.results AS hit WITH hit.node AS n SET n.views = n.views + 1",
        "FOREACH (hit IN page.results | SET (hit.node).views = hit.node.views + 1)",
        "WITH page.results[0].node AS n SET n = n {.*, views: n.views + 1}",
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(graph.run, [hit + write for write in writes] * 20))
    assert dict(graph.value("MATCH (n) RETURN n")) == {"k": 0, "content": "the same words", "views": 60}


@pytest.mark.parametrize(
    "clause",
    [
        "MATCH (node)",
        "OPTIONAL MATCH (node)-->()",
        "MERGE (node)-[:SEEN]->(:Reader)",
        "CALL (node) { OPTIONAL MATCH (node)-->() WITH 1 AS one RETURN node AS whole } WITH whole AS node",
    ],
)
def test_a_hit_that_has_been_matched_is_the_whole_node(graph, clause):
    same_documents(graph, 1)
    hit = "CALL db.retrieve({query: 'same', include_properties: ['k']}) YIELD node"
    assert graph.value(f"{hit} {clause} RETURN node.content") == "the same words"


def test_start_in_a_transaction_uses_its_snapshot_and_survives_its_rollback(graph):
    same_documents(graph, 3)
    with graph.session() as session, session.begin_transaction() as transaction:
        transaction.run("CREATE (:Doc {k: 'uncommitted', content: 'same'})").consume()
        graph.run("CREATE (:Doc {k: 'later', content: 'same'})")
        first = transaction.run("CALL db.retrieve({query: 'same', n: 2})").single()["page"]
        transaction.rollback()
    assert values(first["results"] + hits(graph, qid=first["qid"])) == [0, 1, 2]
    assert values(hits(graph, query="same")) == [0, 1, 2, "later"]


def test_start_sees_every_acknowledged_write(graph):
    for k in range(100):
        graph.run("CREATE (:Doc {content: $word})", word=f"word{k}")
        with graph.session() as session:
            start = "CALL db.retrieve({query: $word, n: 5}) YIELD page RETURN page.returned"
            assert session.execute_read(lambda tx: tx.run(start, word=f"word{k}").value()) == [1]  # noqa: B023


def test_dropping_the_searched_index_ends_a_stream(graph):
    same_documents(graph, 4)
    create = "CREATE FULLTEXT INDEX words FOR (n:Doc) ON EACH [n.content]"
    graph.run(create)
    qid = page(graph, query="the", text_index="words", n=1)["qid"]
    graph.run("DROP INDEX words")
    graph.run(create)
    with refused(GONE, "index"):
        page(graph, qid=qid)


def test_dropping_the_database_ends_its_streams(server):
    graph = server.create_graph()
    same_documents(graph, 4)
    qid = page(graph, query="same", n=1)["qid"]
    with refused(ARGUMENT, "qid"):
        page(server.graph(), qid=qid)
    server.system.run("CREATE OR REPLACE DATABASE $name", name=graph.name)
    with refused(GONE):
        page(graph, qid=qid)
    server.drop_graph(graph)


def test_quotas_refuse_one_holder_until_its_cursors_expire(tmp_path):
    with Server(tmp_path, cursor_owner_max=5, cursor_tenant_max=2) as server:
        graph = server.graph()
        same_documents(graph, 4, tenant="*")
        routed = server.graph(auth=server.auth)
        routed.driver = server.driver(uri=server.routing_uri)
        server.system.run("CREATE USER other SET PASSWORD 'long enough' CHANGE NOT REQUIRED")
        server.system.run("GRANT ROLE reader TO other")

        kept = [page(routed, query="same", n=1, tenant="a") for _ in range(2)]
        with refused(QUOTA, "tenant"):
            page(routed, query="same", n=1, tenant="a")
        assert page(routed, query="same", n=1, tenant="b")["has_more"]
        assert page(routed, query="same", n=4, tenant="a")["returned"] == 4  # It needs no cursor.
        page(graph, query="same", n=1, tenant="c")
        brief = page(graph, query="same", n=1, tenant="c", ttl=1.5)
        with refused(QUOTA, "user"):
            page(graph, query="same", n=1, tenant="d")
        assert page(server.graph(auth=("other", "long enough")), query="same", n=1, tenant="d")["has_more"]

        time.sleep(max(0, brief["expires_at"].to_native().timestamp() - time.time()) + 0.01)
        with refused(GONE, "expired"):
            page(graph, qid=brief["qid"], tenant="c")
        assert page(graph, query="same", n=1, tenant="d")["has_more"]
        assert all(page(graph, qid=one["qid"], tenant="a")["returned"] == 1 for one in kept)


def test_concurrent_readers_and_writers_leave_each_stream_whole(graph):
    chance = random.Random(5)
    same_documents(graph, 300)

    def edit(_):
        graph.run(
            "MATCH (n {k: $k}) SET n.content = $text",
            k=chance.randrange(300),
            text="same " * chance.randint(1, 9),
        )

    def drain(size):
        return sorted(values(hits(graph, query="same", n=size, limit=5)))

    with ThreadPoolExecutor(4) as writers, ThreadPoolExecutor(4) as readers:
        edits = writers.map(edit, range(150))
        assert list(readers.map(drain, range(20, 32))) == [list(range(300))] * 12
        list(edits)
