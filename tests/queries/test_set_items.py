def test_each_row_carries_out_all_items_of_a_set_in_turn(graph):
    graph.run("CREATE (n:A {open: true}), (n)-[:R]->(), (n)-[:R]->()")
    summary = graph.summary("MATCH (n:A)-->() WHERE n.open SET n.draft = 1, n = {kept: 2}")
    # Each of the two rows sets `draft`, removes it and sets `kept`. The first also removes `open`.
    assert summary.counters.properties_set == 7
    assert graph.value("MATCH (n:A) RETURN properties(n)") == {"kept": 2}
