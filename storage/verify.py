"""Checks that a store's latest revision agrees with itself: records, entries, counters and constraints."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from ..values.graph import Node, Relationship
from . import keys
from .catalog import KINDS
from .changes import LABELS, PROPERTY_KEYS, counters_of
from .constraints import check_existence
from .errors import ConstraintViolation
from .transaction import Transaction

_ALL_ENTRIES = b"\0", b"\xff"


def problems(transaction: Transaction) -> Iterator[str]:
    snapshot, catalog = transaction.snapshot, transaction.catalog
    counts: Counter[str] = Counter()
    found_entries = 0
    for noun, kind in KINDS.items():
        for entity in snapshot.everything(kind):
            name = f"{noun.title()} {entity.id}"
            try:
                entries = keys.entries_of(entity, catalog)
                counts.update(counters_of(entity))
                yield from (f"{name} {problem}." for problem in _of_entity(entity, transaction))
            except Exception as error:  # Damage can make a decoder raise anything.
                yield f"{name} cannot be read ({type(error).__name__})."
                continue
            present = sum(any(snapshot.entries(keys.starting_with(entry))) for entry in entries)
            found_entries += present
            if present < len(entries):
                yield f"{name} is missing from an index."

    # Entries of a dropped index stay until they are collected.
    in_use = {None, *catalog.stored_indexes}
    if (
        strays := sum(keys.index_id(entry) in in_use for entry in snapshot.entries(_ALL_ENTRIES))
        - found_entries
    ):
        yield f"{strays:,} index entries lead to nothing that has them."
    for index in catalog.stored_indexes.values():
        entries = snapshot.entries(keys.starting_with(keys.index_prefix(index))) if index.constraint else ()
        if any(one[:-8] == other[:-8] for one, other in pairwise(entries)):
            yield f"The constraint `{index.constraint}` has duplicates."
    for group in (*LABELS.values(), *PROPERTY_KEYS.values()):
        if snapshot.counts(group) != Counter({key[1:]: n for key, n in counts.items() if key[0] == group}):
            yield "A stored count differs from what there is."


def _of_entity(entity: Any, transaction: Transaction) -> Iterator[str]:
    properties, encode = entity.properties, transaction.store.wire
    if isinstance(entity, Relationship):
        if not (transaction.node(entity.start) and transaction.node(entity.end)):
            yield "has lost one of its nodes"
    elif (
        encode
        and entity.wire
        and entity.wire != encode(Node(entity.database, entity.id, entity.labels, properties))
    ):
        yield "has two forms that differ"
    for rule in transaction.catalog.constraints.values():
        try:
            if rule.kind != "UNIQUE":
                check_existence(rule, entity)
        except ConstraintViolation:
            yield f"breaks the constraint `{rule.name}`"
