"""The database that an import writes to."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing
from typing import Any

import msgspec

from ...search.embedding import EMBEDDING
from ...storage import Settings
from ..connections import Connection, Refused, quoted
from .batches import batched
from .ledger import Ledger
from .report import BadInput, Place, Report

KEY = "_key"  # Identifies what has no key of its own.

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]

_EMBEDDED_AT_ONCE = 64


def key_prefix(*names: str | None) -> str:
    """The start of a `KEY`. No other names give a prefix that starts with it."""
    return msgspec.json.encode(names).decode()


class Target:
    def __init__(self, connection: Connection, report: Report) -> None:
        self.connection = connection
        self.report = report
        self._prepared: set[str] = set()
        try:
            self.settings = Settings(**connection.record("CALL db.configure()"))
        except Refused as error:
            if not error.forbidden:
                raise
            self.settings = Settings()  # Only admins may see them.

    def index(self, label: str, keys: Iterable[str], *, unique: bool = False) -> None:
        """Without it, finding each row's node would scan them all."""
        pattern, properties = f"(n:{quoted(label)})", ", ".join(f"n.{quoted(key)}" for key in keys)
        statement = (
            f"CREATE CONSTRAINT IF NOT EXISTS FOR {pattern} REQUIRE ({properties}) IS UNIQUE"
            if unique
            else f"CREATE INDEX IF NOT EXISTS FOR {pattern} ON ({properties})"
        )
        if statement in self._prepared:
            return
        self._prepared.add(statement)
        try:
            changes = self.connection.write(statement)
        except Refused as error:
            if not error.forbidden:
                raise
            self.report.note(Place(label), f"large imports are slow unless an architect has run: {statement}")
        else:
            if changes:
                self.report.count("Constraints" if unique else "Indexes", "created")

    def keep_from_search(self, keys: Sequence[str]) -> None:
        """The built-in text index reads every string, so a path or a hash would match a query."""
        already = self.settings.unsearched_properties or ()
        if added := [key for key in keys if key not in already]:
            try:
                self._configure(unsearched_properties=[*already, *added])
            except Refused as error:
                if not error.forbidden:
                    raise
                self.report.note(
                    Place("db.configure"),
                    f"{added} are searched unless an admin adds them to `unsearched_properties`.",
                )

    def in_use(self, label: str, prefixes: list[str]) -> list[str]:
        """Those that some node's key starts with."""
        query = (
            "UNWIND $prefixes AS prefix WITH prefix "
            f"WHERE EXISTS {{ MATCH (n:{quoted(label)}) WHERE n.{KEY} STARTS WITH prefix }} RETURN prefix"
        )
        return [prefix for (prefix,) in self.connection.run(query, prefixes=prefixes)]

    def absent(self, label: str, prefix: str, present: Ledger) -> Iterable[list[str]]:
        """Element ids, in batches, of the nodes whose key starts with `prefix` and is not in `present`."""
        query = f"MATCH (n:{quoted(label)}) WHERE n.{KEY} STARTS WITH $prefix RETURN n.{KEY}, elementId(n)"
        with closing(Ledger()) as stale:
            with self.connection.stream(query, {"prefix": prefix}) as rows:
                for key, element_id in rows.values:
                    if present.get(key) is None:
                        stale.add(element_id, element_id)
            yield from batched(stale.values())

    def choose_embedder(self, wanted: str | None) -> None:
        """Before anything is stored, so that a missing model costs no time."""
        if wanted is None and self.settings.embedder is None:
            offered = self.connection.embedders()
            if len(offered) != 1:
                raise BadInput(
                    f"Choose one of the server's embedders with --embedder: {', '.join(offered)}"
                    if offered
                    else "--embed needs a server that was started with --embedder MODEL."
                )
            wanted = offered[0]
        self._configure(embedder=wanted or self.settings.embedder)

    def embed(self, label: str, keys: Iterable[str], progress: Progress) -> None:
        """Have the database embed these properties from now on, and embed the nodes that lack a vector."""
        keys = list(dict.fromkeys([*(self.settings.embed_from or ()), *keys]))
        self._configure(embed_from=keys)
        lacking = (
            f"MATCH (n:{quoted(label)}) WHERE n.{EMBEDDING} IS NULL "
            "WITH n, [key IN $keys WHERE n[key] IS NOT NULL][0] AS key WHERE key IS NOT NULL "
            "RETURN elementId(n), key"
        )
        touch = "UNWIND $nodes AS each MATCH (n) WHERE elementId(n) = each[0] SET n[each[1]] = n[each[1]]"
        with closing(Ledger()) as nodes:
            total = 0
            with self.connection.stream(lacking, {"keys": keys}) as rows:
                for total, row in enumerate(rows.values, 1):
                    nodes.add(total, list(row))
            with progress("Embedding", total) as advance:
                for batch in batched(nodes.values(), _EMBEDDED_AT_ONCE):
                    self.connection.run(touch, nodes=batch)
                    self.report.count("Embeddings", "created", len(batch))
                    advance(len(batch))
        self.report.remarks.append(
            f"This database embeds {', '.join(keys)} with {self.settings.embedder}, "
            "which its server needs as an --embedder."
        )

    def _configure(self, **changes: Any) -> None:
        self.settings = Settings(**self.connection.record("CALL db.configure($changes)", changes=changes))
