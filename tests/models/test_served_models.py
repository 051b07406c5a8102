"""Embedding and reranking through a real server, set up as an operator would."""

import pytest
from neo4j.exceptions import ClientError

from support.protocols import PROTOCOLS, Refused, retriever, walk
from support.providers import Provider, relevance
from support.server import Server, StartFailed

MINILM = "Xenova/all-MiniLM-L6-v2"
KEY = "sk-not-for-logs"
OUTAGE = (500, {}, {"error": f"provider trouble with {KEY}"})
PETS = ["cat", "cat dog", "cat dog fish", "a long tale of a cat", "dog", "fish"]


def load(graph, embedder, texts):
    graph.run("CALL db.configure({embedder: $name, embed_from: ['content']})", name=embedder)
    graph.run("UNWIND $texts AS text CREATE (:Doc {content: text})", texts=texts)


def contents(hits):
    return [hit["node"]["properties"]["content"] for hit in hits]


def test_real_models_find_by_meaning_and_rerank(tmp_path):
    population = (
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers."
    )
    keywords = "Many people ask how to live well, and how Berlin people live it up."
    recovery = "If you forgot your login credentials, follow the recovery link."
    with Server(tmp_path, embedder=MINILM, reranker="cross-encoder/ms-marco-MiniLM-L6-v2") as server:
        graph, retrieve = server.graph(), retriever(server, "http")
        load(graph, MINILM, [population, keywords, recovery, "Invoices go out monthly."])

        by_meaning = retrieve(query="reset my password")
        assert (by_meaning["search_method"], contents(by_meaning["results"])[0]) == ("hybrid", recovery)
        assert len(graph.value("CALL db.index.vector.embed('hello') YIELD embedding RETURN embedding")) == 384

        question = "How many people live in Berlin?"
        assert contents(retrieve(query=question)["results"])[0] == keywords
        reranked = retrieve(query=question, rerank=True)
        assert (reranked["search_method"], contents(reranked["results"])[0]) == ("hybrid+rerank", population)
        assert reranked["results"][0]["rerank_score"] == pytest.approx(8.607138, abs=1e-3)


def test_a_model_that_cannot_be_set_up_stops_the_start(tmp_path):
    with pytest.raises(StartFailed, match="has no weights"), Server(tmp_path, embedder=tmp_path):
        pass


@pytest.fixture(scope="module")
def running_provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(tmp_path_factory, running_provider):
    options = f"?key={KEY},key_env=PROVIDER_KEY,retries=0"
    with Server(
        tmp_path_factory.mktemp("endpoints"),
        environment={"PROVIDER_KEY": KEY},
        grpc="127.0.0.1:0",
        log_level="debug",
        embedder=running_provider.embedder + options,
        reranker=running_provider.reranker + options,
    ) as server:
        yield server
        assert KEY not in server.log + str(server.graph().rows("CALL dbms.listConfig()"))


@pytest.fixture
def provider(running_provider, graph):
    running_provider.script.clear()
    load(graph, "topics", PETS)
    running_provider.requests.clear()
    return running_provider


def test_a_stream_embeds_once_and_reranks_once(server, graph, provider):
    retrieve = retriever(server, "bolt", graph.name)
    fused = contents(walk(retrieve, query="cat", n=2))
    provider.requests.clear()
    hits = walk(retrieve, query="cat", n=2, rerank=True, rerank_top_k=3)
    assert contents(hits) == [*sorted(fused[:3], key=relevance, reverse=True), *fused[3:]] != fused
    assert [hit.get("rerank_score") for hit in hits] == [
        *map(relevance, contents(hits)[:3]),
        None,
        None,
        None,
    ]
    [embedding, reranking] = provider.bodies()
    assert (embedding["input"], reranking["documents"]) == (["cat"], fused[:3])


def test_a_failed_embedder_falls_back_to_text(server, graph, provider):
    provider.script.append(OUTAGE)
    page = retriever(server, "http", graph.name)(query="dog")
    assert (page["search_method"], page["fallback_reason"]) == ("bm25", "query_embedding_failed")
    assert page["fallback_triggered"] and contents(page["results"]) == ["dog", "cat dog", "cat dog fish"]


def test_a_failed_reranker_leaves_the_fused_order(server, graph, provider):
    retrieve = retriever(server, "http", graph.name)
    request = {"query": "cat", "embedding": [1.0, 0.0, 0.0, 0.0]}
    provider.script.append(OUTAGE)
    page = retrieve(**request, rerank=True)
    assert (page["search_method"], page["fallback_reason"]) == ("hybrid", "rerank_failed")
    assert page["results"] == retrieve(**request)["results"]


@pytest.mark.parametrize(
    "step", [{}, {"embedding": [1.0, 0.0, 0.0, 0.0], "rerank": True}], ids=["embed", "rerank"]
)
def test_fail_closed_fails_without_the_providers_words(server, graph, provider, step):
    answers = ("Neo.ClientError.Procedure.ProcedureCallFailed", (502, "model_failed"), "UNAVAILABLE")
    for protocol, answer in zip(PROTOCOLS, answers):
        provider.script.append(OUTAGE)
        with pytest.raises(Refused) as caught:
            retriever(server, protocol, graph.name)(query="cat", fail_closed=True, **step)
        assert caught.value.answer == answer
        assert "trouble" not in caught.value.message and KEY not in caught.value.message


def test_a_write_that_cannot_be_embedded_is_not_stored(graph, provider):
    provider.script.append(OUTAGE)
    with pytest.raises(ClientError, match="embedding endpoint"):
        graph.run("MATCH (doc {content: 'fish'}) SET doc.content = 'cat'")
    assert sorted(graph.column("MATCH (doc) RETURN doc.content")) == sorted(PETS)
