"""One stream, and one table of errors, whichever protocol asks."""

import base64
import random
import time
from datetime import datetime

import pytest

from support.protocols import PROTOCOLS, Refused, retriever, walk
from support.server import Server

STATEMENT = "Neo.ClientError.Statement."
BAD_REQUEST = (STATEMENT + "ArgumentError", (400, "invalid_request"), "INVALID_ARGUMENT")
INVALID = (STATEMENT + "ArgumentError", (400, "continuation_invalid"), "INVALID_ARGUMENT")
GONE = (STATEMENT + "EntityNotFound", (410, "continuation_gone"), "NOT_FOUND")
QUOTA = ("Neo.ClientError.Request.CursorQuotaExceeded", (429, "continuation_quota"), "RESOURCE_EXHAUSTED")
FULL = (
    "Neo.TransientError.Request.CursorCapacityExceeded",
    (503, "continuation_saturated"),
    "RESOURCE_EXHAUSTED",
)
DISABLED = (STATEMENT + "UnsupportedOperation", (409, "continuation_disabled"), "FAILED_PRECONDITION")


def fill(graph, count, **shared):
    chance = random.Random(1)
    rows = [
        {
            "number": number,
            "section": number % 7,
            "content": " ".join(["help", *chance.choices(["reset", "password", "invoice", "login"], k=5)]),
            "embedding": [chance.uniform(-1, 1) for _ in range(4)],
            **shared,
        }
        for number in range(count)
    ]
    graph.run("UNWIND $rows AS row CREATE (doc:Doc) SET doc = row", rows=rows)
    return graph


def assert_refused(expected, protocol, retrieve, **request):
    with pytest.raises(Refused) as caught:
        retrieve(**request)
    assert caught.value.answer == expected[PROTOCOLS.index(protocol)], caught.value.message
    return caught.value


@pytest.fixture(scope="module")
def docs(server):
    return fill(server.create_graph(), 600)


@pytest.fixture
def retrieve(server, protocol, docs):
    return retriever(server, protocol, docs.name)


def test_a_stream_crosses_protocols_writes_and_a_restart(tmp_path):
    request = {"query": "reset password", "embedding": [1.0, 0.5, 0.0, -1.0], "exact": True, "limit": 30}
    with Server(tmp_path, grpc="127.0.0.1:0") as server:
        graph = fill(server.graph(), 1500)
        bolt, http, grpc = (retriever(server, protocol) for protocol in PROTOCOLS)
        undisturbed = walk(bolt, **request, n=500)

        pages = [bolt(**request, n=20)]
        graph.run("MATCH (doc:Doc) WHERE doc.number % 2 = 0 SET doc.content = 'reset password'")
        fill(graph, 50)
        pages.append(http(qid=pages[-1]["qid"]))
        pages.append(grpc(qid=pages[-1]["qid"]))
        server.kill()
        server.restart()
        assert grpc(qid=pages[1]["qid"])["results"] == pages[2]["results"]
        for retrieve in (http, grpc, bolt):
            pages.append(retrieve(qid=pages[-1]["qid"], n=500))

    assert [page["position"] for page in pages] == [0, 20, 40, 60, 560, 1060]
    assert pages[-1]["completion"] == "eligible_population_exhausted"
    assert [hit for page in pages for hit in page["results"]] == undisturbed
    assert len({hit["node"]["elementId"] for hit in undisturbed}) == 1500


@pytest.mark.parametrize(
    "options",
    [
        {"query": "reset", "matches": True, "citation": True},
        {"query": "reset", "embedding": [1.0, 0.0, 0.0, 0.0], "fusion": "rrf"},
        {"query": "reset", "group_by": "section", "max_passages": 2, "matches": True},
        {"query": "reset", "mode": "ranked_then_id", "ranked_limit": 4, "include_properties": ["embedding"]},
        {
            "mode": "id",
            "filters": {"section": [1, 2]},
            "where": "node.number > $least",
            "params": {"least": 9},
        },
    ],
)
def test_every_protocol_gives_the_same_page(server, docs, options):
    qid = retriever(server, "grpc", docs.name)(**options, n=3)["qid"]
    retriever(server, "http", docs.name)(qid=qid)  # Counts that this pull settles are known from here on.
    bolt, http, grpc = (retriever(server, protocol, docs.name)(qid=qid) for protocol in PROTOCOLS)
    assert http == grpc
    assert bolt.pop("expires_at").to_native() == datetime.fromisoformat(http.pop("expires_at"))
    assert bolt == http
    assert bolt["returned"] == 3


