"""Rows as nodes: one that has the row's key is updated, and otherwise one is created."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ....values.types import TYPE_NAMES
from ...connections import quoted
from ..batches import batched, write_apart
from ..ledger import Ledger
from ..report import Place, shown
from ..target import KEY, Target
from .finding import find_nodes
from .rows import Row, Rows


def differs(entity: str, properties: str) -> str:
    """Cypher for whether `SET entity += properties` would change it. A write of the same is still a write."""
    old, new = f"{entity}[key]", f"{properties}[key]"
    both_nan = f"{old} <> {old} AND {new} <> {new}"
    same = f"valueType({old}) = valueType({new}) AND ({new} IS NULL OR {old} = {new} OR {both_nan})"
    return f"NOT all(key IN keys({properties}) WHERE {same})"


_UPDATE = f"""
    UNWIND $rows AS row MATCH (n) WHERE elementId(n) = row[0] AND {differs("n", "row[1]")}
    SET n += row[1] RETURN count(n)
"""
_REMOVE = "UNWIND $ids AS id MATCH (n) WHERE elementId(n) = id DETACH DELETE n RETURN count(n)"


class NodeWriter:
    def __init__(self, target: Target, label: str, places: Ledger) -> None:
        self._target, self._report, self._label = target, target.report, label
        self._things = f"{label} nodes"
        self._places = places  # Where each key was first met.
        self._kinds: dict[tuple[str, type], None] = {}

    @property
    def text_properties(self) -> list[str]:
        return [key for key, kind in self._kinds if kind is str]

    def write(self, rows: Rows) -> Iterator[Row]:
        """Yields each row once it is stored."""
        key = rows.key or KEY
        prefix = None if rows.key else rows.settle_name(partial(self._target.in_use, self._label))
        for batch in batched(self._distinct(rows)):
            found = find_nodes(self._target, self._label, key, ((str(row.key), row.tenant) for row in batch))
            new: list[tuple[Place, Row]] = []
            old: list[tuple[Place, tuple[str, Row]]] = []
            for row in batch:
                match found.get((str(row.key), row.tenant), []):
                    case []:
                        new.append((row.place, row))
                    case [element_id]:
                        old.append((row.place, (element_id, row)))
                    case several:
                        self._report.error(
                            row.place, f"{len(several)} nodes already have the key {shown(row.key)}."
                        )
            self._stored: list[Row] = []
            write_apart(new, self._create, self._report)
            write_apart(old, partial(self._update, key), self._report)
            self._describe(self._stored)
            yield from self._stored
        # A row with no key that has changed was stored as a new one. Its old self goes, unless it may be one
        # of the rows that could not be read.
        if prefix and rows.whole:
            for ids in self._target.absent(self._label, prefix, self._places):
                self._report.count(self._things, "removed", self._target.connection.value(_REMOVE, ids=ids))

    def _distinct(self, rows: Rows) -> Iterator[Row]:
        for row in rows:
            identity = row.key if rows.key is None else [str(row.key), row.tenant]
            if earlier := self._places.add(identity, str(row.place)):
                self._report.error(
                    row.place, f"{earlier} has the same key, {shown(row.key)}. See --key and --no-key."
                )
            else:
                yield row

    def _create(self, rows: list[Row]) -> None:
        query = f"UNWIND $rows AS row CREATE (n:{quoted(self._label)}) SET n = row"
        self._target.connection.run(query, rows=[row.properties for row in rows])
        self._report.count(self._things, "created", len(rows))
        self._stored += rows

    def _update(self, key: str, rows: list[tuple[str, Row]]) -> None:
        """A node keeps its own form of the key."""
        changes = [[id, {name: x for name, x in row.properties.items() if name != key}] for id, row in rows]
        changed = self._target.connection.value(_UPDATE, rows=changes)
        self._report.count(self._things, "updated", changed)
        self._report.count(self._things, "unchanged", len(rows) - changed)
        self._stored += (row for _, row in rows)

    def _describe(self, rows: Iterable[Row]) -> None:
        kinds: dict[tuple[str, Any], None] = {
            (key, type(value)): None for row in rows for key, value in row.properties.items()
        }
        for key, kind in kinds:
            if kind is not type(None) and key != KEY:
                self._kinds[key, kind] = None
                self._report.describe(
                    self._things, key, "bytes" if kind is bytes else TYPE_NAMES[kind].lower()
                )
