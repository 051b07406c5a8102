from statistics import mean

from support import needs

TOP = "CALL db.retrieve({query: $query, limit: 10}) YIELD node RETURN node.key"


def test_bm25_on_scifact(graph, monkeypatch):
    needs.shared("data", "scifact")
    monkeypatch.syspath_prepend(needs.ROOT)
    from benchmarks.corpora import ndcg_at_10, scifact

    texts, queries, judgments = scifact()
    graph.run("UNWIND $rows AS row CREATE (:Doc {key: row[0], text: row[1]})", rows=list(enumerate(texts)))
    rankings = [graph.column(TOP, query=query) for query in queries]
    assert mean(map(ndcg_at_10, rankings, judgments)) >= 0.67
