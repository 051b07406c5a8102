"""The pytest plugin. pytest loads it for every run, so it imports nothing slow until a fixture is used."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from neo4j import Driver

    from .process import ServerProcess


@pytest.fixture(scope="session")
def pagebolt_options() -> dict[str, Any]:
    """Options for `pagebolt_server`, such as `{"cursor_ttl": 2}`. Override it in a conftest.py."""
    return {}


@pytest.fixture(scope="session")
def pagebolt_server(
    tmp_path_factory: pytest.TempPathFactory, pagebolt_options: dict[str, Any]
) -> "Iterator[ServerProcess]":
    """A throwaway Pagebolt for this test run, with `uri`, `http_url`, `auth` and `driver()`."""
    from .process import ServerProcess

    with ServerProcess(tmp_path_factory.mktemp("pagebolt"), **pagebolt_options) as server:
        yield server


@pytest.fixture
def pagebolt_driver(pagebolt_server: "ServerProcess") -> "Iterator[Driver]":
    """An admin's driver. The database `neo4j` is new: it has no data, indexes, settings or cursors."""
    with pagebolt_server.driver() as driver:
        driver.execute_query("CREATE OR REPLACE DATABASE neo4j", database_="system")
        yield driver
