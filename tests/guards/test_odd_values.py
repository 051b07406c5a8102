"""Every function, operator, procedure and option of a search is given values from the edges of each type."""

from random import Random

import pytest
from guards import odd
from guards.targets import REQUESTS, retrieve

from pagebolt.continuation.options import CHECKS
from pagebolt.values.temporal import Date
from pagebolt.values.types import parse_type
from pagebolt.values.vector import Vector
from support.sizes import size

CALLS = size(usual=25, full=500)

OPERATORS = [
    *(f"$v0 {sign} $v1" for sign in ("+", "-", "*", "/", "%", "^", "||", "<", "=", "=~", "IN", "CONTAINS")),
    *("$v0[$v1]", "$v0[$v1..$v2]", "-$v0", "$v0.year", "$v0.epochMillis", "$v0.nanoseconds", "$v0.x"),
]


@pytest.fixture(scope="module")
def values(sandbox):
    [made] = sandbox.run(f"{odd.BOUND} RETURN {', '.join(f'{v} AS v{i}' for i, v in enumerate(odd.ALL))}")
    vectors = [Vector("f4", bytes(12)), Vector("i1", b"\x80\x7f\x01"), Vector("f8", b"\xff" * 24)]
    return [*made, b"", b"\x80\x01\x02", {"": 1}, {"\0": Date(0)}, *vectors]


def draw(random, values, declared="ANY"):
    """Mostly of the declared type, or few calls would get past the check of types."""
    if random.random() < {"MAP": 0.7, "ANY": 0.2}.get(declared, 0):
        keys = random.sample(odd.KEYS, random.randint(1, 3))
        return {key: draw(random, values, "INTEGER") for key in keys}
    fitting = [value for value in values if value is not None and parse_type(declared).accepts(value)]
    return random.choice(fitting if fitting and random.random() < 0.8 else values)


def try_all(sandbox, values, queries):
    """`queries` gives each with the types of its parameters. A failure shows one example of each fault."""
    found = {}
    for query, types in queries:
        random = Random(query)
        for _ in range(CALLS if types else 1):
            arguments = {f"v{place}": draw(random, values, each) for place, each in enumerate(types)}
            try:
                sandbox.run(query, **arguments)
            except Exception as fault:
                found.setdefault((query, type(fault)), f"{query} {arguments!r:.300}: {fault!r:.200}")
    assert not found, "\n".join(found.values())


def call(name, fields):
    return f"{name}({', '.join(f'$v{place}' for place in range(len(fields)))})", [f.type for f in fields]


def test_functions(sandbox, values):
    calls = [
        call(function.name, signature.arguments)
        for function in sandbox.engine.compiler.functions.values()
        for signature in function.signatures
    ]
    try_all(sandbox, values, [(f"UNWIND [1, 2] AS i RETURN {text}", types) for text, types in calls])


def test_operators(sandbox, values):
    try_all(sandbox, values, [(f"RETURN {each}", ["ANY"] * each.count("$")) for each in OPERATORS])


def test_procedures(sandbox, values):
    procedures = sandbox.engine.compiler.procedures.values()
    calls = [call(each.name, each.arguments) for each in procedures if each.name != "apoc.util.sleep"]
    try_all(sandbox, values, [(f"CALL {text}", types) for text, types in calls])


def test_clauses_and_commands(sandbox, values):
    queries = [
        "MATCH (n:Doc {rank: $v0}) RETURN n SKIP $v1",
        "MATCH (n:Doc) WHERE $v0 < n.rank <= $v1 OR n.rank STARTS WITH $v0 RETURN n",
        "MATCH (n:Doc) WHERE n.rank > $v0 RETURN n",
        "MATCH (n:Doc) WHERE n.rank IN $v0 RETURN n",
        "MATCH (n) WHERE id(n) = $v0 RETURN n",
        "MATCH ()-[r]->() WHERE elementId(r) = $v0 RETURN r",
        "MATCH (n:$($v0))-[:$($v1)]-() RETURN n",
        "UNWIND [$v0, $v1, $v2] AS v RETURN DISTINCT v ORDER BY v",
        "UNWIND [$v0, $v1] AS v RETURN sum(v), avg(v)",
        "WITH $v0 AS n MATCH (n)--(m) RETURN m",
        "WITH $v0 AS n SET n += $v1 DETACH DELETE n RETURN n",
        "MERGE (n:Doc {rank: $v0}) SET n[$v1] = 1",
        "LOAD CSV FROM $v0 AS row RETURN row",
        "CREATE USER $v0 SET PASSWORD 'short' SET TENANT $v1",
        "CREATE ROLE $v0",
        "CREATE DATABASE $v0",
        "CREATE INDEX $v0 FOR (n:L) ON n.p OPTIONS $v1",
        "CREATE VECTOR INDEX FOR (n:L) ON n.p OPTIONS {indexConfig: {`vector.dimensions`: $v0}}",
        "CREATE FULLTEXT INDEX FOR (n:L) ON EACH [n.p] OPTIONS {indexConfig: {`fulltext.analyzer`: $v0}}",
        "SHOW TRANSACTIONS $v0",
        "TERMINATE TRANSACTIONS $v0",
    ]
    typed = [(query, ["ANY"] * sum(f"$v{place}" in query for place in range(3))) for query in queries]
    try_all(sandbox, values, typed)


