"""What each option of a request does, and what is refused."""

from datetime import date
from hashlib import sha256

import pytest

from support.paging import ARGUMENT, hits, load, one_shot, page, refused, values

Q = {"query": "fruit"}


@pytest.fixture(scope="module")
def shop(server):
    graph = server.create_graph()
    rows = [
        {
            "title": "Apple",
            "body": "A red fruit",
            "tags": ["Red", "Tree"],
            "price": 3,
            "embedding": [1.0, 0.0],
        },
        {"title": "Fruit basket", "body": "Apples and pears", "price": 2.5, "embedding": [1.0, 1.0]},
        {"title": "Pear", "body": "A green fruit 🍐 of fruits", "tags": ["Tree"], "embedding": [0.0, 1.0]},
        {"title": "Brick", "body": "Red clay", "price": "ask", "added": date(2024, 5, 1)},
    ]
    load(graph, [row | {"k": k} for k, row in enumerate(rows)])
    graph.run("MATCH (a {k: 0}), (b {k: 1}) CREATE (b)-[:HOLDS]->(a)")
    yield graph
    server.drop_graph(graph)


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        (Q | {"offset": 10}, ["`offset`"]),
        (Q | {"fliters": {}}, ["`fliters`", "`filters`"]),
        (Q | {"text": "x"}, ["`text`", "`query`"]),
        (Q | {"n": 0}, ["`n`"]),
        (Q | {"n": 501}, ["`n`", "500"]),
        (Q | {"n": True}, ["`n`"]),
        (Q | {"limit": "5"}, ["`limit`"]),
        (Q | {"ttl": 0}, ["`ttl`"]),
        (Q | {"ttl": 3601}, ["`ttl`", "history"]),
        (Q | {"order": "score DESC"}, ["`order`", "'relevance'"]),
        (Q | {"max_passages": 2}, ["`max_passages`", "`group_by`"]),
        (Q | {"rerank_top_k": 2}, ["`rerank_top_k`", "`rerank`"]),
        (Q | {"vector_weight": 1e-40}, ["`vector_weight`"]),
        (Q | {"mode": "random"}, ["`mode`", "'ranked_then_id'"]),
        (Q | {"ranked_limit": 3}, ["`ranked_limit`"]),
        (Q | {"order": "price DESC, title"}, ["`order`"]),
        (Q | {"fusion": "weighted", "rrf_k": 10}, ["`rrf_k`"]),
        (Q | {"vector_weight": -1}, ["`vector_weight`"]),
        (Q | {"vector_weight": 0, "bm25_weight": 0}, ["nothing to search by"]),
        (Q | {"tenant": None}, ["`tenant`", "null"]),
        (Q | {"labels": None}, ["`labels`", "null"]),
        (Q | {"where": None}, ["`where`", "null"]),
        (Q | {"filters": None}, ["`filters`", "null"]),
        (Q | {"filters": {"price": None}}, ["`filters.price`", "null"]),
        (Q | {"filters": {"price": [1, None]}}, ["`filters.price`", "null"]),
        (Q | {"filters": {"price": {"lt": None}}}, ["`filters.price.lt`", "null"]),
        (Q | {"filters": {"price": {"less": 1}}}, ["`filters.price.less`"]),
        (Q | {"roles": ["agent"]}, ["`tenant`"]),
        (Q | {"tenant": "a", "all_tenants": True}, ["`all_tenants`"]),
        (Q | {"text_index": "missing"}, ["`text_index`", "`missing`"]),
        (Q | {"search_properties": ["tenant"]}, ["`search_properties`"]),
        (Q | {"rerank": True, "order": "id"}, ["`rerank`"]),
        (Q | {"discard": True}, ["`qid`"]),
        ({"query": "x" * 70_000}, ["`query`", "65,536"]),
        ({}, ["`query` or `embedding`"]),
        ({"mode": "id", "order": "relevance"}, ["`order`"]),
        ({"embedding": [1, 2, 3]}, ["3 dimensions", "2"]),
        ({"embedding": [1, float("nan")]}, ["`embedding`", "finite"]),
        ({"embedding": [1, 1e300]}, ["`embedding`", "finite"]),
        ({"embedding": [0, 0]}, ["`embedding`", "zeros"]),
        ({"embedding": [1, 0], "match": "text"}, ["`match`"]),
        ({"embedding": [1, 0], "order": "price"}, ["`min_similarity`"]),
    ],
)
def test_a_bad_request_is_refused_by_name(shop, request_, words):
    with refused(ARGUMENT, *words):
        page(shop, **request_)


