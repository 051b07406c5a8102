import asyncio
from itertools import islice

import pytest
from langchain_core.embeddings import Embeddings
from langchain_core.runnables import RunnableLambda

from pagebolt import PageboltRetriever


@pytest.fixture
def retriever(graph):
    graph.run(
        """UNWIND range(0, 119) AS i
        CREATE (:Chunk {text: 'walrus ' + i, document_id: i / 3, start: i, embedding: [cos(i), sin(i)]})"""
    )
    return lambda **fields: PageboltRetriever(driver=graph.driver, database=graph.name, **fields)


def texts(documents):
    return [document.page_content for document in documents]


def test_documents_have_text_score_and_citation_and_leave_no_cursor(retriever, graph):
    best, *others = retriever().invoke("walrus 7")
    assert (best.page_content, len(others)) == ("walrus 7", 3)
    assert best.id == graph.value("MATCH (c {start: 7}) RETURN elementId(c)")
    assert best.metadata["score"] > others[0].metadata["score"]
    assert best.metadata["citation"].items() >= {"document_id": 2, "start": 7}.items()
    assert best.metadata.keys() == {"document_id", "start", "score", "revision", "phase", "citation"}
    assert graph.run("CALL db.cursors()") == []


def test_k_may_span_pages_and_documents_have_no_end(retriever, graph):
    every = [f"walrus {i}" for i in range(120)]
    assert texts(islice(retriever().documents("walrus"), 60)) == every[:60]
    assert graph.run("CALL db.cursors()") == []
    assert texts(retriever().invoke("walrus", k=110)) == every[:110]
    assert texts(retriever().documents("walrus")) == every


def test_it_composes_and_takes_a_scope_for_each_call(retriever, graph):
    graph.run("MATCH (c:Chunk) SET c.tenant = ['acme', 'globex'][c.start % 2]")
    found = retriever(k=2, options={"tenant": "acme"})
    assert (found | RunnableLambda(texts)).invoke("walrus") == ["walrus 0", "walrus 2"]
    assert texts(found.invoke("walrus", tenant="globex")) == ["walrus 1", "walrus 3"]
    assert texts(asyncio.run(found.ainvoke("walrus", tenant="globex", k=1))) == ["walrus 1"]


def test_the_query_may_be_embedded_by_the_caller(retriever):
    class East(Embeddings):
        def embed_query(self, text):
            return [1.0, 0.0]

        def embed_documents(self, texts):
            raise NotImplementedError

    assert texts(retriever(k=2, embeddings=East()).invoke("narwhal")) == ["walrus 0", "walrus 44"]


def test_a_group_is_one_document(retriever):
    [document] = retriever(k=1, options={"group_by": "document_id"}).invoke("walrus 4")
    assert document.page_content == "walrus 4\n\nwalrus 3\n\nwalrus 5"
    assert [citation["start"] for citation in document.metadata["citations"]] == [4, 3, 5]


def test_mistakes_are_named(retriever):
    with pytest.raises(ValueError, match=r"no text in `body`.*'text'"):
        retriever(text_property="body").invoke("walrus")
    with pytest.raises(ValueError, match="tenant"):
        retriever(tenant="acme")
