"""Pagebolt and its peers behind one interface. A peer's library is imported only if it takes part."""

import os
from pkgutil import resolve_name

from .engine import PAGE, PAGES, Engine, Pager, loaded, workspace

_PEERS = {
    "qdrant": "qdrant:QdrantEdge",
    "lancedb": "lance:LanceDB",
    "postgres": "postgres:Postgres",
    "neo4j": "neo4j:Neo4j",
}
PEERS = tuple(_PEERS)


def peer(name: str) -> type[Engine]:
    os.environ.setdefault("LANCEDB_LOG", "error")  # It would print two deprecation warnings for each query.
    return resolve_name(f"{__name__}.{_PEERS[name]}")


__all__ = ["PAGE", "PAGES", "PEERS", "Engine", "Pager", "loaded", "peer", "workspace"]
