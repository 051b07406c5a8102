"""`--embed`, and searching by meaning afterwards."""

import pytest

from support.command_line import CommandLine
from support.providers import Provider, vector
from support.server import Server


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


def embedded(provider):
    return [text for body in provider.bodies() for text in body["input"]]


def test_what_is_there_is_embedded_once(provider, write):
    pagebolt = CommandLine("--data", "data", "--embedder", provider.embedder)
    write("pets/cats.md", "# Care\n## Food\nA cat eats.")
    pagebolt("import", "pets", "--label", "Help")
    write("pets/dogs.md", "A dog barks.")
    assert "Embeddings: 2 created" in pagebolt("import", "pets", "--label", "Help", "--embed").stdout
    pagebolt("import", "pets", "--label", "Help", "--embed")
    assert embedded(provider) == ["Care\nFood\nA cat eats.", "dogs\nA dog barks."]
    assert pagebolt.lines("search", "bobcat")[0]["citation"]["document_id"] == "pets/cats.md"


def test_a_server_embeds_the_text_of_rows(provider, write, tmp_path):
    with Server(tmp_path / "server", embedder=provider.embedder) as server:
        graph = server.graph()
        table = write("a.csv", "id,tenant,Question,n\ncat1,acme,Why fish?,1\n")
        CommandLine.on(server, graph)("import", table, "--label", "Faq", "--embed")
        assert embedded(provider) == ["Why fish?"]
        stored = graph.value("MATCH (n:Faq) RETURN n.embedding")
        assert [number / stored[2] for number in stored] == pytest.approx(vector("fish"))


def test_a_failing_model_leaves_a_true_summary(provider, write):
    pagebolt = CommandLine("--data", "data", "--embedder", provider.embedder)
    provider.script.append((400, {}, {}))
    result = pagebolt("import", write("a.md", "A cat."), "--label", "Help", "--embed", status=1)
    assert "Chunks: 1 created" in result.stdout
    assert "Embeddings" not in result.stdout
    assert "Embeddings: 1 created" in pagebolt("import", "a.md", "--label", "Help", "--embed").stdout
