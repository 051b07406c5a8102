"""The first page and 20 pages of a hybrid search on WordNet, whole and within one tenant."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ..corpora import TENANTS, Query, wordnet
from ..engines import PAGE, PAGES, Engine, Pager, loaded, peer
from ..engines.pagebolt import DRIVER, THIN, Pagebolt
from ..measure import Options, duration, print_table, ratio, recall, side_by_side

WALKS = 40
FIRST_PAGES = 200
CHECKED = 10  # Queries whose exact answer is worked out, which takes a slow peer a second each.


class Walk(NamedTuple):
    query: Query
    seconds: float
    keys: list[int]


def walk(pager: Pager, length: int, query: Query) -> Walk:
    start = time.perf_counter()
    pages = list(islice(pager.pages(query), length))
    elapsed = time.perf_counter() - start
    return Walk(query, elapsed, list(chain.from_iterable(map(pager.keys, pages))))


def compare(title: str, engines: Sequence[Engine], queries: Sequence[Query], length: int) -> None:
    owners = {
        name: (engine, pager)
        for engine in engines
        for name, pager in engine.pagers().items()
        if length > 1 or not pager.walks_only
    }
    contenders = {name: partial(walk, pager, length) for name, (_, pager) in owners.items()}
    results = side_by_side(contenders, queries, warm_up=len(queries) // 3)
    checked = [each.query for each in results[THIN][: CHECKED * (1 if length > 1 else 3)]]
    exact = {engine: [engine.exact(query, PAGE * length) for query in checked] for engine in engines}
    medians = {name: np.median([each.seconds for each in walks]) for name, walks in results.items()}
    rows = []
    for name, walks in results.items():
        found = np.mean([recall(each.keys, best) for each, best in zip(walks, exact[owners[name][0]])])
        returned = sum(len(each.keys) for each in walks)
        repeats = returned - sum(len(set(each.keys)) for each in walks)
        times = [duration(medians[name]), *(ratio(medians[name] / medians[ours]) for ours in (THIN, DRIVER))]
        counts = [f"{returned / len(walks):,.0f}", f"{found:.3f}", f"{1000 * repeats / returned:.1f}"]
        rows.append([name, *times, *counts])
    header = ["", "Median", "Over ours", "Over ours by driver", "Rows", "Recall", "Repeats per 1,000"]
    print_table(title, header, rows)


def run(options: Options) -> None:
    corpus = wordnet(options.scale)
    whole = iter(corpus.queries)
    within = (query._replace(tenant=f"t{number % TENANTS}") for number, query in enumerate(whole))
    first_pages, walks = (options.scaled(count * 1.5, 6) for count in (FIRST_PAGES, WALKS))
    with ExitStack() as stack:
        engines = [stack.enter_context(loaded(Pagebolt, corpus, reuse=options.reuse))]
        engines += [stack.enter_context(loaded(peer(name), corpus, reuse=True)) for name in options.peers]
        for where, queries in (f"{len(corpus):,} documents", whole), (f"one tenant of {TENANTS}", within):
            compare(f"First page of {PAGE}, {where}", engines, list(islice(queries, first_pages)), 1)
            compare(f"{PAGES} pages of {PAGE}, {where}", engines, list(islice(queries, walks)), PAGES)
