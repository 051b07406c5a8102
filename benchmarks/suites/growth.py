"""What grows from 100,000 to 1,000,000 nodes with synthetic vectors: load, first page, restart, memory."""

import time

from ..corpora import synthetic
from ..engines import loaded
from ..engines.pagebolt import Pagebolt
from ..measure import Options, duration, median_seconds, megabytes, print_table, private_memory, ratio, settle

SIZES = (100_000, 1_000_000)
CALLS = 600
FIGURES = {
    "Load and index": duration,
    "First hybrid page": duration,
    "Memory outside the page cache": megabytes,
    "The vectors as float32": megabytes,
    "Restart to the first page": duration,
    "Restart until idle": duration,
    "Memory added by streaming every node": megabytes,
}


def streaming_memory(engine: Pagebolt) -> int:
    before = peak = private_memory(engine.process)
    with engine.driver.session(database="neo4j") as session:
        for number, _ in enumerate(session.run("MATCH (doc:Doc) RETURN doc.key, doc.text")):
            if number % 1000 == 0:
                peak = max(peak, private_memory(engine.process))
    return peak - before


def measure(size: int, calls: int) -> list[float]:
    corpus = synthetic("growth", [None] * size)
    with loaded(Pagebolt, corpus, reuse=False) as engine:
        (page,) = median_seconds({"": engine.first_page}, corpus.queries[:calls], warm_up=calls // 3).values()
        memory = private_memory(engine.process)
        engine.close()
        start = time.perf_counter()
        engine.start()
        engine.first_page(corpus.queries[calls])
        restart, idle = time.perf_counter() - start, settle(engine.process) - start
        return [
            engine.load_seconds,
            page,
            memory,
            corpus.vectors.nbytes,
            restart,
            idle,
            streaming_memory(engine),
        ]


def run(options: Options) -> None:
    sizes = [options.scaled(size, 100) for size in SIZES]
    columns = [measure(size, options.scaled(CALLS, 12)) for size in sizes]
    print_table(
        "Growth, with synthetic vectors",
        ["", *(f"{size:,} nodes" for size in sizes), "Ratio"],
        [
            [name, show(small), show(large), ratio(large / small) if small else ""]
            for (name, show), small, large in zip(FIGURES.items(), *columns)
        ],
    )
