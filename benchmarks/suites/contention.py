"""Search under 200 document updates a second, and look-ups beside a 10-second query."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import cycle
from multiprocessing import get_context
from typing import Any

import neo4j
import numpy as np

from ..corpora import wordnet
from ..engines import loaded
from ..engines.bolt import BY_KEY, UNIQUE_KEY
from ..engines.pagebolt import Pagebolt
from ..measure import Options, duration, print_table, ratio, seconds, settle
from ..thin_bolt import ThinBolt

SECONDS = 10
UPDATES_A_SECOND = 200
WRITERS = 4  # One alone would fall behind, as it waits for each commit.
CALLS_A_SECOND = 200
UPDATE = """MATCH (doc:Doc {key: $key}) SET doc.text = $text
WITH doc CALL db.create.setNodeVectorProperty(doc, 'embedding', $vector)"""
ENDLESS = "MATCH (a:Doc), (b:Doc), (c:Doc) WHERE a.key + b.key = c.key * 3 RETURN count(*)"


def paced(call: Callable[[Any], Any], inputs: Iterator[Any], rate: int, period: float) -> list[float]:
    """The time of each call. They start on a fixed schedule, or at once when behind it."""
    start, times = time.perf_counter(), []
    while (now := time.perf_counter()) < start + period:
        time.sleep(max(0, start + len(times) / rate - now))
        times.append(seconds(call, next(inputs)))
    return times


def update(address: tuple[str, int], auth: tuple[str, str], changes: list[dict], period: float) -> float:
    """Runs in a process of its own, so that it cannot hold up the client that is timed. Gives its rate."""

    def write(some: list[dict]) -> int:
        with closing(ThinBolt(address, auth)) as client:
            return len(paced(partial(client.run, UPDATE), cycle(some), UPDATES_A_SECOND // WRITERS, period))

    with ThreadPoolExecutor(WRITERS) as pool:
        return sum(pool.map(write, (changes[start::WRITERS] for start in range(WRITERS)))) / period


def run_until_timeout(engine: Pagebolt, period: float) -> None:
    start = time.perf_counter()
    with engine.driver.session(database="neo4j") as session, suppress(neo4j.exceptions.ClientError):
        session.run(neo4j.Query(ENDLESS, timeout=period)).consume()
    assert time.perf_counter() - start >= period, "The long query ended early."


def row(name: str, idle: list[float], busy: list[float]) -> list[str]:
    (_, calm), (_, stressed) = cells = [np.percentile(times, [50, 99]) for times in (idle, busy)]
    return [name, *(duration(value) for pair in cells for value in pair), ratio(stressed / calm)]


def run(options: Options) -> None:
    corpus, period = wordnet(options.scale), options.scaled(SECONDS)
    random = np.random.default_rng(5)
    queries, keys = cycle(corpus.queries), cycle(random.permutation(len(corpus)).tolist())
    changes = [
        {"key": next(keys), "text": corpus.texts[source], "vector": corpus.vectors[source].tolist()}
        for source in random.integers(len(corpus), size=UPDATES_A_SECOND * period)
    ]
    with (
        loaded(Pagebolt, replace(corpus, name=f"{corpus.name}-updated"), reuse=options.reuse) as engine,
        ProcessPoolExecutor(1, get_context("spawn")) as process,
        ThreadPoolExecutor(1) as thread,
    ):

        def searches() -> list[float]:
            return paced(engine.first_page, queries, CALLS_A_SECOND, period)

        def look_ups() -> list[float]:
            return paced(lambda key: engine.thin.run(BY_KEY, {"key": key}), keys, CALLS_A_SECOND, period)

        engine.run(UNIQUE_KEY)
        process.submit(update, engine.server.address(), engine.auth, changes, 0.1).result()  # Starts it.
        engine.first_page(next(queries))
        settle(engine.process)

        idle = look_ups()
        long_query = thread.submit(run_until_timeout, engine, period)
        rows = [row(f"Look-up, beside a query of {period} s", idle, look_ups())]
        long_query.result()

        idle = searches()
        rate = process.submit(update, engine.server.address(), engine.auth, changes, period)
        busy = searches()
        rows.append(row(f"First hybrid page, under {rate.result():.0f} updates a second", idle, busy))
    header = ["", "Idle median", "Idle p99", "Busy median", "Busy p99", "p99 ratio"]
    print_table(f"{CALLS_A_SECOND} calls a second on {len(corpus):,} documents", header, rows)
