"""A search as large as its limits allow is answered, and a larger one is refused by name."""

import pytest

from support.accounts import ARGUMENT_ERROR, fails_with

AT_AND_PAST = {
    "query": (" ".join(f"w{i}" for i in range(20_000))[:65_536], "x" * 65_537),
    "where": ("node.a IN [" + "1, " * 20_000 + "1]", " " * 65_533 + "true"),
    "labels": ([f"L{i}" for i in range(10_000)], ["L"] * 10_001),
    "filters": ({f"p{i}": {"not": 1} for i in range(32)}, {f"p{i}": 1 for i in range(33)}),
    "search_properties": ([f"p{i}" for i in range(10_000)], {f"p{i}": 1 for i in range(10_001)}),
}


@pytest.mark.parametrize("key", AT_AND_PAST)
def test_a_search_is_answered_up_to_each_limit(graph, key):
    within, beyond = AT_AND_PAST[key]
    graph.run("CREATE (:L1 {p1: 'w1', a: 1})")
    search = "CALL db.retrieve($request) YIELD node RETURN node.p1"
    assert graph.column(search, request={"query": "w1", key: within}) == ["w1"]
    with fails_with(ARGUMENT_ERROR, f"`{key}` must be at most"):
        graph.run(search, request={"query": "w1", key: beyond})
