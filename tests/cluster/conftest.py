import pytest

from support.cluster import Cluster, ClusterServer


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Three servers, which no test stops. Each session of `graph` goes to the next."""
    with ClusterServer(tmp_path_factory.mktemp("cluster"), grpc="127.0.0.1:0", cursor_tenant_max=5) as server:
        yield server


@pytest.fixture
def cluster(tmp_path):
    """No server of it has been started."""
    with Cluster(tmp_path, cluster_lease=1) as cluster:
        yield cluster