def test_rows_and_pages_are_not_mixed(shop):
    with refused(ARGUMENT, "YIELD page"):
        shop.run("CALL db.retrieve({query: 'fruit', n: 2}) YIELD node RETURN node")
    with refused(ARGUMENT, "page.results"):
        shop.run("CALL db.retrieve('fruit') YIELD node, page RETURN node")
    assert list(shop.data("CALL db.retrieve({query: 'fruit', groupBy: 'price'})")[0]) == ["page"]


def test_a_pull_may_repeat_its_options_but_not_change_them(shop):
    start = Q | {"embedding": [1, 0], "filters": {"k": {"lt": 9}}, "labels": ["Doc"], "n": 1}
    qid = page(shop, **start)["qid"]
    assert page(shop, **start | {"n": 2, "mode": "ranked", "where": None}, qid=qid)["returned"] == 2
    for change in ({"query": "pear"}, {"filters": {"k": 1}}, {"embedding": [0, 1]}, {"exact": True}):
        with refused(ARGUMENT, f"`{next(iter(change))}` differs"):
            page(shop, **change, qid=qid)


@pytest.mark.parametrize("text", ["C++", "a/b", "error: {0}", "-x", '"', "AND", "", "*", "\0"])
def test_a_query_is_never_syntax(shop, text):
    assert hits(shop, query=text) == []


def test_other_spellings_of_keys_work(shop):
    found = hits(
        shop,
        text="fruit",
        queryEmbedding=[0, 1],
        types="Doc",
        propertyFilters={"tags": "Tree"},
        maxResults=1.0,
    )
    assert values(found) == [2]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"price": 3.0}, [0]),
        ({"price": [2.5, "ask"]}, [1, 3]),
        ({"price": []}, []),
        ({"price": {"gte": 2.5}}, [0, 1]),
        ({"price": {"gt": 2.5, "lte": 3}}, [0]),
        ({"price": {"lt": "b"}}, [3]),
        ({"price": {"not": [3, "ask"]}}, [1, 2]),
        ({"added": {"gte": date(2024, 1, 1)}}, [3]),
        ({"tags": "Red"}, [0]),
        ({"tags": {"gt": "S"}}, [0, 2]),
        ({"tags": "Tree", "price": 3}, [0]),
        ({"k": True}, []),
    ],
)
def test_filters(shop, filters, expected):
    assert values(hits(shop, mode="id", filters=filters)) == expected


def test_where_reads_the_graph_and_both_kinds_of_parameter(shop):
    statement = """
        CALL db.retrieve({mode: 'id', n: 1, limit: 1, params: {least: 0},
                          where: 'node.k >= $least AND (node.k = $k OR EXISTS { (node)-[:HOLDS]->() })'})
        YIELD page RETURN page
    """
    first = shop.value(statement, k=3)
    assert values(first["results"] + hits(shop, qid=first["qid"])) == [1, 3]
    repeated = (
        "CALL db.retrieve({mode: 'id', n: 1, where: 'node.k > $k', qid: $qid}) YIELD page RETURN page.qid"
    )
    with refused(ARGUMENT, "`$k`", "differs"):
        shop.run(repeated, k=2, qid=shop.value(repeated, k=0, qid=None))
    with refused("Neo.ClientError.Statement.ParameterMissing", "k"):
        shop.run(statement)
    with refused(ARGUMENT, "`params`"):
        shop.run(
            "MATCH (n) CALL db.retrieve({mode: 'id', where: 'node = $n', params: {n: n}}) YIELD page RETURN 1"
        )


@pytest.mark.parametrize(
    "where",
    [
        "rand() < 0.5",
        "EXISTS { CREATE () }",
        "true RETURN 1",
        "other.k = 1",
        "EXISTS { USE system MATCH (n) RETURN n }",
    ],
)
def test_where_must_be_a_deterministic_predicate_on_node(shop, where):
    with pytest.raises(Exception, match=r"Neo\.ClientError\.Statement"):
        page(shop, mode="id", where=where)


def test_boosts_move_a_title_match_up(shop):
    assert values(hits(shop, query="apple", search_properties={"body": 9, "title": 1})) == [1, 0]
    assert values(hits(shop, query="apple", search_properties={"body": 1, "title": 9})) == [0, 1]


def test_a_lone_vector_branch_scores_on_neo4js_scale(shop):
    assert [hit["score"] for hit in hits(shop, embedding=[2, 0])] == pytest.approx(
        [1, (1 + 0.5**0.5) / 2, 0.5]
    )


def test_projections(shop):
    def keys(**options):
        return set(hits(shop, query="apple red", **options)[0]["node"])

    assert keys() == {"k", "title", "body", "tags", "price"}
    assert keys(exclude_properties=["body", "tags"]) == {"k", "title", "price"}
    assert keys(include_properties=["embedding", "title", "k"], exclude_properties=["k"]) == {
        "embedding",
        "title",
    }


