"""What an import remembers of every row. It is a temporary SQLite file, so memory stays flat."""

import sqlite3
from collections.abc import Iterator
from typing import Any

from ...storage.records import pack, unpack


class Ledger:
    """A map, in the order of its additions."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("")
        self._file.execute("CREATE TABLE entries (key BLOB UNIQUE, value BLOB)")

    def add(self, key: Any, value: Any) -> Any:
        """Gives the key's earlier value, which it keeps, or None if the key is new."""
        added = self._file.execute("INSERT OR IGNORE INTO entries VALUES (?, ?)", (pack(key), pack(value)))
        return None if added.rowcount else self.get(key)

    def tally(self, key: Any) -> int:
        """How often the key has now been tallied."""
        count = (self.get(key) or 0) + 1
        self._file.execute("REPLACE INTO entries VALUES (?, ?)", (pack(key), pack(count)))
        return count

    def get(self, key: Any) -> Any:
        found = self._file.execute("SELECT value FROM entries WHERE key = ?", (pack(key),)).fetchone()
        return found and unpack(found[0])

    def values(self) -> Iterator[Any]:
        return (unpack(value) for (value,) in self._file.execute("SELECT value FROM entries ORDER BY rowid"))

    def close(self) -> None:
        self._file.close()
