"""Random histories of writes and pages, through the official driver, against the brute-force model."""

import time
from dataclasses import dataclass, field

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from pagebolt.search.models import Models
from support import brute_force
from support.paging import GONE, hits, one_shot, page, pages, refused, values
from support.server import InProcessServer, Server
from support.sizes import LONG

labels = st.sampled_from(["Doc", "Doc", "Note"])
corpora = st.lists(st.tuples(labels, brute_force.documents), min_size=8, max_size=30)
sizes = st.integers(1, 7)
walks = st.lists(st.tuples(sizes, st.none() | brute_force.documents), min_size=1)  # A page, and then a write.


class Corpus:
    """A database and its model, changed together."""

    def __init__(self, graph, documents):
        self.graph, self.documents, self.made = graph, {}, 0
        graph.run("MATCH (n) DELETE n")
        self.create(documents)

    def create(self, documents):
        rows = [{"label": label, "node": d | {"k": k}} for k, (label, d) in enumerate(documents, self.made)]
        self.made += len(rows)
        self.graph.run("UNWIND $rows AS row CREATE (n:$(row.label)) SET n = row.node", rows=rows)
        self.documents |= {row["node"]["k"]: row["node"] | {"label": row["label"]} for row in rows}

    def pick(self, number):
        return list(self.documents)[number % len(self.documents)]

    def replace(self, k, document):
        self.graph.run("MATCH (n {k: $k}) SET n = $node", k=k, node=document | {"k": k})
        self.documents[k] = document | {"k": k, "label": self.documents[k]["label"]}

    def delete(self, k):
        self.graph.run("MATCH (n {k: $k}) DELETE n", k=k)
        del self.documents[k]

    def slots(self, request):
        return brute_force.slots(list(self.documents.values()), request)


@pytest.fixture(scope="module")
def reused_graph(server):
    graph = server.create_graph()
    yield graph
    server.drop_graph(graph)


def check_walk(graph, documents, request, steps):
    corpus = Corpus(graph, documents)
    stream, call, position = corpus.slots(request), request, 0
    while True:
        size, write = steps[position % len(steps)]
        found = page(graph, **call, n=size)
        assert found["position"] == position
        brute_force.check_page(found, stream, request, size, corpus.documents)
        if not found["has_more"]:
            break
        call, position = request | {"qid": found["qid"]}, position + size
        if write:
            corpus.replace(corpus.pick(position), write)
            corpus.create([("Doc", write)])


@settings(max_examples=150)
@given(corpora, brute_force.requests(), walks)
def test_pages_are_slices_of_the_snapshot_whatever_is_written_between_them(
    reused_graph, documents, request_, steps
):
    check_walk(reused_graph, documents, request_, steps)


def test_so_they_are_with_declared_indexes_and_reranking(tmp_path):
    @settings(max_examples=1000 if LONG else 50)
    @given(corpora, brute_force.requests_with_indexes_and_reranking(), walks)
    def check(documents, request, steps):
        check_walk(server.graph(), documents, request, steps)

    with InProcessServer(tmp_path, auth=None, models=Models(reranker=brute_force.Reranker())) as server:
        for statement in brute_force.INDEXES:
            server.graph().run(statement)
        check()


@settings(max_examples=40)
@given(corpora, brute_force.requests().filter(lambda r: r["mode"] == "ranked" and "group_by" not in r))
def test_a_limit_gives_the_first_rows_of_the_full_order(reused_graph, documents, request_):
    Corpus(reused_graph, documents)
    everything = hits(reused_graph, **request_, n=500)
    limit = request_["limit"]
    rows = one_shot(reused_graph, **{key: value for key, value in request_.items() if key != "mode"})
    assert [(row["node"]["k"], row["score"]) for row in rows] == [
        (h["node"]["k"], h["score"]) for h in everything[:limit]
    ]


@settings(max_examples=25)
@given(corpora, brute_force.requests(), sizes)
def test_threaded_and_inline_runs_give_the_same_list(reused_graph, documents, request_, size):
    Corpus(reused_graph, documents)
    # A statement that may write never runs on the event loop.
    threaded = "CALL db.retrieve($request) YIELD page FOREACH (_ IN [] | CREATE ()) RETURN page.results"
    found = reused_graph.value(threaded, request=request_ | {"n": 500})
    inline = hits(reused_graph, **request_, n=size)
    assert [(hit["node"]["k"], hit["score"]) for hit in found] == [
        (hit["node"]["k"], hit["score"]) for hit in inline
    ]


@pytest.fixture(scope="module")
def walked_graph(tmp_path_factory):
    """A database whose every unscoped vector search goes through the HNSW graph, if it may."""
    with Server(tmp_path_factory.mktemp("walked"), graph_threshold=1) as server:
        yield server.graph()


