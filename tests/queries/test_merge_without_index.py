"""A MERGE that has no index scans once, and then follows what its transaction writes."""


def test_it_reads_only_what_matches(graph):
    graph.run("UNWIND range(0, 99) AS i CREATE (:N {i: i})")
    summary = graph.summary("PROFILE UNWIND range(0, 399) AS i MERGE (:N {i: i % 200})")
    assert summary.counters.nodes_created == 100

    def hits(plan):
        return plan["dbHits"] + sum(map(hits, plan["children"]))

    assert hits(summary.profile) == 400


def test_it_finds_equal_values_of_other_types(graph):
    graph.run("UNWIND [1, 1.0, true, [1], [1.0], '1'] AS value MERGE (:N {value: value, same: 0})")
    assert graph.column("MATCH (n:N) RETURN n.value") == [1, True, [1], "1"]


def test_it_follows_changes_of_values_and_labels(graph):
    graph.run("CREATE (:N {i: 0}), (:Other {i: 7}), (:N {i: 8}), (:N {i: 9})")
    merge = "UNWIND $all AS i MERGE (n:N {i: i}) ON MATCH SET n.i = i + 1 ON CREATE SET n.new = true"
    with graph.session() as session, session.begin_transaction() as transaction:
        transaction.run(merge, all=[0, 1, 2, 0])
        transaction.run("MATCH (a:Other), (b {i: 8}), (c {i: 9}) SET a:N REMOVE b:N DELETE c")
        transaction.run(merge, all=[9, 8, 7])
        found = transaction.run("MATCH (n:N) RETURN n.i, n.new ORDER BY n.i, n.new").values()
    assert found == [[0, True], [3, None], [8, True], [8, None], [9, True]]
