"""Every option, clause family and procedure through each protocol, on ten times the data: none is quadratic.

Times are those of a client, and only a few calls stand behind each. Read the growth: about 1x for what should
not depend on the size, about 10x for what reads it all, and 100x for what is quadratic.
"""

import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import grpc
import numpy as np
from click.testing import CliRunner

from pagebolt.server.cli import main
from tests.support import protocols
from tests.support.providers import Provider
from tests.support.server import Graph, Server

from ..corpora import wordnet
from ..engines import workspace
from ..engines.pagebolt import Pagebolt
from ..measure import Options, duration, megabytes, print_table, private_memory, seconds, settle
from ..thin_bolt import ThinBolt
from .width_cases import CLAUSES, PROCEDURES, SEARCHES, TO_THE_END, Write

GROWTH = 10
SUSPECT = 25  # Growth beyond this is more than sorting and the processor's caches explain.
PATIENCE = 0.01  # Seconds of calls to one case, beyond the first.
STREAMED = 1_000_000

_GRPC_OPTIONS = (("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1))
_SCHEMA = (
    "CREATE CONSTRAINT FOR (n:Doc) REQUIRE n.key IS UNIQUE",
    "CREATE INDEX FOR (n:Doc) ON n.year",
    "CREATE FULLTEXT INDEX words FOR (n:Doc) ON EACH [n.title, n.text]",
    "CREATE FULLTEXT INDEX notes FOR ()-[r:LINKS]-() ON EACH [r.note]",
    "CREATE VECTOR INDEX vectors FOR (n:Doc) ON n.embedding",
    "CREATE VECTOR INDEX directions FOR ()-[r:LINKS]-() ON r.direction",
)
_LINK = """UNWIND $links AS link MATCH (a:Doc {key: link[0]}), (b:Doc {key: link[1]})
CREATE (a)-[:LINKS {weight: link[2], note: 'note ' + link[2], direction: [1.0, toFloat(link[2])]}]->(b)"""


@dataclass(frozen=True)
class Shape:
    title: str
    documents: int  # In the smaller database.
    glosses: int  # WordNet texts in one document.
    dimensions: int


SHAPES = (Shape("Short texts, 384-d", 1000, 1, 384), Shape("Long documents, 1,536-d", 120, 60, 1536))


class Database:
    """One shape at one size, and a client of each kind."""

    def __init__(self, server: Server, shape: Shape, size: int, clients: ExitStack) -> None:
        self._server, self.graph = server, server.create_graph()
        self._session = clients.enter_context(self.graph.session(fetch_size=-1))
        self._http = clients.enter_context(protocols.http_client(server))
        self._grpc = clients.enter_context(grpc.insecure_channel(server.grpc_target, _GRPC_OPTIONS))
        self._parameters = _load(self.graph, shape, size, server.directory)
        self._request = {"query": self._parameters["text"], "embedding": self._parameters["vector"]}

    def searches(self, options: dict[str, Any]) -> dict[str, Callable[[], float]]:
        options = self._request | {"all_tenants": True, "n": 50} | options
        request = {key: value for key, value in options.items() if value is not None and key != TO_THE_END}
        whole = TO_THE_END in options
        scope = {key: request[key] for key in ("all_tenants", "tenant", "roles", "subject") if key in request}

        def follow(qid_of: Callable[[dict], str | None]) -> None:
            qid = qid_of(request)
            while qid and (qid := qid_of({"qid": qid, **scope})) and whole:
                pass

        settings = {"matches": False, "citation": False} | ({} if whole else {"max_results": 100}) | request
        arguments = ["search", settings.pop("query")]
        if "tenant" in settings:  # It has its own options for a scope, and none for a subject.
            arguments += ["--tenant", settings.pop("tenant"), "--role", *settings.pop("roles")]
            del settings["subject"]
        timed = {
            "Bolt": partial(follow, self._page_over_bolt),
            "HTTP": partial(follow, lambda request: self._post("retrieve", request)["qid"]),
            "gRPC": partial(follow, self._page_over_grpc),
            "Command": partial(self._command, arguments, "--set", settings),
        }
        return {name: partial(seconds, call) for name, call in timed.items()}

    def statements(self, case: str | Write) -> dict[str, Callable[[], float]]:
        statement, undo, prepare = case if isinstance(case, Write) else (case, "", "")
        parameters = self._used_by(statement)

        def timed(call: Callable[[], Any]) -> float:
            self._run(prepare)
            elapsed = seconds(call)
            self._run(undo)
            return elapsed

        calls = {
            "Bolt": partial(self._run, statement),
            "HTTP": partial(self._post, "query/v2", {"statement": statement, "parameters": parameters}),
            "Command": partial(self._command, ["query", statement], "-p", parameters),
        }
        return {name: partial(timed, call) for name, call in calls.items()}

    def _used_by(self, statement: str) -> dict[str, Any]:
        return {name: value for name, value in self._parameters.items() if f"${name}" in statement}

    def _run(self, statement: str) -> None:
        if statement:
            list(self._session.run(statement, self._used_by(statement)))

    def _page_over_bolt(self, request: dict) -> str | None:
        return self._session.run("CALL db.retrieve($request) YIELD page", request=request).single()[0]["qid"]

    def _page_over_grpc(self, request: dict) -> str:
        message = protocols.grpc_request(self.graph.name, **request)
        return protocols.call_grpc(self._grpc, self._server.auth, message).qid

    def _post(self, path: str, body: dict) -> dict:
        return self._http.post(f"/db/{self.graph.name}/{path}", json=body).raise_for_status().json()

    def _command(self, command: list[str], option: str, values: dict[str, Any]) -> None:
        """In this process, as starting Python would hide all else."""
        arguments = [*command, "--uri", self._server.uri, "--database", self.graph.name]
        for key, value in values.items():
            arguments += [option, f"{key}={json.dumps(value)}"]
        login = {"NEO4J_AUTH": "/".join(self._server.auth)}
        result = CliRunner().invoke(main, arguments, env=login, catch_exceptions=False)
        assert result.exit_code == 0, result.output


def _load(graph: Graph, shape: Shape, size: int, folder: Path) -> dict[str, Any]:
    """Gives the parameters that statements may use."""
    source, random = wordnet(), np.random.default_rng(5)
    picks = random.integers(len(source), size=(size, shape.glosses))
    # Side by side, several glosses' vectors make a longer one that has neighbours, as a real one does.
    vectors = source.vectors[picks[:, : shape.dimensions // source.vectors.shape[1]]].reshape(size, -1)
    documents = [
        {
            "key": key,
            "title": source.texts[picks[key, 0]].partition(":")[0],
            "text": " ".join(source.texts[pick] for pick in picks[key]),
            "tenant": f"t{key % 10}",
            "document": key // 5,
            "year": 1975 + key * 7 % 50,
            "tags": [f"tag {key % 7}", f"tag {key % 11}"],
            "allowed_roles": ["agent"] if key % 3 == 0 else None,
        }
        for key in range(size)
    ]
    for statement in _SCHEMA:
        graph.run(statement)
    for start in range(0, size, 500):
        some = zip(documents[start : start + 500], vectors[start : start + 500].tolist())
        rows = [document | {"embedding": vector} for document, vector in some]
        graph.run("UNWIND $rows AS row CREATE (n:Doc) SET n = row", rows=rows)
    graph.run(
        _LINK,
        links=[
            [n // 3, other, n % 9] for n, other in enumerate(random.integers(size, size=3 * size).tolist())
        ],
    )
    file = folder / f"{graph.name}.csv"
    file.write_text("key,year\n" + "".join(f"{each['key']},{each['year']}\n" for each in documents))
    return {
        "text": "a small tree that grows near the water",
        "vector": vectors[:2].mean(axis=0).tolist(),
        "rows": documents[::10],
        "keys": list(range(0, size, 10)),
        "element": graph.value("MATCH (n:Doc {key: 7}) RETURN elementId(n)"),
        "file": f"file:///{file.name}",
    }


def _typical(call: Callable[[], float]) -> float:
    times = [call()]
    while sum(times) < PATIENCE and len(times) < 5:
        times.append(call())
    return median(times)


def _row(name: str, small: dict[str, Callable], large: dict[str, Callable]) -> list[str]:
    cells = [name]
    for calls in small, large:
        calls["Bolt"]()  # Plans, columns and indexes are made at their first use.
    for protocol in small:
        before, after = _typical(small[protocol]), _typical(large[protocol])
        cell = f"{duration(after)}, {after / before:.1f}x"
        cells.append(f"**{cell}**" if after / before > SUSPECT else cell)
    return cells


def _tables(shape: Shape, size: int, pair: list[Database]) -> None:
    title = f"{shape.title}: the time on {GROWTH * size:,} documents, and its growth from {size:,}"
    searches = [_row(name, *(each.searches(case) for each in pair)) for name, case in SEARCHES.items()]
    print_table(f"{title}. Two pages of 50", ["db.retrieve", "Bolt", "HTTP", "gRPC", "Command"], searches)
    for kind, cases in (("Clause", CLAUSES), ("Procedure", PROCEDURES)):
        rows = [_row(name, *(each.statements(case) for each in pair)) for name, case in cases.items()]
        print_table(title, [kind, "Bolt", "HTTP", "Command"], rows)


def _untimed_procedures(graph: Graph) -> Iterator[str]:
    timed = " ".join(case if isinstance(case, str) else case.statement for case in PROCEDURES.values())
    return (name for name in graph.column("SHOW PROCEDURES YIELD name") if f"{name}(" not in timed)


def _streaming(server: Server, rows: int) -> list[str]:
    """The most that the server's memory rises while a client reads so many rows."""
    statement = "MATCH (a:Row), (b:Row) RETURN a, b.key LIMIT $rows"
    with closing(ThinBolt(server.address(), server.auth)) as client, ThreadPoolExecutor(1) as reader:
        before = most = private_memory(server.process.pid)
        start, reading = time.perf_counter(), reader.submit(client.run, statement, {"rows": rows})
        while not wait([reading], 0.05).done:
            most = max(most, private_memory(server.process.pid))
        assert len(reading.result()) == rows
    return [f"{rows:,}", duration(time.perf_counter() - start), megabytes(most - before)]


def run(options: Options) -> None:
    directory = workspace(Pagebolt, "width")
    settings = {"grpc": "127.0.0.1:0", "result_cache": 0, "import_folder": directory, "log_level": "warning"}
    with (
        Provider() as provider,
        Server(directory, embedder=provider.embedder, reranker=provider.reranker, **settings) as server,
    ):
        # First, while the heap has no free room in which growth could hide.
        server.graph().run("UNWIND range(1, 1000) AS key CREATE (:Row {key: key})")
        rows = [_streaming(server, min(STREAMED, options.scaled(STREAMED)) // part) for part in (GROWTH, 1)]
        print_table("Streaming over Bolt", ["Rows", "Time", "Rise in memory"], rows)
        for shape in SHAPES:
            size = options.scaled(shape.documents, 60)
            with ExitStack() as clients:
                pair = [Database(server, shape, size * factor, clients) for factor in (1, GROWTH)]
                settle(server.process.pid, quiet_seconds=1.5)
                _tables(shape, size, pair)
        print(f"\nProcedures not timed: {', '.join(_untimed_procedures(server.graph())) or 'none'}.")
