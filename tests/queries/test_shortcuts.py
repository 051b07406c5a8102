"""Each quick way to an answer gives what the plain way gives."""

import random
from collections import defaultdict

import pytest

VALUES = [None, 0, 1, 1.0, 2, 2.5, float("nan"), "a", "b", True, [1], [1.0], [1, None], {"a": 1}]


@pytest.fixture(scope="module")
def tangles(server):
    """Small random graphs side by side, with loops and parallel relationships. Each node has its own `i`."""
    graph, generator = server.create_graph(), random.Random(0)
    links = [
        [10 * part + generator.randrange(5), 10 * part + generator.randrange(5), generator.choice("RS")]
        for part in range(8)
        for _ in range(part)
    ]
    graph.run(
        "UNWIND range(0, 7) AS part UNWIND range(0, 4) AS i CREATE (:N {i: 10 * part + i, odd: i % 2 = 1})"
    )
    graph.run(
        """UNWIND range(0, size($links) - 1) AS k WITH k, $links[k] AS link
           MATCH (a {i: link[0]}), (b {i: link[1]}) CREATE (a)-[:$(link[2]) {k: k}]->(b)""",
        links=links,
    )
    yield graph
    server.drop_graph(graph)


def paths_by_ends(graph, match):
    found = defaultdict(list)
    for a, b, path in graph.rows(f"{match} RETURN a.i, b.i, [r IN relationships(p) | r.k]"):
        found[a, b].append(path)
    return {ends: sorted(paths, key=lambda path: (len(path), path)) for ends, paths in found.items()}


@pytest.mark.parametrize("ends", ["", "MATCH (a), (b) WHERE a.i / 10 = b.i / 10", "MATCH (b)"])
@pytest.mark.parametrize(
    "pattern",
    [
        "(a)-->+(b)",
        "(a)--+(b)",
        "(a)-[:R]-*(b)",
        "(a)--{2,3}(b)",
        "(a)-[:R]-(m {odd: true})--{0,2}(b)",
        "(a)((x)--(y)-->(z) WHERE x.i <> z.i)+(b)",
        "(a)--+(a)--(b)",
        "((a)-[r]-+(b) WHERE size(r) % 2 = 0)",
    ],
)
def test_selectors_choose_among_all_paths(tangles, ends, pattern):
    every = paths_by_ends(tangles, f"{ends} MATCH p = {pattern}")
    assert every
    for count in (1, 2):
        groups = paths_by_ends(tangles, f"{ends} MATCH p = SHORTEST {count} GROUPS {pattern}")
        lengths = {key: sorted(set(map(len, paths)))[:count] for key, paths in every.items()}
        assert groups == {key: [p for p in paths if len(p) in lengths[key]] for key, paths in every.items()}
        some = paths_by_ends(tangles, f"{ends} MATCH p = SHORTEST {count} {pattern}")
        assert {key: list(map(len, paths)) for key, paths in some.items()} == {
            key: list(map(len, paths[:count])) for key, paths in every.items()
        }
        assert all(path in every[key] for key, paths in some.items() for path in paths)


@pytest.mark.parametrize("link", ["-[*]-", "-[*0..]->", "<-[:R*..2]-"])
@pytest.mark.parametrize(
    "where",
    [
        "true",
        "all(r IN relationships(p) WHERE r.k % 3 > 0)",
        "none(n IN nodes(p) WHERE n.odd)",
        "length(p) > 1",
    ],
)
def test_all_shortest_paths_are_the_shortest_that_pass(tangles, link, where):
    ends = "MATCH (a), (b) WHERE a.i / 10 = b.i / 10 AND a <> b"
    every = paths_by_ends(tangles, f"{ends} MATCH p = (a){link}(b) WITH * WHERE {where}")
    shortest = paths_by_ends(tangles, f"{ends} MATCH p = allShortestPaths((a){link}(b)) WHERE {where}")
    assert shortest == {key: [p for p in paths if len(p) == len(paths[0])] for key, paths in every.items()}


@pytest.mark.parametrize("length", ["*", "*0..", "*..1", "*..2", "*..3", "*0..0", ":R*..4"])
@pytest.mark.parametrize("arrow", ["-", "->"])
def test_distinct_ends_are_those_of_all_paths(tangles, length, arrow):
    match = f"MATCH (a:N) WITH a MATCH (a)-[{length}]{arrow}(b)"
    distinct = tangles.rows(f"{match} RETURN DISTINCT a.i, b.i")
    assert sorted(distinct) == sorted(set(tangles.rows(f"{match} RETURN a.i, b.i")))


