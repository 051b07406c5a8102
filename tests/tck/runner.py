"""Carries out a scenario's steps on a session of the official driver."""

import re
from collections import Counter

from neo4j.exceptions import Neo4jError
from tck.notation import canonical, parse

CONTENTS = "MATCH (x) RETURN x UNION ALL MATCH ()-[x]->() RETURN x"


class Runner:
    def __init__(self, session, graphs):
        self.session = session
        self.graphs = graphs
        self.empty = False

    def run(self, steps):
        """Raises AssertionError at the first step that does not hold."""
        if not self.empty:
            self.session.run("MATCH (n) DETACH DELETE n").consume()
        self.empty, self.parameters = True, {}
        for step in steps:
            self._carry_out(step)

    def _carry_out(self, step):
        text = step.text
        if text in ("any graph", "an empty graph"):
            pass
        elif named := re.fullmatch(r"the (\S+) graph", text):
            self._prepare((self.graphs / named[1] / f"{named[1]}.cypher").read_text())
        elif text == "having executed:":
            self._prepare(step.query)
        elif text == "parameters are:":
            self.parameters = {name: parse(value) for name, value in step.table}
        elif text == "executing query:":
            self._execute_and_observe(step.query)
        elif text == "executing control query:":
            self._execute(step.query)
        elif text.startswith("the result should be"):
            self._check_rows(step.table, "in order" in text, "ignoring element order" in text)
        elif text in ("no side effects", "the side effects should be:"):
            self._check_effects({name: int(count) for name, count in step.table})
        elif raised := re.match(r"an? (\w+) should be raised", text):
            assert self.error, f"expected {raised[1]}, got rows {self.rows}"
            assert self.error.code.endswith(f".{raised[1]}"), f"expected {raised[1]}, got {self._failure()}"
            self._check_effects({})
        else:
            raise ValueError(f"Unknown step: {text}")

    def _prepare(self, query):
        self.empty = False
        self._execute(query)
        assert not self.error, f"setting up with {query}: {self._failure()}"

    def _execute(self, query):
        self.error = None
        try:
            result = self.session.run(query, self.parameters)
            self.columns, self.rows = list(result.keys()), result.values()
        except Neo4jError as error:
            self.error = error

    def _execute_and_observe(self, query):
        before = set() if self.empty else self._facts()
        self.empty = False
        self._execute(query)
        after = self._facts()
        self.empty = not after
        self.effects = Counter(f"+{fact[0]}" for fact in after - before)
        self.effects.update(f"-{fact[0]}" for fact in before - after)

    def _facts(self):
        """All that the TCK counts when it measures side effects."""
        facts = set()
        for (entity,) in self.session.run(CONTENTS):
            kind = "relationships" if hasattr(entity, "type") else "nodes"
            facts.add((kind, entity.element_id))
            facts.update(("labels", label) for label in getattr(entity, "labels", ()))
            facts.update(
                ("properties", kind, entity.element_id, key, canonical(value))
                for key, value in entity.items()
            )
        return facts

    def _check_rows(self, table, ordered, sort_lists):
        assert not self.error, f"expected rows {table[1:]}, got {self._failure()}"
        if table:
            assert self.columns == table[0], f"expected columns {table[0]}, got {self.columns}"
        arrange = list if ordered else sorted
        expected = arrange([canonical(parse(cell), sort_lists) for cell in row] for row in table[1:])
        actual = arrange([canonical(value, sort_lists) for value in row] for row in self.rows)
        assert actual == expected, f"expected rows {expected}, got {actual}"

    def _check_effects(self, expected):
        assert self.effects == Counter(expected), f"expected effects {expected}, got {dict(self.effects)}"

    def _failure(self):
        return f"{self.error.code}: {self.error.message.splitlines()[0]}"
