"""A database's search indexes: built on first use, then kept current and saved in the background.

Each process of a server has its own index objects, and they take turns at the upkeep. One that finds a
checkpoint which another has saved changes over to it. So a graph is built once, and mapped arrays are shared.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from threading import Lock, Thread
from time import monotonic, sleep
from typing import Any

import msgpack
import numpy as np

from ..storage import Catalog, Index, Store, Transaction
from ..storage.catalog import KINDS
from ..storage.locks import FolderLock
from ..storage.records import pack
from ..values.control import Control
from ..values.errors import Terminated
from ..values.graph import Node
from . import checkpoint
from .attributes import AttributeIndex, Values
from .derived import Definition, DerivedIndex, NodeList
from .embedding import EMBEDDING, embed_changes
from .models import Models
from .rows import View
from .text import TextIndex, TextView
from .vectors import VectorIndex, VectorView

log = logging.getLogger(__name__)

GRAPH_THRESHOLD = 10_000  # Fewer vectors than this are scanned about as quickly as a graph is walked.

_FAMILIES = {"text": TextIndex, "vector": VectorIndex, "attribute": AttributeIndex, "nodes": NodeList}
_FEW_NODES = 128  # Their records are read as quickly as an attribute index is.
_SOME_NODES = 4096  # Too few to be worth waiting for one: the background builds it meanwhile.
_MAX_ATTRIBUTES = 32
_IDLE_SECONDS = 600  # After this, an index that the catalog no longer describes is dropped.
_WORTH_SAVING = 2000


def text_definition(catalog: Catalog, index: Index | None = None) -> Definition:
    if index is None:
        settings = catalog.settings
        skipped = settings.tenant_property, settings.roles_property, *(settings.unsearched_properties or ())
        return _definition(catalog, "text", skipped=skipped, method=settings.analyzer)
    return _declared(catalog, "text", index, index.options.get("fulltext.analyzer", "standard-no-stop-words"))


def vector_definition(catalog: Catalog, index: Index | None = None) -> Definition:
    if index is None:
        return _definition(catalog, "vector", properties=(EMBEDDING,), method="COSINE")
    return _declared(
        catalog, "vector", index, index.options.get("vector.similarity_function", "COSINE").upper()
    )


def _declared(catalog: Catalog, family: str, index: Index, method: str) -> Definition:
    kind = KINDS[index.entity]
    return _definition(catalog, family, kind, labels=index.labels, properties=index.properties, method=method)


def _definition(catalog: Catalog, family: str, kind: int = Node.kind, **rest: Any) -> Definition:
    return Definition(family, kind, catalog.settings.tenant_property, catalog.settings.roles_property, **rest)


def _declared_in(catalog: Catalog) -> list[Definition]:
    define = {"FULLTEXT": text_definition, "VECTOR": vector_definition}
    return [define[index.kind](catalog, index) for index in catalog.indexes.values() if index.kind in define]


class Search:
    def __init__(
        self, store: Store, directory: Path, models: Models, graph_threshold: int = GRAPH_THRESHOLD
    ) -> None:
        self.store = store
        self.models = models
        self.graph_threshold = graph_threshold
        self._directory = directory
        self._indexes: dict[Definition, DerivedIndex[Any]] = {}
        self._used: dict[Definition, float] = {}
        self._stamps: dict[Definition, object] = {}  # Of the checkpoint that was last loaded or saved.
        self._opening = Lock()
        self._background = Control()
        self._worker: Thread | None = None
        self._tended = -1  # The revision at which there was last nothing to do.

    # Views

    def text(self, transaction: Transaction, index: Index | None = None) -> TextView:
        """A declared FULLTEXT index, or the built-in one, as this transaction's snapshot and scope see it."""
        return self._view(text_definition(transaction.catalog, index), transaction)

    def vectors(self, transaction: Transaction, index: Index | None = None) -> VectorView:
        return self._view(vector_definition(transaction.catalog, index), transaction)

    def nodes(self, transaction: Transaction) -> View:
        return self._view(_definition(transaction.catalog, "nodes"), transaction)

    def attribute(self, transaction: Transaction, key: str, ids: np.ndarray) -> tuple[np.ndarray, Values]:
        """A property of these nodes, as codes, and the values that the codes stand for."""
        definition = _definition(transaction.catalog, "attribute", properties=(key,))
        if len(ids) <= _FEW_NODES or (
            len(ids) <= _SOME_NODES and not self._index(definition, transaction).revision
        ):
            values = Values()
            return values.encode(
                node.get(key) for node in transaction.snapshot.entities(Node.kind, ids)
            ), values
        view = self._view(definition, transaction)
        return view.codes_of(ids), view.values

    def _view(self, definition: Definition, transaction: Transaction) -> Any:
        return self._index(definition, transaction).view(transaction)

    def _index(self, definition: Definition, transaction: Transaction) -> DerivedIndex[Any]:
        self._used[definition] = monotonic()
        return self._indexes.get(definition) or self._open(definition, transaction.control)

    def _open(self, definition: Definition, control: Control) -> DerivedIndex[Any]:
        control.blocking()
        with self._opening:
            if definition not in self._indexes:
                empty = _FAMILIES[definition.family](definition, self._folder(definition))
                self._indexes[definition] = self._load(definition) or empty
                self._used[definition] = monotonic()
            return self._indexes[definition]

    def _load(self, definition: Definition) -> DerivedIndex[Any] | None:
        directory = self._folder(definition)
        self._stamps[definition] = None
        if not directory.exists():
            return None
        with checkpoint.hold(directory):
            seen = self._stamps[definition] = checkpoint.stamp(directory)
            saved = checkpoint.load(directory, self._identity(definition))
            if saved and saved["revision"] <= self.store.revision:  # Otherwise its history was not kept.
                return _FAMILIES[definition.family](definition, directory, saved)
        checkpoint.reject(directory, seen)
        return None

    def _folder(self, definition: Definition) -> Path:
        name = blake2b(pack(definition), digest_size=8).hexdigest()
        return self._directory / f"{definition.family}-{name}"

    def _identity(self, definition: Definition) -> bytes:
        return pack([self.store.id, definition])

    # Writes

    def before_commit(self, transaction: Transaction) -> None:
        embed_changes(transaction, self.models)

    # Upkeep

    def maintain(self) -> None:
        """Start the upkeep that is due, on a thread of its own: building a graph can take minutes."""
        idle = self._worker is None or not self._worker.is_alive()
        if (
            idle
            and self._background.stopped is None
            and (self._indexes or self._tended != self.store.revision)
        ):
            self._worker = Thread(target=self._work, name="pagebolt-search", daemon=True)
            self._worker.start()

    def _work(self) -> None:
        try:
            with suppress(Terminated):
                self.await_indexes(self._background)
        except Exception:
            log.exception("Upkeep of the search indexes failed, and will be tried again.")

    def in_use(self) -> bytes:
        """The open indexes, and whether each should have a graph, for another process's `await_indexes`."""
        return pack([(each.definition, _wants_graph(each)) for each in list(self._indexes.values())])

    def await_indexes(self, control: Control, in_use_elsewhere: Iterable[bytes] = ()) -> None:
        """Return once the declared indexes, and all others in use, are current and as quick as they get."""
        control.blocking()
        with self._turn_to_tend(control):
            latest = self.store.begin()
            declared = _declared_in(latest.catalog)
            wanted = [(each, each.family == "vector" and not latest.has_tenants()) for each in declared]
            for packed in in_use_elsewhere:
                listed = msgpack.unpackb(packed, use_list=False)
                wanted += [(Definition(*fields), graph) for fields, graph in listed]
            for definition, _ in wanted:
                self._open(definition, control)
            self._drop_unwanted(latest.catalog, declared)
            for index in list(self._indexes.values()):
                index = self._reloaded(index, control)
                index.catch_up(self.store, latest.revision, control)
                if isinstance(index, VectorIndex) and (index.definition, True) in wanted:
                    index.want_graphs(self.graph_threshold)
            for index in list(self._indexes.values()):
                index = self._renewed(index, control)
                index.tend(control)
                if index.unsaved >= max(_WORTH_SAVING, len(index.rows) // 3):
                    self._save(index)
            if self._indexes:
                self.store.node_cache.warm(self.store.snapshot(self.store.revision, control))
            self._tended = latest.revision

    @contextmanager
    def _turn_to_tend(self, control: Control) -> Iterator[None]:
        """Among threads and processes alike."""
        with FolderLock(self._directory.parent) as turn:
            while not turn.try_to_own():
                control.check()
                sleep(0.01)
            yield

    def _saved_elsewhere(self, index: DerivedIndex[Any]) -> bool:
        return checkpoint.stamp(index.directory) not in (None, self._stamps[index.definition])

    def _reloaded(self, index: DerivedIndex[Any], control: Control) -> DerivedIndex[Any]:
        if self._saved_elsewhere(index) and (fresh := self._load(index.definition)):
            return self._replace(index, fresh, control)
        return index

    def _renewed(self, index: DerivedIndex[Any], control: Control) -> DerivedIndex[Any]:
        """Once most rows died before the oldest revision, build afresh."""
        rows = index.rows
        enough = max(_WORTH_SAVING, len(rows) // 2)
        if len(rows) - rows.live < enough or (rows["died"] <= self.store.oldest).sum() < enough:
            return index
        fresh = self._replace(index, type(index)(index.definition, index.directory), control)
        self._save(fresh)
        return fresh

    def _replace(
        self, index: DerivedIndex[Any], fresh: DerivedIndex[Any], control: Control
    ) -> DerivedIndex[Any]:
        """The index stays in service until the fresh one is as good."""
        fresh.catch_up(self.store, self.store.revision, control)
        if isinstance(fresh, VectorIndex) and _wants_graph(index):
            fresh.want_graphs(self.graph_threshold)
        fresh.tend(control)
        self._indexes[index.definition] = fresh
        return fresh

    def _drop_unwanted(self, catalog: Catalog, declared: list[Definition]) -> None:
        current = {
            *declared,
            text_definition(catalog),
            vector_definition(catalog),
            _definition(catalog, "nodes"),
        }
        attributes = [
            definition
            for definition in list(self._indexes)
            if definition == _definition(catalog, "attribute", properties=definition.properties)
        ]
        attributes.sort(key=self._used.__getitem__, reverse=True)
        for definition in self._indexes.keys() - current - set(attributes[:_MAX_ATTRIBUTES]):
            if definition in attributes or monotonic() - self._used[definition] > _IDLE_SECONDS:
                with self._opening:
                    checkpoint.remove(self._indexes.pop(definition).directory)
        if self._tended < 0:  # What an earlier process left: half-written checkpoints, and dropped indexes.
            with self._opening:
                wanted = set(map(self._folder, current | self._indexes.keys()))
                for folder in set(self._directory.glob("*")) - wanted:
                    if folder.suffix or not folder.name.startswith("attribute"):
                        checkpoint.remove(folder)

    def _save(self, index: DerivedIndex[Any]) -> None:
        try:
            index.adopt(checkpoint.save(index.directory, self._identity(index.definition), index.saved()))
            self._stamps[index.definition] = checkpoint.stamp(index.directory)
        except OSError as error:
            log.warning("A search index could not be saved, so the next start will be slower: %s", error)

    def close(self) -> None:
        self._background.stop(Terminated("The database is closing."))
        if self._worker is not None:
            self._worker.join()
        with suppress(FileNotFoundError), FolderLock(self._directory.parent) as turn:
            for index in list(self._indexes.values()) if turn.try_to_own() else ():
                # Less than this is caught up sooner than it is saved.
                if index.unsaved > len(index.rows) // 50 and not self._saved_elsewhere(index):
                    self._save(index)
        self._indexes.clear()


def _wants_graph(index: DerivedIndex[Any]) -> bool:
    return isinstance(index, VectorIndex) and index.wants_graph
