"""The open databases. Each is opened on first use, in a folder named by its permanent id."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Lock

from ...bolt.packer import pack_node
from ...search import Search
from ...search.models import Models
from ...storage import Store, Transaction
from ...values.control import Control
from ...values.errors import DatabaseNotFound
from .. import roster
from ..accounts.records import SYSTEM
from ..settings import MEBIBYTE, Settings
from .errors import BookmarkNotReached, InvalidBookmark
from .turns import Turns


class Database:
    def __init__(self, id: str, folder: Path, settings: Settings, models: Models) -> None:
        self.id = id
        self.store = Store(
            folder / "store",
            history_seconds=settings.history_seconds,
            wire=None if id == SYSTEM else pack_node,
            max_writes=settings.max_writes,
            max_write_bytes=settings.max_write_bytes,
            column_bytes=settings.column_cache * MEBIBYTE,
        )
        self.search = Search(self.store, folder / "search", models, settings.graph_threshold)
        self.turns = Turns()
        self._bookmark_prefix = f"pagebolt:{id}"

    def commit(self, transaction: Transaction) -> int:
        if transaction.changed:
            self.search.before_commit(transaction)
        return transaction.commit()

    def bookmark(self, revision: int) -> str:
        return f"{self._bookmark_prefix}:{revision}"

    def check_bookmarks(self, bookmarks: Sequence[str], revision: int) -> None:
        """A commit is visible before its bookmark is sent, so there is never anything to wait for."""
        for bookmark in bookmarks:
            prefix, _, number = bookmark.rpartition(":")
            if not (prefix.startswith("pagebolt:") and number.isdecimal() and len(number) < 20):
                raise InvalidBookmark("A bookmark was not issued by Pagebolt.")
            if prefix == self._bookmark_prefix and int(number) > revision:
                raise BookmarkNotReached("A bookmark names a revision that this database has not reached.")

    def close(self) -> None:
        self.search.close()
        self.store.close()


class Databases:
    def __init__(self, folder: Path, settings: Settings, models: Models) -> None:
        self._folder = folder
        self._settings = settings
        self._models = models
        self._lock = Lock()
        self._open: dict[str, Database] = {}
        self._retired: dict[str, Database | None] = {}
        self.system = self.get(SYSTEM, Control())

    def get(self, id: str, control: Control) -> Database:
        if database := self._open.get(id):
            return database
        control.blocking()
        with self._lock:
            if id in self._retired:
                raise DatabaseNotFound("The database has been dropped.")
            if id not in self._open:
                self._open[id] = self._load(id)
            return self._open[id]

    def _load(self, id: str) -> Database:
        folder = self._folder / id
        roster.require_not_lost(folder)
        with ExitStack() as opened:
            database = opened.enter_context(closing(Database(id, folder, self._settings, self._models)))
            roster.enter(folder)
            opened.pop_all()
        return database

    def all_open(self) -> list[Database]:
        return list(self._open.values())

    def retire(self, id: str) -> Database | None:
        """Hand a dropped database to nobody from now on. Gives it, unless it has no files."""
        with self._lock:
            if id not in self._retired:
                self._retired[id] = None  # Stays so if it cannot be opened: it can still be deleted.
                if (self._folder / id).exists():
                    self._retired[id] = self._open.pop(id, None) or self._load(id)
            return self._retired[id]

    def destroy(self, id: str) -> None:
        """Close a retired database, which nothing may be using, and delete its files."""
        if database := self._retired[id]:
            self._retired[id] = None
            database.close()
        roster.strike_off(self._folder / id)
        if (self._folder / id).exists():
            shutil.rmtree(self._folder / id)

    def close(self) -> None:
        for database in (*self._open.values(), *self._retired.values()):
            if database is not None:
                database.close()
