"""The searches and look-ups of `queries`, mixed, from 32 clients of the Go driver at once."""

import json
import subprocess
from itertools import chain
from pathlib import Path

from ..application import READS, both_servers, parameters
from ..corpora import CACHE, QUERIES, wordnet
from ..measure import Options, duration, print_table, ratio

CLIENTS = 32
WARM_UP_SECONDS = 30
SECONDS = 15


def run(options: Options) -> None:
    program = CACHE / "clients"
    subprocess.run(["go", "build", "-o", program, "."], cwd=Path(__file__).parents[1] / "clients", check=True)
    corpus = wordnet(options.scale)
    kinds = [
        [{"statement": statement, **each} for each in parameters(statement, corpus, QUERIES)]
        for statement in READS.values()
    ]
    job = {"clients": CLIENTS, "seconds": options.scaled(SECONDS), "calls": list(chain(*zip(*kinds)))}
    reports = []
    with both_servers(corpus, options) as engines:
        for engine in engines:
            target = {"uri": engine.uri, "auth": engine.auth, "warmUp": options.scaled(WARM_UP_SECONDS)}
            reports.append(
                json.loads(subprocess.check_output(program, input=json.dumps(job | target), text=True))
            )
    ours, theirs = ([report[name] for name in ("throughput", "median", "p99")] for report in reports)
    print_table(
        f"{CLIENTS} clients, equal shares of {len(READS)} statements, {len(corpus):,} documents",
        ["", "Pagebolt", "Neo4j", "Our advantage"],
        [
            ["Statements a second", f"{ours[0]:,.0f}", f"{theirs[0]:,.0f}", ratio(ours[0] / theirs[0])],
            ["Median", duration(ours[1]), duration(theirs[1]), ratio(theirs[1] / ours[1])],
            ["99th percentile", duration(ours[2]), duration(theirs[2]), ratio(theirs[2] / ours[2])],
        ],
    )
