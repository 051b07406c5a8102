"""Metrics and the page trace."""

import json

import pytest

from support.protocols import Refused, http_client, retriever, scrape
from support.server import Server

QUERY, TEXT = "aardvark", "aardvark zymurgy"


def fill(graph):
    graph.run("UNWIND range(0, 5) AS n CREATE ({n: n, content: $text, tenant: 'acme'})", text=TEXT)


def test_each_outcome_is_counted(tmp_path):
    with Server(tmp_path, cursor_max=1) as server:
        fill(server.graph())
        retrieve = retriever(server, "http")

        def refused(**request):
            with pytest.raises(Refused):
                retrieve(**request)

        first = retrieve(query=QUERY, n=2, tenant="acme")
        live = scrape(server)
        refused(query=QUERY, n=2, tenant="acme")
        refused(qid="x")
        refused(qid=first["qid"], tenant="globex")
        server.graph().run("MATCH (doc) WHERE doc.n IN [2, 3] DELETE doc")
        empty = retrieve(qid=first["qid"], tenant="acme")
        retrieve(qid=empty["qid"], tenant="acme")
        retrieve(qid=first["qid"], tenant="acme", discard=True)
        refused(qid=first["qid"], tenant="acme")
        ended = scrape(server)

    assert live["pagebolt_live_streams",] == 1 and live["pagebolt_retained_bytes",] > 0
    assert ended["pagebolt_live_streams",] == 0 and ended["pagebolt_retained_bytes",] == 0
    assert {key[1]: count for key, count in ended.items() if key[0] == "pagebolt_cursor_outcomes_total"} == {
        "started": 1,
        "pulled": 2,
        "exhausted": 1,
        "discarded": 1,
        "expired": 1,
        "scope-rejected": 1,
        "malformed": 1,
        "saturated": 1,
    }
    assert (ended["pagebolt_withheld_hits_total",], ended["pagebolt_empty_pages_total",]) == (2, 1)
    assert [ended["pagebolt_retrieve_seconds_count", operation] for operation in ("start", "pull")] == [1, 2]
    assert "digest" not in server.log


def test_the_trace_describes_each_page_and_holds_no_text(server, graph, http):
    fill(graph)
    retrieve = retriever(server, "grpc", graph.name)
    earlier = len(server.log)
    first = retrieve(query=QUERY, n=2, tenant="acme")
    for _ in range(2):
        retrieve(qid=first["qid"], tenant="acme")
    lines = [line for line in server.log[earlier:].splitlines() if "digest" in line]
    start, pull, retry = (json.loads(line[line.index("{") :]) for line in lines)

    assert start["query_hash"] == pull["query_hash"]
    assert start["digest"] != pull["digest"] == retry["digest"]
    assert (pull["revision"], pull["page_size"], pull["candidate_count"]) == (first["revision"], 2, 6)
    assert retry["cursor_age"] >= pull["cursor_age"] >= 0 and "policy_version" in pull
    published = server.log + http.get("/metrics").text
    assert not any(secret in published for secret in (first["qid"], first["page_qid"], *TEXT.split()))


def test_metrics_are_for_admins(server, reader):
    with http_client(server, reader) as client:
        assert client.get("/metrics").status_code == 403
