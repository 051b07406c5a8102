import random

import neo4j
import pytest
from neo4j.exceptions import ClientError

SEARCH = "CALL db.index.fulltext.queryNodes('docs', $text, $options) YIELD node, score RETURN node.key, score"
PARSE_EXCEPTION = "org.apache.lucene.queryparser.classic.ParseException"
DOCUMENTS = [
    {"key": 1, "title": "Red fox", "body": "The quick red fox jumps"},
    {"key": 2, "title": "Blue whale", "body": "A fox is red, a whale is not"},
    {"key": 3, "title": "Foxes", "body": ["reset your", "password (C++)"]},
    {"key": 4, "title": 42, "unlisted": "fox"},
]


def create(graph, rows):
    graph.run("CREATE FULLTEXT INDEX docs IF NOT EXISTS FOR (n:Doc|Note) ON EACH [n.title, n.body]")
    graph.run("UNWIND $rows AS row CREATE (n:Doc) SET n = row", rows=rows)


def search(runner, text, scope=None, **options):
    query = neo4j.Query(SEARCH, metadata={"pagebolt_scope": scope}) if scope else SEARCH
    return [tuple(record) for record in runner.run(query, text=text, options=options)]


def keys(rows):
    return [key for key, _ in rows]


@pytest.fixture(scope="module")
def docs(server):
    graph = server.create_graph()
    create(graph, DOCUMENTS)
    yield graph
    server.drop_graph(graph)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FOX", [1, 2]),
        ("title:fox", [1]),
        ("unlisted:fox 42", []),
        ('"red fox"', [1]),
        ('"red fox"~3', [1, 2]),
        ('"your password"', [3]),
        ("fox -whale", [1]),
        ("NOT whale", []),
        ("*:* -whale", [1, 3]),
        ("password OR fox AND whale", [2]),
        ("fox whale^10", [2, 1]),
        ("title:(fox* OR wh?le)", [1, 2, 3]),
        ("pasword~", [3]),
        ("title:[blue TO fox}", [2]),
        ("/qu[a-z]+k/", [1]),
        (r"\(C\+\+\)", [3]),
        (r'title:"Red" AND (\Red \The)', [1]),
    ],
)
def test_syntax(docs, text, expected):
    assert keys(search(docs, text)) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "expected a word"),
        ("fox AND", "column 8"),
        ('"fox', "quote is never closed"),
        ("a/b", "regular expression is never closed"),
        ("error: {0}", "a range is written"),
        ("(fox", "closing parenthesis"),
        ("fox~1.5", "whole number of edits"),
        ("/a&b/", "intersection"),
        ("/(a{999}){999}/", "too complex"),
        ("/a" + "+" * 25 + "/", "too complex"),
        ("/" + "(" * 25 + "a" + "){1,2}" * 25 + "/", "too complex"),
        ("/a" + "*" * 900 + "/", "too complex"),
        ("(" * 5000, "nested at most"),
        ("x " * 20_000, "clauses"),
        ("x* " * 600, "wildcard, fuzzy and range"),
        ("x" * 200_000, "at most 100,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_syntax_is_named_as_client_libraries_expect(docs, text, reason):
    with pytest.raises(ClientError) as raised:
        search(docs, text)
    assert raised.value.code == "Neo.ClientError.Procedure.ProcedureCallFailed"
    assert PARSE_EXCEPTION in raised.value.message
    assert reason in raised.value.message


def test_queries_up_to_the_limits_are_answered(docs):
    assert keys(search(docs, "+(" * 99 + '"red fox"' + ")^1" * 99)) == [1]
    assert keys(search(docs, " ".join(f"w{n}" for n in range(9000)) + " quick")) == [1]
    assert search(docs, "*a" * 400 + "*b") == []


def test_skip_and_limit_slice_one_order_with_ties_by_id(graph):
    create(graph, [{"key": key, "title": "same"} for key in range(700)])
    assert keys(search(graph, "same")) == list(range(700))
    assert keys(search(graph, "same", skip=63, limit=3)) == [63, 64, 65]
    assert search(graph, "same", limit=0) == search(graph, "same", skip=700) == []


def test_a_limit_cuts_the_full_order_when_common_words_are_skipped(graph):
    chance = random.Random(0)
    words = [f"w{n}" for n in range(200)]

    def text(most):
        return " ".join(chance.choices(words, [1 / n**1.3 for n in range(1, 201)], k=chance.randint(1, most)))

    for _ in range(2):  # What was remembered of the common words must not outlive a write.
        create(graph, [{"key": key, "title": text(3), "body": text(20)} for key in range(3000)])
        for query in (text(8) for _ in range(15)):
            everything = graph.rows(f"{SEARCH} LIMIT 10", text=query, options={})
            assert search(graph, query, limit=10) == everything
        with graph.session() as session, session.begin_transaction() as transaction:
            transaction.run("CREATE (:Unindexed)")  # A transaction that has written remembers nothing.
            assert search(transaction, "w0 w1 w50", limit=10) == search(graph, "w0 w1 w50", limit=10)


def test_phrases_come_in_order_though_texts_are_read_only_as_needed(graph):
    chance = random.Random(1)
    bodies = [" ".join(chance.choices("abc", k=chance.randint(2, 12))) for _ in range(400)]
    create(graph, [{"key": key, "body": body, "title": body[::-1]} for key, body in enumerate(bodies)])
    holding = {key for key, body in enumerate(bodies) if "a b" in body}
    assert set(keys(search(graph, 'body:"a b"'))) == holding
    assert (
        set(keys(search(graph, 'body:a -body:"a b"')))
        == {k for k, x in enumerate(bodies) if "a" in x} - holding
    )
    for query in ['"a b"', '"a a b"~2', '"b a"~1 c^3', '+c +"a b"', 'a -(c -"a b")', '"a b" "c c"^2']:
        everything = search(graph, query)
        assert everything == sorted(everything, key=lambda row: (-row[1], row[0]))
        assert search(graph, query, skip=30, limit=5) == everything[30:35]


def test_the_query_can_have_its_own_analyzer(docs):
    assert keys(search(docs, "title:foxes")) == [3]
    assert keys(search(docs, "title:foxes", analyzer="english")) == [1]


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("queryNodes('none', 'x')", "There is no such fulltext schema index: none"),
        ("queryRelationships('docs', 'x')", "cannot be queried for relationships"),
        ("queryNodes('docs', null)", "queryString"),
        ("queryNodes('docs', 'x', {limit: -1})", "limit"),
        ("queryNodes('docs', 'x', {limt: 1})", "limt"),
        ("queryNodes('docs', 'x', {analyzer: 'klingon'})", "klingon"),
    ],
)
def test_bad_arguments(docs, call, reason):
    with pytest.raises(ClientError, match=reason):
        docs.run(f"CALL db.index.fulltext.{call}")


