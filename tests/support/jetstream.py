"""Three real NATS nodes on loopback, with the configuration that the manual gives."""

import asyncio
import atexit
import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from . import needs
from .waiting import eventually


@cache
def program():
    needs.module("nats")
    needs.program("go")
    with needs.cache("nats"):
        return subprocess.check_output(needs.ROOT / "scripts" / "install-nats", text=True).strip()


def _free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class Nats:
    """`more` is added to each node's configuration."""

    def __init__(self, directory, more=""):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self._configuration = self.directory / "nats.conf"
        self._configuration.write_text((needs.ROOT / "examples" / "nats.conf").read_text() + more)
        ports = _free_ports(6)
        self.ports, self._route_ports = ports[:3], ports[3:]
        self.processes = {}

    def __enter__(self):
        with ExitStack() as started:
            started.callback(self.close)
            for node in range(3):
                self.start(node)
            eventually(lambda: "metadata leader" in self.log)
            started.pop_all()
        return self

    def __exit__(self, *_):
        self.close()

    @property
    def urls(self):
        return ",".join(f"nats://127.0.0.1:{port}" for port in self.ports)

    @property
    def log(self):
        return (self.directory / "nats.log").read_text()

    def start(self, node):
        variables = {
            "NATS_NAME": f"node{node}",
            "NATS_LISTEN": f"127.0.0.1:{self.ports[node]}",
            "NATS_DATA": json.dumps(str(self.directory / f"node{node}")),
            "NATS_CLUSTER_LISTEN": f"127.0.0.1:{self._route_ports[node]}",
            "NATS_ROUTES": json.dumps([f"nats://127.0.0.1:{port}" for port in self._route_ports]),
        }
        with (self.directory / "nats.log").open("a") as log:
            command = [program(), "-c", self._configuration]
            self.processes[node] = subprocess.Popen(command, env=os.environ | variables, stderr=log)

    def kill(self, node):
        self.processes[node].kill()
        self.processes[node].wait()

    def close(self):
        for node in self.processes:
            self.kill(node)

    def manage(self, work):
        """What `await work(jetstream)` gives."""
        import nats

        async def quiet(_):
            pass

        async def connected():
            async with await nats.connect(self.urls.split(","), error_cb=quiet) as client:
                while True:
                    with suppress(nats.errors.TimeoutError, nats.js.errors.ServiceUnavailableError):
                        return await work(client.jetstream())
                    await asyncio.sleep(0.1)  # A leader is being elected.

        return asyncio.run(connected())

    def streams(self, cluster):
        """What JetStream says of that cluster's streams, by 'log' and 'snapshots'."""
        named = {each.config.name: each for each in self.manage(lambda jetstream: jetstream.streams_info())}
        prefix = f"pagebolt_{cluster}_"
        return {
            name.removeprefix(prefix).partition("-")[0]: each
            for name, each in named.items()
            if name.startswith(prefix)
        }

    def leader(self, cluster):
        """The node that leads that cluster's log."""
        return int(self.streams(cluster)["log"].cluster.leader.removeprefix("node"))

    def await_replicas(self, cluster):
        """Until all three nodes hold all of that cluster's streams."""

        def whole():
            groups = [each.cluster for each in self.streams(cluster).values()]
            return len(groups) == 2 and all(
                group.leader and all(replica.current for replica in group.replicas) for group in groups
            )

        eventually(whole)

    def forget(self, cluster):
        for name in [each.config.name for each in self.streams(cluster).values()]:
            self.manage(lambda jetstream, name=name: jetstream.delete_stream(name))


@cache
def shared():
    """The NATS of this test process. Never kill one of its nodes."""
    program()
    directory = tempfile.mkdtemp(prefix="pagebolt-nats-")
    atexit.register(shutil.rmtree, directory)
    nats = Nats(directory).__enter__()
    atexit.register(nats.close)
    return nats
