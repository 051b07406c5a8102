"""The LMDB environment, and the format of its tables.

Numbers in keys are eight big-endian bytes, so that keys sort as the numbers do.

    meta            'format', 'id', 'head' (latest revision and its catalog's), 'oldest', and id leases
    nodes,
    relationships   id -> the latest record, or a tombstone             (see `records`)
    history         kind, id, revision -> a superseded record
    arrays          kind, id, revision -> that version's long float lists
    entries         entry, revision born -> revision died, or nothing   (see `keys`)
    counters        counter -> latest count, and its name
    catalogs        revision -> the catalog from then on
    log             revision -> time, changed node ids, changed relationship ids, changes to counters
    garbage         revision -> the keys that no reader needs once that revision is the oldest
"""

from pathlib import Path
from typing import Any
from uuid import uuid4

import lmdb

from ..values.graph import Node, Relationship
from .catalog import INITIAL
from .errors import UnknownFormat
from .keys import number

FORMAT = 1

# Growing a live map is unsafe with threads, so reserve address space once. The file is as long as its data.
MAP_SIZE = 1 << 38

Txn = Any  # py-lmdb's transaction.


class Tables:
    def __init__(self, path: Path, map_size: int) -> None:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.env: Any = lmdb.open(
            str(path), map_size=map_size, max_dbs=16, max_readers=1024, max_spare_txns=16, mode=0o600
        )
        self.env.reader_check()  # Slots of a killed process would keep old pages from being reused.
        with self.env.begin(write=True) as txn:
            self.meta = self.env.open_db(b"meta", txn)
            found = int.from_bytes(txn.get(b"format", number(FORMAT), self.meta))
            if found != FORMAT:
                raise UnknownFormat(f"{path} has data format {found}; this release reads format {FORMAT}.")
            self.by_name = {
                name: self.env.open_db(name.encode(), txn)
                for name in (
                    *("nodes", "relationships", "history", "arrays", "entries"),
                    *("counters", "catalogs", "log", "garbage"),
                )
            }
            nodes, relationships, self.history, self.arrays, self.entries, *rest = self.by_name.values()
            self.counters, self.catalogs, self.log, self.garbage = rest
            self.latest = {Node.kind: nodes, Relationship.kind: relationships}
            if txn.get(b"id", None, self.meta) is None:
                self._initialise(txn)
            self.id: str = txn.get(b"id", None, self.meta).decode()

    def _initialise(self, txn: Txn) -> None:
        txn.put(b"format", number(FORMAT), db=self.meta)
        txn.put(b"id", str(uuid4()).encode(), db=self.meta)
        txn.put(b"oldest", number(0), db=self.meta)
        txn.put(number(0), INITIAL.pack(), db=self.catalogs)
        self.set_head(txn, 0, 0)

    def head(self, txn: Txn) -> tuple[int, int]:
        """The latest revision, and the revision of its catalog."""
        return divmod(int.from_bytes(txn.get(b"head", None, self.meta)), 1 << 64)

    def set_head(self, txn: Txn, revision: int, catalog_version: int) -> None:
        txn.put(b"head", number(revision) + number(catalog_version), db=self.meta)


def last_at_or_before(cursor: Any, key: bytes) -> bool:
    """Move to the greatest key that is not greater than `key`, if there is one."""
    return cursor.prev() if cursor.set_range(key + b"\0") else cursor.last()
