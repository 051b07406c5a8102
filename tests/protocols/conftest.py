import pytest

from support.protocols import PROTOCOLS, http_client
from support.server import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Like the common one, with gRPC and the page trace on."""
    with Server(tmp_path_factory.mktemp("protocols"), grpc="127.0.0.1:0", page_trace=True) as server:
        yield server


@pytest.fixture(scope="package")
def reader(server):
    """The name and password of a second account, which may read every database."""
    server.system.run("CREATE USER ann SET PASSWORD 'the pass of ann' CHANGE NOT REQUIRED")
    server.system.run("GRANT ROLE reader TO ann")
    server.system.run("GRANT ACCESS ON DATABASE * TO reader")
    return "ann", "the pass of ann"


@pytest.fixture
def http(server):
    with http_client(server) as client:
        yield client


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return request.param
