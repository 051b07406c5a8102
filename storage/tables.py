"""The LMDB environment, and the format of its tables.

Numbers in keys are eight big-endian bytes, so that keys sort as the numbers do.

    meta            'format', 'id', 'head' (latest revision and its catalog's), 'oldest', id leases, and
                    'last removal' (the latest revision that put anything among the dead)
    nodes,
    relationships   id -> the latest record                             (see `records`)
    entries         entry, revision born -> nothing                     (see `keys`)
    dead nodes,
    dead relationships      id -> a tombstone: the revision that deleted it
    dead entries            entry, revision born -> revision died
    history         kind, id, revision -> a superseded record
    arrays          kind, id, revision -> that version's long float lists
    counters        counter -> latest count, and its name
    catalogs        revision -> the catalog from then on
    log             revision -> time, changed node ids, changed relationship ids, changes to counters
    garbage         revision -> the keys that no reader needs once that revision is the oldest

The dead are kept apart so that only a reader from before the last removal has to step over them.
"""

from contextlib import ExitStack
from pathlib import Path
from typing import Any
from uuid import uuid4

import lmdb
import msgpack

from ..values.errors import PageboltError
from ..values.graph import Node, Relationship
from .catalog import INITIAL
from .environment import is_short, open_environment, size_of, sync
from .errors import UnknownFormat
from .keys import number

FORMAT = 2

# Growing a live map is unsafe with threads, so reserve address space once. The file is as long as its data.
MAP_SIZE = 1 << 38

_HEADER_SIZE = 8192  # The least that LMDB's two meta pages take.

Txn = Any  # py-lmdb's transaction.

RECORDS = {Node.kind: "nodes", Relationship.kind: "relationships"}
DEAD = {name: f"dead {name}" for name in (*RECORDS.values(), "entries")}
_NAMES = (*DEAD, *DEAD.values(), "history", "arrays", "counters", "catalogs", "log", "garbage")


class Damaged(PageboltError):
    code = "Neo.DatabaseError.General.StorageDamageDetected"

    def __init__(self, how: str) -> None:
        super().__init__(f"The database's file is {how}. Restore it from a backup.")


class Tables:
    def __init__(self, path: Path, map_size: int) -> None:
        """This upgrades an earlier format, so no earlier release may have the store open."""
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
            if not 1 <= found <= FORMAT:
                raise UnknownFormat(f"{path} has data format {found}; this release reads format {FORMAT}.")
            named = self.by_name = {name: self.env.open_db(name.encode(), txn) for name in _NAMES}
            self.latest = {kind: named[name] for kind, name in RECORDS.items()}
            self.tombstones = {kind: named[DEAD[name]] for kind, name in RECORDS.items()}
            self.entries, self.dead_entries = named["entries"], named[DEAD["entries"]]
            self.history, self.arrays, self.counters = named["history"], named["arrays"], named["counters"]
            self.catalogs, self.log, self.garbage = named["catalogs"], named["log"], named["garbage"]
            if found == 1:
                self._set_the_dead_apart(txn)
            if txn.get(b"id", None, self.meta) is None:
                self._initialise(txn)
            self.id: str = txn.get(b"id", None, self.meta).decode()

    def _initialise(self, txn: Txn) -> None:
        txn.put(b"format", number(FORMAT), db=self.meta)
        txn.put(b"id", str(uuid4()).encode(), db=self.meta)
        txn.put(b"oldest", number(0), db=self.meta)
        txn.put(number(0), INITIAL.pack(), db=self.catalogs)
        self.set_head(txn, 0, 0)

    def _set_the_dead_apart(self, txn: Txn) -> None:
        """Format 1 kept them among the living. The lists of garbage name them all."""
        for revision in list(txn.cursor(self.garbage).iternext(values=False)):
            garbage = msgpack.unpackb(txn.get(revision, None, self.garbage))
            for name in DEAD.keys() & garbage.keys():
                garbage[DEAD[name]] = garbage.pop(name)
                for key in garbage[DEAD[name]]:
                    txn.put(key, txn.pop(key, db=self.by_name[name]), db=self.by_name[DEAD[name]])
                txn.put(b"last removal", revision, db=self.meta)
            txn.put(revision, msgpack.packb(garbage), db=self.garbage)
        txn.put(b"format", number(FORMAT), db=self.meta)

    def head(self, txn: Txn) -> tuple[int, int]:
        """The latest revision, and the revision of its catalog."""
        return divmod(int.from_bytes(txn.get(b"head", None, self.meta)), 1 << 64)

    def set_head(self, txn: Txn, revision: int, catalog_version: int) -> None:
        txn.put(b"head", number(revision) + number(catalog_version), db=self.meta)


def last_before(cursor: Any, key: bytes) -> bool:
    """Move to the greatest key that is less than `key`, if there is one."""
    return cursor.prev() if cursor.set_range(key) else cursor.last()


def last_at_or_before(cursor: Any, key: bytes) -> bool:
    return last_before(cursor, key + b"\0")
