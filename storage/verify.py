"""Checks that a store agrees with itself: its pages, and then its records, entries, counters and constraints.

Records have no checksums. A changed value is found if something repeats it: a wire form, or an entry.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..values.graph import Node, Relationship
from . import keys
from .catalog import KINDS
from .changes import LABELS, PROPERTY_KEYS, counters_of, shape_of
from .constraints import check_existence
from .errors import ConstraintViolation, SnapshotTooOld
from .records import WireEncoder
from .snapshot import Snapshot
from .store import Store
from .tables import MAP_SIZE, Tables
from .transaction import Transaction

_ALL_ENTRIES = b"\0", b"\xff"


def problems(path: Path, wire: WireEncoder | None) -> Iterator[str]:
    """Another process may be writing meanwhile. Nothing that is yielded quotes a value."""
    tables = Tables(path, MAP_SIZE)
    with tables.env:
        broken = tables.broken_pages()
    if broken:
        yield from (f"Its file is broken: {problem}." for problem in broken)
        return
    with closing(Store(path, wire=wire)) as store:
        transaction = store.begin()
        yield from _of_revision(transaction)
        yield from _of_constraints(transaction)
        yield from _of_history(transaction)


def _of_revision(transaction: Transaction) -> Iterator[str]:
    snapshot, catalog = transaction.snapshot, transaction.catalog
    counts: Counter[str] = Counter()
    found_entries = 0
    for noun, kind in KINDS.items():
        for entity in snapshot.everything(kind):
            name = f"{noun.title()} {entity.id}"
            if not _decodes(entity, snapshot):
                yield f"{name} cannot be read."
                continue
            yield from (f"{name} {problem}." for problem in _of_entity(entity, transaction))
            counts.update(counters_of(shape_of(entity)))
            entries = keys.entries_of(entity, catalog)
            present = sum(any(snapshot.entries(keys.starting_with(entry))) for entry in entries)
            found_entries += present
            if present < len(entries):
                yield f"{name} is missing from an index."

    in_use = {None, *catalog.stored_indexes}  # Entries of a dropped index stay until they are collected.
    all_entries = sum(keys.index_id(entry) in in_use for entry in snapshot.entries(_ALL_ENTRIES))
    if all_entries != found_entries:
        yield f"Index entries that lead to nothing that has them: {all_entries - found_entries:,}."
    stored = {
        group + name: count
        for group in (*LABELS.values(), *PROPERTY_KEYS.values())
        for name, count in snapshot.counts(group).items()
    }
    if Counter(stored) != counts:
        yield "A stored count differs from what there is."


def _of_entity(entity: Any, transaction: Transaction) -> Iterator[str]:
    encode = transaction.store.wire
    if isinstance(entity, Relationship):
        if not (transaction.node(entity.start) and transaction.node(entity.end)):
            yield "has lost one of its nodes"
    elif encode and (sent := encode(Node(entity.database, entity.id, entity.labels, entity.inline))):
        record = transaction.snapshot.record(entity.kind, entity.id)
        if record and not record.endswith(sent):
            yield "has two forms that differ"
    for rule in transaction.catalog.constraints.values():
        try:
            if rule.kind != "UNIQUE":
                check_existence(rule, entity)
        except ConstraintViolation:
            yield f"breaks the constraint `{rule.name}`"


def _of_constraints(transaction: Transaction) -> Iterator[str]:
    for index in transaction.catalog.stored_indexes.values():
        if index.constraint:
            entries = transaction.snapshot.entries(keys.starting_with(keys.index_prefix(index)))
            if any(one[:-8] == other[:-8] for one, other in pairwise(entries)):
                yield f"The constraint `{index.constraint}` has duplicates."


def _of_history(transaction: Transaction) -> Iterator[str]:
    """Cursors read superseded versions, and so does a search index that is being rebuilt."""
    for noun, kind in KINDS.items():
        for id, revision, version in transaction.snapshot.versions(kind):
            try:
                if version is not None:
                    _ = version.inline
            except Exception:
                yield f"{noun.title()} {id} cannot be read as of revision {revision}."


def _decodes(entity: Any, snapshot: Snapshot) -> bool:
    try:
        _ = entity.properties
    except SnapshotTooOld:  # Its arrays are gone: lost, unless the snapshot itself has been collected.
        snapshot.record(entity.kind, entity.id)
        return False
    except Exception:  # Damage can make a decoder raise anything.
        return False
    return True
