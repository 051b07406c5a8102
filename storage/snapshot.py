"""Reading committed data as of one revision.

A snapshot is only a number. A read goes through an LMDB transaction, in which the revision is known to be
retained, and hands out copies; scans read a batch at a time. A request keeps that transaction until its
`Control` is next checked, and any other reader for one read. So an idle reader holds nothing back.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from heapq import merge
from itertools import chain, islice, takewhile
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
from .tables import Tables, Txn, last_at_or_before, last_before

T = TypeVar("T")
Item = tuple[bytes, bytes]
# Reads so many keys of a range. Gives what it makes of them, and the key to go on from if there are more.
Batches = Callable[[bytes, bytes, int], tuple[list[T], bytes]]

_FIRST_BATCH, _BATCH = 32, 512
_MOST_HELD = 4  # LMDB transactions for one request. All processes share a fixed number of readers.
_EVERYTHING: Range = (b"\0", b"\xff")
_link_tail = Struct(">QQ").unpack_from  # The other node, and the relationship.


class _Reading:
    """An LMDB transaction, which ends when this is dropped."""

    __slots__ = ("entries", "sees_dead", "txn")

    def __init__(self, tables: Tables, at: bytes) -> None:
        txn = self.txn = tables.env.begin()
        if txn.get(b"oldest", None, tables.meta) > at:
            txn.abort()
            raise SnapshotTooOld
        self.sees_dead: bool = txn.get(b"last removal", b"", tables.meta) > at
        self.entries = txn.cursor(tables.entries)


def _items(txn: Txn, tables: Sequence[Any], low: bytes, high: bytes, size: int) -> tuple[list[Item], bytes]:
    """A batch from tables that have no key in common."""
    cursors = [cursor for cursor in map(txn.cursor, tables) if cursor.set_range(low)]
    following = cursors[0] if len(cursors) == 1 else merge(*cursors)
    items = list(takewhile((high,).__gt__, islice(following, size + 1)))
    return items, items.pop()[0] if len(items) > size else b""


def _items_backwards(
    txn: Txn, tables: Sequence[Any], high: bytes, low: bytes, size: int
) -> tuple[list[Item], bytes]:
    cursors = [cursor.iterprev() for cursor in map(txn.cursor, tables) if last_before(cursor, high)]
    items = list(takewhile((low,).__lt__, islice(merge(*cursors, reverse=True), size)))
    return items, items[-1][0] if len(items) == size else b""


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

    def _read(self) -> _Reading:
        held = self.control.held
        if held is None:
            return _Reading(self._tables, self._at)
        if (reading := held.get(self)) is None:
            if len(held) >= _MOST_HELD:
                held.clear()
            reading = held[self] = _Reading(self._tables, self._at)
        return reading

    # Records

    def record(self, kind: int, id: int) -> bytes | None:
        if id < 0:
            return None
        key, txn = number(id), self._read().txn
        record = txn.get(key, None, self._tables.latest[kind])
        if record is None:
            record = txn.get(key, None, self._tables.tombstones[kind])
        elif record[:8] <= self._at:
            return record
        return record and self._visible(txn, kind, key, record)

    def records(self, kind: int, ids: np.ndarray) -> tuple[list[bytes], list[int]]:
        """The records of entities that exist here, and the positions of those that were written since."""
        txn, wanted = self._read().txn, ids.astype(">u8").view("V8").tolist()
        found = self._latest(txn, kind, wanted)
        assert len(found) == len(wanted), "a tombstone stays for as long as its entity can be read"
        records: list[Any] = [record for _, record in found]
        limit = number(self.revision + 1)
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
        make = partial(FROM_RECORD[kind], self)
        for start in range(0, len(ids), _BATCH):
            if start:
                self.control.check()
            some = ids[start : start + _BATCH]
            yield from map(make, some.tolist(), self.records(kind, some)[0])

    def arrays(self, kind: int, id: int, revision: int) -> bytes:
        with self._tables.env.begin() as txn:
            arrays = txn.get(bytes([kind]) + number(id) + number(revision), None, self._tables.arrays)
        if arrays is None:
            raise SnapshotTooOld
        return arrays

    def _latest(self, txn: Txn, kind: int, ids: list[bytes]) -> list[Item]:
        """The latest record or the tombstone of each of these that has one."""
        found = txn.cursor(self._tables.latest[kind]).getmulti(ids)
        if len(found) == len(ids):
            return found
        known = dict(found + txn.cursor(self._tables.tombstones[kind]).getmulti(ids))
        return [(id, known[id]) for id in ids if id in known]

    def _visible(self, txn: Txn, kind: int, id: bytes, record: bytes) -> bytes | None:
        """From an entity's latest record or its tombstone, the record that this snapshot sees."""
        if record[:8] <= self._at:
            return record if len(record) > TOMBSTONE else None
        cursor, entity = txn.cursor(self._tables.history), bytes([kind]) + id
        found = last_at_or_before(cursor, entity + self._at) and cursor.key().startswith(entity)
        return cursor.value() if found else None

    def _all_visible(self, txn: Txn, kind: int, items: list[Item]) -> list[Item]:
        limit = number(self.revision + 1)
        if all(record < limit and len(record) > TOMBSTONE for _, record in items):
            return items
        return [(id, record) for id, latest in items if (record := self._visible(txn, kind, id, latest))]

    def _entities(self, txn: Txn, kind: int, items: list[Item]) -> list[Any]:
        make = FROM_RECORD[kind]
        return [make(self, int.from_bytes(id), record) for id, record in self._all_visible(txn, kind, items)]

    # Scans

    def _scan(self, batches: Batches[T], span: Range) -> Iterator[T]:
        """Most scans end within their first batch, which is read at once."""
        batch, resume = batches(span[0], span[1], _FIRST_BATCH)
        if not resume:
            return iter(batch)
        return chain(batch, chain.from_iterable(self._later_batches(batches, resume, span[1])))

    def _later_batches(self, batches: Batches[T], low: bytes, high: bytes) -> Iterator[list[T]]:
        size = _FIRST_BATCH
        while low:
            self.control.check()
            size = min(size * 4, _BATCH)
            batch, low = batches(low, high, size)
            yield batch

    def _entry_batch(self, start: bytes, end: bytes, size: int) -> tuple[list[bytes], bytes]:
        """Backwards if `start` is the greater."""
        reading, at = self._read(), self._at
        if reading.sees_dead or start > end:
            tables = (self._tables.entries, self._tables.dead_entries)[: 1 + reading.sees_dead]
            items, resume = (_items_backwards if start > end else _items)(
                reading.txn, tables, start, end, size
            )
            return [key[:-8] for key, died in items if key[-8:] <= at and (not died or died > at)], resume
        cursor = reading.entries
        if not cursor.set_range(start) or cursor.key() >= end:
            return [], b""
        found = list(takewhile(end.__gt__, islice(cursor.iternext(True, False), size + 1)))
        resume = found.pop() if len(found) > size else b""
        return [key[:-8] for key in found if key[-8:] <= at], resume

    def entries(self, span: Range) -> Iterator[bytes]:
        return self._scan(self._entry_batch, span)

    def unique_entry(self, stem: bytes) -> bytes | None:
        """The entry of a unique key, if it has one."""
        reading = self._read()
        if reading.sees_dead:
            return next(self.entries(keys.of_stem(stem)), None)
        reading.entries.set_range(stem)
        key = reading.entries.key()
        return key[:-8] if key.startswith(stem) and key[-8:] <= self._at else None

    def _by_id(self, kind: int, make: Callable[[Txn, int, list[Item]], list[T]], dead: bool) -> Iterator[T]:
        """From every latest record, and the tombstones: with `dead` all, or else any that may matter."""

        def batch(low: bytes, high: bytes, size: int) -> tuple[list[T], bytes]:
            reading = self._read()
            tables = (self._tables.latest[kind], self._tables.tombstones[kind])
            items, resume = _items(reading.txn, tables[: 1 + (dead or reading.sees_dead)], low, high, size)
            return make(reading.txn, kind, items), resume

        return self._scan(batch, _EVERYTHING)

    def everything(self, kind: int) -> Iterator[Any]:
        """All nodes or all relationships, by id."""
        return self._by_id(kind, self._entities, False)

    def all_records(self, kind: int) -> Iterator[Item]:
        """The same, as packed ids and records."""
        return self._by_id(kind, self._all_visible, False)

    def find(self, kind: int, span: Range, hidden: Container[bytes] = ()) -> Iterator[Any]:
        """The entities that a range of entries leads to. To go backwards, swap its ends."""

        def batch(low: bytes, high: bytes, size: int) -> tuple[list[Any], bytes]:
            entries, resume = self._entry_batch(low, high, size)
            ids, txn = [entry[-8:] for entry in entries if entry not in hidden], self._read().txn
            return self._entities(txn, kind, self._latest(txn, kind, ids)) if ids else ids, resume

        return self._scan(batch, span)

    def links(self, node: int, side: bytes, type: str | None, span: Range) -> Iterable[StoredRelationship]:
        """The relationships in a range of entries for one side of a node, read from those alone."""
        entries, resume = self._entry_batch(span[0], span[1], _FIRST_BATCH)
        if not resume:
            return self._links(node, side, type, entries) if entries else ()
        batches = chain([entries], self._later_batches(self._entry_batch, resume, span[1]))
        return chain.from_iterable(map(partial(self._links, node, side, type), batches))

    def _links(self, node: int, side: bytes, type: str | None, entries: list[bytes]) -> list[Any]:
        found = []
        for entry in entries:
            other, id = _link_tail(entry, -16)
            name = type or self._type_in(entry, id)
            if side == keys.OUT:
                found.append(StoredRelationship(self, id, name, node, other))
            else:
                found.append(StoredRelationship(self, id, name, other, node))
        return found

    def _type_in(self, entry: bytes, id: int) -> str:
        if entry[10] == keys.DIGESTED:
            return self.entity(StoredRelationship.kind, id).type
        return entry[11:-16].decode()

    # Counters

    def count(self, group: str, name: str) -> int:
        txn = self._read().txn
        latest = int.from_bytes(txn.get(group.encode() + keys.name(name), b"", self._tables.counters)[:8])
        for steps in self._counted_since(txn):
            latest -= steps.get(group + name, 0)
        return latest

    def counts(self, group: str) -> Counter[str]:
        """Every counter of a group, by name."""
        txn, tag = self._read().txn, group.encode()
        stored = (value for key, value in txn.cursor(self._tables.counters) if key[:1] == tag)
        counts = Counter({value[8:].decode(): int.from_bytes(value[:8]) for value in stored})
        for steps in self._counted_since(txn):
            counts.subtract({key[1:]: step for key, step in steps.items() if key[0] == group})
        return counts

    def _counted_since(self, txn: Txn) -> Iterator[dict[str, int]]:
        cursor = txn.cursor(self._tables.log)
        for _, entry in cursor if cursor.set_range(number(self.revision + 1)) else ():
            self.control.check()
            yield msgpack.unpackb(entry)[3]

    # History, for derived indexes

    def id_limit(self, kind: int) -> int:
        """A number above the id of every entity that can be read."""
        txn = self._read().txn
        cursors = txn.cursor(self._tables.latest[kind]), txn.cursor(self._tables.tombstones[kind])
        return max([int.from_bytes(cursor.key()) + 1 for cursor in cursors if cursor.last()], default=0)

    def known_ids(self, kind: int) -> np.ndarray:
        """The id of every entity that has a record or a tombstone, at whatever revision."""
        ids = self._by_id(kind, lambda _txn, _kind, items: [id for id, _ in items], True)
        return np.frombuffer(b"".join(ids), ">u8").astype(np.int64)

    def changed_since(self, kind: int, revision: int) -> np.ndarray:
        """The ids of the entities written after `revision`, up to this snapshot."""
        column = 1 if kind == Node.kind else 2
        earlier = self.at(revision)  # The log is kept for as long as that is.

        def batch(low: bytes, high: bytes, size: int) -> tuple[list[bytes], bytes]:
            items, resume = _items(earlier._read().txn, [self._tables.log], low, high, size)
            return [msgpack.unpackb(entry)[column] for _, entry in items], resume

        parts = self._scan(batch, (number(revision + 1), number(self.revision + 1)))
        return np.unique(np.frombuffer(b"".join(parts), ">u8")).astype(np.int64)

    def versions(
        self, kind: int, ids: Iterable[int] | None = None, after: int = 0
    ) -> Iterator[tuple[int, int, Any]]:
        """(id, revision, version) for each retained version written after `after`, up to this snapshot.

        They come by id, then by revision. A deletion comes as None.
        """
        tables, make = self._tables, FROM_RECORD[kind]
        since = number(after + 1)

        def with_history(txn: Txn, kind: int, items: list[Item]) -> list[tuple[int, int, Any]]:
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
            yield from self._by_id(kind, with_history, True)
            return
        wanted, earlier = [number(id) for id in ids], self.at(after)
        for start in range(0, len(wanted), _BATCH):
            self.control.check()
            txn = earlier._read().txn
            batch = with_history(txn, kind, self._latest(txn, kind, wanted[start : start + _BATCH]))
            del txn  # Whoever takes these may be slow.
            yield from batch
