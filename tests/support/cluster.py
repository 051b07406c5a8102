"""Real servers of one cluster."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle
from secrets import token_hex

from . import jetstream
from .proxy import Proxy
from .server import AUTH, OneProcess, Server
from .waiting import eventually


def on_all(servers, action):
    """At once."""
    with ThreadPoolExecutor(len(servers)) as pool:
        return list(pool.map(action, servers))


def routes(server):
    """The addresses that a server's routing table lists."""
    [table] = server.system.data("CALL dbms.routing.getRoutingTable({})")
    return sorted(table["servers"][0]["addresses"])


def contents(graph):
    """Every node, with its id and the relationships that leave it."""
    return graph.rows("""
        MATCH (n) RETURN elementId(n), labels(n), properties(n),
            COLLECT { MATCH (n)-[r]->(m) RETURN [elementId(r), type(r), elementId(m)] ORDER BY elementId(r) }
        ORDER BY elementId(n)
    """)


def await_acquaintance(servers):
    addresses = sorted(server.options["bolt"] for server in servers)
    eventually(lambda: all(routes(server) == addresses for server in servers))


class Member(OneProcess):
    """One server, which reaches NATS through proxies, so that it can be cut off."""

    def __init__(self, directory, nats, name, **options):
        self._proxies = [Proxy(port) for port in nats.ports]
        urls = ",".join(f"nats://127.0.0.1:{proxy.port}" for proxy in self._proxies)
        super().__init__(directory, cluster=urls, cluster_name=name, **options)

    def network(self, *changes):
        """Each is the name of a method of `Proxy`."""
        for change in changes:
            for proxy in self._proxies:
                getattr(proxy, change)()

    def close(self):
        self.network("heal")
        super().close()
        self.network("close")


class Cluster:
    """Members that start, fail and stop one by one. Keywords are options for all of them."""

    def __init__(self, directory, nats=None, **options):
        self.nats = nats or jetstream.shared()
        self.name = token_hex(4)
        self.members = []
        self._directory = directory
        self._options = options

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.members:
            on_all(self.members, Member.close)

    def member(self, directory=None, **options):
        """Not started yet."""
        directory = directory or self._directory / f"server{len(self.members)}"
        self.members.append(Member(directory, self.nats, self.name, **self._options | options))
        return self.members[-1]

    def start(self, count=3, **options):
        started = [self.member(**options) for _ in range(count)]
        on_all(started, Member.start)
        await_acquaintance([each for each in self.members if each.process.poll() is None])
        return started


class ClusterServer(Server):
    """Three servers that pass for one: each session, driver or request goes to the next.

    It is the first of them itself, for a test that looks at `data`, `log` or `process`.
    """

    def __init__(self, directory, *, auth=AUTH, **options):
        options = {"cluster": jetstream.shared().urls, "cluster_name": token_hex(4)} | options
        super().__init__(directory, auth=auth, **options)
        self._others = [OneProcess(self.directory / f"other{n}", auth=auth, **options) for n in (1, 2)]
        self._turns = count()
        self._balancer = None

    @property
    def uri(self):
        return self._next("uri")

    @property
    def http_url(self):
        return self._next("http_url")

    @property
    def grpc_target(self):
        return self._next("grpc_target")

    def _next(self, name):
        return getattr(self._each()[next(self._turns) % 3], name)

    def _each(self):
        return [super(), *self._others]

    def spread(self):
        self._balancer = Proxy(*(each.address()[1] for each in self._each()))
        balanced = self.uri.rpartition(":")[0] + f":{self._balancer.port}"
        return _InTurn([self.driver(uri=each.uri) for each in self._each()], self.driver(uri=balanced))

    def start(self):
        try:
            on_all(self._each(), lambda each: each.start())
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        for other in self._others:  # `stop` ends in `kill`, so the first goes last.
            other.stop()
        return super().stop()

    def kill(self):
        for each in self._each():
            each.kill()

    def close(self):
        super().close()
        if self._balancer is not None:
            self._balancer.close()
        jetstream.shared().forget(self.options["cluster_name"])


class _InTurn:
    """Like a driver, but each use of it is a use of the next server's."""

    def __init__(self, drivers, balanced):
        self._drivers = cycle(drivers)
        self.get_server_info = balanced.get_server_info  # New connections to this address take turns too.

    def __getattr__(self, name):
        return getattr(next(self._drivers), name)
