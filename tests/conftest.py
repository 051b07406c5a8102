import os

import pytest
from hypothesis import HealthCheck, settings

from support.needs import CACHE
from support.server import Server

# Models that tests download stay in the checkout. This must be set before huggingface_hub is imported.
os.environ.setdefault("HF_HUB_CACHE", str(CACHE / "models"))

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
