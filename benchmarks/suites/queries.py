"""Searches, look-ups, hops and a write, one at a time, against Neo4j through the official driver."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..application import READS, both_servers, parameters
from ..corpora import TENANTS, wordnet
from ..engines.pagebolt import request
from ..measure import Options, duration, print_table, ratio, recall, side_by_side

CALLS = 3000  # The first two thirds warm up: Java compiles a method only once it has run often.
WRITE = "MATCH (doc:Doc {key: $key}) CREATE (:Visit {doc: doc.key, at: timestamp()})"
HYBRID = "CALL db.retrieve($request) YIELD node, score RETURN node.key, node.text, node.tenant, score"


def compare(
    ours: Callable[[Any], list], theirs: Callable[[Any], list], inputs: Sequence[Any]
) -> tuple[list[str], list[tuple]]:
    """Cells for the two medians and their ratio, and for each call its input and both first columns."""

    def timed(call: Callable[[Any], list]) -> Callable[[Any], tuple]:
        def measure(each: Any) -> tuple:
            start = time.perf_counter()
            records = call(each)
            return time.perf_counter() - start, each, [record[0] for record in records]

        return measure

    results = side_by_side(
        {"ours": timed(ours), "theirs": timed(theirs)}, inputs, warm_up=len(inputs) * 2 // 3
    )
    first, second = (np.median([result[0] for result in each]) for each in results.values())
    answers = [(mine[1], mine[2], other[2]) for mine, other in zip(*results.values())]
    return [duration(first), duration(second), ratio(second / first)], answers


def run(options: Options) -> None:
    corpus, calls = wordnet(options.scale), options.scaled(CALLS, 30)
    rows = []
    with both_servers(corpus, options) as (ours, theirs):
        for name, statement in (READS | {"One durable write": WRITE}).items():
            times, answers = compare(
                lambda each, statement=statement: ours.run(statement, **each),
                lambda each, statement=statement: theirs.run(statement, **each),
                parameters(statement, corpus, calls),
            )
            if "$vector" in statement:
                recalls = []
                for each, *found in answers[:200]:
                    best = np.argpartition(corpus.vectors @ np.float32(each["vector"]), -10)[-10:].tolist()
                    recalls.append([recall(keys, best) for keys in found])
                check = "recall {:.3f} and {:.3f}".format(*np.mean(recalls, axis=0))
            elif "$text" in statement:
                check = (
                    f"{np.mean([recall(mine, other) for _, mine, other in answers]):.1%} of rows in common"
                )
            else:
                assert all(sorted(mine) == sorted(other) for _, mine, other in answers), name
                check = "same rows"
            rows.append([name, *times, check])
        times, _ = compare(
            lambda query: ours.run(HYBRID, request=request(query, limit=10)),
            lambda query: theirs.search(query, 0, 10),
            [
                query._replace(tenant=f"t{n % TENANTS}")
                for n, query in enumerate(corpus.queries[: calls // 4])
            ],
        )
        rows.append([f"Hybrid top 10 in one tenant of {TENANTS}", *times, "both exact"])
    title = f"One client, {len(corpus):,} documents and {len(corpus.links):,} relationships"
    print_table(title, ["", "Pagebolt", "Neo4j", "Over ours", "Check"], rows)
