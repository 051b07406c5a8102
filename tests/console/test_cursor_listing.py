"""`db.cursors` and `dbms.cursorUsage`, which the console's status view shows."""

import neo4j
import pytest


def start(graph, **request):
    return graph.value("CALL db.retrieve($request) YIELD page", request={"n": 1, **request})


def test_the_listing_follows_this_databases_cursors(server, graph):
    other = server.create_graph()
    for each in (graph, other):
        each.run("UNWIND range(1, 3) AS i CREATE ({text: 'walrus'})")
    start(other, query="walrus")
    ranked = start(graph, query="walrus", ttl=1000)
    start(graph, mode="id", ttl=2000)

    later, sooner = graph.data("CALL db.cursors()")
    assert 1000 < later.pop("seconds_left") <= 2000 and 0 < sooner.pop("seconds_left") <= 1000
    assert later == {"mode": "id", "search_method": None, "revision": ranked["revision"]}
    assert sooner == {"mode": "ranked", "search_method": "bm25", "revision": ranked["revision"]}
    assert graph.column("CALL db.cursors(1) YIELD mode") == ["id"]
    [usage] = server.system.data("CALL dbms.cursorUsage()")
    assert 3 <= usage["cursors"] < usage["max_cursors"] and 0 < usage["bytes"] < usage["max_bytes"]

    start(graph, qid=ranked["qid"], discard=True)
    assert graph.column("CALL db.cursors() YIELD mode") == ["id"]
    server.drop_graph(other)


@pytest.mark.parametrize("limit", [-1, None])
def test_a_bad_limit_is_named(graph, limit):
    with pytest.raises(neo4j.exceptions.ClientError, match="`limit`"):
        graph.run("CALL db.cursors($limit)", limit=limit)
