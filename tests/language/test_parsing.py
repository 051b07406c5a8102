"""Text that could be read in two ways is read as Neo4j reads it, and no size of it harms the server."""

import gzip
import json
from bisect import bisect
from hashlib import sha256

import pytest
from neo4j.exceptions import CypherSyntaxError

from pagebolt.cypher.syntax import tables
from pagebolt.cypher.syntax.parser import MAX_LENGTH, parse
from pagebolt.values.errors import PageboltError

# In an expression these are values, so a variable of that name needs backticks.
CONSTANTS = {"TRUE", "FALSE", "NULL", "INF", "INFINITY", "NAN"}


def test_the_shipped_tables_are_those_of_the_grammar():
    stored = json.loads(gzip.decompress(tables.STORED.read_bytes()))
    assert stored["grammar"] == sha256(tables.GRAMMAR.read_text(encoding="utf-8").encode()).hexdigest()


def test_keywords_are_names(graph):
    query = """CREATE (order:Order {limit:1, in:2})-[:CONTAINS]->(notes:Set)
               RETURN order.limit AS count, notes.end"""
    assert graph.rows(query) == [(1, None)]


def test_every_keyword_is_a_name_everywhere():
    template = """MATCH (#:# {#: $#})-[r:#]->(), p = (#) WHERE #.# = 1 AND #:#
                  WITH #, 1 AS x ORDER BY #.# DESC UNWIND [# IN [1] | #] AS y SET #.# = 2, #:#
                  RETURN # AS #, #.# AS z, count(#) AS c"""
    for keyword in sorted(tables.load().keywords - CONSTANTS):
        word = keyword.lower()
        assert parse(template.replace("#", word)) == parse(template.replace("#", f"`{word}`")), word


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("(x)--(1)", 3),
        ("(x)<-(1)", False),
        ("(x)-[1][0]-(x)", -1),
        ("(n)--(n) OR false", False),
        ("[x IN [1, 2]]", [1, 2]),
        ("[x IN [1, 2], 3]", [True, 3]),
        ("[m IN [n] WHERE m:A | m.p]", [7]),
        ("[m IN [n] WHERE m:B|A | 1]", [1]),
        ("[m IN [n] | m:B|A]", [True]),
        ("[y IN [1, 'a'] WHERE y IS :: STRING | FLOAT | y]", ["a"]),
        ("[1, 2, 3][1..2]", [2]),
        ("1 < x < 3", True),
        ("-x ^ 2", 4.0),
        ("-9223372036854775808", -(2**63)),
        ("CASE x + 1 WHEN 1, 2 THEN 'low' WHEN > 2 THEN 'high' END", "high"),
        ("trim(LEADING 'a' FROM 'aba')", "ba"),
        (r"'\uD83D\uDE00 \d \\ \''", "😀 \\d \\ '"),
        ("1 /* 2 */ + // 3\n 0x1_0", 17),
    ],
)
def test_ambiguous_text(graph, expression, expected):
    assert graph.value(f"CREATE (n:A {{p: 7}}) WITH n, 2 AS x RETURN {expression}") == expected


def test_a_case_subject_is_evaluated_once(graph):
    query = "UNWIND range(1, 200) AS i RETURN CASE toInteger(rand() * 2) WHEN 0 THEN 0 WHEN 1 THEN 1 END"
    assert None not in graph.column(query)


def test_long_flat_queries_run(graph):
    terms = " OR ".join(f"$x = {number}" for number in range(2000))
    assert graph.value(f"RETURN {terms} AS found", x=1999) is True
    vector = [number / 7 for number in range(1536)]
    assert graph.value(f"RETURN {vector} AS vector") == vector
    assert graph.value(f"RETURN 1{' - $x' * 2000} + 'a' AS text", x=1) == "-1999a"
    assert graph.value(f"RETURN {'(' * 500}1{')' * 500} AS one") == 1


@pytest.mark.parametrize(
    "level",
    [
        "[%s]",
        "{a: %s}",
        "coalesce(%s)",
        "1 + (%s)",
        "true AND (%s)",
        "%s.a",
        "CASE WHEN true THEN %s END",
        "CASE %s WHEN 1, 2 THEN 1 END",
        "[x IN [1] | %s]",
        "any(x IN [1] WHERE %s)",
        "reduce(a = null, x IN [1] | %s)",
        "[(n)--() | %s]",
        "COUNT { RETURN %s }",
        "1 < (%s) < 2",
    ],
)
def test_nesting_runs_up_to_the_limit_and_is_then_refused(graph, level):
    def query(depth):
        expression = "$null"
        for _ in range(depth):
            expression = level % expression
        return f"OPTIONAL MATCH (n) RETURN ({expression}) IS NULL AS answer"

    def parses(depth):
        try:
            return bool(parse(query(depth)))
        except PageboltError:
            return False

    deepest = bisect(range(500), False, key=lambda depth: not parses(depth)) - 1
    assert len(graph.run(query(deepest), null=None)) == 1
    for depth in (deepest + 1, 500):
        with pytest.raises(CypherSyntaxError, match="nested too deeply"):
            graph.run(query(depth), null=None)


def test_a_query_past_the_length_limit_is_refused(graph):
    with pytest.raises(CypherSyntaxError, match="the limit is 2,000,000"):
        graph.run("RETURN 1".ljust(MAX_LENGTH + 1))
