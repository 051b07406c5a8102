"""Runs a case on one database, and puts what happened in a form that any two servers can be compared by."""

from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from zlib import crc32

import neo4j
from neo4j import graph as entities
from neo4j.spatial import Point
from oracle.graphs import CONSTRAINT, INDEXES

from support.temporals import exact_temporals

TIMEOUT_SECONDS = 60

# The last branches read through indexes, where there are any, to see that a write kept them true.
CONTENTS = """
    MATCH (x) RETURN 'node' AS source, x
    UNION ALL MATCH ()-[x]->() RETURN 'relationship' AS source, x
    UNION ALL MATCH (x:A) WHERE x.i > -1000 RETURN 'A.i' AS source, x
    UNION ALL MATCH (x:B) WHERE x.s STARTS WITH '' RETURN 'B.s' AS source, x
    UNION ALL MATCH ()-[x:R]->() WHERE x.m IS NOT NULL RETURN 'R.m' AS source, x
"""
COUNTERS = (
    *("nodes_created", "nodes_deleted", "relationships_created", "relationships_deleted"),
    *("properties_set", "labels_added", "labels_removed"),
)


@dataclass
class Outcome:
    error: str | None = None
    columns: tuple = ()
    rows: tuple = ()
    counters: tuple = ()
    graph: tuple = ()
    message: str = ""

    def difference(self, other):
        """The first thing in which the two differ, and how; None if they agree."""
        if self.error != other.error:
            return "error", self._gist(), other._gist()
        for aspect in ("columns", "rows", "counters", "graph"):
            mine, theirs = getattr(self, aspect), getattr(other, aspect)
            if mine != theirs:
                if Counter(mine) == Counter(theirs):
                    return f"order of {aspect}", mine, theirs
                return aspect, *(
                    list((Counter(a) - Counter(b)).elements()) for a, b in ((mine, theirs), (theirs, mine))
                )
        return None

    def _gist(self):
        return f"{self.error}: {self.message}" if self.error else self.rows


class Database:
    """An empty database to run cases on. Each case finds the graph as it was loaded."""

    def __init__(self, name, session, indexed, cached):
        self.name = name
        self.session = session
        self.cached = cached
        self._wanted = self._held = None  # Statements that create a graph.
        for statement in (CONSTRAINT, *(INDEXES if indexed else ())):
            session.run(statement).consume()

    def load(self, statement):
        self._wanted = statement

    def run(self, case):
        if self._held != self._wanted:
            self.session.run("MATCH (n) DETACH DELETE n").consume()
            self.session.run(self._wanted).consume()
            self._held = self._wanted
        try:
            result = self.session.run(neo4j.Query(case.text, timeout=TIMEOUT_SECONDS), case.parameters)
            columns, records = tuple(result.keys()), list(result)
            counters = result.consume().counters
        except neo4j.exceptions.Neo4jError as error:
            outcome = Outcome(error.code, message=error.message.partition("\n")[0])
        else:
            rows = [_row(record, case) for record in records]
            counts = tuple(f"{name}={count}" for name in COUNTERS if (count := getattr(counters, name)))
            outcome = Outcome(None, columns, tuple(rows if case.ordered else sorted(rows)), counts)
        if case.writes:
            contents = self._contents(case)
            # Which batches commit before one fails depends on the order of the rows.
            outcome.graph = () if outcome.error and case.family == "batched" else contents
            self._held = None
        return outcome

    def _contents(self, case):
        """A line for each element. Ids differ between servers, so a node is known by its surroundings."""
        records = self.session.run(CONTENTS).values()
        relationships = [element for source, element in records if source == "relationship"]
        marks = {node: _text(node, case) for source, node in records if source == "node"}
        for _ in range(2):
            around = {node: [] for node in marks}
            for relationship in relationships:
                start, end = relationship.nodes
                around[start].append(f"{_text(relationship, case)}->{marks[end]}")
                around[end].append(f"{_text(relationship, case)}<-{marks[start]}")
            marks = {node: crc32(repr((marks[node], sorted(around[node]))).encode()) for node in marks}
        shape = f"shape {crc32(repr(sorted(marks.values())).encode())}"
        return (*sorted(f"{source} {_text(element, case)}" for source, element in records), shape)


@contextmanager
def connect(name, server, *, indexed=False, cached=False):
    with (
        exact_temporals(),
        server.driver(notifications_min_severity="OFF") as driver,
        driver.session(database="neo4j") as session,
    ):
        yield Database(name, session, indexed, cached)


def _row(record, case):
    return " | ".join(
        str(sorted(_text(item, case) for item in value))
        if name.startswith("bag") and value
        else _text(value, case)
        for name, value in record.items()
    )


def _text(value, case):
    match value:
        case float() if case.merges_numbers and value.is_integer():
            return repr(int(value))
        case float():
            return repr(float(f"{value:.13g}"))  # Maths libraries may differ in the last digits.
        case Point():
            return f"point({value.srid}, {_text(list(value), case)})"
        case list():
            return f"[{', '.join(_text(item, case) for item in value)}]"
        case dict():
            return f"{{{', '.join(f'{key}: {_text(value[key], case)}' for key in sorted(value))}}}"
        case entities.Node():
            return f"({''.join(f':{label}' for label in sorted(value.labels))} {_text(dict(value), case)})"
        case entities.Relationship():
            return f"[:{value.type} {_text(dict(value), case)}]"
        case entities.Path():
            text = _text(value.start_node, case)
            for relationship, node in zip(value.relationships, value.nodes[1:]):
                arrow = "-{}->" if relationship.end_node == node else "<-{}-"
                text += arrow.format(_text(relationship, case)) + _text(node, case)
            return text
    return repr(value)
