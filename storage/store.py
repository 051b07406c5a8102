"""One database: it hands out transactions and ids, and commits in groups."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import inf
from pathlib import Path
from threading import Lock
from time import time

import lmdb

from ..values.control import Control
from ..values.errors import PageboltError
from ..values.scope import Scope
from . import commit
from .catalog import KINDS, Catalog
from .changes import ChangeSet, Claim
from .collect import collect
from .columns import Columns
from .errors import CommitFailed, SnapshotTooOld
from .keys import number
from .node_cache import NodeCache
from .records import WireEncoder
from .scoped import ScopedTransaction
from .snapshot import Snapshot
from .tables import MAP_SIZE, Tables, Txn, last_at_or_before
from .transaction import Transaction

ID_LEASE = 8192


@dataclass(slots=True)
class Waiting:
    changes: ChangeSet
    outcome: int | BaseException | None = None


class Store:
    def __init__(
        self,
        path: Path | str,
        *,
        history_seconds: float = 3600,
        wire: WireEncoder | None = None,
        max_writes: int = 5_000_000,
        max_write_bytes: int = 2 << 30,
        node_cache_bytes: int = 128 << 20,
        column_bytes: int = 512 << 20,
        map_size: int = MAP_SIZE,
    ) -> None:
        self.history_seconds = history_seconds
        self.wire = wire
        self.max_writes = max_writes  # Nodes and relationships in one transaction,
        self.max_write_bytes = max_write_bytes  # and what they may weigh.
        self._tables = Tables(Path(path), map_size)
        self.id = self._tables.id
        self.node_cache = NodeCache(node_cache_bytes)
        self.columns = Columns(column_bytes)
        self._catalog: Catalog | None = None
        self._waiting: deque[Waiting] = deque()
        self._committing = Lock()
        self._leases: dict[int, Iterator[int]] = {kind: iter(()) for kind in KINDS.values()}
        self._leasing = Lock()

    @property
    def revision(self) -> int:
        with self._tables.env.begin() as txn:
            return self._tables.head(txn)[0]

    @property
    def oldest(self) -> int:
        """The oldest revision that can still be read."""
        with self._tables.env.begin() as txn:
            return int.from_bytes(txn.get(b"oldest", None, self._tables.meta))

    def readable_until(self, revision: int) -> float:
        """The time until which a revision is sure to be kept. The latest one is not yet on its way out."""
        with self._tables.env.begin() as txn:
            successor = txn.get(number(revision + 1), None, self._tables.log)
        return inf if successor is None else commit.committed_at(successor) + self.history_seconds

    def catch_up(self, control: Control) -> None:
        """Apply what has been committed elsewhere. Only a `Replica` can be behind."""

    def snapshot(self, revision: int, control: Control) -> Snapshot:
        return Snapshot(self._tables, revision, control)

    def begin(
        self, scope: Scope | None = None, control: Control | None = None, revision: int | None = None
    ) -> Transaction:
        """A transaction at the latest or an earlier revision. It holds nothing: to roll back, drop it."""
        tables, catalog = self._tables, self._catalog
        with tables.env.begin() as txn:
            latest, version = tables.head(txn)
            if revision is not None and revision < version:
                cursor = txn.cursor(tables.catalogs)
                if not last_at_or_before(cursor, number(revision)):
                    raise SnapshotTooOld
                catalog = Catalog.unpack(cursor.value(), int.from_bytes(cursor.key()))
            elif catalog is None or catalog.version != version:
                catalog = self._catalog = Catalog.unpack(
                    txn.get(number(version), None, tables.catalogs), version
                )
        snapshot = Snapshot(tables, latest if revision is None else revision, control or Control())
        return (Transaction if scope is None else ScopedTransaction)(self, snapshot, catalog, scope)

    def new_id(self, kind: int) -> int:
        """An id that has never been used. Ids are leased in durable blocks, so a restart skips some."""
        while (id := next(lease := self._leases[kind], None)) is None:
            with self._leasing:
                if self._leases[kind] is lease:
                    self._leases[kind] = iter(self._lease(kind))
        return id

    def _lease(self, kind: int) -> range:
        try:
            with self._tables.env.begin(write=True) as txn:
                return self._set_aside(txn, kind, ID_LEASE)
        except lmdb.Error as error:
            raise _write_failed(error) from error

    def _set_aside(self, txn: Txn, kind: int, count: int) -> range:
        key, meta = b"next id %d" % kind, self._tables.meta
        first = int.from_bytes(txn.get(key, b"", meta))
        txn.put(key, number(first + count), db=meta)
        return range(first, first + count)

    def overtaken(self, revision: int, claims: Iterable[Claim]) -> bool:
        """Whether a transaction at this revision, with these claims, is already bound to conflict."""
        tables, at = self._tables, number(revision)
        with tables.env.begin() as txn:
            return tables.head(txn)[0] > revision and any(
                commit.overtaken(tables, txn, at, c) for c in claims
            )

    def commit(self, changes: ChangeSet) -> int:
        """Make a change set durable, and return its revision.

        Whoever gets the lock commits all that is waiting, with one sync.
        """
        mine = Waiting(changes)
        if changes.catalog is None:
            self._waiting.append(mine)
        with self._committing:
            if changes.catalog is not None:
                self._commit_group([mine])  # Alone, as filling an index reads committed data only.
            elif mine.outcome is None:
                self._commit_group([self._waiting.popleft() for _ in range(len(self._waiting))])
        if isinstance(mine.outcome, BaseException):
            raise mine.outcome
        assert mine.outcome is not None
        return mine.outcome

    def _commit_group(self, group: list[Waiting]) -> None:
        try:
            self._make_durable(group)
        except BaseException as error:
            for waiting in group:
                waiting.outcome = _write_failed(error) if isinstance(error, lmdb.Error) else error

    def _make_durable(self, group: list[Waiting]) -> None:
        with self._tables.env.begin(write=True) as txn:
            self._validate_and_apply(txn, group)

    def _validate_and_apply(self, txn: Txn, group: list[Waiting]) -> None:
        tables = self._tables
        for waiting in group:
            try:
                commit.validate(tables, txn, waiting.changes)
                if waiting.changes.catalog is not None:
                    commit.populate(tables, txn, waiting.changes)
            except PageboltError as refusal:
                waiting.outcome = refusal
            else:
                waiting.outcome = commit.apply(tables, txn, waiting.changes, time())

    def collect(self, now: float | None = None) -> None:
        collect(self._tables, (now or time()) - self.history_seconds)

    def copy(self, path: Path) -> None:
        """Write a compact, consistent copy to a new folder. Commits go on meanwhile."""
        path.mkdir(mode=0o700, parents=True)
        self._tables.env.copy(str(path), compact=True)

    def close(self) -> None:
        with self._committing:
            self._tables.env.close()
        self.node_cache = NodeCache(0)  # Old garbage can hold on to a closed store for a long time.


def _write_failed(error: Exception) -> CommitFailed:
    return CommitFailed(f"The write could not be stored, and nothing of it was kept: {error}")
