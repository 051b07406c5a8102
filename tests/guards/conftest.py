import pytest
from guards.targets import Sandbox


@pytest.fixture(scope="package")
def sandbox(tmp_path_factory):
    sandbox = Sandbox(tmp_path_factory.mktemp("sandbox"))
    yield sandbox
    sandbox.engine.close()