@pytest.mark.parametrize("key", [*CHECKS, "filters.rank", "filters.day", "filters.tags.gt", "params.least"])
def test_each_option_of_a_search(sandbox, values, key):
    random = Random(key)
    first, *path = key.split(".")
    bases = [each for each in REQUESTS if first in each] or REQUESTS
    for value in random.sample(values, size(usual=15, full=len(values))):
        for name in reversed(path):
            value = {name: value}
        retrieve(sandbox, random.choice(bases) | {first: value})


def test_what_is_stored_comes_back_and_breaks_no_index(graph):
    """Through a commit, so that records, entries and the derived indexes all meet each value."""
    graph.run("CREATE INDEX FOR (n:Odd) ON (n.value)")
    graph.run("CREATE FULLTEXT INDEX words FOR (n:Odd) ON EACH [n.value]")
    graph.run("CREATE VECTOR INDEX near FOR (n:Odd) ON n.value")
    graph.run("CREATE (:Doc {rank: 1})-[:R]->()")
    storable = f"[v IN [{', '.join(odd.ALL)}] WHERE v IS :: PROPERTY VALUE NOT NULL]"
    count = graph.value(
        f"{odd.BOUND} UNWIND {storable} AS v "
        "CREATE (m:Odd {value: v, embedding: v, tenant: v, allowed_roles: v}) RETURN count(m)"
    )
    found = graph.value(
        f"{odd.BOUND} UNWIND {storable} AS v WITH v WHERE v = v "
        "RETURN collect(DISTINCT EXISTS { (:Odd {value: v}) })"
    )
    assert found == [True]
    for options in ({"order": "value"}, {"group_by": "value"}, {"filters": {"value": {"not": "absent"}}}):
        request = {"mode": "id", "labels": ["Odd"], "all_tenants": True, "n": 500} | options
        assert 0 < graph.value("CALL db.retrieve($r) YIELD page RETURN page.total", r=request) <= count
    assert graph.run("CALL db.retrieve({query: 'doc', embedding: [1, 2, 3], all_tenants: true}) YIELD score")
    assert graph.run("CALL db.index.fulltext.queryNodes('words', 'doc') YIELD score")
    assert graph.run("CALL db.index.vector.queryNodes('near', 9, [1, 2, 3]) YIELD score")
    assert graph.run("CALL apoc.meta.data()") and graph.run("CALL db.schema.nodeTypeProperties()")


@pytest.mark.parametrize(
    "name",
    ["`", "a b", "a\nb", "😀" * 200, "x" * 254, "x" * 255, "x" * 70_000],
    ids=lambda name: f"{len(name)}-{ord(name[0])}",
)
def test_odd_names_are_stored_indexed_and_listed(graph, name):
    quoted = "`" + name.replace("`", "``") + "`"
    graph.run(f"CREATE CONSTRAINT {quoted} FOR (n:{quoted}) REQUIRE n.{quoted} IS UNIQUE")
    graph.run(f"CREATE (n:{quoted} {{{quoted}: $name}})-[:{quoted} {{{quoted}: 1}}]->(n)", name=name)
    assert graph.value(f"MATCH (:{quoted} {{{quoted}: $name}})-[r]->() RETURN type(r)", name=name) == name
    for listing in ("labels", "relationshipTypes", "propertyKeys"):
        assert graph.column(f"CALL db.{listing}()") == [name]
    assert graph.column("SHOW CONSTRAINTS YIELD name") == [name]
    assert graph.value(
        "CALL db.retrieve({mode: 'id', labels: $name}) YIELD page RETURN page.total", name=name
    )
