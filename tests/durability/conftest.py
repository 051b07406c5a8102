import pytest
from durability import sample

from pagebolt.server.directory import FORMAT


@pytest.fixture
def data(tmp_path):
    """The sample data directory, where `Server(tmp_path)` finds it."""
    sample.unpack(FORMAT, tmp_path)
    return tmp_path / "data"
