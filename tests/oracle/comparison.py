"""Runs the same cases on a reference database and on others, and reports where they part."""

from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from random import Random

from oracle.cases import Case, generate
from oracle.known import listed_subject
from oracle.outcomes import Database

from support.server import Server
from support.temporals import exact_temporals

NEO4J = "Neo4j"
RESHUFFLES = 6
OTHER_PLANS = ("CYPHER eagerAnalyzer=ir", "CYPHER runtime=legacy", "CYPHER connectComponentsPlanner=greedy")


@dataclass
class Difference:
    case: Case
    database: str
    aspect: str
    expected: object
    actual: object

    def __str__(self):
        case = self.case
        return (
            f"seed {case.seed}, case {case.number} ({case.family}) on {self.database}: {self.aspect}\n"
            f"  {case.text} {case.parameters or ''}\n"
            f"  expected {str(self.expected)[:600]}\n"
            f"  actual   {str(self.actual)[:600]}"
        )


@dataclass
class Report:
    tally: Counter = field(default_factory=Counter)
    differences: list[Difference] = field(default_factory=list)

    def __str__(self):
        shortest_first = sorted(self.differences, key=lambda difference: len(difference.case.text))
        tally = ", ".join(f"{count} {verdict}" for verdict, count in sorted(self.tally.items()))
        return "\n\n".join([*map(str, shortest_first), f"{self.tally.total()} queries: {tally}"])


def compare(reference, subjects, seeds):
    report = Report()
    for seed in seeds:
        graph, cases = generate(seed)
        for database in (reference, *subjects):
            database.load(graph.statement())
        for case in cases:
            report.tally[_judge(reference, subjects, graph, case, report)] += 1
    return report


def _judge(reference, subjects, graph, case, report):
    expected = reference.run(case)
    verdict = "same error" if expected.error else "same result"
    for subject in subjects:
        # A second read may be answered from a cache.
        for _ in range(2 if subject.cached and not case.writes else 1):
            actual = subject.run(case)
            if not (found := expected.difference(actual)):
                continue
            difference = Difference(case, subject.name, *found)
            if reference.name == NEO4J and (listed := listed_subject(difference)):
                verdict = f"listed ({listed})"
            elif _gives_with_another_plan(reference, graph, case, actual):
                verdict = "undefined"
            else:
                report.differences.append(difference)
                return "different"
    return verdict


def _gives_with_another_plan(database, graph, case, outcome):
    """Whether Neo4j too has this outcome, if it plans otherwise or the graph is created in another order."""
    if database.name != NEO4J or case.family in ("edge", "damaged"):
        return False
    replanned = (replace(case, text=f"{options} {case.text}") for options in OTHER_PLANS)
    if not all(outcome.difference(database.run(variant)) for variant in replanned):
        return True
    try:
        for attempt in range(RESHUFFLES):
            database.load(graph.statement(Random(attempt)))
            if not outcome.difference(database.run(case)):
                return True
        return False
    finally:
        database.load(graph.statement())


@contextmanager
def connect(name, server, *, indexed=False, cached=False):
    with (
        exact_temporals(),
        server.driver(notifications_min_severity="OFF") as driver,
        driver.session(database="neo4j") as session,
    ):
        yield Database(name, session, indexed, cached)


@contextmanager
def pagebolt_databases(folder):
    """One with neither indexes nor caches, then one with both."""
    with ExitStack() as stack:
        plain = stack.enter_context(Server(folder / "plain", auth=None, plan_cache=0, result_cache=0))
        tuned = stack.enter_context(Server(folder / "tuned", auth=None))
        yield (
            stack.enter_context(connect("Pagebolt without indexes or caches", plain)),
            stack.enter_context(
                connect("Pagebolt with indexes and caches", tuned, indexed=True, cached=True)
            ),
        )
