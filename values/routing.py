"""The table by which a `neo4j://` driver chooses a server."""

from collections.abc import Sequence
from typing import Any

_ALONE_SECONDS, _CLUSTER_SECONDS = 300, 10  # How long a driver keeps it, and so misses a server that joins.


def routing_table(cluster: Sequence[str], alone: str) -> dict[str, Any]:
    """Every server has every role."""
    servers = [{"role": role, "addresses": list(cluster or [alone])} for role in ("WRITE", "READ", "ROUTE")]
    return {"ttl": _CLUSTER_SECONDS if cluster else _ALONE_SECONDS, "servers": servers}
