"""Revisioned graph storage on LMDB.

`Store` is one database. `Snapshot` reads it as of a revision; `Transaction` lays a private write set over a
snapshot, and turns it into a `ChangeSet`, which `commit` validates and applies. `tables` describes the
format. `columns` and `adjacency` keep the graph as arrays, for queries that read much of it.
"""

from .catalog import Catalog, Constraint, Index, Settings
from .snapshot import Snapshot
from .store import Store
from .transaction import Transaction

__all__ = ["Catalog", "Constraint", "Index", "Settings", "Snapshot", "Store", "Transaction"]
