"""What a name means after a projection or inside a subquery. Each answer is Neo4j's."""

import pytest

NUMBERS = "UNWIND [1, 2, 3] AS x "


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (NUMBERS + "WITH -x AS x ORDER BY -x RETURN x", [-3, -2, -1]),
        (NUMBERS + "WITH -x AS x ORDER BY -x + 0 RETURN x", [-1, -2, -3]),
        (NUMBERS + "WITH DISTINCT -x AS x ORDER BY -x RETURN x", [-3, -2, -1]),
        (NUMBERS + "WITH x > 1 AS x WHERE x > 1 RETURN x", [True, True]),
        (NUMBERS + "WITH x AS y, -x AS x ORDER BY x RETURN y", [3, 2, 1]),
        (NUMBERS + "WITH x AS y, sum(-x) AS x ORDER BY x RETURN y", [3, 2, 1]),
        (NUMBERS + "WITH x AS y, x + sum(-2 * x) AS z ORDER BY x DESC RETURN z", [-3, -2, -1]),
        (NUMBERS + "WITH rand() AS a, rand() AS b, count(*) AS c RETURN DISTINCT a = b", [False]),
        ("MATCH (n) WITH n.x AS n ORDER BY n.x DESC RETURN n", [3, 2, 1]),
        ("MATCH (n) WITH n AS m WHERE COUNT { (n)--() } > 1 RETURN count(*)", [1]),
        ("MATCH (n) WITH DISTINCT n AS m WHERE COUNT { (n)--() } = 4 RETURN count(*)", [3]),
        ("MATCH (n {x: 2}) RETURN count(*) + COUNT { (n)--() }, n", [3]),
        (
            "MATCH (n {x: 2}) CALL (n) { MATCH (:Absent) WITH count(*) AS c RETURN c + n.x AS y } RETURN y",
            [2],
        ),
        ("MATCH (a)-[r*0..1]->(b)-[r*0..1]->(c) RETURN count(*)", [3]),
        ("OPTIONAL MATCH (n:Absent) RETURN allShortestPaths((n)-[*]->(n))", [None]),
    ],
)
def test_meaning(graph, query, expected):
    graph.run("CREATE ({x: 1})-[:R]->({x: 2})-[:R]->({x: 3})")
    assert graph.column(query) == expected


def test_column_names(graph):
    (record,) = graph.run("WITH {a: 1} AS m, 2 AS `b c` RETURN `b c`, m {.a}, (1 +  2), COUNT(*) /* rows */")
    assert record.keys() == ["b c", "m", "(1 +  2)", "COUNT(*)"]
