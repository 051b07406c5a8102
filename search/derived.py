"""What every search index shares: it follows the commit log, and can be made again from stored versions."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ..storage import Snapshot, Store, Transaction
from ..storage.catalog import labels_of
from ..storage.errors import SnapshotTooOld
from ..storage.records import pack
from ..values.control import Control
from .rows import ALIVE, Batch, FrozenRows, Rows, View

V = TypeVar("V", bound=View)

_BATCH = 8192
_QUICK, _QUICK_BYTES = 16, 32 << 10  # What a search may index without leaving the event loop.


class Definition(NamedTuple):
    """All that decides an index's contents. Equal definitions share one index."""

    family: str
    kind: int
    tenant_property: str
    roles_property: str
    labels: tuple[str, ...] = ()  # Any of these; none means all.
    properties: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()  # Where `properties` is empty, all are read but these.
    method: str = ""  # The analyzer, or the similarity function.

    def reads(self, key: str) -> bool:
        return key in self.properties if self.properties else key not in self.skipped


class DerivedIndex(Generic[V]):
    """Rows, and whatever a subclass keeps for them. One thread writes at a time; readers take no lock."""

    def __init__(self, definition: Definition, directory: Path, saved: dict[str, Any] | None = None) -> None:
        self.definition = definition
        self.directory = directory
        self.rows = Rows(saved)
        self.revision: int = saved["revision"] if saved else 0  # Complete up to here.
        self.unsaved = 0  # How much has changed since the last checkpoint, in rows.
        self.lock = Lock()
        self._restore(saved)
        self._publish()

    # What a subclass provides

    def _restore(self, saved: dict[str, Any] | None) -> None:
        """Set up the contents, from what `saved` gave."""

    def _extract(self, entity: Any) -> Any:
        """What to index of a stored version, in a form that msgpack takes. None leaves it out."""
        raise NotImplementedError

    def _add(self, contents: list[Any], first_row: int, batch: Batch) -> np.ndarray:
        """Index the contents of new rows, and return each one's `size`."""
        raise NotImplementedError

    def _freeze(self) -> Any:
        """The contents so far, in a form that later writes leave alone."""

    def _view(self, rows: FrozenRows, contents: Any, transaction: Transaction) -> V:
        raise NotImplementedError

    def tend(self, control: Control) -> None:
        """Work that makes searches faster. This, `saved` and `adopt` are called by one thread at a time."""

    def saved(self) -> dict[str, Any]:
        """What a checkpoint holds."""
        with self.lock:
            self.unsaved = 0
            return self.rows.saved() | {"revision": self.revision} | self._saved()

    def _saved(self) -> dict[str, Any]:
        return {}

    def adopt(self, saved: dict[str, Any]) -> None:
        """Read large arrays from the checkpoint just written, so that they leave the heap."""

    # Reading

    def view(self, transaction: Transaction) -> V:
        if self.revision < transaction.revision:
            self.catch_up(transaction.store, transaction.revision, transaction.control)
        return self._view(*self._published, transaction)

    def _publish(self) -> None:
        self._published = self.rows.freeze(), self._freeze()

    # Following the log

    def catch_up(self, store: Store, revision: int, control: Control) -> None:
        """Index all that was written up to `revision`. If this is cut short, the next call carries on."""
        while not self.lock.acquire(timeout=0.001):
            control.check()
        try:
            while self.revision < revision:
                try:
                    self._follow(self._versions(store.snapshot(revision, control), store.oldest))
                    self.revision = revision
                except SnapshotTooOld:  # If only the log was collected meanwhile, do without it.
                    if revision < store.oldest:
                        raise
        finally:
            self.lock.release()

    def _versions(self, snapshot: Snapshot, oldest: int) -> Iterator[tuple[int, int, Any]]:
        kind = self.definition.kind
        if self.revision and self.revision >= oldest:
            changed = snapshot.changed_since(kind, self.revision)
            if len(changed) > _QUICK:
                snapshot.control.blocking()
            weight = 0
            for version in snapshot.versions(kind, changed.tolist(), self.revision):
                weight += version[2].footprint() if version[2] else 0
                if weight > _QUICK_BYTES:
                    snapshot.control.blocking()
                yield version
            return
        # The log does not reach back that far, so read everything; what has left no trace was deleted.
        snapshot.control.blocking()
        yield from snapshot.versions(kind, None, self.revision)
        if self.revision:
            indexed = self.rows["id"][self.rows["died"] == ALIVE]
            for id in np.setdiff1d(indexed, snapshot.known_ids(kind)).tolist():
                yield id, max(oldest, self.revision + 1), None

    def _follow(self, versions: Iterable[tuple[int, int, Any]]) -> None:
        batch = Batch()
        entity_id, row, since, digest = -1, -1, 0, None
        for id, revision, entity in versions:
            if id != entity_id:
                if len(batch.rows) >= _BATCH:
                    self._apply(batch)
                    batch = Batch()
                entity_id = id
                row, since, digest = self._newest_row(id)
            if revision <= since:  # Indexed by a call that was cut short.
                continue
            try:
                found = entity and self._describe(entity)
            except SnapshotTooOld:  # Its vector has just been collected, so no reader can see this version.
                continue
            fresh = found and int.from_bytes(blake2b(pack(found), digest_size=8).digest(), signed=True)
            if fresh == digest:
                continue
            if digest is not None:
                batch.deaths[row] = revision
            if found:
                labels, tenant, roles, content = found
                codes = self.rows.codes
                coded = codes["labels"][labels], codes["tenant"][tenant], codes["roles"][roles]
                batch.rows.append((id, revision, ALIVE, row, fresh, *coded))
                batch.contents.append(content)
                row = len(self.rows) + len(batch.rows) - 1
            digest = fresh
            batch.last_change = max(batch.last_change, revision)
        self._apply(batch)

    def _newest_row(self, id: int) -> tuple[int, int, int | None]:
        """An entity's newest row, when that last changed, and its digest if it is alive."""
        rows = self.rows
        row = rows.latest.item(id) - 1 if id < len(rows.latest) else -1
        if row < 0:
            return -1, 0, None
        died = rows["died"].item(row)
        return (row, rows["born"].item(row), rows["digest"].item(row)) if died == ALIVE else (row, died, None)

    def _describe(self, entity: Any) -> tuple[Any, ...] | None:
        definition, labels = self.definition, labels_of(entity)
        if definition.labels and not any(label in labels for label in definition.labels):
            return None
        content = self._extract(entity)
        if content is None:
            return None
        tenant, roles = entity.get(definition.tenant_property), entity.get(definition.roles_property)
        if roles is not None:  # A malformed value denies, as an empty list does.
            roles = tuple(roles) if type(roles) is list and all(type(role) is str for role in roles) else ()
        return labels, tenant if type(tenant) is str else None, roles, content

    def _apply(self, batch: Batch) -> None:
        if not batch.last_change:
            return
        sizes = self._add(batch.contents, len(self.rows), batch) if batch.rows else np.empty(0, np.int32)
        self.rows.apply(batch, sizes)
        self.unsaved += len(batch.rows) + len(batch.deaths)
        self._publish()


class NodeList(DerivedIndex[View]):
    """Every node, with nothing kept but its row: the population of the modes that list nodes by id."""

    def _extract(self, entity: Any) -> Any:
        return ()

    def _add(self, contents: list[Any], first_row: int, batch: Batch) -> np.ndarray:
        return np.zeros(len(contents), np.int32)

    def _view(self, rows: FrozenRows, contents: Any, transaction: Transaction) -> View:
        return View(rows, transaction, self.definition.kind)
