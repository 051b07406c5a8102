"""Models are called once for a stream, however it is pulled, and once for a write that needs them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pagebolt.search import Collector
from pagebolt.search.models import ModelError, Models
from support.paging import ARGUMENT, hits, load, page, pages, refused, values
from support.server import InProcessServer

FAILED = "Neo.ClientError.Procedure.ProcedureCallFailed"


class CountingModel:
    """Embeds by how often three letters occur, and reranks by length."""

    def __init__(self, name):
        self.name, self.calls, self.failing = name, [], False

    def chunks(self, text):
        return text.split("|")

    def embed(self, texts, *, query=False):
        self._note(texts)
        return np.array([[text.count(letter) + 0.01 for letter in "xyz"] for text in texts], np.float32)

    def score(self, query, texts):
        self._note(texts)
        return np.array([float(len(text)) for text in texts])

    def _note(self, texts):
        if self.failing:
            raise ModelError("The model is down.")
        self.calls.append(list(texts))


@pytest.fixture(scope="module")
def modelled(tmp_path_factory):
    models = Models({name: CountingModel(name) for name in ("letters", "other")}, CountingModel("lengths"))
    with InProcessServer(tmp_path_factory.mktemp("modelled"), models=models) as server:
        server.embedder, server.reranker = models.embedders["letters"], models.reranker
        yield server


@pytest.fixture
def graph(modelled):
    graph = modelled.create_graph()
    graph.run("CALL db.configure({embedder: 'letters', embed_from: ['title', 'body']})")
    for model in (modelled.embedder, modelled.reranker):
        model.calls, model.failing = [], False
    return graph


def test_a_stream_embeds_and_reranks_once_even_across_a_restart(modelled, graph):
    load(graph, [{"k": k, "body": "x " + "y" * (k + 1)} for k in range(30)])
    modelled.embedder.calls.clear()
    first = page(graph, query="x", rerank=True, rerank_top_k=8, rerank_min_score=5, limit=2, n=2)
    modelled.restart()
    found = first["results"] + hits(graph, qid=first["qid"])
    assert (len(modelled.embedder.calls), len(modelled.reranker.calls)) == (1, 1)
    assert values(found) == [7, 6, 5, 4, 3, 2, *range(8, 30)]
    assert [hit["rerank_score"] for hit in found[:7]] == [10, 9, 8, 7, 6, 5, None]
    assert (first["search_method"], first["total"]) == ("hybrid+rerank", 28)


def test_concurrent_pulls_share_one_expansion(graph, monkeypatch):
    load(graph, [{"k": k, "body": "x"} for k in range(50)])
    qid = page(graph, query="x", n=5, limit=5)["qid"]
    expansions, compute, all_sent = [], Collector.window, threading.Barrier(6)

    def counted(self, start, size):
        self._eligibility.transaction.control.blocking()
        expansions.append(start)
        threading.Event().wait(0.2)
        return compute(self, start, size)

    def pull(_):
        all_sent.wait()
        return values(page(graph, qid=qid)["results"])

    monkeypatch.setattr(Collector, "window", counted)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(pull, range(6))) == [[5, 6, 7, 8, 9]] * 6
    assert expansions == [5]


def test_a_rerun_statement_does_not_start_again(modelled, graph):
    load(graph, [{"body": "x"}] * 3)
    graph.run("CREATE (:Counter {n: 0})")
    before = modelled.engine.streams.usage()[0]
    statement = "CALL db.retrieve({query: 'x', n: 1}) YIELD page MATCH (c:Counter) SET c.n = c.n + 1"
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: graph.run(statement), range(60)))
    assert graph.value("MATCH (c:Counter) RETURN c.n") == 60
    assert modelled.engine.streams.usage()[0] - before == 60


def test_a_rerun_statement_keeps_the_page_of_a_stream_that_it_discarded(graph):
    load(graph, [{"body": "x"}] * 3)
    graph.run("CREATE (:Counter {n: 0})")
    statement = """
        CALL db.retrieve({qid: $qid}) YIELD page
        CALL db.retrieve({qid: $qid, discard: true}) YIELD page AS done
        MATCH (c:Counter) SET c.n = c.n + page.returned
    """
    qids = [page(graph, query="x", n=1)["qid"] for _ in range(40)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda qid: graph.run(statement, qid=qid), qids))
    assert graph.value("MATCH (c:Counter) RETURN c.n") == 40


def test_each_chunk_of_a_long_query_finds_its_own_matches(modelled, graph):
    load(graph, [{"k": body, "body": body} for body in ("yyy", "xz", "xxx", "zzz")])
    assert values(hits(graph, query="x|z", bm25_weight=0))[:2] == ["xxx", "zzz"]
    assert modelled.embedder.calls[-1] == ["x", "z"]


def test_id_mode_embeds_nothing(modelled, graph):
    assert pages(graph, mode="id", query="x")[0]["search_method"] is None
    assert modelled.embedder.calls == []


def test_failing_models_fall_back_unless_told_not_to(modelled, graph):
    load(graph, [{"body": "x"}])
    modelled.reranker.failing = True
    found = page(graph, query="x", rerank=True)
    assert (found["search_method"], found["fallback_reason"], found["returned"]) == (
        "hybrid",
        "rerank_failed",
        1,
    )
    with refused(FAILED):
        page(graph, query="x", rerank=True, fail_closed=True)
    modelled.embedder.failing = True
    found = page(graph, query="x")
    assert (found["search_method"], found["fallback_reason"]) == ("bm25", "query_embedding_failed")
    with refused(FAILED):
        page(graph, query="x", fail_closed=True)
    with refused(FAILED):
        load(graph, [{"body": "y"}])
    assert graph.value("MATCH (n) RETURN count(n)") == 1


def test_vectors_follow_their_text(modelled, graph):
    def after(change):
        graph.run(f"MATCH (n) {change}")
        vector = graph.value("MATCH (n) RETURN n.embedding")
        return vector and [round(number) for number in vector]

    load(graph, [{"title": "x", "body": "yy"}])
    assert after("SET n.views = 1") == [1, 2, 0]
    assert modelled.embedder.calls == [["x\nyy"]]
    assert after("SET n.body = 'zzz'") == [1, 0, 3]
    assert after("SET n.body = 'y', n.embedding = [7.0, 7.0, 7.0]") == [7, 7, 7]
    assert after("SET n = {title: 'xx'}") == [2, 0, 0]
    assert after("REMOVE n.title") is None


def test_the_model_cannot_change_under_its_vectors(graph):
    load(graph, [{"body": "x"}])
    with refused(ARGUMENT, "letters", "REMOVE"):
        graph.run("CALL db.configure({embedder: 'other'})")
    graph.run("CALL db.configure({embed_from: null})")
    graph.run("MATCH (n) REMOVE n.embedding")
    assert graph.data("CALL db.configure({embedder: 'other'})")[0]["embedder"] == "other"


def test_rretrieve_rerank_and_embed(graph):
    load(graph, [{"body": "x"}])
    assert graph.value("CALL db.rretrieve('x') YIELD search_method RETURN search_method") == "hybrid+rerank"
    candidates = [{"id": "a", "content": "one", "score": 0.9}, {"id": "b", "content": "three", "score": 0.1}]
    assert graph.rows("CALL db.rerank({query: 'x', candidates: $c})", c=candidates) == [
        ("b", "three", 2, 1, 5.0),
        ("a", "one", 1, 2, 3.0),
    ]
    assert graph.value("CALL db.index.vector.embed('zz')") == pytest.approx([0.01, 0.01, 2.01])
