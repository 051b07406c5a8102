"""Real servers on free loopback ports, and a handle on one database.

with Server(tmp_path, cursor_ttl=2) as server:      # `pagebolt serve --cursor-ttl 2`
    graph = server.graph()                          # the database `neo4j`
    assert graph.value("RETURN $x", x=1) == 1
"""

import asyncio
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from itertools import count
from pathlib import Path

import neo4j

PASSWORD = "a test password"
AUTH = ("neo4j", PASSWORD)
READY = "Pagebolt is ready"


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


class _Served:
    """What both kinds of server share. A restart keeps the ports, so drivers and URIs stay good."""

    def __init__(self, directory, auth, options):
        self.directory = Path(directory)
        self.data = self.directory / "data"
        self.auth = auth
        self.options = {"bolt": "127.0.0.1:0", "http": "127.0.0.1:0", "log_level": "debug"} | options
        self._drivers = []
        self._shared_driver = None
        self._numbers = count(1)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()

    def address(self, listener="bolt"):
        """(host, port) of 'bolt', 'http' or 'grpc'."""
        host, _, port = self.options[listener].rpartition(":")
        return host, int(port)

    @property
    def _encrypted(self):
        return self.options.get("tls") == "required"

    @property
    def uri(self):
        return f"bolt{'+ssc' if self._encrypted else ''}://{self.options['bolt']}"

    @property
    def routing_uri(self):
        return self.uri.replace("bolt", "neo4j", 1)

    @property
    def http_url(self):
        return f"http{'' if self.options.get('tls', 'off') == 'off' else 's'}://{self.options['http']}"

    @property
    def grpc_target(self):
        return self.options["grpc"]

    def driver(self, auth=..., *, uri=None, **config):
        """A new driver, closed with the server. `auth` defaults to the first account."""
        driver = neo4j.GraphDatabase.driver(
            uri or self.uri, auth=self.auth if auth is ... else auth, **config
        )
        self._drivers.append(driver)
        return driver

    def graph(self, name="neo4j", *, auth=..., **session_options):
        """A handle on a database that exists."""
        if auth is not ...:
            return Graph(self.driver(auth), name, **session_options)
        if self._shared_driver is None:
            self._shared_driver = self.driver()
        return Graph(self._shared_driver, name, **session_options)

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

    def close(self):
        for driver in self._drivers:
            driver.close()
        self.stop()


def _drop_dead_connections(driver):
    """A pool learns that its server went away only by using a connection; this check resets them all."""
    try:
        driver.verify_connectivity()
    except (neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError):
        return  # Closed, or logged in as an account that the test has made unusable.


class Server(_Served):
    """A `pagebolt serve` process. Keywords are its options: True is a flag, and a list repeats one.

    `auth` is the first account; None turns login off. `environment` adds variables, or with None drops them.
    """

    def __init__(self, directory, *, auth=AUTH, environment=None, **options):
        super().__init__(directory, auth, options)
        self.environment = environment or {}
        self.process = None
        self._log = self.directory / "server.log"

    @property
    def log(self):
        """All that the server has printed, over all its starts."""
        return self._log.read_text()

    def _command(self):
        command = [sys.executable, "-m", "pagebolt.server.cli", "serve", "--data", str(self.data)]
        for name, value in self.options.items():
            option = "--" + name.replace("_", "-")
            for item in value if isinstance(value, list | tuple) else [value]:
                command += [option] if item is True else [option, str(item)]
        return command

    def start(self):
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PAGEBOLT_")}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # Compiling the source would double each start's cost.
        variables["NEO4J_AUTH"] = "/".join(self.auth) if self.auth else "none"
        variables = {
            name: value for name, value in (variables | self.environment).items() if value is not None
        }
        self.directory.mkdir(parents=True, exist_ok=True)
        with self._log.open("a") as log:
            earlier = len(self.log)
            self.process = subprocess.Popen(
                self._command(), env=variables, cwd=self.directory, stdout=log, stderr=subprocess.STDOUT
            )
        while READY not in (printed := self.log[earlier:]):
            if self.process.poll() is not None:
                raise StartFailed(self.log[earlier:])
            time.sleep(0.01)
        for line in printed.splitlines():
            listener, _, uri = line.strip().partition(" ")
            if listener.lower() in ("bolt", "http", "grpc"):
                self.options[listener.lower()] = uri.strip().rpartition("/")[2]
        return self

    def stop(self):
        """SIGTERM, and wait. Gives the exit status."""
        if self.process is None:
            return None
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        """SIGKILL, and wait."""
        self.process.kill()
        self.process.wait()


class StartFailed(Exception):
    """The process ended before it was ready. The message is what it printed."""


class InProcessServer(_Served):
    """The same server on a thread of this process, so that a test can add procedures or bring its own models.

    Keywords are fields of `Settings`. `engine` is the running engine.
    """

    def __init__(self, directory, *, auth=AUTH, procedures=(), models=None, **settings):
        super().__init__(directory, auth, settings)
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
