"""Columns give what rows give: the same values, of the same types, in the same order."""

import random
from contextlib import closing
from sys import maxsize

import pytest

from pagebolt.cypher.columnar import expansion, grouping, steps
from pagebolt.cypher.compiler import Compiler
from pagebolt.cypher.context import Context, Settings
from pagebolt.cypher.functions import FUNCTIONS
from pagebolt.cypher.runtime.sorting import order_by
from pagebolt.storage import Store
from pagebolt.values.control import Control
from pagebolt.values.errors import MemoryLimitExceeded, PageboltError
from pagebolt.values.graph import Relationship
from pagebolt.values.order import sort_key
from pagebolt.values.scope import Scope
from pagebolt.values.temporal import Date

NAN, INFINITY = float("nan"), float("inf")
VALUES = {
    "small": [0, 1, 2, 3, 7, -5],
    "large": [None, 0, -1, 2**53, 2**53 + 1, 2**62, 2**63 - 1, -(2**63)],
    "real": [None, 0.1, 0.2, 0.3, 1e16, -1e16, 0.0, -0.0, 1.0, 2.0**53],
    "wild": [None, 1.5, NAN, INFINITY, -INFINITY, -0.0],
    "number": [None, 1, 1.0, 2, 2.5, 0, -0.0],
    "text": [None, "", "a", "ab", "b", "é"],
    "flag": [None, True, False],
    "mixed": [None, 1, 1.0, True, "a", NAN, [1], [1.0], ["a"], [], Date(3), b"\1"],
}
# Each pattern, with its nodes and its relationships.
PATTERNS = [
    ("(a)", "a", ""),
    ("(a:A)", "a", ""),
    ("(a:A:B)-[r]->(b)", "ab", "r"),
    ("(a)-[r:R]->(b:A|B)", "ab", "r"),
    ("(a)<-[r:RARE]-(b)", "ab", "r"),
    ("(a:B)-[r:S|R]-(b)", "ab", "r"),
    ("(a:B)-[r]-(b)<-[s:R]-(c)", "abc", "rs"),
    ("(a:A)-[:R*2]-(b)", "ab", ""),
    ("(a:A {small: 1})-[r:S]->(b)-[*3]->(c)", "abc", "r"),
    ("(a:A) WITH a, a.mixed AS kept ORDER BY a.small LIMIT 9 MATCH (a)-[r]->(b)", "ab", "r"),
    ("(a:A)-[:R*1..3]->(b) WITH DISTINCT a, b MATCH (b)", "ab", ""),
    ("(a:B)<-[*0..2]-(b) WITH DISTINCT b MATCH (b)", "b", ""),
    ("(a:Missing)-[r:MISSING]->(b)", "ab", "r"),
]
FUNCTIONS_BY_NAME = {function.name.lower(): function for function in FUNCTIONS}
ROWS, COLUMNS = (Compiler({}, FUNCTIONS_BY_NAME, columnar_rows=least) for least in (maxsize, 0))


def execute(compiler, transaction, query, settings=Settings(), **parameters):  # noqa: B008
    context = Context(transaction, parameters, transaction.control, settings=settings)
    return compiler.compile(query, transaction).execute(context)


def outcome(compiler, transaction, query, **parameters):
    """`repr` tells 1 from 1.0, and 0.0 from -0.0. Of two faults in a query, either may be met first."""
    try:
        return repr(list(execute(compiler, transaction, query, **parameters).rows))
    except PageboltError:
        return "an error"


def write(store, query, **parameters):
    transaction = store.begin()
    execute(ROWS, transaction, query, **parameters)
    transaction.commit()


def on_columns(plan):
    own = [plan["operatorType"]] if plan["args"].get("PipelineInfo") == "Columnar" else []
    return [name for child in plan["children"] for name in on_columns(child)] + own


def change(store, generator, count):
    transaction = store.begin()
    nodes = list(transaction.nodes())
    for _ in range(count):
        properties = {key: generator.choice(values) for key, values in VALUES.items()}
        labels, kind = generator.sample("ABC", generator.randrange(3)), generator.random()
        if kind < 0.25 or not nodes:
            nodes.append(transaction.create_node(labels, properties))
            continue
        node = generator.choice(nodes)
        links = list(transaction.expand(node.id, "both"))
        if kind < 0.75:
            type = generator.choices(["R", "S", "RARE"], [10, 6, 1])[0]
            transaction.create_relationship(type, node.id, generator.choice(nodes).id, properties)
        elif kind < 0.9:
            transaction.set_properties(generator.choice([node, *links]), properties)
        elif kind < 0.97:
            transaction.set_labels(node, labels)
        else:
            nodes.remove(node)
            for entity in (*links, node):
                transaction.delete(entity)
    transaction.commit()


