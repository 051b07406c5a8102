"""The rows of a derived index, and one reader's view of them.

A row stands for an entity over a span of revisions, from `born` until `died`, in which nothing that the index
cares about changed. At any revision an entity has at most one live row. Rows are only appended, so a view at
any retained revision gets the scores and statistics that it would have got then.
"""

import mmap
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from propcache.api import cached_property

from ..storage import Transaction
from ..values.graph import Relationship
from ..values.scope import SHARED
from .columns import NO_ROWS, Codes, Column, run_starts

ALIVE = np.iinfo(np.int64).max  # As a row's `died`.

_COLUMNS = {
    "id": np.int64,
    "born": np.int64,
    "died": np.int64,
    "previous": np.int64,  # The same entity's row before this one, or -1.
    "digest": np.int64,  # Of what was indexed.
    "labels": np.int32,  # These three are codes.
    "tenant": np.int32,
    "roles": np.int32,
    "size": np.int32,  # A text's length, a vector's dimension, a value's code.
}
_CODED = ("labels", "tenant", "roles")


@dataclass(slots=True)
class Batch:
    """Rows to append and rows to end, made while reading versions and then applied in one step."""

    rows: list[tuple[Any, ...]] = field(default_factory=list)  # `_COLUMNS` in order, less `size`.
    contents: list[Any] = field(default_factory=list)
    deaths: dict[int, int] = field(default_factory=dict)
    last_change: int = 0

    def column(self, name: str) -> np.ndarray:
        position = list(_COLUMNS).index(name)
        return np.array([row[position] for row in self.rows], _COLUMNS[name])


class Rows:
    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        self.columns = {
            name: Column(np.array(saved[name]) if saved else np.empty(0, dtype))
            for name, dtype in _COLUMNS.items()
        }
        self.codes = {name: Codes(saved[f"{name} codes"] if saved else ()) for name in _CODED}
        self.by_tenant: dict[int, Column] = {}
        self.latest = np.zeros(1, np.int32)  # By id: its newest row, plus one. The last is always 0.
        self.last_change: int = saved["last change"] if saved else 0
        alive = self["died"] == ALIVE
        self.live = int(alive.sum())
        self.live_size = int(self["size"][alive].sum())
        self._file(0)

    def __len__(self) -> int:
        return len(self["id"])

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name].values

    def apply(self, batch: Batch, sizes: np.ndarray) -> None:
        first = len(self)
        for column, values in zip(self.columns.values(), [*zip(*batch.rows), sizes] if batch.rows else ()):
            column.extend(values)
        self._file(first)
        dead = list(batch.deaths)
        self["died"][dead] = list(batch.deaths.values())
        self.live += len(sizes) - len(dead)
        self.live_size += int(sizes.sum()) - int(self["size"][dead].sum())
        self.last_change = max(self.last_change, batch.last_change)

    def _file(self, first: int) -> None:
        """Enter the rows from `first` on under their ids and tenants."""
        ids, tenants = self["id"][first:], self["tenant"][first:]
        if not len(ids):
            return
        if (needed := int(ids.max()) + 2) > len(self.latest):
            # Ids are never reused. Mapped, and not from the heap, the pages of long gone ones cost nothing.
            grown = np.frombuffer(mmap.mmap(-1, 2 * needed * 4, mmap.MAP_PRIVATE), np.int32)
            used = np.flatnonzero(self.latest)
            grown[used] = self.latest[used]
            self.latest = grown
        np.maximum.at(self.latest, ids, np.arange(first + 1, len(self) + 1, dtype=np.int32))
        order = np.argsort(tenants, kind="stable")
        starts = run_starts(tenants[order])
        for tenant, rows in zip(tenants[order[starts]].tolist(), np.split(order + first, starts[1:])):
            self.by_tenant.setdefault(tenant, Column(NO_ROWS)).extend(rows)

    def freeze(self) -> "FrozenRows":
        columns = {name: column.values for name, column in self.columns.items()}
        return FrozenRows(self, columns, len(self), self.last_change, self.live, self.live_size)

    def saved(self) -> dict[str, Any]:
        return {
            **self.freeze().columns,
            "died": self["died"].copy(),
            "last change": self.last_change,
            **{f"{name} codes": codes.by_code.copy() for name, codes in self.codes.items()},
        }


