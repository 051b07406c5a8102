"""Ranking quality on SciFact: nDCG@10 for BM25, vectors and both fusions."""

from collections.abc import Callable
from statistics import mean

from ..corpora import Corpus, Query, embedded, ndcg_at_10, scifact
from ..engines import loaded
from ..engines.pagebolt import Pagebolt
from ..measure import Options, print_table

TOP = "CALL db.retrieve($request) YIELD node RETURN node.key"

METHODS: dict[str, Callable[[Query], dict]] = {
    "BM25": lambda query: {"query": query.text},
    "Vectors": lambda query: {"embedding": query.vector},
    "Hybrid, weighted (the default)": lambda query: {"query": query.text, "embedding": query.vector},
    "Hybrid, RRF": lambda query: {"query": query.text, "embedding": query.vector, "fusion": "rrf"},
}


def run(options: Options) -> None:
    texts, questions, judgments = scifact()
    queries = list(map(Query, questions, embedded(questions)))[: options.scaled(len(questions))]
    corpus = Corpus("scifact", texts, embedded(texts), [None] * len(texts), queries)
    rows = []
    with loaded(Pagebolt, corpus, reuse=options.reuse) as ours:
        for name, request in METHODS.items():
            rankings = [
                [key for (key,) in ours.run(TOP, request=request(each) | {"limit": 10})] for each in queries
            ]
            rows.append([name, f"{mean(map(ndcg_at_10, rankings, judgments)):.3f}"])
    print_table(f"SciFact, {len(texts):,} abstracts and {len(queries)} queries", ["", "nDCG@10"], rows)
