"""The open databases. Each is opened on first use, in a folder named by its permanent id.

Several processes may have a database open. Each then shares a lock on its store, so that none deletes it
beneath another. They make and delete stores one at a time, under a lock on the folder that holds them all.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from threading import Lock

from ...bolt.packer import pack_node
from ...search import Search
from ...search.models import Models
from ...storage import Transaction
from ...storage.locks import FolderLock
from ...values.control import Control
from ...values.errors import DatabaseNotFound
from .. import roster
from ..accounts import records
from ..accounts.records import SYSTEM
from ..settings import MEBIBYTE, Settings
from .errors import BookmarkNotReached, InvalidBookmark
from .peers import Peers


class Database:
    def __init__(self, id: str, folder: Path, settings: Settings, models: Models, peers: Peers) -> None:
        self.id = id
        self.store = peers.open_store(
            id,
            folder / "store",
            history_seconds=settings.history_seconds,
            wire=None if id == SYSTEM else pack_node,
            max_writes=settings.max_writes,
            max_write_bytes=settings.max_write_bytes,
            column_bytes=settings.column_cache * MEBIBYTE,
        )
        self.search = Search(self.store, folder / "search", models, settings.graph_threshold)
        self.turns = peers.turns(id)
        self._in_use = FolderLock(folder / "store").share()
        self._bookmark_prefix = f"pagebolt:{id}"

    def commit(self, transaction: Transaction) -> int:
        if transaction.changed:
            self.search.before_commit(transaction)
        return transaction.commit()

    def bookmark(self, revision: int) -> str:
        return f"{self._bookmark_prefix}:{revision}"

    def await_bookmarks(self, bookmarks: Sequence[str], control: Control) -> None:
        """A commit is visible before its bookmark is sent. Only a read's can be ahead, of another server."""
        for bookmark in bookmarks:
            prefix, _, number = bookmark.rpartition(":")
            if not (prefix.startswith("pagebolt:") and number.isdecimal() and len(number) < 20):
                raise InvalidBookmark("A bookmark was not issued by Pagebolt.")
            if prefix == self._bookmark_prefix and int(number) > self.store.revision:
                self.store.catch_up(control)
                if int(number) > self.store.revision:
                    raise BookmarkNotReached(
                        "A bookmark names a revision that this database has not reached."
                    )

    def close(self) -> None:
        self.search.close()
        self.store.close()
        self._in_use.close()


class Databases:
    def __init__(self, folder: Path, settings: Settings, models: Models, peers: Peers) -> None:
        self._folder = folder
        self._settings = settings
        self._models = models
        self._peers = peers
        self._locks: dict[str, Lock] = {}  # For opening, retiring and deleting each.
        self._open: dict[str, Database] = {}
        self._retired: dict[str, Database | None] = {}
        self._borrowers: dict[Control, str] = {}
        self.system = self.get(SYSTEM, Control())

    def get(self, id: str, control: Control) -> Database:
        """For a transaction, which is known to the engine and so keeps it from being closed."""
        if database := self._open.get(id):
            return database
        control.blocking()
        with self._lock(id):
            if id not in self._open:
                with FolderLock(self._folder).own() as folders:
                    # Another process may have deleted it, and then it must not get a new folder.
                    if id in self._retired or not (id == SYSTEM or id in self._listed()):
                        raise DatabaseNotFound("The database has been dropped.")
                    self._open[id] = self._load(id, folders)
            return self._open[id]

    @contextmanager
    def borrowed(self, id: str, control: Control) -> Iterator[Database]:
        """For other work. If the database is dropped meanwhile, that work is stopped."""
        self._borrowers[control] = id
        try:
            yield self.get(id, control)
        finally:
            del self._borrowers[control]

    def borrowers(self, id: str) -> list[Control]:
        return [control for control, borrowed in self._borrowers.copy().items() if borrowed == id]

    def all_open(self) -> list[Database]:
        return list(self._open.values())

    def unlisted(self) -> set[str]:
        """Those that are not closed, though `system` no longer lists them."""
        held = {id for id, database in (self._open | self._retired).items() if database} - {SYSTEM}
        return held and held - self._listed()

    def retire(self, id: str) -> Database | None:
        """Hand a dropped database to nobody from now on. Gives it, unless it has no files."""
        with self._lock(id), FolderLock(self._folder).own() as folders:
            if id not in self._retired:
                self._retired[id] = None  # Stays so if it cannot be opened: it can still be deleted.
                if id in self._open or (self._folder / id).exists():
                    self._retired[id] = self._open.pop(id, None) or self._load(id, folders)
            return self._retired[id]

    def destroy(self, id: str) -> bool:
        """Close a retired database, which nothing here may be using. The last to do so deletes its files."""
        if database := self._retired[id]:
            self._retired[id] = None
            database.close()
        folder = self._folder / id
        with self._lock(id), FolderLock(self._folder).own():
            if (folder / "store").exists():
                with FolderLock(folder / "store") as users:
                    if not users.try_to_own():
                        return False
            roster.strike_off(folder)
            if folder.exists():
                shutil.rmtree(folder)
        return True

    def _lock(self, id: str) -> Lock:
        return self._locks.setdefault(id, Lock())

    def _listed(self) -> set[str]:
        return {each.id for each in records.Records(self.system.store.begin()).all(records.Database)}

    def _load(self, id: str, folders: FolderLock) -> Database:
        folder = self._folder / id
        roster.require_not_lost(folder)
        with ExitStack() as opening, ExitStack() as opened:
            if folder in roster.entered(self._folder):
                # Opening waits for another process's commit, which must not hold up other databases.
                opening.enter_context(FolderLock(folder / "store").share())
                folders.release()
            database = Database(id, folder, self._settings, self._models, self._peers)
            opened.enter_context(closing(database))
            roster.enter(folder)
            opened.pop_all()
        return database

    def close(self) -> None:
        for database in (*self._open.values(), *self._retired.values()):
            if database is not None:
                database.close()
