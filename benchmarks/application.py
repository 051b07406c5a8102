"""WordNet as an application's graph in both Pagebolt and Neo4j, and the statements that it runs all day."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from .corpora import Corpus
from .engines import loaded
from .engines.bolt import BY_KEY, UNIQUE_KEY, escape
from .engines.neo4j import Neo4j
from .engines.pagebolt import Pagebolt
from .measure import Options, settle

# No two full-text indexes may have the same schema, so this one names a label that nothing has.
_ALL_WORDS = "CREATE FULLTEXT INDEX all_words IF NOT EXISTS FOR (doc:Doc|Unused) ON EACH [doc.text]"
_MATCHING = """CALL db.index.fulltext.queryNodes('{}', $text, {{limit: 10}}) YIELD node, score
RETURN node.key, node.text, score"""
_NEAREST = "CALL db.index.vector.queryNodes('vectors', 10, $vector) YIELD node, score"
_LINK = "UNWIND $rows AS row MATCH (a:Doc {key: row[0]}), (b:Doc {key: row[1]}) CREATE (a)-[:LINKS]->(b)"

READS = {
    "Vector top 10": f"{_NEAREST} RETURN node.key, node.text, score",
    "Full-text top 10, `english`": _MATCHING.format("words"),
    "Full-text top 10, default analyzer": _MATCHING.format("all_words"),
    "Vector top 10 and one hop": f"{_NEAREST} "
    "RETURN node.key, score, COLLECT { MATCH (node)-[:LINKS]->(other) RETURN other.text } AS linked",
    "Indexed look-up": BY_KEY,
    "One hop": "MATCH (:Doc {key: $key})-[:LINKS]->(other) RETURN other.key, other.text",
    "Two hops": "MATCH (:Doc {key: $key})-[:LINKS]->()-[:LINKS]->(other) RETURN DISTINCT other.key",
}


def parameters(statement: str, corpus: Corpus, count: int) -> list[dict]:
    """A fresh set for each call, holding only what the statement uses."""
    keys = np.random.default_rng(3).permutation(len(corpus)).tolist()
    offered = (
        {"key": key, "text": escape(query.text), "vector": query.vector.tolist()}
        for key, query in zip(keys, corpus.queries[:count])
    )
    return [{name: value for name, value in each.items() if f"${name}" in statement} for each in offered]


@contextmanager
def both_servers(corpus: Corpus, options: Options) -> Iterator[tuple[Pagebolt, Neo4j]]:
    with (
        loaded(Pagebolt, replace(corpus, name=f"{corpus.name}-graph"), reuse=options.reuse) as ours,
        loaded(Neo4j, corpus, reuse=True) as theirs,
    ):
        for engine in ours, theirs:
            engine.run(UNIQUE_KEY)
            engine.run(_ALL_WORDS)
            engine.declare_search_indexes()
            linked = engine.run("MATCH ()-[:LINKS]->() RETURN count(*)")[0][0]
            engine.run_in_batches(_LINK, corpus.links[linked:])
            for statement in READS.values():
                engine.run(statement, **parameters(statement, corpus, 1)[0])
            settle(engine.process)
        yield ours, theirs
