"""Compares Pagebolt with real Neo4j on random queries: `PYTHONPATH=tests python -m oracle`."""

import argparse
import sys
import tempfile
from pathlib import Path

from oracle.cases import CASES_PER_GRAPH, generate
from oracle.comparison import NEO4J, compare, connect, pagebolt_databases

from support.neo4j_peer import Neo4jPeer


def main():
    parser = argparse.ArgumentParser(prog="python -m oracle", description=__doc__)
    parser.add_argument("--queries", type=int, default=20_000)
    parser.add_argument(
        "--seed", type=int, default=0, help=f"the first; each gives {CASES_PER_GRAPH} queries"
    )
    parser.add_argument("--graph", action="store_true", help="only print the graph of that seed")
    options = parser.parse_args()
    if options.graph:
        return print(generate(options.seed)[0].statement())
    seeds = range(options.seed, options.seed - (-options.queries // CASES_PER_GRAPH))
    with (
        tempfile.TemporaryDirectory() as folder,
        pagebolt_databases(Path(folder)) as subjects,
        Neo4jPeer(heap="2g") as peer,
        connect(NEO4J, peer) as reference,
    ):
        report = compare(reference, subjects, seeds)
    print(report)
    return bool(report.differences)


sys.exit(main())
