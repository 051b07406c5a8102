"""The HTTP listener: retrieval, Neo4j's Query API, discovery, health and metrics."""

from .listener import HttpListener, start

__all__ = ["HttpListener", "start"]