def test_a_search_for_a_cycle_that_does_not_exist_ends(graph):
    graph.run("UNWIND range(1, 12) AS i CREATE (:N)")
    graph.run("MATCH (a:N), (b:N) WHERE a < b CREATE (a)-[:R]->(b)")
    graph.run("MATCH (n:N) WITH n LIMIT 1 CREATE (:Leaf)-[:R]->(n)")
    assert graph.value("MATCH ANY SHORTEST (:Leaf)--+(b) RETURN count(b)") == 12


@pytest.mark.parametrize("order", ["row[0]", "row[0] DESC", "row[0] DESC, row[1]", "row[1], row[0] DESC"])
@pytest.mark.parametrize("pool", [range(9), [0.5, 1, 2, float("nan")], ["a", "b", "é"], VALUES])
def test_a_limit_gives_the_start_of_the_whole_order(server, order, pool):
    graph, generator = server.graph(), random.Random(order)
    rows = [[generator.choice(pool), generator.choice(pool), i] for i in range(900)]
    query = f"UNWIND $rows AS row RETURN row[2] ORDER BY {order}"
    whole = graph.column(query, rows=rows)
    for skip, limit in [(0, 1), (5, 20), (290, 30), (890, 50)]:
        page = graph.column(query + " SKIP $skip LIMIT $limit", rows=rows, skip=skip, limit=limit)
        assert page == whole[skip : skip + limit]


def test_pages_of_tied_rows_do_not_overlap(graph):
    graph.run("UNWIND range(1, 30) AS i CREATE ({t: 1, i: i})")
    query = "MATCH (n) RETURN n.i ORDER BY n.t SKIP $s LIMIT 7"
    assert sorted(i for s in range(0, 30, 7) for i in graph.column(query, s=s)) == list(range(1, 31))


@pytest.mark.parametrize("items", [VALUES, VALUES[1:], VALUES[4:-2] * 2])
def test_membership_in_a_long_list_is_equality_with_any_item(server, items):
    query = "UNWIND $values + $values AS x RETURN x IN $items, any(item IN $items WHERE x = item)"
    quick, plain = zip(*server.graph().rows(query, values=[*VALUES, 7, [1, 2], [7]], items=items))
    assert quick == plain


def test_relationships_of_any_type_between_a_hub_and_a_node(graph):
    graph.run(
        """CREATE (hub:Hub) WITH hub UNWIND range(1, 30) AS i CREATE (n:N {i: i})
           FOREACH (type IN ['LONGER', 'R', 'R'][..i % 4] |
               CREATE (hub)-[:$(type)]->(n), (hub)<-[:$(type)]-(n))"""
    )
    query = "MATCH (hub:Hub), (n:N) RETURN n.i, COLLECT {{ MATCH (hub)-[r]-{} RETURN elementId(r) }}"
    assert graph.rows(query.format("(n)")) == graph.rows(query.format("(m) WHERE m.i + 0 = n.i"))


def test_a_hash_join_finds_the_equal_values(graph):
    graph.run("UNWIND range(0, size($values) - 1) AS i CREATE (:A {i: i, x: $values[i]})", values=VALUES[:-2])
    query = "MATCH (a:A), (b:A) WHERE {} RETURN a.i, b.i ORDER BY a.i, b.i"
    assert graph.rows(query.format("a.x = b.x")) == graph.rows(query.format("coalesce(a.x = b.x, false)"))


@pytest.mark.parametrize("value", [b"\x01\xff", [1, -1], [1.0, -1.0]])
def test_an_index_finds_bytes_and_the_list_that_equals_them(graph, value):
    graph.run(
        "CREATE (:A {v: $bytes, k: 1}), (:A {v: [1, -1], k: 2}), (:A {v: [1, 255], k: 3})", bytes=b"\x01\xff"
    )
    for schema in ("RETURN 1", "CREATE INDEX FOR (n:A) ON n.v"):
        graph.run(schema)
        for clause in ("MATCH (n:A {v: $v})", "MATCH (n:A) WHERE n.v IN [$v, 7]", "MERGE (n:A {v: $v})"):
            assert sorted(graph.column(f"{clause} RETURN n.k", v=value)) == [1, 2], (schema, clause)
