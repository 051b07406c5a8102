"""Reading committed data as of one revision.

A snapshot is only a number. Each read opens an LMDB transaction, checks that the revision is still retained,
and closes it before anything is handed out; scans do so once per batch. So an idle reader holds nothing back.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import chain
from struct import Struct
from typing import Any, TypeVar

import msgpack
import numpy as np

from ..values.control import Control
from ..values.graph import Node
from . import keys
from .errors import SnapshotTooOld
from .keys import Range, number
from .records import FROM_RECORD, TOMBSTONE, StoredRelationship
from .tables import Tables, Txn, last_at_or_before

T = TypeVar("T")
Convert = Callable[[Txn, list[tuple[bytes, bytes]]], list[T]]

_FIRST_BATCH, _BATCH = 32, 512
_EVERYTHING: Range = (b"\0", b"\xff")
_LINK_HEAD, _LINK_TAIL = Struct(">xQc"), Struct(">QQ")  # The type's name lies between them.


class Snapshot:
    __slots__ = ("_at", "_tables", "control", "database", "revision")

    def __init__(self, tables: Tables, revision: int, control: Control) -> None:
        self._tables = tables
        self._at = number(revision)
        self.revision = revision
        self.control = control
        self.database = tables.id

    def at(self, revision: int) -> "Snapshot":
        return Snapshot(self._tables, revision, self.control)

    def _read(self) -> Txn:
        txn = self._tables.env.begin()
        if txn.get(b"oldest", None, self._tables.meta) > self._at:
            txn.abort()
            raise SnapshotTooOld
        return txn

    # Records

    def record(self, kind: int, id: int) -> bytes | None:
        if id < 0:
            return None
        key = number(id)
        with self._read() as txn:
            return self._visible(txn, kind, key, txn.get(key, None, self._tables.latest[kind]))

    def records(self, kind: int, ids: np.ndarray) -> tuple[list[bytes], list[int]]:
        """The records of entities that exist here, and the positions of those that were written since."""
        with self._read() as txn:
            wanted = ids.astype(">u8").view("V8").tolist()
            found = txn.cursor(self._tables.latest[kind]).getmulti(wanted)
            assert len(found) == len(wanted), "a tombstone stays for as long as its entity can be read"
            records, limit = [record for _, record in found], number(self.revision + 1)
            if not records or max(records) < limit:
                return records, []
            changed = [i for i, record in enumerate(records) if record >= limit]
            for i in changed:
                records[i] = self._visible(txn, kind, wanted[i], records[i])
            return records, changed

    def entity(self, kind: int, id: int) -> Any:
        record = self.record(kind, id)
        return record and FROM_RECORD[kind](self, id, record)

    def entities(self, kind: int, ids: np.ndarray) -> Iterator[Any]:
        """The versions of entities that exist here, in the order asked for."""
        for start in range(0, len(ids), _BATCH):
            self.control.check()
            some = ids[start : start + _BATCH]
            for id, record in zip(some.tolist(), self.records(kind, some)[0]):
                yield FROM_RECORD[kind](self, id, record)

    def arrays(self, kind: int, id: int, revision: int) -> bytes:
        with self._tables.env.begin() as txn:
            arrays = txn.get(bytes([kind]) + number(id) + number(revision), None, self._tables.arrays)
        if arrays is None:
            raise SnapshotTooOld
        return arrays

    def _visible(self, txn: Txn, kind: int, id: bytes, record: bytes | None) -> bytes | None:
        """From an entity's latest record, the one that this snapshot sees."""
        if record is not None and record[:8] > self._at:
            cursor, entity = txn.cursor(self._tables.history), bytes([kind]) + id
            found = last_at_or_before(cursor, entity + self._at) and cursor.key().startswith(entity)
            record = cursor.value() if found else None
        return None if record is None or len(record) == TOMBSTONE else record

    # Scans

    def _scan(self, table: Any, span: Range, convert: Convert[T]) -> Iterator[T]:
        """Most scans end within their first batch, which is read at once."""
        batch, resume = self._batch(table, span[0], span[1], _FIRST_BATCH, convert)
        if not resume:
            return iter(batch)
        return chain(batch, chain.from_iterable(self._later_batches(table, resume, span[1], convert)))

    def _later_batches(self, table: Any, low: bytes, high: bytes, convert: Convert[T]) -> Iterator[list[T]]:
        size = _FIRST_BATCH
        while low:
            self.control.check()
            size = min(size * 4, _BATCH)
            batch, low = self._batch(table, low, high, size, convert)
            yield batch

    def _batch(
        self, table: Any, low: bytes, high: bytes, size: int, convert: Convert[T]
    ) -> tuple[list[T], bytes]:
        """Also gives the key to go on from, if there are more."""
        with self._read() as txn:
            cursor, items, resume = txn.cursor(table), [], b""
            if cursor.set_range(low):
                for item in cursor:
                    if item[0] >= high:
                        break
                    if len(items) == size:
                        resume = item[0]
                        break
                    items.append(item)
            return convert(txn, items) if items else items, resume

    def _alive(self, items: list[tuple[bytes, bytes]], hidden: Container[bytes]) -> list[bytes]:
        at = self._at
        entries = [key[:-8] for key, died in items if key[-8:] <= at and (not died or died > at)]
        return [entry for entry in entries if entry not in hidden] if hidden else entries

    def entries(self, span: Range, hidden: Container[bytes] = ()) -> Iterator[bytes]:
        return self._scan(self._tables.entries, span, lambda _, items: self._alive(items, hidden))

    def unique_entry(self, stem: bytes, hidden: Container[bytes]) -> list[bytes]:
        """The entry of a unique key, if it has one."""
        with self._read() as txn:
            cursor = txn.cursor(self._tables.entries)
            for item in cursor if cursor.set_range(stem) else ():
                if not item[0].startswith(stem):
                    break
                if alive := self._alive([item], hidden):
                    return alive
        return []

    def _entities(self, txn: Txn, kind: int, items: list[tuple[bytes, bytes]]) -> list[Any]:
        make, at, found = FROM_RECORD[kind], self._at, []
        for id, latest in items:
            plain = latest[:8] <= at and len(latest) > TOMBSTONE
            if record := latest if plain else self._visible(txn, kind, id, latest):
                found.append(make(self, int.from_bytes(id), record))
        return found

    def everything(self, kind: int) -> Iterator[Any]:
        """All nodes or all relationships, by id."""
        table = self._tables.latest[kind]
        return self._scan(table, _EVERYTHING, lambda txn, items: self._entities(txn, kind, items))

    def find(self, kind: int, span: Range, hidden: Container[bytes] = ()) -> Iterator[Any]:
        """The entities that a range of entries leads to."""

        def fetch(txn: Txn, items: list[tuple[bytes, bytes]]) -> list[Any]:
            ids = [entry[-8:] for entry in self._alive(items, hidden)]
            return self._entities(txn, kind, txn.cursor(self._tables.latest[kind]).getmulti(ids))

        return self._scan(self._tables.entries, span, fetch)

    def links(self, span: Range) -> Iterator[StoredRelationship]:
        """The relationships in a range of entries for one side of a node, read from those alone."""
        return self._scan(self._tables.entries, span, self._links)

    def _links(self, txn: Txn, items: list[tuple[bytes, bytes]]) -> list[StoredRelationship]:
        found = []
        node, side = _LINK_HEAD.unpack_from(items[0][0])
        for entry in self._alive(items, ()):
            other, id = _LINK_TAIL.unpack_from(entry, -16)
            if entry[10] == keys.DIGESTED:
                kind, key = StoredRelationship.kind, entry[-8:]
                found += self._entities(txn, kind, [(key, txn.get(key, None, self._tables.latest[kind]))])
            elif side == keys.OUT:
                found.append(StoredRelationship(self, id, entry[11:-16].decode(), node, other))
            else:
                found.append(StoredRelationship(self, id, entry[11:-16].decode(), other, node))
        return found

    # Counters

    def count(self, group: str, name: str) -> int:
        with self._read() as txn:
            latest = txn.get(group.encode() + keys.name(name), b"", self._tables.counters)
            return int.from_bytes(latest[:8]) - self._counted_since(txn)[group + name]

    def counts(self, group: str) -> Counter[str]:
        """Every counter of a group, by name."""
        with self._read() as txn:
            counts = Counter(
                {
                    value[8:].decode(): int.from_bytes(value[:8])
                    for key, value in txn.cursor(self._tables.counters)
                    if key[:1] == group.encode()
                }
            )
            counts.subtract({key[1:]: n for key, n in self._counted_since(txn).items() if key[0] == group})
        return counts

    def _counted_since(self, txn: Txn) -> Counter[str]:
        changes: Counter[str] = Counter()
        cursor = txn.cursor(self._tables.log)
        if cursor.set_range(number(self.revision + 1)):
            for _, entry in cursor:
                self.control.check()
                changes.update(msgpack.unpackb(entry)[3])
        return changes

    # History, for derived indexes

    def id_limit(self, kind: int) -> int:
        """A number above the id of every entity that can be read."""
        with self._read() as txn:
            cursor = txn.cursor(self._tables.latest[kind])
            return int.from_bytes(cursor.key()) + 1 if cursor.last() else 0

    def known_ids(self, kind: int) -> np.ndarray:
        """The id of every entity that has a record or a tombstone, at whatever revision."""
        ids = self._scan(self._tables.latest[kind], _EVERYTHING, lambda _, items: [id for id, _ in items])
        return np.frombuffer(b"".join(ids), ">u8").astype(np.int64)

    def changed_since(self, kind: int, revision: int) -> np.ndarray:
        """The ids of the entities written after `revision`, up to this snapshot."""
        column = 1 if kind == Node.kind else 2
        span = number(revision + 1), number(self.revision + 1)
        earlier = self.at(revision)  # The log is kept for as long as that is.
        parts = earlier._scan(
            self._tables.log, span, lambda _, items: [msgpack.unpackb(v)[column] for _, v in items]
        )
        return np.unique(np.frombuffer(b"".join(parts), ">u8")).astype(np.int64)

    def versions(
        self, kind: int, ids: Iterable[int] | None = None, after: int = 0
    ) -> Iterator[tuple[int, int, Any]]:
        """(id, revision, version) for each retained version written after `after`, up to this snapshot.

        They come by id, then by revision. A deletion comes as None.
        """
        tables, make = self._tables, FROM_RECORD[kind]
        since = number(after + 1)

        def with_history(txn: Txn, items: list[tuple[bytes, bytes]]) -> list[tuple[int, int, Any]]:
            cursor, found = txn.cursor(tables.history), []
            for key, latest in items:
                id, entity, records = int.from_bytes(key), bytes([kind]) + key, []
                if cursor.set_range(entity + since):
                    for old_key, record in cursor:
                        if not old_key.startswith(entity):
                            break
                        records.append(record)
                for record in (*records, latest):
                    if since <= record[:8] <= self._at:
                        version = make(self, id, record) if len(record) > TOMBSTONE else None
                        found.append((id, int.from_bytes(record[:8]), version))
            return found

        if ids is None:
            yield from self._scan(tables.latest[kind], _EVERYTHING, with_history)
            return
        wanted = [number(id) for id in ids]
        for start in range(0, len(wanted), _BATCH):
            self.control.check()
            with self.at(after)._read() as txn:
                batch = with_history(
                    txn, txn.cursor(tables.latest[kind]).getmulti(wanted[start : start + _BATCH])
                )
            yield from batch
