"""Real Neo4j as the reference. Its outcomes are kept under .cache/, so a second run costs only our side."""

import json
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from dataclasses import astuple
from hashlib import sha256
from pathlib import Path

from oracle import outcomes
from oracle.outcomes import Outcome, connect
from propcache.api import cached_property

from support.neo4j_peer import CACHE, VERSION, Neo4jPeer

NEO4J = "Neo4j"

# That module decides how an outcome is written down, so those of another version of it cannot be compared.
NOTATION = sha256(Path(outcomes.__file__).read_bytes()).hexdigest()[:8]
RECORDS = CACHE / f"outcomes-{VERSION}-{NOTATION}.sqlite"

# The graph is always changing, and each change would have the statements that load and read it planned anew.
SETTINGS = {"dbms.cypher.min_replan_interval": "24h", "db.tx_log.preallocate": "false"}


class Reference:
    """Stands for a `Database`. Neo4j is started only when a case is met that it has never answered."""

    name = NEO4J

    def __init__(self, records, stack, peer_options):
        self._records = records
        self._stack = stack
        self._peer_options = peer_options
        records.execute("PRAGMA journal_mode = wal")
        records.execute("PRAGMA synchronous = normal")
        records.execute("CREATE TABLE IF NOT EXISTS outcomes (question PRIMARY KEY, outcome)")

    def load(self, statement):
        self._statement = statement

    def run(self, case):
        graph = "" if case.family == "edge" else self._statement
        question = graph, case.text, case.parameters, case.ordered, case.merges_numbers
        key = sha256(repr(question).encode()).digest()
        if found := self._records.execute(
            "SELECT outcome FROM outcomes WHERE question = ?", [key]
        ).fetchone():
            return Outcome(*(tuple(each) if type(each) is list else each for each in json.loads(found[0])))
        self._database.load(self._statement)
        outcome = self._database.run(case)
        if "TimedOut" not in (outcome.error or ""):
            self._records.execute("REPLACE INTO outcomes VALUES (?, ?)", [key, json.dumps(astuple(outcome))])
        return outcome

    @cached_property
    def _database(self):
        peer = self._stack.enter_context(Neo4jPeer(settings=SETTINGS, **self._peer_options))
        return self._stack.enter_context(connect(NEO4J, peer))


@contextmanager
def neo4j_reference(**peer_options):
    CACHE.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(RECORDS, timeout=60, isolation_level=None)) as records, ExitStack() as stack:
        yield Reference(records, stack, peer_options)
