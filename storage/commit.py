"""The commit step: validate a change set against what was committed since its snapshot, then apply it.

First committer wins. Both halves run inside one LMDB write transaction, which other change sets may share;
`validate` writes nothing, so a refused one leaves no trace.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgpack

from ..values.control import Control
from ..values.graph import Node, Relationship
from . import keys, records
from .catalog import KINDS, Catalog, Index
from .changes import ENTRIES, ChangeSet, Claim, Write, still_linked
from .constraints import check_existence, duplicate
from .errors import Conflict, ConstraintCreationFailed, ConstraintViolation, SnapshotTooOld
from .keys import number
from .snapshot import Snapshot
from .tables import DEAD, RECORDS, Tables, Txn

DROPPED = "dropped"  # In a garbage list, where table names stand: prefixes of entries.

Garbage = defaultdict[str, list[bytes]]  # Keys, by the name of their table.


def validate(tables: Tables, txn: Txn, changes: ChangeSet) -> None:
    revision, catalog_version = tables.head(txn)
    at = number(changes.snapshot)
    if txn.get(b"oldest", None, tables.meta) > at:
        raise SnapshotTooOld
    if catalog_version != changes.catalog_version:
        raise _conflict("changed the indexes, constraints or settings")
    if revision > changes.snapshot:
        _check_concurrent(tables, txn, changes)
    removed = set(changes.removed)
    for write in changes.writes:
        if write.kind == Node.kind and not write.record:
            for entry, born in _live(tables, txn, keys.link_prefix(write.id)):
                if born > at:
                    raise _conflict(f"linked node {write.id}")
                if entry not in removed:
                    raise still_linked(write.id)


def _check_concurrent(tables: Tables, txn: Txn, changes: ChangeSet) -> None:
    at = number(changes.snapshot)
    for write in changes.writes:
        if not write.new and overtaken(tables, txn, at, (write.kind, write.id)):
            raise _conflict(f"wrote {RECORDS[write.kind][:-1]} {write.id}")
    for id in changes.linked:
        if txn.get(number(id), None, tables.latest[Node.kind]) is None:
            raise _conflict(f"deleted node {id}")
    for prefix in changes.claimed:
        if overtaken(tables, txn, at, (ENTRIES, prefix)):
            raise _conflict("created the same key or relationship")


def overtaken(tables: Tables, txn: Txn, at: bytes, claim: Claim) -> bool:
    """Whether a commit after revision `at` wrote what is claimed."""
    kind, key = claim
    if kind == ENTRIES:
        return any(born > at for _, born in _live(tables, txn, key))
    record = txn.get(number(key), None, tables.latest[kind])
    return record is None or record[:8] > at


def _conflict(deed: str) -> Conflict:
    return Conflict(f"A concurrent transaction {deed}. Nothing was written; try the transaction again.")


def _live(tables: Tables, txn: Txn, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
    cursor = txn.cursor(tables.entries)
    if cursor.set_range(prefix):
        for key in cursor.iternext(values=False):
            if not key.startswith(prefix):
                return
            yield key[:-8], key[-8:]


def populate(tables: Tables, txn: Txn, changes: ChangeSet) -> None:
    """Add the entries of a change set's new indexes to it, and hold the data to its new constraints.

    The write transaction has nothing pending, and keeps the data still.
    """
    old, new = _catalogs(tables, txn, changes)
    snapshot = Snapshot(tables, tables.head(txn)[0], Control())

    def members(kind: int, labels: tuple[str, ...]) -> Iterator[Node | Relationship]:
        if not labels:
            return snapshot.everything(kind)
        return snapshot.find(kind, keys.starting_with(keys.label_prefix(kind, labels[0])))

    def entries_for(index: Index) -> list[bytes]:
        kind = KINDS[index.entity]
        entries = sorted(filter(None, (keys.index_entry(index, e) for e in members(kind, index.labels))))
        for first, second in pairwise(entries if index.constraint else ()):
            if first[:-8] == second[:-8]:
                rival = snapshot.entity(kind, int.from_bytes(second[-8:]))
                raise duplicate(index, rival, int.from_bytes(first[-8:]))
        return entries

    try:
        for rule in new.constraints.values():
            if rule.id >= old.next_id and rule.kind != "UNIQUE":
                for entity in members(KINDS[rule.entity], (rule.label,)):
                    check_existence(rule, entity)
        for id, index in new.stored_indexes.items():
            if id not in old.stored_indexes:
                changes.added += entries_for(index)
    except ConstraintViolation as violation:
        raise ConstraintCreationFailed(f"Unable to create the constraint: {violation}") from None


def _catalogs(tables: Tables, txn: Txn, changes: ChangeSet) -> tuple[Catalog, Catalog]:
    assert changes.catalog is not None
    old = txn.get(number(changes.catalog_version), None, tables.catalogs)
    return Catalog.unpack(old, changes.catalog_version), Catalog.unpack(changes.catalog, -1)


def apply(tables: Tables, txn: Txn, changes: ChangeSet, now: float) -> int:
    """Write a validated change set as the next revision, committed at that time."""
    previous, catalog_version = tables.head(txn)
    revision = previous + 1
    at = number(revision)
    garbage: Garbage = defaultdict(list)
    ids = [_write_records(tables, txn, at, kind, changes.writes, garbage) for kind in RECORDS]
    _write_entries(tables, txn, at, changes, garbage)
    if not garbage.keys().isdisjoint(DEAD.values()):
        txn.put(b"last removal", at, db=tables.meta)

    for name, step in changes.counts.items():
        key = name[0].encode() + keys.name(name[1:])
        if total := int.from_bytes(txn.get(key, b"", tables.counters)[:8]) + step:
            txn.put(key, number(total) + name[1:].encode(), db=tables.counters)
        else:
            txn.delete(key, db=tables.counters)

    if changes.catalog is not None:
        before, after = _catalogs(tables, txn, changes)
        dropped = [index for id, index in before.stored_indexes.items() if id not in after.stored_indexes]
        garbage[DROPPED] = [keys.index_prefix(index) for index in dropped]
        garbage["catalogs"].append(number(catalog_version))
        txn.put(at, changes.catalog, db=tables.catalogs)
        catalog_version = revision

    txn.put(at, records.pack([now, *ids, changes.counts]), append=True, db=tables.log)
    if garbage:
        txn.put(at, records.pack(garbage), append=True, db=tables.garbage)
    tables.set_head(txn, revision, catalog_version)
    return revision


def _write_records(
    tables: Tables, txn: Txn, at: bytes, kind: int, writes: list[Write], garbage: Garbage
) -> bytes:
    """Those of one kind. Gives their ids."""
    table, tag = tables.latest[kind], bytes([kind])
    ids, created, arrays = [], [], []
    for write in writes:
        if write.kind != kind:
            continue
        ids.append(id := number(write.id))
        if write.arrays:
            arrays.append((tag + id + at, write.arrays))
        if write.new:
            created.append((id, at + write.record))
            continue
        if write.record:
            old = txn.replace(id, at + write.record, db=table)
        else:
            old = txn.pop(id, db=table)
            txn.put(id, at, db=tables.tombstones[kind])
            garbage[DEAD[RECORDS[kind]]].append(id)
        txn.put(version := tag + id + old[:8], old, db=tables.history)
        garbage["history"].append(version)
        if records.has_arrays(old):
            garbage["arrays"].append(version)
    _put_sorted(txn, table, created)
    _put_sorted(txn, tables.arrays, arrays)
    return b"".join(ids)


def _write_entries(tables: Tables, txn: Txn, at: bytes, changes: ChangeSet, garbage: Garbage) -> None:
    cursor = txn.cursor(tables.entries)
    for entry in changes.removed:
        if cursor.set_range(entry) and (key := cursor.key()).startswith(entry):
            cursor.delete()
            txn.put(key, at, db=tables.dead_entries)
            garbage[DEAD["entries"]].append(key)
    cursor.putmulti([(entry + at, b"") for entry in changes.added])


def _put_sorted(txn: Txn, table: Any, items: list[tuple[bytes, bytes]]) -> None:
    """Told that they go at the end, LMDB fills each page. Otherwise it leaves them half empty."""
    if items:
        cursor = txn.cursor(table)
        _, added = cursor.putmulti(items, append=not cursor.last() or cursor.key() < items[0][0])
        assert added == len(items), "writes come in the order of their keys"


def committed_at(log_entry: bytes) -> float:
    return msgpack.unpackb(log_entry)[0]
