"""How the command line reaches a database: in a data directory that it opens, or on a running server.

Either way it sends Cypher to the same engine, and values are the engine's own.
"""

from .connection import Connection, Refused, Rows, Unavailable, quoted

__all__ = ["Connection", "Refused", "Rows", "Unavailable", "quoted"]
