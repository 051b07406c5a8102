"""Loading 1,000,000 relationships with UNWIND and MERGE, then scans and traversals of them, against Neo4j."""

import time
from contextlib import closing
from functools import partial

import numpy as np

from ..engines import workspace
from ..engines.bolt import BoltEngine
from ..engines.neo4j import Neo4j
from ..engines.pagebolt import Pagebolt
from ..measure import Options, duration, print_table, ratio, seconds, settle, side_by_side

PEOPLE = 100_000
RELATIONSHIPS = 1_000_000

MERGE_PEOPLE = """UNWIND $rows AS row
MERGE (person:Person {id: row.id}) SET person.name = row.name, person.age = row.age, person.city = row.city"""
MERGE_RELATIONSHIPS = """UNWIND $rows AS row MATCH (a:Person {id: row[0]}), (b:Person {id: row[1]})
MERGE (a)-[knows:KNOWS]->(b) SET knows.weight = row[2]"""

# Each statement, and how often it is called. The first half of the calls warm up.
STATEMENTS = {
    "Scan": ("MATCH ()-[knows:KNOWS]->() WHERE knows.weight > $weight RETURN count(*)", 16),
    "Group": (
        "MATCH (person:Person)-[knows:KNOWS]->() WHERE knows.weight > $weight "
        "RETURN person.city AS city, count(*), max(knows.weight) ORDER BY city",
        16,
    ),
    "Sort with limit": (
        "MATCH ()-[knows:KNOWS]->() WHERE knows.weight > $weight "
        "RETURN knows.weight ORDER BY knows.weight LIMIT 10",
        16,
    ),
    "Three hops": ("MATCH (:Person {id: $a})-[:KNOWS*3]->(other) RETURN count(DISTINCT other)", 1000),
    "Shortest path": (
        "MATCH (a:Person {id: $a}), (b:Person {id: $b}), path = shortestPath((a)-[:KNOWS*..10]->(b)) "
        "RETURN length(path)",
        1000,
    ),
}


def load(engine: BoltEngine, people: list[dict], relationships: list[tuple]) -> float:
    engine.run("CREATE CONSTRAINT FOR (person:Person) REQUIRE person.id IS UNIQUE")
    settle(engine.process)
    elapsed = seconds(engine.run_in_batches, MERGE_PEOPLE, people)
    elapsed += seconds(engine.run_in_batches, MERGE_RELATIONSHIPS, relationships)
    settle(engine.process)
    return elapsed


def call(engine: BoltEngine, statement: str, parameters: dict) -> tuple[float, list[tuple]]:
    start = time.perf_counter()
    records = engine.run(statement, **parameters)
    return time.perf_counter() - start, list(map(tuple, records))


def run(options: Options) -> None:
    random = np.random.default_rng(4)
    size, links = options.scaled(PEOPLE, 100), options.scaled(RELATIONSHIPS, 1000)
    people = [
        {"id": id, "name": f"Person {id}", "age": id % 83, "city": f"City {id % 211}"} for id in range(size)
    ]
    relationships = list(zip(*random.integers(size, size=(2, links)).tolist(), random.random(links).tolist()))
    with (
        closing(Pagebolt(workspace(Pagebolt, "graph"))) as ours,
        closing(Neo4j(workspace(Neo4j, "graph"))) as theirs,
    ):
        times = {"Load with UNWIND and MERGE": [load(each, people, relationships) for each in (ours, theirs)]}
        for name, (statement, calls) in STATEMENTS.items():
            pairs = [random.choice(size, 2, replace=False).tolist() for _ in range(options.scaled(calls, 8))]
            inputs = [{"a": a, "b": b, "weight": random.uniform(0.2, 0.3)} for a, b in pairs]
            contenders = {each.name: partial(call, each, statement) for each in (ours, theirs)}
            mine, other = side_by_side(contenders, inputs, warm_up=len(inputs) // 2).values()
            assert [rows for _, rows in mine] == [rows for _, rows in other], f"{name}: the answers differ"
            times[name] = [np.median([elapsed for elapsed, _ in each]) for each in (mine, other)]
    print_table(
        f"{size:,} nodes and {links:,} relationships, with the same answers",
        ["", "Pagebolt", "Neo4j", "Over ours"],
        [
            [name, duration(mine), duration(other), ratio(other / mine)]
            for name, (mine, other) in times.items()
        ],
    )
