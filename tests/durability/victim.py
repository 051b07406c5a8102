"""A server that is there to be killed.

It is forked from a process that has done the imports, so a start is cheap, and its upkeep runs fifty times as
often as usual, on far less, so that a life of a few commits also collects versions and saves indexes.

A kill from outside lands anywhere, inside LMDB too. With a `Trap` the server kills itself in one function,
just before its nth call that touches a file: so rare work is hit as often as common work.
"""

import multiprocessing
import os
import re
import signal
import sys
import time
from itertools import count
from pkgutil import resolve_name
from typing import NamedTuple

import neo4j

from pagebolt.search import indexes
from pagebolt.server import process
from pagebolt.server.engine import maintenance
from pagebolt.server.settings import Address, Settings
from support.server import Graph

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["pytest", "neo4j", "pagebolt.server.process", "pagebolt.server.service"])

_TOUCHING_FILES = {
    *("mkdir", "open", "write", "writelines", "fsync", "ftruncate", "replace", "rename", "unlink", "rmdir"),
    *("begin", "put", "putmulti", "delete", "sync", "close"),
}


class Trap(NamedTuple):
    function: str  # As in 'pagebolt.storage:Store.collect'.
    call: int


class Victim:
    def __init__(self, directory, auth=None):
        self.data = directory / "data"
        self._log = directory / "server.log"
        self._armed = directory / "armed"
        self._auth = auth

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def log(self):
        """Of its latest life."""
        return self._log.read_text()

    def start(self, trap=None, *, armed=False):
        """Whether it lived to be ready."""
        self._log.write_text("")
        self.arm() if armed else self._armed.unlink(missing_ok=True)
        settings = Settings(
            auth="/".join(self._auth) if self._auth else "none",
            data=self.data,
            bolt=Address("127.0.0.1", 0),
            http=None,
            history_seconds=0.2,
            graph_threshold=20,
            log_level="debug",
        )
        self._driver = None
        self.process = _FORKS.Process(target=_serve, args=(settings, self._log, trap, self._armed))
        self.process.start()
        while "is ready" not in self.log:
            if not self.process.is_alive():
                assert self.process.exitcode == -signal.SIGKILL, self.log
                return False
            time.sleep(0.005)
        self._driver = neo4j.GraphDatabase.driver(
            re.search(r"bolt://\S+", self.log)[0], auth=self._auth, notifications_min_severity="OFF"
        )
        return True

    def graph(self, name="neo4j"):
        return Graph(self._driver, name)

    def arm(self):
        self._armed.touch()

    def kill(self):
        self.process.kill()
        self.process.join()

    def bury(self):
        """Once it is dead, and its clients have noticed."""
        if self._driver:
            self._driver.close()
        # On a busy machine, upkeep can outlast a history window this short. It then starts again.
        faults = re.findall(r"^Traceback.*\n(?: .*\n)+(\S+)", self.log, re.MULTILINE)
        assert set(faults) <= {"pagebolt.storage.errors.SnapshotTooOld:"}, self.log


def _serve(settings, log, trap, armed):
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    maintenance._INTERVAL /= 50
    indexes._WORTH_SAVING //= 200
    if trap:
        _lay(trap, armed)
    process.run(settings)


def _lay(trap, armed):
    path, name = re.fullmatch(r"(.*)[.:](\w+)", trap.function).groups()
    owner, calls = resolve_name(path), count(1)
    function = getattr(owner, name)

    def watch(_frame, event, called):
        touches = event == "c_call" and called.__name__ in _TOUCHING_FILES
        if touches and not isinstance(called.__self__, str) and next(calls) == trap.call:
            os.kill(os.getpid(), signal.SIGKILL)

    def trapped(*arguments, **options):
        sys.setprofile(watch if armed.exists() else None)
        try:
            return function(*arguments, **options)
        finally:
            sys.setprofile(None)

    setattr(owner, name, trapped)
