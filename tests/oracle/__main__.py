"""Compares Pagebolt with real Neo4j on random queries: `PYTHONPATH=tests python -m oracle`."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from oracle.cases import CASES_PER_GRAPH, generate
from oracle.comparison import compare, pagebolt_databases
from oracle.reference import neo4j_reference


def main():
    parser = argparse.ArgumentParser(prog="python -m oracle", description=__doc__)
    parser.add_argument("--queries", type=int, default=20_000)
    parser.add_argument(
        "--seed", type=int, default=0, help=f"the first; each gives {CASES_PER_GRAPH} queries"
    )
    parser.add_argument("--excused", action="store_true", help="print listed and undefined differences too")
    parser.add_argument("--graph", action="store_true", help="only print the graph of that seed")
    options = parser.parse_args()
    if options.graph:
        return print(generate(options.seed)[0].statement())
    seeds = range(options.seed, options.seed - (-options.queries // CASES_PER_GRAPH))
    tally = Counter()
    with (
        tempfile.TemporaryDirectory() as folder,
        pagebolt_databases(Path(folder)) as subjects,
        neo4j_reference(heap="2g") as reference,
    ):
        for verdict in compare(reference, subjects, seeds):
            tally[verdict.name] += 1
            if verdict.name == "different" or (options.excused and not verdict.name.startswith("same")):
                print(verdict, flush=True)
            if tally.total() % 500 == 0:
                print(f"{tally.total():,} compared", file=sys.stderr)
    for name, count in tally.most_common():
        print(f"{count:7,} {name}")
    return "different" in tally


sys.exit(main())
