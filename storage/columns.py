"""The committed graph as arrays, for queries that read much of it.

A *frame* has columns of all nodes or all relationships at one revision, and an entity's id is its row.
Frames are derived, kept in memory only, and never changed: the commit log says which rows the next one must
read again. They know nothing of scopes or of a transaction's own writes.

A column is built when that pays. Each query that goes without adds the rows that it must then read one by one
to an account, and the query that brings the account up to the cost of building does the work.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from itertools import islice
from sys import getsizeof
from threading import Lock
from typing import Any

import numpy as np

from . import keys
from .adjacency import Adjacency, Links
from .column import Column
from .errors import SnapshotTooOld
from .records import ABSENT, decode_all
from .snapshot import Snapshot


class Part(Enum):
    """By its place in a record's body."""

    LABELS = 0  # A node's list of them, or a relationship's type. Null where there is no entity.
    START = 2
    END = 3


Field = Part | str  # A string is a property's key.

_READ_AT_ONCE = 2048
_ROW_BYTES = 9
_LARGEST_VALUE = 2000  # Bytes. Documents and embeddings are no matter for columns.
_ADJACENCIES = 6
_FEW_CHANGES = 0.25  # Of a frame's rows. Up to this, adjacencies are patched and not sorted afresh.
# Costs, in rows that are read one by one.
_TRIFLE = 1000
_COPY, _SORT = 0.01, 0.05  # For each row of a frame.


class _TooLarge(Exception):
    pass


Way = tuple[str, tuple[str, ...]]  # A direction, and types.


