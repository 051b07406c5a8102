"""A whole graph as a sequence of *items*, which a dump holds one to a line.

    {"pagebolt_dump": 1}
    {"settings": {...}}
    {"schema": "CREATE CONSTRAINT ..."}
    {"node": ID, "labels": [...], "properties": {...}}
    {"relationship": TYPE, "start": ID, "end": ID, "properties": {...}}
    {"end": {"nodes": N, "relationships": N}}

Copying from a server and restoring a dump differ only in where the items come from.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

from ..connections import Connection, Refused, quoted
from .batches import batched, write_apart
from .files import File
from .ledger import Ledger
from .report import BadInput, Place, Report

Item = dict[str, Any]

_FIRST = {"pagebolt_dump": 1}
_END_BYTES = 256
_KINDS = ("node", "relationship", "schema", "settings", "end", "pagebolt_dump")
_SCHEMA_COMMAND = re.compile(r"CREATE (?:[A-Z]+ )?(INDEX|CONSTRAINT) `(?:[^`]|``)*` FOR ")
_NO_SETTINGS = "Neo.ClientError.Procedure.ProcedureNotFound"  # The source is a Neo4j.

# One statement, so that it reads one snapshot.
_ENTITIES = """
    MATCH (n) RETURN {node: id(n), labels: labels(n), properties: properties(n)} AS item
    UNION ALL
    MATCH (a)-[r]->(b)
    RETURN {relationship: type(r), start: id(a), end: id(b), properties: properties(r)} AS item