def test_every_listed_analyzer_can_be_used(docs):
    names = docs.column("CALL db.index.fulltext.listAvailableAnalyzers() YIELD analyzer RETURN analyzer")
    assert {"english", "cjk", "keyword", "german"} <= set(names)
    for name in names:
        assert 1 in keys(search(docs, "fox", analyzer=name))


def test_a_transaction_searches_its_own_writes_as_they_will_be_once_committed(graph):
    create(graph, DOCUMENTS)
    texts = ["fox", '"red fox"', "fo*", "foks~", "*:*", "+red -whale"]
    before = [search(graph, text) for text in texts]
    with graph.session() as session, session.begin_transaction() as transaction:
        for write in (
            "CREATE (:Note {key: 5, body: 'red fox, red folk'}), (:Other {key: 6, body: 'fox'})",
            "MATCH (n {key: 1}) SET n.body = 'nothing here'",
            "MATCH (n {key: 2}) DELETE n",
            "MATCH (n {key: 3}) REMOVE n:Doc",
            "MATCH (n {key: 5}) SET n.title = 'fox', n.body = 'a red fox and folks'",
        ):
            transaction.run(write)
            inside = [search(transaction, text) for text in texts]
        assert [search(graph, text) for text in texts] == before
    assert sorted(keys(inside[0])) == [1, 5]
    assert [search(graph, text) for text in texts] == inside


def test_a_transaction_keeps_its_snapshot_and_a_rollback_leaves_nothing(graph):
    create(graph, DOCUMENTS)
    before = search(graph, '"red fox" whale')
    with graph.session() as session:
        transaction = session.begin_transaction()
        assert search(transaction, '"red fox" whale') == before
        graph.run("MATCH (n:Doc {key: 1}) SET n.title = 'whale', n.body = 'whale'")
        assert search(transaction, '"red fox" whale') == before
        transaction.run("CREATE (:Doc {key: 9, title: 'unsaved'})")
        assert keys(search(transaction, "unsaved")) == [9]
        transaction.rollback()
    assert search(graph, "unsaved") == []


def test_other_tenants_change_no_row_or_score(graph):
    create(graph, [row | {"tenant": "a"} for row in DOCUMENTS])
    create(graph, [{"key": 5, "title": "fox", "tenant": "*"}])
    create(graph, [{"key": 6, "title": "fox", "tenant": "a", "allowed_roles": ["agent"]}])
    texts = ["fox", '"red fox"~2', "f*", "foxy~", "*:*", "[a TO z]"]
    alone = [search(graph, text, {"tenant": "a"}) for text in texts]
    assert sorted(keys(alone[0])) == [1, 2, 5]
    assert sorted(keys(search(graph, "fox", {"tenant": "a", "roles": ["agent"]}))) == [1, 2, 5, 6]

    # More near spellings than a fuzzy term expands to, all nearer than tenant a's.
    spellings = [f"foxy{chr(0x430 + n)} fo{n % 10}y {n % 10}oxy f{n % 10}xy red fox" for n in range(30)]
    create(graph, [{"key": 100, "title": title, "tenant": "b"} for title in spellings])
    assert [search(graph, text, {"tenant": "a"}) for text in texts] == alone


def test_relationships_are_searched_within_a_scope(graph):
    graph.run("CREATE FULLTEXT INDEX facts FOR ()-[r:SAYS]-() ON EACH [r.fact]")
    graph.run(
        "CREATE (a {tenant: 'a'})-[:SAYS {fact: 'red fox'}]->(a),"
        " (a)-[:SAYS {fact: 'a red fox'}]->({tenant: 'b'})"
    )
    query = """CALL db.index.fulltext.queryRelationships('facts', '"red fox"') YIELD relationship
        RETURN relationship.fact"""
    assert graph.column(query) == ["red fox", "a red fox"]
    assert graph.column(neo4j.Query(query, metadata={"pagebolt_scope": {"tenant": "a"}})) == ["red fox"]
