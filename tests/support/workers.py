"""A server with several workers, and the means to reach a chosen one."""

from contextlib import ExitStack, suppress
from itertools import count
from threading import Lock
from uuid import uuid4

import neo4j
import psutil

from .protocols import scrape
from .server import Graph, Server
from .waiting import eventually


def connection_of(driver):
    """The worker's number and the client's port, of a driver's first free connection."""
    tag = uuid4().hex
    shown = "SHOW TRANSACTIONS YIELD * WHERE metaData.tag = $tag RETURN connectionId, clientAddress"
    [(id, address)] = Graph(driver, "system").rows(neo4j.Query(shown, metadata={"tag": tag}), tag=tag)
    return int(id.removeprefix("bolt-")) // 10**12, int(address.rpartition(":")[2])


class Workers(Server):
    def __init__(self, directory, *, workers=2, **options):
        super().__init__(directory, workers=workers, **options)

    def processes(self):
        """The workers."""
        return psutil.Process(self.process.pid).children()

    def process_of(self, graph):
        """The worker that serves one of `graph_on_each`."""
        _, port = connection_of(graph.driver)
        [process] = [
            each
            for each in self.processes()
            if any(
                connection.raddr and connection.raddr.port == port for connection in each.net_connections()
            )
        ]
        return process

    def await_replacements(self, count):
        eventually(lambda: scrape(self)["pagebolt_workers_replaced_total",] == count)

    def driver_for_each(self, auth=...):
        """Drivers that each have a connection, and all to different workers."""
        drivers = {}
        with ExitStack() as surplus:  # While those are open, new connections go to the other workers.
            while len(drivers) < self.options["workers"]:
                driver = self.driver(auth)
                if drivers.setdefault(connection_of(driver)[0], driver) is not driver:
                    surplus.enter_context(driver)
                    self._drivers.remove(driver)
        return [drivers[number] for number in sorted(drivers)]

    def graph_on_each(self, name="neo4j"):
        return [Graph(driver, name) for driver in self.driver_for_each()]

    def spread(self):
        return _InTurn(self)

    def kill(self):
        """The supervisor alone is killed. This returns when the workers have followed it."""
        workers = []
        if self.process is not None and self.process.poll() is None:
            workers = self.processes()
        super().kill()
        for worker in workers:
            await_death(worker)


def await_death(process):
    """Its parent need not have buried it."""
    with suppress(psutil.NoSuchProcess):
        eventually(lambda: process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1)


class _InTurn:
    """Like a driver, but each use of it is a use of the next worker's."""

    def __init__(self, server):
        self._server = server
        self._process = None
        self._turns = count()
        self._lock = Lock()

    def __getattr__(self, name):
        with self._lock:
            if self._process is not self._server.process:  # It has been restarted.
                self._drivers, self._process = self._server.driver_for_each(), self._server.process
            return getattr(self._drivers[next(self._turns) % len(self._drivers)], name)
