"""10,000 tenants of skewed sizes in 1,000,000 synthetic chunks; what a small tenant and a cursor cost."""

import time
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice

import httpx
import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from ..corpora import Corpus, Query, synthetic
from ..engines import loaded
from ..engines.pagebolt import Pagebolt
from ..measure import Options, duration, median_seconds, megabytes, print_table, private_memory, ratio, settle
from ..thin_bolt import first_string

TENANTS = 10_000
CHUNKS = 1_000_000
SMALL = 100
ABANDONED = 100_000
CALLS = 600


def help_centre(options: Options) -> Corpus:
    """Sizes follow Zipf's law. Chunks arrive shuffled, so that no tenant's lie together."""
    shares = 1 / np.arange(1, options.scaled(TENANTS, 2))
    others = options.scaled(CHUNKS, 10 * SMALL) - SMALL
    random = np.random.default_rng(2)
    sizes = 1 + random.multinomial(others - len(shares), shares / shares.sum())
    tenants = [f"t{number}" for number in np.repeat(np.arange(len(sizes)), sizes)] + ["small"] * SMALL
    random.shuffle(tenants)
    corpus = synthetic("help-centre", tenants)
    # A help centre never searches across tenants, so it never needs a graph of all its vectors.
    return replace(corpus, queries=[query._replace(tenant="small") for query in corpus.queries])


def alone(corpus: Corpus, tenant: str) -> Corpus:
    keys = [key for key, owner in enumerate(corpus.tenants) if owner == tenant]
    texts = [corpus.texts[key] for key in keys]
    return Corpus(
        f"{corpus.name}-{tenant}", texts, corpus.vectors[keys], [tenant] * len(keys), corpus.queries
    )


def cursor_usage(engine: Pagebolt) -> tuple[float, float]:
    """Live streams and their retained bytes, as the server reports them."""
    metrics = httpx.get(f"{engine.server.http_url}/metrics", auth=engine.auth).raise_for_status().text
    values = {
        each.name: each.value for family in text_string_to_metric_families(metrics) for each in family.samples
    }
    return values["pagebolt_live_streams"], values["pagebolt_retained_bytes"]


def run(options: Options) -> None:
    corpus = help_centre(options)
    sizes = Counter(corpus.tenants)
    fresh = cycle(corpus.queries)
    calls = options.scaled(CALLS, 12)

    def queries(tenant: str) -> list[Query]:
        return [query._replace(tenant=tenant) for query in islice(fresh, calls)]

    with (
        loaded(Pagebolt, corpus, reuse=options.reuse) as crowded,
        loaded(Pagebolt, alone(corpus, "small"), reuse=options.reuse) as single,
    ):

        def small_tenant() -> list[str]:
            contenders = {"crowded": crowded.first_page, "alone": single.first_page}
            times = median_seconds(contenders, queries("small"), warm_up=calls // 3)
            return [*map(duration, times.values()), ratio(times["crowded"] / times["alone"])]

        rows = []
        for tenant in "t0", f"t{min(9, len(sizes) - 2)}", f"t{min(99, len(sizes) - 2)}", "small":
            start = time.perf_counter()
            crowded.first_page(queries(tenant)[0])
            cold = time.perf_counter() - start
            settle(crowded.process)
            (warm,) = median_seconds(
                {tenant: crowded.first_page}, queries(tenant), warm_up=calls // 3
            ).values()
            rows.append([f"{sizes[tenant]:,}", duration(cold), duration(warm)])
        title = f"{len(sizes):,} tenants, {len(corpus):,} chunks with synthetic vectors"
        print_table(title, ["Tenant's chunks", "Its first search", "First page"], rows)

        before, memory = small_tenant(), private_memory(crowded.process)
        # Only a tenant with more than a page of chunks leaves a cursor behind.
        paged = [tenant for tenant, size in sizes.items() if SMALL <= size <= 10 * SMALL]
        start, abandoned = time.perf_counter(), options.scaled(ABANDONED)
        for query, tenant in zip(islice(fresh, abandoned), cycle(paged)):
            assert first_string(crowded.first_page(query._replace(tenant=tenant)))
        rate = abandoned / (time.perf_counter() - start)
        live, retained = cursor_usage(crowded)
        grown = private_memory(crowded.process) - memory
        print_table(
            f"First page of a tenant of {SMALL} chunks",
            ["", "Among the others", "Alone in a database", "Ratio"],
            [["At first", *before], [f"With {live:,.0f} live cursors", *small_tenant()]],
        )
        print_table(
            f"{abandoned:,} searches abandoned after one page",
            ["Searches a second", "Bytes retained by a cursor", "Growth of the heap, caches included"],
            [[f"{rate:,.0f}", f"{retained / live:,.0f}", megabytes(grown)]],
        )