def random_query(generator):
    pick = generator.choice
    pattern, nodes, links = pick(PATTERNS)

    def stored(keys=tuple(VALUES)):
        return f"{pick(nodes + links)}.{pick(keys)}"

    def number():
        return pick(
            [stored(("small", "large", "real", "wild", "number"))] * 4 + ["2", "-3", "0.5", "$number"]
        )

    def value():
        sums = f"{number()} {pick('+-*/%')} {number()}"
        others = [f"id({pick(nodes)})", f"labels({pick(nodes)})", f"coalesce({stored()}, 1)", f"({test(1)})"]
        return pick([stored(), stored(), number(), sums, pick(others + [f"type({x})" for x in links])])

    def test(depth=0):
        comparison = pick(["=", "<>", "<", "<=", ">", ">="])
        if depth < 2 and generator.random() < 0.3:
            return f"{pick(['', 'NOT '])}({test(depth + 1)} {pick(['AND', 'OR'])} {test(depth + 1)})"
        return pick(
            [
                f"{number()} {comparison} {number()}",
                f"{number()} {pick('+-*/%')} {number()} {comparison} {number()}",
                f"{stored()} {comparison} {pick([stored(), '$any', repr('a')])}",
                f"{stored()} IS {pick(['', 'NOT '])}NULL",
                pick([stored(["flag"]), f"{pick(nodes)}:B", f"{stored()} IN [1, 'a', null]"]),
                f"any(x IN [1, 2] WHERE x = {stored()})",
            ]
        )

    def aggregate():
        distinct = pick(["", "", "DISTINCT "])
        return pick(
            [
                pick(["count(*)", f"count(DISTINCT {pick(nodes)})", f"percentileDisc({number()}, 0.5)"]),
                f"{pick(['count', 'min', 'max', 'collect'])}({distinct}{value()})",
                f"{pick(['sum', 'sum', 'avg', 'stdev'])}({distinct}{number()})",
            ]
        )

    key, order = pick([value(), value(), value(), pick(nodes + links)]), pick(["", "DESC"])
    ending = pick(
        [
            f"{aggregate()} AS x, {aggregate()} AS y",
            f"{key} AS x, {aggregate()} AS y",
            f"{key} AS x, {value()} AS y, {aggregate()} AS z ORDER BY z {order} LIMIT 5",
            f"DISTINCT {key} AS x, {value()} AS y",
            f"{key} AS x, {pick(nodes)} ORDER BY x {order} SKIP {pick('02')} LIMIT {pick('0138')}",
            f"{key} AS x ORDER BY {value()} {order}, {value()} LIMIT 3",
            f"{key} AS x, {value()} AS y",
        ]
    )
    where = pick(["", f"WHERE {test()}", f"WHERE {test()}"])
    return f"MATCH {pattern} {where} RETURN {ending}"


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path)) as store:
        yield store


@pytest.mark.parametrize(("seed", "batch_size"), [(0, 16), (1, 50), (2, 1000)])
def test_random_queries_agree_as_the_graph_changes(store, monkeypatch, seed, batch_size):
    for module in (steps, expansion, grouping):
        monkeypatch.setattr(module, "SIZE", batch_size)
    generator, answered = random.Random(seed), 0
    change(store, generator, 150)
    for _ in range(150):
        if generator.random() < 0.2:
            change(store, generator, generator.randrange(1, 4))
        revision = max(1, store.revision - generator.choice([0, 0, 0, 2]))
        query, transaction = random_query(generator), store.begin(revision=revision)
        parameters = {
            name: generator.choice(VALUES[key]) for name, key in [("number", "real"), ("any", "mixed")]
        }
        expected = outcome(ROWS, transaction, query, **parameters)
        assert outcome(COLUMNS, transaction, query, **parameters) == expected, (query, parameters)
        if expected not in ("an error", "[]"):
            answered += bool(on_columns(execute(COLUMNS, transaction, "EXPLAIN " + query).plan))
    assert answered > 60


