"""Random Lucene queries give the same rows, scores and refusals here as on real Neo4j."""

import os
import random

import neo4j
import pytest

from support import needs, neo4j_peer
from support.server import Graph

QUERIES = int(os.environ.get("FULLTEXT_QUERIES", 200))
WORDS = "red fox foxes box reed the a of dog dogs running run e-mail don't 3.14 Café AND 東京 fix fxo".split()  # noqa: SIM905
ANALYZERS = {"plain": "standard-no-stop-words", "stemmed": "english", "whole": "keyword"}
SEARCH = "CALL db.index.fulltext.queryNodes($index, $text) YIELD node, score RETURN node.key, score"


@pytest.fixture(scope="module")
def peer():
    for tool in neo4j_peer.TOOLS:
        needs.program(tool)
    with neo4j_peer.Neo4jPeer(heap="512m", brief=True) as peer, peer.driver() as driver:
        yield Graph(driver, "neo4j")


def words(chance, most):
    return " ".join(chance.choices(WORDS, k=chance.randint(1, most)))


def documents(chance):
    def value():
        return chance.choice(
            [words(chance, 2), words(chance, 8), words(chance, 90), [words(chance, 3)] * 2, " ", 7, None]
        )

    return [{"key": key, "title": value(), "body": value()} for key in range(60)]


def clause(chance, depth):
    word, pick = chance.choice(WORDS), chance.choice
    forms = [
        lambda: word,
        lambda: word,
        lambda: words(chance, 3),
        lambda: f'"{words(chance, 3)}"',
        lambda: f'"{words(chance, 4)}"~{chance.randint(0, 5)}',
        lambda: word + pick(["~", "~1", "~0", "~0.5", "~3"]),
        lambda: pick(["*", "f?x", "Fo*", "*o*s", "r*d", "d*", r"\r*", r"e\-mail", r"\u0066ox"]),
        lambda: pick(["/f.x(es)?/", "/[b-d]o+[^g]/", "/re{1,2}d|run@/", r"/\d\..*/", '/"3.14"/', "/^a/"]),
        lambda: f"{pick('[{')}{pick([word, '*'])} TO {pick([*WORDS, '*'])}{pick(']}')}",
        lambda: f"({query(chance, depth - 1)})" if depth else word,
    ]
    mark, field = (
        pick(["", "", "", "", "+", "-", "NOT ", "!"]),
        pick(["", "", "", "title:", "body:", "other:"]),
    )
    return mark + field + pick(forms)() + pick(["", "", "", "", "^2", "^0.5"])


def query(chance, depth=2):
    text = clause(chance, depth)
    for _ in range(chance.randint(0, 3)):
        text += chance.choice([" ", " ", " OR ", " AND ", " && ", " || "]) + clause(chance, depth)
    return text


def scrambled(chance):
    pieces = [*'+-!():^[]{}"~*?\\ ', " ", " ", "fox", "red", "title", " TO ", " AND ", "2", "*:*"]
    return "".join(chance.choices(pieces, k=chance.randint(0, 6)))


def outcome(graph, index, text):
    try:
        return dict(graph.rows(SEARCH, index=index, text=text))
    except neo4j.exceptions.ClientError as error:
        return error.code


def test_rows_and_scores_agree(graph, peer):
    chance = random.Random(0)
    rows = documents(chance)
    for each in graph, peer:
        for label, analyzer in ANALYZERS.items():
            each.run(f"UNWIND $rows AS row CREATE (n:{label}) SET n = row", rows=rows)
            each.run(
                f"CREATE FULLTEXT INDEX {label} FOR (n:{label}) ON EACH [n.title, n.body] "
                f"OPTIONS {{indexConfig: {{`fulltext.analyzer`: '{analyzer}'}}}}"
            )
        each.run("CALL db.awaitIndexes()")
    answered = 0
    for _ in range(QUERIES):
        index = chance.choice(list(ANALYZERS))
        for text in query(chance), scrambled(chance):
            expected = outcome(peer, index, text)
            if type(expected) is dict:
                answered += len(expected) > 0
                expected = pytest.approx(expected, rel=1e-5, abs=1e-6)
            assert outcome(graph, index, text) == expected, (index, text)
    assert answered > QUERIES / 3


@pytest.mark.parametrize("similarity", ["cosine", "euclidean"])
def test_vector_rows_and_scores_agree(graph, peer, similarity):
    chance = random.Random(1)
    vectors = [[chance.uniform(-1, 1) for _ in range(4)] for _ in range(30)]
    unusual = [[0, 0, 0, 0], [1, 2, 3, 4], [1.0, 2.0], "text", None]
    config = {"vector.dimensions": 4, "vector.similarity_function": similarity}
    found = []
    for each in graph, peer:
        each.run(
            f"UNWIND range(0, size($all) - 1) AS key "
            f"CREATE ()-[:{similarity} {{key: key, v: $all[key]}}]->()",
            all=vectors + unusual,
        )
        each.run(
            f"CREATE VECTOR INDEX {similarity} FOR ()-[r:{similarity}]-() ON r.v "
            "OPTIONS {indexConfig: $config}",
            config=config | {"vector.quantization.enabled": False},
        )
        each.run("CALL db.awaitIndexes()")
        found.append(
            each.rows(
                "CALL db.index.vector.queryRelationships($name, 50, [1, 0.5, 0, -1]) "
                "YIELD relationship, score RETURN relationship.key, score",
                name=similarity,
            )
        )
    ours, theirs = map(dict, found)
    assert list(ours) == list(theirs)
    assert ours == pytest.approx(theirs, rel=1e-5)