def test_without_exact_the_pages_hold_the_same_members_once_each(walked_graph):
    approximate = []

    @settings(max_examples=30)
    @given(
        corpora, st.sampled_from(brute_force.VECTORS), st.sampled_from([{}, {"query": "ash"}]), sizes, sizes
    )
    def check(documents, vector, text, limit, size):
        # Enough live rows that the dead ones of earlier examples do not make a scan the better way.
        corpus = Corpus(walked_graph, documents * 8)
        request = {"embedding": vector, "all_tenants": True, "limit": limit} | text
        page(walked_graph, **request)
        walked_graph.run("CALL db.awaitIndexes()")
        expected = sorted(document["k"] for [(document, _)] in corpus.slots(request)[0])
        first = page(walked_graph, **request, n=size)
        corpus.replace(corpus.pick(size), documents[0][1])
        corpus.create(documents)
        rest = hits(walked_graph, qid=first["qid"], n=40 + size) if first["has_more"] else []
        assert sorted(values(first["results"] + rest)) == expected
        approximate.append(first["approximate"])

    check()
    assert sum(approximate) >= 3


@dataclass
class Cursor:
    request: dict
    stream: tuple
    qids: list = field(default_factory=list)  # With the position that each names.
    snapshot: int = 0
    discarded: bool = False


def test_streams_outlast_writes_revocations_collection_restarts_and_replays(tmp_path):
    class History(RuleBasedStateMachine):
        @initialize(documents=corpora)
        def load(self, documents):
            self.corpus, self.cursors = Corpus(graph, documents), []

        @rule(label=labels, document=brute_force.documents)
        def create(self, label, document):
            self.corpus.create([(label, document)])

        @rule(number=st.integers(0, 99), document=brute_force.documents)
        def replace(self, number, document):
            self.corpus.replace(self.corpus.pick(number), document)

        @rule(
            number=st.integers(0, 99), change=st.sampled_from([{"tenant": "b"}, {"allowed_roles": ["boss"]}])
        )
        def revoke(self, number, change):
            k = self.corpus.pick(number)
            self.corpus.replace(
                k, {p: v for p, v in self.corpus.documents[k].items() if p != "label"} | change
            )

        @precondition(lambda self: len(self.corpus.documents) > 1)
        @rule(number=st.integers(0, 99))
        def delete(self, number):
            self.corpus.delete(self.corpus.pick(number))

        @rule(request=brute_force.requests(), size=st.integers(1, 3))
        def start(self, request, size):
            cursor = Cursor(request, self.corpus.slots(request))
            self.check(cursor, page(graph, **request, n=size), request, size)
            if cursor.qids:
                self.cursors.append(cursor)

        @precondition(lambda self: self.cursors)
        @rule(data=st.data(), size=sizes, other_roles=st.booleans())
        def pull(self, data, size, other_roles):
            cursor = data.draw(st.sampled_from(self.cursors))
            qid, position = cursor.qids[-data.draw(st.integers(1, 3)) % len(cursor.qids)]
            request = cursor.request
            if other_roles and "tenant" in request:
                request = request | {"roles": [r for r in brute_force.ROLES if r not in request["roles"]]}
            if cursor.discarded:
                with refused(GONE):
                    page(graph, **request, qid=qid, n=size)
                return
            found = page(graph, **request, qid=qid, n=size)
            assert found["position"] == position
            self.check(cursor, found, request, size)

        def check(self, cursor, found, request, size):
            brute_force.check_page(found, cursor.stream, request, size, self.corpus.documents)
            if found["has_more"]:
                cursor.qids += [
                    (found["page_qid"], found["position"]),
                    (found["qid"], found["position"] + size),
                ]
                cursor.snapshot = found["revision"]

        @precondition(lambda self: len(self.cursors) > 2)
        @rule(data=st.data())
        def discard(self, data):
            cursor = data.draw(st.sampled_from(self.cursors))
            scope = {"tenant": cursor.request["tenant"]} if "tenant" in cursor.request else {}
            assert page(graph, qid=cursor.qids[0][0], discard=True, **scope)["released"]
            cursor.discarded = True

        @precondition(lambda self: self.cursors)
        @rule(restart=st.booleans())
        def collect_and_restart(self, restart):
            """Collect all that the window may drop while the oldest live cursor is within it."""
            graph.run("RETURN 1")  # A database is opened on first use.
            [store] = [d.store for d in server.engine.databases.all_open() if d.store.id == database_id]
            needed = min((c.snapshot for c in self.cursors if not c.discarded), default=store.revision)
            window = store.history_seconds
            store.collect(now=min(store.readable_until(needed) - 1e-6, time.time() + window))
            assert store.oldest == needed
            if restart:
                server.restart()

    with InProcessServer(tmp_path, auth=None) as server:
        graph = server.graph()
        database_id = graph.value("CREATE (n) RETURN elementId(n)").split(":")[1]
        run_state_machine_as_test(History, settings=settings(max_examples=25, stateful_step_count=40))


def test_a_deep_stream_crosses_several_windows_in_order(graph):
    graph.run(
        "UNWIND range(0, 11999) AS k "
        "CREATE (:Doc {k: k, body: 'ash ' + substring('elm elm elm', 0, k % 3 * 4), on: 1})"
    )
    found = pages(graph, query="ash", filters={"on": 1}, n=500)
    assert values(hit for one in found for hit in one["results"]) == sorted(
        range(12000), key=lambda k: (k % 3, k)
    )
    assert sorted({one["discovered"] for one in found}) == [1100, 9100, 12000]