@pytest.mark.parametrize("n", [1, 500])
def test_page_sizes_at_the_bounds(retrieve, n):
    first = retrieve(query="help", n=n)
    assert len(first["results"]) == n
    assert len(retrieve(qid=first["qid"], n=n)["results"]) == min(n, 600 - n)


@pytest.mark.parametrize("n", [0, 501, -1, 1.5, "5", True])
def test_page_sizes_out_of_bounds(protocol, retrieve, n):
    qid = retrieve(query="help", n=1)["qid"]
    for request in ({"query": "help"}, {"qid": qid}):
        assert "`n`" in assert_refused(BAD_REQUEST, protocol, retrieve, **request, n=n).message


def test_an_unknown_key_is_refused_with_the_nearest(protocol, retrieve):
    assert "filters" in assert_refused(BAD_REQUEST, protocol, retrieve, query="help", filtres={}).message


def altered(qid, at):
    data = bytearray(base64.urlsafe_b64decode(qid + "=="))
    data[at] ^= 0x40
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def test_forged_and_foreign_qids_get_one_and_the_same_answer(server, protocol, retrieve, docs, graph, reader):
    qid = retrieve(query="help", n=2)["qid"]
    unknown_version = altered(qid, 0)
    forged = [
        unknown_version,
        altered(qid, 3),
        altered(qid, 25),
        altered(qid, -1),
        qid[:-4],
        qid[:9],
        qid + "AA",
    ]
    attempts = [(retrieve, {"qid": each}) for each in [*forged, "", "not a qid é"]]

    other_user = retriever(server, protocol, docs.name, reader)
    assert other_user(query="help", n=2)["has_more"]
    attempts.append((other_user, {"qid": qid}))

    fill(graph, 5, tenant="acme")
    other_database = retriever(server, protocol, graph.name)
    attempts.append((other_database, {"qid": qid}))

    scoped = other_database(query="help", n=2, tenant="acme", subject="bob")["qid"]
    for scope in ({"tenant": "globex", "subject": "bob"}, {"tenant": "acme", "subject": "eve"}, {}):
        attempts.append((other_database, {"qid": scoped, **scope}))

    messages = {
        assert_refused(INVALID, protocol, call, **request, **discard).message
        for call, request in attempts
        for discard in ({}, {"discard": True})
    }
    assert len(messages) == 1
    assert retrieve(qid=qid)["position"] == 2
    assert other_database(qid=scoped, tenant="acme", subject="bob")["position"] == 2


def test_a_qid_is_gone_the_moment_that_it_expires(server, docs):
    page = retriever(server, "http", docs.name)(query="help", n=2, ttl=1)
    time.sleep(max(0, datetime.fromisoformat(page["expires_at"]).timestamp() - time.time()) + 0.002)
    for protocol in PROTOCOLS:
        assert_refused(GONE, protocol, retriever(server, protocol, docs.name), qid=page["qid"])


def test_a_discard_over_one_protocol_holds_for_all(server, retrieve, docs):
    qid = retrieve(query="help", n=2)["qid"]
    assert [retrieve(qid=qid, discard=True)["released"] for _ in range(2)] == [True, True]
    for protocol in PROTOCOLS:
        assert_refused(GONE, protocol, retriever(server, protocol, docs.name), qid=qid)


@pytest.mark.parametrize(
    ("option", "streams", "expected"),
    [
        ("cursor_owner_max", 2, QUOTA),
        ("cursor_tenant_max", 2, QUOTA),
        ("cursor_max", 2, FULL),
        ("cursor_max", 0, DISABLED),
    ],
)
def test_a_start_past_a_limit_is_refused_and_evicts_nothing(tmp_path, option, streams, expected):
    request = {"query": "help", "n": 2, "tenant": "acme"}
    with Server(tmp_path, grpc="127.0.0.1:0", **{option: streams}) as server:
        fill(server.graph(), 5, tenant="acme")
        bolt = retriever(server, "bolt")
        qids = [bolt(**request)["qid"] for _ in range(streams)]
        for protocol in PROTOCOLS:
            refusal = assert_refused(expected, protocol, retriever(server, protocol), **request)
            if (expected, protocol) == (FULL, "http"):
                assert int(refusal.headers["Retry-After"]) > 0
        assert [bolt(qid=qid, tenant="acme")["position"] for qid in qids] == [2] * streams
