"""Runs the same cases on a reference database and on others, and says where they part."""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from random import Random

from oracle.cases import Case, generate
from oracle.known import listed_subject
from oracle.outcomes import Outcome, connect
from oracle.reference import NEO4J

from support.server import Server

RESHUFFLES = 6
OTHER_PLANS = ("CYPHER eagerAnalyzer=ir", "CYPHER runtime=legacy", "CYPHER connectComponentsPlanner=greedy")


@dataclass
class Verdict:
    name: str
    case: Case
    database: str
    expected: Outcome
    actual: Outcome

    def __str__(self):
        case = self.case
        aspect, expected, actual = self.expected.difference(self.actual)
        return (
            f"{self.name}: seed {case.seed}, case {case.number} ({case.family}), {self.database}: {aspect}\n"
            f"  {case.text} {case.parameters or ''}\n"
            f"  expected {str(expected)[:600]}\n"
            f"  actual   {str(actual)[:600]}\n"
        )


def compare(reference, subjects, seeds):
    """A verdict for each case."""
    for seed in seeds:
        graph, cases = generate(seed)
        for database in (reference, *subjects):
            database.load(graph.statement())
        for case in cases:
            yield _judge(reference, subjects, graph, case)


def _judge(reference, subjects, graph, case):
    expected = reference.run(case)
    verdict = Verdict("same error" if expected.error else "same result", case, "all", expected, expected)
    for subject in subjects:
        # A second read may be answered from a cache.
        for _ in range(2 if subject.cached and not case.writes else 1):
            actual = subject.run(case)
            if expected.difference(actual):
                excuse = reference.name == NEO4J and _excuse(reference, graph, case, expected, actual)
                verdict = Verdict(excuse or "different", case, subject.name, expected, actual)
                if not excuse:
                    return verdict
    return verdict


def _excuse(neo4j, graph, case, expected, actual):
    if subject := listed_subject(neo4j, graph.statement(), case, expected, actual):
        return f"listed ({subject})"
    return "undefined" if _gives_with_another_plan(neo4j, graph, case, actual) else None


def _gives_with_another_plan(neo4j, graph, case, outcome):
    """Whether Neo4j too has this outcome, if it plans otherwise or the graph is created in another order."""
    if case.family in ("edge", "damaged"):
        return False
    replanned = (replace(case, text=f"{options} {case.text}") for options in OTHER_PLANS)
    if not all(outcome.difference(neo4j.run(variant)) for variant in replanned):
        return True
    try:
        for attempt in range(RESHUFFLES):
            neo4j.load(graph.statement(Random(attempt)))
            if not outcome.difference(neo4j.run(case)):
                return True
        return False
    finally:
        neo4j.load(graph.statement())


@contextmanager
def pagebolt_databases(folder):
    """One with neither indexes nor caches, then one with both that works on columns wherever it can."""
    # Each write has the graph loaded anew, and scans would step over an hour's worth of deleted ones.
    options = {"auth": None, "history_seconds": 5}
    with ExitStack() as stack:
        plain = stack.enter_context(Server(folder / "plain", plan_cache=0, result_cache=0, **options))
        tuned = stack.enter_context(Server(folder / "tuned", columnar_rows=0, **options))
        yield (
            stack.enter_context(connect("Pagebolt without indexes or caches", plain)),
            stack.enter_context(
                connect("Pagebolt with indexes and caches", tuned, indexed=True, cached=True)
            ),
        )
