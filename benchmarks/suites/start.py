"""Time from launch to the first answer, and memory when idle, on an empty database against Neo4j."""

import time
from contextlib import closing

import numpy as np
import psutil

from ..engines import workspace
from ..engines.bolt import BoltEngine
from ..engines.neo4j import Neo4j
from ..engines.pagebolt import Pagebolt
from ..measure import Options, duration, megabytes, print_table, ratio, settle

STARTS = 3


def restart(engine: BoltEngine) -> tuple[float, int]:
    engine.close()
    start = time.perf_counter()
    engine.start()
    engine.run("MATCH (n) RETURN count(n)")
    elapsed = time.perf_counter() - start
    settle(engine.process)
    return elapsed, psutil.Process(engine.process).memory_info().rss


def run(options: Options) -> None:
    medians = []
    # Neo4j gets little memory here, since it would use more if it had more.
    for kind, settings in (Pagebolt, {}), (Neo4j, {"heap": "512m", "page_cache": "64m"}):
        with closing(kind(workspace(kind, "empty"), **settings)) as engine:
            medians.append(np.median([restart(engine) for _ in range(options.scaled(STARTS))], axis=0))
    rows = zip(("Start to first answer", "Resident memory when idle"), (duration, megabytes), *medians)
    print_table(
        "An empty database that has been opened before",
        ["", "Pagebolt", "Neo4j", "Over ours"],
        [[name, show(ours), show(theirs), ratio(theirs / ours)] for name, show, ours, theirs in rows],
    )