"""
# Every database has its lookup indexes, and a constraint brings its own index.
_SCHEMA = (
    "SHOW CONSTRAINTS YIELD createStatement",
    "SHOW INDEXES YIELD type, owningConstraint, createStatement "
    "WHERE type <> 'LOOKUP' AND owningConstraint IS NULL RETURN createStatement",
)


def database_id(connection: Connection) -> str:
    return connection.value("CALL db.info() YIELD id")


def count_entities(source: Connection) -> int:
    return source.value("MATCH (n) RETURN count(n)") + source.value("MATCH ()-[r]->() RETURN count(r)")


def read_graph(source: Connection, advance: Callable[[int], None]) -> Iterator[Item]:
    yield _FIRST
    try:
        yield {"settings": source.record("CALL db.configure()")}
    except Refused as error:
        if error.code != _NO_SETTINGS and not error.forbidden:
            raise
    for query in _SCHEMA:
        yield from ({"schema": statement} for (statement,) in source.run(query))
    counts = Counter(nodes=0, relationships=0)
    with source.stream(_ENTITIES, {}) as rows:
        for (item,) in rows.values:
            counts["nodes" if "node" in item else "relationships"] += 1
            advance(1)
            yield item
    yield {"end": dict(counts)}


def is_dump(file: File) -> bool:
    with file.path.open("rb") as start:
        return b'{"pagebolt_dump":' in start.read(32)


def check_dump(file: File) -> None:
    """Before anything is deleted to make room for it."""
    with file.path.open("rb") as dump:
        if not re.search(rb": ?1}", dump.readline()):
            raise BadInput(f"{file.path} is of a newer format than this release reads.")
        dump.seek(max(0, file.size - _END_BYTES))
        if not re.search(rb'\n{"end": ?{[^{}]*}}\s*\Z', dump.read()):
            raise BadInput(f"{file.path} is cut short: its last line is missing.")


class GraphWriter:
    """Nodes need not have keys, so a graph can only go into an empty database: it could not be merged."""

    def __init__(self, connection: Connection, report: Report) -> None:
        self._connection = connection
        self._report = report

    def make_room(self, replace: bool) -> None:
        connection = self._connection
        if not replace:
            if nodes := connection.value("MATCH (n) RETURN count(n)"):
                raise BadInput(
                    f"A whole graph needs an empty database, and this one has {nodes:,} nodes. "
                    "Choose another --database, or delete what is there with --replace."
                )
            return
        for things, match in (("Relationships", "()-[x]->()"), ("Nodes", "(x)")):
            changes = connection.write(f"MATCH {match} CALL (x) {{ DELETE x }} IN TRANSACTIONS")
            self._report.count(things, "removed", sum(changes.values()))
        for (name,) in connection.run("SHOW CONSTRAINTS YIELD name"):
            connection.run(f"DROP CONSTRAINT {quoted(name)}")
            self._report.count("Constraints", "removed")
        for (name,) in connection.run("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name"):
            connection.run(f"DROP INDEX {quoted(name)}")
            self._report.count("Indexes", "removed")

    def write(self, items: Iterable[tuple[Place, Item]]) -> None:
        embedding: list[tuple[Place, Item]] = []
        with closing(Ledger()) as self._element_ids:
            for kind, run in groupby(items, lambda placed: _kind(placed[1])):
                for batch in batched(self._well_formed(run)):
                    if kind == "node":
                        write_apart(batch, self._create_nodes, self._report)
                    elif kind == "relationship":
                        write_apart(list(self._joined(batch)), self._create_relationships, self._report)
                    elif kind == "schema":
                        for place, item in batch:
                            self._define(place, item["schema"])
                    elif kind == "settings":
                        # Who may see a node is settled first. Embedding comes last, so that nothing is
                        # embedded on its way in, and a model that is missing here costs only that setting.
                        for place, item in batch:
                            settings = dict(item["settings"])
                            later = {key: settings.pop(key, None) for key in ("embedder", "embed_from")}
                            self._configure(place, settings | {"embed_from": None})
                            embedding.append((place, later))
        for place, settings in embedding:
            self._configure(place, settings)

    def _well_formed(self, items: Iterable[tuple[Place, Item]]) -> Iterator[tuple[Place, Item]]:
        for place, item in items:
            match item:
                case (
                    {"node": int(), "labels": list(), "properties": dict()}
                    | {"relationship": str(), "start": int(), "end": int(), "properties": dict()}
                    | {"schema": str()}
                    | {"settings": dict()}
                    | {"end": dict()}
                    | {"pagebolt_dump": 1}
                ):
                    yield place, item
                case _:
                    self._report.error(
                        place, "this is not a node, a relationship or anything else in a dump."
                    )

    def _create_nodes(self, nodes: list[Item]) -> None:
        created = self._connection.run(
            "UNWIND $nodes AS node CREATE (n:$(node.labels)) SET n = node.properties "
            "RETURN node.node, elementId(n)",
            nodes=nodes,
        )
        for old, new in created:
            self._element_ids.add(old, new)
        self._report.count("Nodes", "created", len(created))

    def _joined(self, batch: list[tuple[Place, Item]]) -> Iterator[tuple[Place, Item]]:
        for place, item in batch:
            ends = {side: self._element_ids.get(item[side]) for side in ("start", "end")}
            if all(ends.values()):
                yield place, item | ends
            else:
                self._report.error(place, f"an end of this {item['relationship']} was not copied.")

    def _create_relationships(self, relationships: list[Item]) -> None:
        created = self._connection.value(
            "UNWIND $relationships AS each "
            "MATCH (a) WHERE elementId(a) = each.start MATCH (b) WHERE elementId(b) = each.end "
            "CREATE (a)-[r:$(each.relationship)]->(b) SET r = each.properties RETURN count(r)",
            relationships=relationships,
        )
        self._report.count("Relationships", "created", created)

    def _define(self, place: Place, statement: str) -> None:
        command = _SCHEMA_COMMAND.match(statement)
        if command is None:  # A dump is data: it does not get to run other statements.
            self._report.error(place, "this does not create an index or a constraint.")
        elif self._attempt(place, statement, {}):
            self._report.count("Indexes" if command[1] == "INDEX" else "Constraints", "created")

    def _configure(self, place: Place, settings: dict[str, Any]) -> None:
        self._attempt(place, "CALL db.configure($settings)", {"settings": settings})

    def _attempt(self, place: Place, statement: str, parameters: dict[str, Any]) -> bool:
        try:
            self._connection.run(statement, **parameters)
        except Refused as error:
            self._report.error(place, f"{statement}: {error}")
            return False
        return True


def _kind(item: Item) -> str | None:
    return next((kind for kind in _KINDS if kind in item), None)
