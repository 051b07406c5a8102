"""Real servers on free loopback ports, and a handle on one database.

with Server(tmp_path, cursor_ttl=2) as server:      # `pagebolt serve --cursor-ttl 2`
    graph = server.graph()                          # the database `neo4j`
    assert graph.value("RETURN $x", x=1) == 1

With PAGEBOLT_TOPOLOGY=workers or =cluster, each `Server` is several processes, and requests take turns among
them. A test that is about one process asks for `OneProcess`.
"""

import asyncio
import os
import threading
from concurrent.futures import Future
from itertools import count
from pkgutil import resolve_name

import neo4j

from pagebolt.server.client.process import ServerProcess
from pagebolt.server.client.process import StartFailed as StartFailed

PASSWORD = "a test password"
AUTH = ("neo4j", PASSWORD)

TOPOLOGY = os.environ.get("PAGEBOLT_TOPOLOGY", "")
_TOPOLOGIES = {"workers": "workers:Workers", "cluster": "cluster:ClusterServer"}


class Graph:
    """One database, through the official driver. Each call is an auto-commit statement, never retried."""

    def __init__(self, driver, name, **session_options):
        self.driver = driver
        self.name = name
        self._session_options = session_options

    def session(self, **options):
        return self.driver.session(database=self.name, **self._session_options | options)

    def execute(self, query, /, **parameters):
        """The records and the summary. `query` may be a `neo4j.Query`, to carry metadata or a timeout."""
        with self.session() as session:
            result = session.run(query, parameters)
            return list(result), result.consume()

    def run(self, query, /, **parameters):
        """The records."""
        return self.execute(query, **parameters)[0]

    def data(self, query, /, **parameters):
        """The rows as dicts."""
        return [dict(record) for record in self.run(query, **parameters)]

    def rows(self, query, /, **parameters):
        """The rows as tuples."""
        return [tuple(record) for record in self.run(query, **parameters)]

    def column(self, query, /, **parameters):
        """The first value of each row."""
        return [record[0] for record in self.run(query, **parameters)]

    def value(self, query, /, **parameters):
        """The only value of the only row."""
        [(value,)] = self.rows(query, **parameters)
        return value

    def summary(self, query, /, **parameters):
        return self.execute(query, **parameters)[1]


class Server(ServerProcess):
    """A `pagebolt serve` process, with handles on its databases. Keywords are those of `ServerProcess`."""

    def __new__(cls, *_arguments, **_options):
        if cls is Server and TOPOLOGY:
            return super().__new__(resolve_name(f"{__package__}.{_TOPOLOGIES[TOPOLOGY]}"))
        return super().__new__(cls)

    def __init__(self, directory, *, auth=AUTH, **options):
        super().__init__(directory, auth=auth, **{"log_level": "debug"} | options)
        self._shared_driver = None
        self._numbers = count(1)

    def address(self, listener="bolt"):
        """(host, port) of 'bolt', 'http' or 'grpc'."""
        host, _, port = self.options[listener].rpartition(":")
        return host, int(port)

    @property
    def routing_uri(self):
        return self.uri.replace("bolt", "neo4j", 1)

    @property
    def grpc_target(self):
        return self.options["grpc"]

    def graph(self, name="neo4j", *, auth=..., **session_options):
        """A handle on a database that exists."""
        if auth is not ...:
            return Graph(self.driver(auth), name, **session_options)
        if self._shared_driver is None:
            self._shared_driver = self.spread()
        return Graph(self._shared_driver, name, **session_options)

    def spread(self):
        """The driver behind `graph`. With several processes, its sessions go to each in turn."""
        return self.driver()

    @property
    def system(self):
        return self.graph("system")

    def create_graph(self):
        """A handle on a new, empty database."""
        name = f"test{next(self._numbers)}"
        self.system.run("CREATE DATABASE $name", name=name)
        return self.graph(name)

    def drop_graph(self, graph):
        self.system.run("DROP DATABASE $name IF EXISTS", name=graph.name)

    def restart(self):
        """Stop, if still running, and start on the same directory and ports."""
        self.stop()
        self.start()
        for driver in self._drivers:
            _drop_dead_connections(driver)


class OneProcess(Server):
    """Whatever PAGEBOLT_TOPOLOGY says."""


def _drop_dead_connections(driver):
    """A pool learns that its server went away only by using a connection; this check resets them all."""
    try:
        driver.verify_connectivity()
    except (neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError):
        return  # Closed, or logged in as an account that the test has made unusable.


class InProcessServer(Server):
    """The same server on a thread of this process, so that a test can add procedures or bring its own models.

    Keywords are fields of `Settings`. `engine` is the running engine.
    """

    def __init__(self, directory, *, auth=AUTH, procedures=(), models=None, **settings):
        super().__init__(directory, auth=auth, **settings)
        self._extras = {"procedures": procedures, "models": models}
        self._thread = None

    def start(self):
        from pagebolt.server.service import Service
        from pagebolt.server.settings import Address, Settings

        addresses = {
            name: Address.parse(self.options[name])
            for name in ("bolt", "http", "grpc")
            if name in self.options
        }
        auth = "/".join(self.auth) if self.auth else "none"
        settings = Settings(data=self.data, auth=auth, **self.options | addresses)
        started = Future()

        async def serve():
            try:
                async with Service(settings, **self._extras) as service:
                    stopping, loop = asyncio.Event(), asyncio.get_running_loop()
                    self._stop = lambda: loop.call_soon_threadsafe(stopping.set)
                    started.set_result(service)
                    await stopping.wait()
            except BaseException as error:
                if started.done():
                    raise
                started.set_exception(error)

        thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
        thread.start()
        service = started.result()
        self._thread, self.engine = thread, service.engine
        self.options |= {name: str(address) for name, address in service.addresses.items()}
        return self

    def stop(self):
        if self._thread is not None:
            self._stop()
            self._thread.join()
            self._thread = None