@dataclass(frozen=True, slots=True)
class FrozenRows:
    """The rows as one batch left them. A later death may show through, but only at a later revision."""

    growing: Rows
    columns: dict[str, np.ndarray]
    count: int
    last_change: int
    live: int
    live_size: int


class View:
    """An index as of a transaction's snapshot, narrowed to its tenant."""

    def __init__(self, rows: FrozenRows, transaction: Transaction, kind: int) -> None:
        self._rows = rows
        self._columns = rows.columns
        self._codes = rows.growing.codes
        self.count = rows.count
        self.ids = rows.columns["id"]
        self.sizes = rows.columns["size"]
        self.control = transaction.control
        self.revision = transaction.revision
        self.scope = scope = transaction.scope
        self._settled = self.revision >= rows.last_change
        self.tenants: list[int] | None = None  # The codes that a scope reads.
        self._only: np.ndarray | None = None
        if scope is not None and kind == Relationship.kind:
            # A relationship has no tenant of its own: storage knows which ones the scope can see.
            seen = self.rows_of(np.fromiter((r.id for r in transaction.relationships()), np.int64))
            self._only = np.sort(seen[seen >= 0])
        elif scope is not None:
            codes = map(self._codes["tenant"].get, dict.fromkeys((scope.tenant, SHARED)))
            self.tenants = [code for code in codes if code is not None]

    @property
    def whole(self) -> bool:
        """Whether this view holds exactly the index's live rows, so that its running totals apply."""
        return self._settled and self.scope is None

    @property
    def all_alive(self) -> bool:
        return self._settled and self._rows.live == self.count and self._only is None

    def alive(self, rows: np.ndarray) -> np.ndarray:
        alive = self._columns["died"][rows] > self.revision
        if not self._settled:
            alive &= self._columns["born"][rows] <= self.revision
        if self._only is not None:
            alive &= np.isin(rows, self._only)
        return alive

    @cached_property
    def population(self) -> np.ndarray:
        """The live rows of the scope's tenant and the shared ones, whatever roles they need."""
        if self._only is not None:
            return self._only
        if self.tenants is None:
            rows = np.arange(self.count)
        else:
            by_tenant = self._rows.growing.by_tenant
            rows = np.concatenate([NO_ROWS, *(by_tenant[t].values for t in self.tenants if t in by_tenant)])
            rows = rows[rows < self.count]
        return rows if self.all_alive else rows[self.alive(rows)]

    @cached_property
    def totals(self) -> tuple[int, int]:
        """The population's number of rows, and the sum of their sizes."""
        if self.whole:
            return self._rows.live, self._rows.live_size
        return len(self.population), int(self.sizes[self.population].sum())

    def rows_of(self, ids: np.ndarray) -> np.ndarray:
        """Each entity's live row, or -1. This does not look at the scope."""
        growing = self._rows.growing
        rows = growing.latest.take(ids, mode="clip").astype(np.int64) - 1
        if not len(rows) or not self.count:
            return np.full(len(ids), -1)
        if not self._settled or len(growing) > self.count:
            born, previous = growing["born"], growing["previous"]
            while len(late := np.flatnonzero((rows >= 0) & (born[rows] > self.revision))):
                rows[late] = previous[rows[late]]
        if not self.all_alive:
            rows[self._columns["died"][rows] <= self.revision] = -1
        return rows

    def _tests(self, labels: list[str] | None) -> list[tuple[str, Any]]:
        tests, scope = [], self.scope
        if labels is not None:
            wanted = frozenset(labels)
            tests.append(("labels", lambda held: not wanted.isdisjoint(held)))
        if scope is not None and self.tenants is not None:
            tests.append(
                ("roles", lambda roles: scope.allows(SHARED, None if roles is None else list(roles)))
            )
        return [(name, test) for name, test in tests if not self._codes[name].always(test)]

    def permits_all(self, labels: list[str] | None = None) -> bool:
        return not self._tests(labels)

    def permitted(self, rows: np.ndarray, labels: list[str] | None = None) -> np.ndarray:
        """Which of these rows of the population the scope's roles allow, and have one of these labels."""
        mask = np.ones(len(rows), bool)
        for name, test in self._tests(labels):
            mask &= self._codes[name].passing(self._columns[name][rows], test)
        return mask
