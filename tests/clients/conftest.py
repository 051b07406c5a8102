import pytest

from support.server import Server


@pytest.fixture(scope="session")
def tls_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("clients"), tls="optional") as server:
        yield server


@pytest.fixture
def library(tls_server):
    """A new database of 25 numbered documents that all match the search 'graph'."""
    graph = tls_server.create_graph()
    graph.run("UNWIND range(0, 24) AS number CREATE (:Doc {number: number, content: 'graph ' + number})")
    yield graph
    tls_server.drop_graph(graph)
