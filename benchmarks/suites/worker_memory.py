"""What each of two workers holds in memory, and what they share, for 100,000 nodes with synthetic vectors."""

from pathlib import Path

from tests.support.workers import Workers

from ..corpora import Corpus, synthetic
from ..engines import workspace
from ..engines.pagebolt import CREATE, RETRIEVE, Pagebolt, request
from ..measure import Options, megabytes, print_table, private_memory

SIZE = 100_000
NO_GRAPH = 10**9


def search_on_each(server: Workers, corpus: Corpus) -> None:
    for graph in server.graph_on_each():
        graph.run(RETRIEVE, request=request(corpus.queries[0], n=50))
        graph.run("CALL db.awaitIndexes()")
        graph.driver.close()


def per_worker(server: Workers) -> float:
    return sum(private_memory(worker.pid) for worker in server.processes()) / 2


def size_of(folder: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in folder.glob(pattern))


def run(options: Options) -> None:
    corpus = synthetic("workers", [None] * options.scaled(SIZE, 5000))
    directory = workspace(Pagebolt, corpus.name)
    with Workers(directory, graph_threshold=NO_GRAPH) as server:
        for rows in corpus.batches(form=Pagebolt.vector_form):
            server.graph().run(CREATE, rows=rows)
        search_on_each(server, corpus)
        server.restart()
        supervisor, idle = private_memory(server.process.pid), per_worker(server)
        search_on_each(server, corpus)
        searching, mapped = per_worker(server), size_of(server.data, "databases/*/search/*/*")
        server.graph().run(CREATE, rows=next(iter(corpus.batches(form=Pagebolt.vector_form)))[:1])
        search_on_each(server, corpus)
        written = per_worker(server)

        server.options["graph_threshold"] = len(corpus.vectors) // 2
        server.restart()
        search_on_each(server, corpus)
        seconds = sorted(sum(worker.cpu_times()[:2]) for worker in server.processes())
        server.restart()
        search_on_each(server, corpus)
        with_graph = per_worker(server)
        store = size_of(server.data, "databases/*/store/data.mdb")

    count = len(corpus.vectors)
    figures = {
        "The supervisor": supervisor,
        "Each worker, idle": idle,
        "Each worker: node cache and index terms": searching - idle,
        "Each worker: index arrays, from the first write on": written - searching,
        "Each worker: the HNSW graph": with_graph - searching,
        "Shared: mapped search indexes": mapped,
        "Shared: the store": store,
    }
    print_table(
        f"Memory with two workers, {count:,} nodes",
        ["", "Size", "Bytes for each node"],
        [[name, megabytes(size), f"{size / count:,.0f}"] for name, size in figures.items()],
    )
    print(
        f"\nCPU seconds until both had the graph: {seconds[1]:.0f} to build it, {seconds[0]:.0f} to load it."
    )
