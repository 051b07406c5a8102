import pytest
from hypothesis import HealthCheck, settings

from support.server import Server

# The same examples on every run, and no verdict that depends on how busy the machine is.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server with default settings, shared by the tests of one process. Never stop or restart it."""
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def graph(server):
    """An empty database on the shared server."""
    graph = server.create_graph()
    yield graph
    server.drop_graph(graph)
