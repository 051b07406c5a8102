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

from contextlib import ExitStack
from pathlib import Path
from typing import Any
from uuid import uuid4

import lmdb

from ..values.errors import PageboltError
from ..values.graph import Node, Relationship
from .catalog import INITIAL
from .environment import is_short, open_environment, size_of, sync
from .errors import UnknownFormat
from .keys import number

FORMAT = 1

# Growing a live map is unsafe with threads, so reserve address space once. The file is as long as its data.
MAP_SIZE = 1 << 38

_HEADER_SIZE = 8192  # The least that LMDB's two meta pages take.

Txn = Any  # py-lmdb's transaction.


class Damaged(PageboltError):
    code = "Neo.DatabaseError.General.StorageDamageDetected"

    def __init__(self, how: str) -> None:
        super().__init__(f"The database's file is {how}. Restore it from a backup.")


class Tables:
    def __init__(self, path: Path, map_size: int) -> None:
        self.file = path / "data.mdb"
        try:
            with ExitStack() as opened:
                self._open(path, map_size, opened)
                opened.pop_all()
        except (lmdb.InvalidError, lmdb.CorruptedError, lmdb.PageNotFoundError) as error:
            raise Damaged("unreadable") from error
        except (lmdb.Error, OSError) as error:
            raise PageboltError(f"The database cannot be opened: {error}") from error

    def _open(self, path: Path, map_size: int, opened: ExitStack) -> None:
        made = path / "made"  # Without this, a file that was lost would pass for a new, empty database.
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if size_of(self.file) < _HEADER_SIZE:
            if made.exists():
                raise Damaged("missing or truncated")
            self.file.unlink(missing_ok=True)  # Making it was cut short.
        self.env: Any = opened.enter_context(
            open_environment(path, map_size, subdir=True, max_dbs=16, max_spare_txns=16)
        )
        if is_short(self.env, self.file) and self.broken_pages():
            raise Damaged("truncated")
        self._open_tables(path)
        if not made.exists():
            made.touch(0o600)
            for folder in (path, *path.absolute().parents[:3]):  # Up to the data directory; any may be new.
                sync(folder)

    def broken_pages(self) -> list[str]:
        """Walks the whole file, without mapping it."""
        from lmdb.verify import VerifyError, verify

        # An open reader keeps a writer off the pages that are walked. A commit can still fall between the
        # verifier's look at the file's length and at its roots, so only what is found twice counts.
        with self.env.begin():
            try:
                return verify(str(self.file)) and verify(str(self.file))
            except VerifyError as error:
                return [str(error)]

    def _open_tables(self, path: Path) -> None:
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