def test_a_large_scan_is_planned_on_columns_unless_a_limit_may_end_it(graph):
    graph.run("UNWIND range(1, 1000) AS i CREATE (:N {i: i})-[:R]->(:M)")
    profile = graph.summary(
        "PROFILE MATCH (n:N) WHERE n.i > 10 WITH n MATCH (n)-->() RETURN sum(n.i)"
    ).profile
    assert on_columns(profile) == ["NodeByLabelScan", "Filter", "Expand(All)", "EagerAggregation"]
    assert profile["children"][0]["children"][0]["rows"] == 990
    assert not on_columns(graph.summary("EXPLAIN MATCH (n:N) WHERE n.i > 10 RETURN n LIMIT 1").plan)


@pytest.mark.parametrize("link", ["-[:R*]->", "<-[*]-", "-[:S|R*]-"])
def test_shortest_paths_over_columns_are_those_over_rows(store, link):
    generator = random.Random(link)
    write(store, "UNWIND range(0, 59) AS i CREATE ({i: i})")
    query = f"""MATCH (a), (b) WHERE a.i % 9 = 0 AND b.i % 7 = 1 AND a <> b
        MATCH p = allShortestPaths((a){link}(b)) {{}} RETURN [r IN relationships(p) | id(r)]"""
    tested = query.format("WHERE all(r IN relationships(p) WHERE id(r) >= 0)")  # A test keeps it on rows.
    for step, count in enumerate((300, 10)):
        links = [[*generator.choices(range(60), k=2), generator.choice("RRS")] for _ in range(count)]
        link_them = "UNWIND $links AS x MATCH (a {i: x[0]}), (b {i: x[1]}) CREATE (a)-[:$(x[2])]->(b)"
        write(store, link_them, links=links)
        write(store, "MATCH ()-[r]->() WHERE id(r) % 40 = $step DELETE r", step=step)
        expected = outcome(ROWS, store.begin(), tested)
        assert outcome(ROWS, store.begin(), query.format("")) == expected
        assert len(expected) > 500
        assert store.columns._frames[Relationship.kind].revision == store.revision


def test_own_writes_and_scopes_are_respected(store):
    query = "MATCH (n:N) RETURN sum(n.i)"
    write(store, "CREATE (:N {i: 1, tenant: 'a'}), (:N {i: 2, tenant: 'b'})")
    transaction = store.begin()
    assert outcome(COLUMNS, transaction, query) == "[(3,)]"
    transaction.create_node(["N"], {"i": 4})
    assert outcome(COLUMNS, transaction, query) == "[(7,)]"
    assert outcome(COLUMNS, store.begin(Scope("b")), query) == "[(2,)]"


def test_columns_outlive_the_log(store):
    for total in (1, 2, 3):
        write(store, "CREATE ({i: 1})")
        store.collect(now=INFINITY)
        assert outcome(COLUMNS, store.begin(), "MATCH (n) RETURN sum(n.i)") == f"[({total},)]"


@pytest.mark.parametrize("room", [0, 2000, 8000, 1 << 20])
def test_what_does_not_fit_is_read_by_rows(tmp_path, room):
    with closing(Store(tmp_path, column_bytes=room)) as store:
        write(store, "UNWIND range(1, 50) AS i CREATE ({i: i, name: 'n' + i, long: $long})", long="x" * 5000)
        for key, count in [("i", 50), ("name", 50), ("long", 1)] * 2:
            query = f"MATCH (n) RETURN count(DISTINCT n.{key})"
            assert outcome(COLUMNS, store.begin(), query) == f"[({count},)]"


@pytest.mark.parametrize("items", ["collect(n.i)", "count(DISTINCT n.i)", "n.i, count(*)"])
def test_groups_count_against_the_memory_limit(store, items):
    write(store, "UNWIND range(1, 500) AS i CREATE ({i: i})")
    with pytest.raises(MemoryLimitExceeded):
        list(execute(COLUMNS, store.begin(), f"MATCH (n) RETURN {items}", Settings(memory_limit=10_000)).rows)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("key", [*VALUES, "many"])
def test_a_long_sort_in_steps_is_stable(key, descending):
    generator = random.Random(0)
    choices = [value for value in VALUES.get(key, map(str, range(3000))) if value is not None]
    values = generator.choices(choices, k=5000)
    expected = sorted(range(len(values)), key=lambda place: sort_key(values[place]), reverse=descending)
    assert order_by(values, descending, Control()) == expected