@dataclass(frozen=True, slots=True)
class Frame:
    revision: int
    columns: dict[Field, Column]
    dictionary_bytes: Counter[Field] = field(default_factory=Counter)
    adjacencies: dict[Way, Adjacency] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[Part.LABELS])

    @property
    def bytes(self) -> int:
        linked = sum(x.offsets.nbytes + 2 * x.others.nbytes for x in self.adjacencies.values())
        return len(self) * len(self.columns) * _ROW_BYTES + self.dictionary_bytes.total() + linked

    def having(self, labels: Collection[str], ids: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Whether each entity exists, with any one of these labels or types if some are given."""
        column, wanted = self.columns[Part.LABELS][ids], set(labels)
        if not wanted or not column.dictionary.values:
            return ~column.nulls
        names = ([each] if type(each) is str else each for each in column.dictionary.values)
        return np.array([not wanted.isdisjoint(each) for each in names])[column.bits] & ~column.nulls

    def links(self, ids: np.ndarray, types: tuple[str, ...]) -> Links:
        """Those of these relationships that `having` admits."""
        ids, labels = ids[self.having(types, ids)], self.columns[Part.LABELS]
        in_order = dict.fromkeys(types or sorted(labels.dictionary.values, key=keys.name))
        rank_of = {type: rank for rank, type in enumerate(in_order)}
        ranks = np.array([rank_of.get(type, 0) for type in labels.dictionary.values], np.int64)
        starts, ends = (self.columns[end].bits[ids] for end in (Part.START, Part.END))
        return Links(ids, starts, ends, ranks[labels.bits[ids]])


@dataclass(frozen=True, slots=True)
class Needs:
    """What a query reads of one kind of entity."""

    fields: frozenset[Field]
    ways: frozenset[Way] = frozenset()


class Columns:
    """The latest frames of one store. Each of the two may take half of `max_bytes`."""

    def __init__(self, max_bytes: int) -> None:
        self._room = max_bytes // 2
        self._frames: dict[int, Frame] = {}
        self._accounts: dict[int, float] = {}
        self._too_large: dict[tuple[int, Needs], int] = {}  # The revision at which that was found.
        self._building = Lock()

    def frames(self, snapshot: Snapshot, needs: Mapping[int, Needs], rows: float) -> dict[int, Frame] | None:
        """By kind, for a query that would otherwise read this many rows. None if it had better do so."""
        frames = {kind: self._frame(snapshot, kind, each, rows) for kind, each in needs.items()}
        return None if any(frame is None for frame in frames.values()) else frames  # type: ignore[return-value]

    def _frame(self, snapshot: Snapshot, kind: int, needs: Needs, rows: float) -> Frame | None:
        frame = self._frames.get(kind)
        complete = frame is not None and needs.fields <= frame.columns.keys()
        linked = frame is not None and needs.ways <= frame.adjacencies.keys()
        if frame is not None and complete and linked and frame.revision == snapshot.revision:
            return frame
        size = snapshot.id_limit(kind)
        if snapshot.revision < self._too_large.get((kind, needs), -size - 1) + size:
            return None
        cost = size
        if frame is not None and complete:
            cost = min(size, abs(snapshot.revision - frame.revision) + size * (_COPY if linked else _SORT))
        account = self._accounts[kind] = self._accounts.get(kind, 0) + rows
        if account + _TRIFLE < cost / 2:
            return None
        snapshot.control.blocking()
        self._accounts[kind] = 0
        while not self._building.acquire(timeout=0.05):
            snapshot.control.check()
        try:
            return self._build(snapshot, kind, needs)
        except _TooLarge:
            self._too_large[kind, needs] = snapshot.revision
            return None
        finally:
            self._building.release()

    def _build(self, snapshot: Snapshot, kind: int, needs: Needs) -> Frame:
        kept = self._frames.get(kind)
        builder = _Builder(snapshot, kind, self._room)
        try:
            frame = builder.completed(None if kept is None else builder.moved(kept), needs)
        except (_TooLarge, SnapshotTooOld):  # Make do without what other queries needed, or without the log.
            if self._frames.pop(kind, None) is None:
                raise
            frame = builder.completed(None, needs)
        if kept is None or kept.revision <= frame.revision:
            self._frames[kind] = frame
        return frame


class _Builder:
    def __init__(self, snapshot: Snapshot, kind: int, room: int) -> None:
        self._snapshot, self._kind, self._room = snapshot, kind, room
        self._size = snapshot.id_limit(kind)

    def moved(self, frame: Frame) -> Frame:
        """The same columns at the snapshot's revision, which may be the earlier one."""
        snapshot, kind = self._snapshot, self._kind
        earlier, later = sorted((frame.revision, snapshot.revision))
        changed = snapshot.at(later).changed_since(kind, earlier)
        changed = changed[changed < max(self._size, len(frame))]  # Others have been collected.
        moved = Frame(snapshot.revision, dict(frame.columns), frame.dictionary_bytes)
        if self._size > len(frame):
            self._check_room(moved, (self._size - len(frame)) * len(frame.columns))
            moved.columns.update({name: x.resized(self._size) for name, x in frame.columns.items()})
        records = ((keys.number(id), snapshot.record(kind, id) or ABSENT) for id in changed.tolist())
        for name, ids, values in self._read(moved, frame.columns, records):
            column = moved.columns[name]
            if not column[ids].same_as(values):
                if column is frame.columns[name]:
                    column = moved.columns[name] = column.resized(len(column))
                column.put(ids, values)
        if moved.columns[Part.LABELS] is frame.columns[Part.LABELS]:
            moved.adjacencies.update(frame.adjacencies)
        elif frame.adjacencies and len(changed) < len(frame) * _FEW_CHANGES:
            self._patch_adjacencies(frame, moved, changed)
        return moved

    def _patch_adjacencies(self, before: Frame, after: Frame, changed: np.ndarray) -> None:
        ends = [frame.links(changed[changed < len(frame)], ())[1:3] for frame in (before, after)]
        nodes = np.unique(np.concatenate([*ends[0], *ends[1]]))
        for (direction, types), old in before.adjacencies.items():
            self._snapshot.control.check()
            links = after.links(np.union1d(old.relationships[old.places(nodes)], changed), types)
            after.adjacencies[direction, types] = old.patched(nodes, links, direction)

    def completed(self, frame: Frame | None, needs: Needs) -> Frame:
        """With all that is needed."""
        frame = Frame(self._snapshot.revision, {}) if frame is None else frame
        size = len(frame) if frame.columns else self._size
        missing = {Part.LABELS, *needs.fields} - frame.columns.keys()
        if size * len(missing) * _ROW_BYTES > self._room:
            raise _TooLarge
        columns = {name: Column.of([]).resized(size) for name in missing}
        recent = dict(list(frame.adjacencies.items())[-_ADJACENCIES:])
        frame = Frame(frame.revision, frame.columns | columns, frame.dictionary_bytes.copy(), recent)
        if missing:
            for name, ids, values in self._read(frame, missing, self._snapshot.all_records(self._kind)):
                columns[name].put(ids, values)
        for direction, types in needs.ways - frame.adjacencies.keys():
            self._snapshot.control.check()
            frame.adjacencies[direction, types] = Adjacency.of(frame.links(np.arange(size), types), direction)
            self._check_room(frame)
        return frame

    def _read(
        self, frame: Frame, fields: Collection[Field], records: Iterator[tuple[bytes, bytes]]
    ) -> Iterator[tuple[Field, np.ndarray, Column]]:
        """Pieces of columns, from packed ids and their records."""
        while some := list(islice(records, _READ_AT_ONCE)):
            self._snapshot.control.check()
            packed_ids, packed = zip(*some)
            ids = np.frombuffer(b"".join(packed_ids), ">i8").astype(np.int64)
            bodies, apart = decode_all(packed)
            if not apart.isdisjoint(fields):
                raise _TooLarge
            for name in fields:
                self._check_room(frame)
                dictionary = frame.columns[name].dictionary
                known = len(dictionary.values)
                values = Column.of(_field(bodies, name), dictionary)
                sizes = list(map(_bytes_of, dictionary.values[known:]))
                frame.dictionary_bytes[name] += sum(sizes)
                if name is not Part.LABELS and max(sizes, default=0) > _LARGEST_VALUE:
                    raise _TooLarge
                yield name, ids, values

    def _check_room(self, frame: Frame, more_cells: int = 0) -> None:
        if frame.bytes + more_cells * _ROW_BYTES > self._room:
            raise _TooLarge


def _field(bodies: list[list[Any]], name: Field) -> list[Any]:
    if isinstance(name, Part):
        place = name.value
        return [body[place] for body in bodies]
    return [body[1].get(name) for body in bodies]


def _bytes_of(value: Any) -> int:
    """With its place in a dictionary."""
    items = sum(map(getsizeof, value)) if type(value) is list else len(getattr(value, "data", ""))
    return 80 + getsizeof(value) + items