def test_only_the_searched_vector_is_left_out(graph):
    long = [0.1] * 32
    load(graph, [{"body": "one", "embedding": long}, {"body": "one", "embedding": long, "other": long}])
    graph.run("CREATE VECTOR INDEX others FOR (n:Doc) ON n.other")
    assert [set(hit["node"]) for hit in hits(graph, query="one")] == [{"body"}, {"body", "other"}]
    [hit] = hits(graph, embedding=long, vector_index="others")
    assert dict(hit["node"]) == {"body": "one", "embedding": long}
    assert graph.column("CALL db.retrieve('one') YIELD node RETURN node.embedding") == [None, None]


def test_matches_have_the_offsets_that_substring_counts(shop):
    spans = shop.column(
        """CALL db.retrieve({query: 'fruit', filters: {k: 2}}) YIELD node, matches
        UNWIND matches AS m RETURN [m.term, substring(node[m.property], m.start, m.end - m.start)]"""
    )
    assert spans == [["fruit", "fruit"], ["fruit", "fruits"]]
    [hit] = hits(shop, query="red tree", filters={"k": 0}, matches=True, exclude_properties=["body"])
    assert [(m["property"], m["index"], m["term"]) for m in hit["matches"]] == [
        ("tags", 0, "red"),
        ("tags", 1, "tree"),
    ]


def test_a_citation_names_a_version_that_an_admin_can_audit(graph):
    load(graph, [{"body": "Refunds take a week", "document_id": 7, "start": 40, "end": 59}])
    [hit] = hits(graph, query="refund", citation=True)
    node, revision = hit["node"].element_id, hit["revision"]
    assert hit["citation"] == {
        **{"element_id": node, "revision": revision, "sha256": sha256(b"Refunds take a week").hexdigest()},
        **{"document_id": 7, "start": 40, "end": 59},
    }
    graph.run("MATCH (n) SET n.body = 'Refunds take a day'")
    graph.run("MATCH (n) DELETE n")
    audit = "CALL db.nodeAt($node, $revision) YIELD node RETURN node.body"
    bodies = [graph.column(audit, node=node, revision=revision + step) for step in range(-1, 3)]
    assert bodies == [[], ["Refunds take a week"], ["Refunds take a day"], []]
    with refused(ARGUMENT, "no revision"):
        graph.run(audit, node=node, revision=revision + 3)


def test_declared_indexes_choose_labels_analyzer_and_similarity(graph):
    load(graph, [{"k": 0, "body": "the running dogs", "place": [0.0, 0.0]}, {"k": 1, "place": [3.0, 4.0]}])
    load(graph, [{"k": 2, "body": "the dog"}], "Other")
    graph.run("CREATE FULLTEXT INDEX words FOR (n:Doc) ON EACH [n.body]")
    graph.run(
        "CREATE VECTOR INDEX places FOR (n:Doc) ON n.place "
        "OPTIONS {indexConfig: {`vector.dimensions`: 2, `vector.similarity_function`: 'euclidean'}}"
    )
    assert values(hits(graph, query="the", text_index="words")) == [0]
    assert hits(graph, query="dog", text_index="words") == []
    assert [row["score"] for row in one_shot(graph, embedding=[0, 0], vector_index="places")] == [1, 1 / 26]
    with refused(ARGUMENT, "3 dimensions"):
        one_shot(graph, embedding=[1, 2, 3], vector_index="places")


def test_properties_can_be_kept_out_of_the_built_in_text_index(graph):
    load(graph, [{"k": 0, "path": "guide"}, {"k": 1, "body": "guide"}])
    assert values(hits(graph, query="guide")) == [0, 1]
    graph.run("CALL db.configure({unsearched_properties: ['path']})")
    assert values(hits(graph, query="guide")) == [1]


def test_configure_shows_and_changes_settings_but_not_a_stream_under_way(graph):
    load(graph, [{"k": k, "body": "running", "org": "acme"} for k in range(3)])
    qid = page(graph, query="runs", n=1, limit=1)["qid"]
    assert graph.data("CALL db.configure({analyzer: 'standard', tenantProperty: 'org'})") == [
        {"tenant_property": "org", "roles_property": "allowed_roles", "analyzer": "standard"}
        | {"embedder": None, "embed_from": None, "unsearched_properties": None}
    ]
    assert values(hits(graph, qid=qid)) == [1, 2]
    assert hits(graph, query="runs", tenant="acme") == []
    assert values(hits(graph, query="running", tenant="acme")) == [0, 1, 2]
    for bad, word in [
        ({"analyser": "x"}, "`analyzer`"),
        ({"analyzer": "elvish"}, "elvish"),
        ({"embedder": "x"}, "--embedder"),
    ]:
        with refused(ARGUMENT, word):
            graph.run("CALL db.configure($bad)", bad=bad)
