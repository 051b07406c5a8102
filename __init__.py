"""Pagebolt: a Neo4j-compatible Bolt server whose search results page correctly.

The names here are for applications. Each is imported when first used, so the server does not load the driver,
and only `PageboltRetriever` needs LangChain.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .server.client.process import ServerProcess as ServerProcess
    from .server.client.retriever import PageboltRetriever as PageboltRetriever
    from .server.client.search import AsyncSearch as AsyncSearch
    from .server.client.search import Search as Search

_MODULES = {
    "Search": "search",
    "AsyncSearch": "search",
    "PageboltRetriever": "retriever",
    "ServerProcess": "process",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".server.client.{_MODULES[name]}", __name__), name)
