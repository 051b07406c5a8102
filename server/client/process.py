"""`pagebolt serve` as a child process on free loopback ports."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import EllipsisType
from typing import Any, Self

import neo4j

Auth = tuple[str, str] | None

_READY = "Pagebolt is ready"
_STOP_SECONDS = 60


class StartFailed(Exception):
    """The process ended before it was ready. The message is what it printed."""


class ServerProcess:
    """A server that runs for the length of a `with` block, and keeps its data and log in `directory`.

        with ServerProcess(folder, cursor_ttl=2) as server:      # pagebolt serve --cursor-ttl 2
            server.driver().execute_query("RETURN 1")

    Keywords are options: True is a flag, and a list repeats one. `arguments` follow them as they are.
    `auth` is the first account, by default with a random password; None turns login off. The caller's
    `PAGEBOLT_*` variables are not passed on. `environment` adds variables, or with None drops them.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str],
        *,
        auth: Auth | EllipsisType = ...,
        arguments: Sequence[str] = (),
        environment: Mapping[str, str | None] | None = None,
        **options: Any,
    ) -> None:
        self.directory = Path(directory).absolute()
        self.data = self.directory / "data"
        self.auth: Auth = ("neo4j", secrets.token_hex(12)) if isinstance(auth, EllipsisType) else auth
        self.options: dict[str, Any] = {"bolt": "127.0.0.1:0", "http": "127.0.0.1:0"} | options
        self.environment = dict(environment or {})
        self.process: subprocess.Popen[bytes] | None = None
        self._arguments = arguments
        self._log = self.directory / "server.log"
        self._drivers: list[neo4j.Driver] = []

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def uri(self) -> str:
        return f"bolt{'+ssc' if self.options.get('tls') == 'required' else ''}://{self.options['bolt']}"

    @property
    def http_url(self) -> str:
        return f"http{'' if self.options.get('tls', 'off') == 'off' else 's'}://{self.options['http']}"

    @property
    def log(self) -> str:
        """All that the server has printed, over all its starts."""
        return self._log.read_text(errors="replace")

    def driver(self, auth: Any = ..., *, uri: str | None = None, **config: Any) -> neo4j.Driver:
        """A new driver, closed with the server. `auth` defaults to the first account."""
        driver = neo4j.GraphDatabase.driver(
            uri or self.uri, auth=self.auth if auth is ... else auth, **config
        )
        self._drivers.append(driver)
        return driver

    def start(self) -> Self:
        """Returns once it takes connections. A second start keeps the ports, so URIs stay good."""
        self.directory.mkdir(parents=True, exist_ok=True)
        with self._log.open("a") as log:
            earlier = len(self.log)
            self.process = subprocess.Popen(self._command(), env=self._variables(), stdout=log, stderr=log)
        try:
            while _READY not in (printed := self.log[earlier:]):
                if self.process.poll() is not None:
                    raise StartFailed(self.log[earlier:])
                time.sleep(0.01)
        except BaseException:
            self.kill()
            raise
        for line in printed.lower().splitlines():
            listener, _, uri = line.strip().partition(" ")
            if listener in ("bolt", "http", "grpc"):
                self.options[listener] = uri.rpartition("/")[2]
        return self

    def stop(self) -> int | None:
        """SIGTERM, and wait. Gives the exit status."""
        if self.process is None:
            return None
        self.process.terminate()
        try:
            return self.process.wait(_STOP_SECONDS)
        finally:
            self.kill()

    def kill(self) -> None:
        """SIGKILL, and wait."""
        if self.process is not None:
            self.process.kill()
            self.process.wait()

    def close(self) -> None:
        for driver in self._drivers:
            driver.close()
        self.stop()

    def _command(self) -> list[str]:
        # -P keeps the caller's folder off the path, where a file such as `click.py` would stand in for ours.
        command = [sys.executable, "-P", "-m", "pagebolt.server.cli", "serve", "--data", str(self.data)]
        for name, value in self.options.items():
            option = "--" + name.replace("_", "-")
            for item in value if isinstance(value, list | tuple) else [value]:
                if item is not False and item is not None:
                    command += [option] if item is True else [option, str(item)]
        return [*command, *self._arguments]

    def _variables(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PAGEBOLT_")}
        # Compiling the source anew would double the cost of each start.
        ours = {"NEO4J_AUTH": "/".join(self.auth) if self.auth else "none", "PYTHONDONTWRITEBYTECODE": None}
        variables = {**inherited, **ours, **self.environment}
        return {name: value for name, value in variables.items() if value is not None}
