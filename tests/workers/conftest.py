import pytest

from support.workers import Workers


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Two workers, which no test kills."""
    options = {"grpc": "127.0.0.1:0", "graph_threshold": 100, "cursor_tenant_max": 5}
    with Workers(tmp_path_factory.mktemp("workers"), **options) as server:
        yield server


@pytest.fixture
def pair(server, graph):
    """The same empty database, through one worker and through the other."""
    one, other = server.graph_on_each(graph.name)
    with one.driver, other.driver:
        yield one, other
