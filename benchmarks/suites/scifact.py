"""Ranking quality on SciFact: nDCG@10 for BM25, vectors and both fusions."""

from collections.abc import Callable, Sequence
from math import log2
from statistics import mean

from ..corpora import Corpus, Query, embedded, scifact
from ..engines import loaded
from ..engines.pagebolt import Pagebolt
from ..measure import Options, print_table

DEPTH = 10
TOP = "CALL db.retrieve($request) YIELD node RETURN node.key"

METHODS: dict[str, Callable[[Query], dict]] = {
    "BM25": lambda query: {"query": query.text},
    "Vectors": lambda query: {"embedding": query.vector},
    "Hybrid, weighted (the default)": lambda query: {"query": query.text, "embedding": query.vector},
    "Hybrid, RRF": lambda query: {"query": query.text, "embedding": query.vector, "fusion": "rrf"},
}


def ndcg(ranking: Sequence[int], relevant: set[int]) -> float:
    gains = [1 / log2(rank + 2) for rank in range(DEPTH)]
    return sum(gain for gain, key in zip(gains, ranking) if key in relevant) / sum(gains[: len(relevant)])


def run(options: Options) -> None:
    texts, questions, judgments = scifact()
    queries = list(map(Query, questions, embedded(questions)))[: options.scaled(len(questions))]
    corpus = Corpus("scifact", texts, embedded(texts), [None] * len(texts), queries)
    rows = []
    with loaded(Pagebolt, corpus, reuse=options.reuse) as ours:
        for name, request in METHODS.items():
            rankings = [
                [key for (key,) in ours.run(TOP, request=request(each) | {"limit": DEPTH})]
                for each in queries
            ]
            rows.append([name, f"{mean(map(ndcg, rankings, judgments)):.3f}"])
    print_table(f"SciFact, {len(texts):,} abstracts and {len(queries)} queries", ["", "nDCG@10"], rows)
