"""Pages per CPU-second and commit latency: one worker, two workers, and three servers on three NATS nodes."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

from tests.support.cluster import on_all
from tests.support.jetstream import Nats
from tests.support.server import AUTH, OneProcess

from ..corpora import TENANTS, Corpus, Query, wordnet
from ..engines import PAGE, PAGES, workspace
from ..engines.bolt import UNIQUE_KEY
from ..engines.pagebolt import CREATE, RETRIEVE, Pagebolt, request, scope
from ..measure import Options, duration, print_table, seconds, settle, side_by_side
from ..thin_bolt import ThinBolt, first_string

SHARE = 0.25  # Of WordNet: three servers load and index it on the same cores.
CLIENTS = 2
WALKS, FIRST_PAGES, COMMITS = 240, 1200, 1200
WRITES = {
    "CREATE": "CREATE (:Event {key: $key})",
    "SET": "MATCH (doc:Doc {key: $key}) SET doc.seen = true",
}


@dataclass
class Deployment:
    servers: list[OneProcess]
    nats: Nats | None = None
    clients: list[list[ThinBolt]] = field(default_factory=list)  # Each has a connection to every process.

    @property
    def processes(self) -> list[psutil.Process]:
        """Those that serve: workers, where there are any."""
        parents = [psutil.Process(server.process.pid) for server in self.servers]
        return [each for parent in parents for each in parent.children() or [parent]]

    def cpu_seconds(self, work: Callable[[], object]) -> tuple[float, float]:
        """What Pagebolt's processes, and NATS's, use meanwhile."""
        ours = {*self.processes, *(psutil.Process(server.process.pid) for server in self.servers)}
        theirs = [psutil.Process(each.pid) for each in self.nats.processes.values()] if self.nats else []

        def used() -> np.ndarray:
            return np.array([sum(sum(each.cpu_times()[:2]) for each in group) for group in (ours, theirs)])

        before = used()
        work()
        return tuple(used() - before)

    def load(self, corpus: Corpus) -> None:
        graph = self.servers[0].graph()
        graph.run(UNIQUE_KEY)
        for rows in corpus.batches(form=Pagebolt.vector_form):
            graph.run(CREATE, rows=rows)
        graph.run(RETRIEVE, request=request(corpus.queries[0], n=PAGE))
        graph.run("CALL db.awaitIndexes(3600)")
        graph.driver.close()
        for process in self.processes:
            settle(process.pid, quiet_seconds=1)

    def connect(self, stack: ExitStack) -> None:
        """A new connection goes to the worker that has the fewest."""
        addresses = [server.address() for server in self.servers]
        addresses *= len(self.processes) // len(addresses)
        for _ in range(CLIENTS):
            self.clients.append([stack.enter_context(closing(ThinBolt(each, AUTH))) for each in addresses])

    def page(self, queries: Sequence[Query], length: int) -> int:
        """Each page of a search is asked of the next process. Gives the number of pages."""

        def client(number: int) -> int:
            connections, pages = cycle(self.clients[number]), 0
            for query in queries[number::CLIENTS]:
                asked = request(query, n=PAGE)
                for _ in range(length):
                    (record,) = next(connections).run(RETRIEVE, {"request": asked})
                    pages += 1
                    if (qid := first_string(record)) is None:
                        break
                    asked = {"qid": qid, **scope(query)}
            return pages

        with ThreadPoolExecutor(CLIENTS) as pool:
            return sum(pool.map(client, range(CLIENTS)))


@contextmanager
def deployments(folder: Path) -> Iterator[dict[str, Deployment]]:
    with ExitStack() as stack:

        def start(name: str, **options: object) -> OneProcess:
            server = OneProcess(folder / name, result_cache=0, log_level="info", **options)
            stack.callback(server.close)
            return server.start()

        nats = stack.enter_context(Nats(folder / "nats"))
        yield {
            "One worker": Deployment([start("one")]),
            "Two workers": Deployment([start("two", workers=2)]),
            "Three servers": Deployment(on_all("abc", lambda name: start(name, cluster=nats.urls)), nats),
        }


def compare_loading(contenders: dict[str, Deployment], corpus: Corpus) -> None:
    rows = []
    for name, each in contenders.items():
        ours, theirs = each.cpu_seconds(lambda each=each: each.load(corpus))
        copies, data = len(each.servers), each.servers[0].data
        sizes = [
            sum(path.stat().st_size for path in data.glob("databases/*/*/**/*") if path.is_file()),
            each.nats.streams("default")["log"].state.bytes if each.nats else 0,
        ]
        times = [duration(cpu / len(corpus)) if cpu else "" for cpu in (ours / copies, theirs / 3)]
        rows.append([name, *times, *(f"{size / len(corpus):,.0f}" if size else "" for size in sizes)])
    header = [
        "",
        "CPU of a server",
        "CPU of a NATS node",
        "Bytes on its disk",
        "Bytes of log",
    ]
    print_table(f"Loading and indexing {len(corpus):,} documents: the cost of each", header, rows)


def compare_paging(contenders: dict[str, Deployment], title: str, queries: list[Query], length: int) -> None:
    def measure(each: Deployment, some: Sequence[Query]) -> list[float]:
        pages, start = [], time.perf_counter()
        cpu = each.cpu_seconds(lambda: pages.append(each.page(some, length)))
        return [*pages, time.perf_counter() - start, *cpu]

    rounds = [queries[start::6] for start in range(6)]
    calls = {name: lambda some, each=each: measure(each, some) for name, each in contenders.items()}
    rows = []
    for name, results in side_by_side(calls, rounds, warm_up=2).items():
        pages, elapsed, ours, theirs = np.sum(results, axis=0)
        rates = [pages / max(each, 0.01) for each in (ours, ours + theirs, elapsed)]
        rows.append([name, *(f"{rate:,.0f}" for rate in rates)])
    print_table(title, ["", "Pages per CPU-second", "Counting NATS too", "Pages a second"], rows)


def compare_commits(contenders: dict[str, Deployment], keys: range) -> None:
    """One client stays with one process: in the cluster, each in turn for a third of the commits."""
    columns = {name: [] for name in contenders}
    for statement in WRITES.values():

        def commit(each: Deployment, key: int, statement: str = statement) -> float:
            connections = each.clients[0]
            return seconds(connections[key * len(connections) // len(keys)].run, statement, {"key": key})

        calls = {name: lambda key, each=each: commit(each, key) for name, each in contenders.items()}
        for name, times in side_by_side(calls, keys, warm_up=len(keys) // 6).items():
            columns[name] += map(duration, np.percentile(times, [50, 99]))
    header = ["", *(f"{write}, {figure}" for write in WRITES for figure in ("median", "99th percentile"))]
    print_table("One durable commit", header, [[name, *cells] for name, cells in columns.items()])


def run(options: Options) -> None:
    corpus = wordnet(max(SHARE * options.scale, 0.01))
    whole = cycle(corpus.queries)
    within = (query._replace(tenant=f"t{number % TENANTS}") for number, query in enumerate(whole))
    with deployments(workspace(Pagebolt, "scale-out")) as contenders, ExitStack() as connections:
        compare_loading(contenders, corpus)
        for each in contenders.values():
            each.connect(connections)
        for title, source, count, length in (
            (f"Walks of {PAGES} pages of {PAGE}", whole, WALKS, PAGES),
            (f"First pages of {PAGE}, each abandoned", whole, FIRST_PAGES, 1),
            (f"First pages in one tenant of {TENANTS}, each abandoned", within, FIRST_PAGES, 1),
        ):
            queries = [next(source) for _ in range(options.scaled(count, 12))]
            compare_paging(contenders, title, queries, length)
        compare_commits(contenders, range(min(options.scaled(COMMITS, 30), len(corpus))))
