"""Nothing crosses tenants: not a row, a score, a count or an error."""

import random

import neo4j
import pytest

from support.paging import ARGUMENT, FORBIDDEN, hits, load, page, pages, plain, refused, values
from support.server import Server

WORDS = [f"word{n}" for n in range(30)]


def scoped(statement, **scope):
    return neo4j.Query(statement, metadata={"pagebolt_scope": scope})


def test_a_small_tenant_far_from_the_query_still_fills_its_pages(graph):
    load(graph, [{"tenant": "big", "embedding": [1.0, k / 1e4]} for k in range(1000)])
    load(graph, [{"tenant": "small", "embedding": [-1.0, k / 10]} for k in range(12)])
    assert [one["returned"] for one in pages(graph, embedding=[1, 0], tenant="small", n=5)] == [5, 5, 2]


def test_a_search_with_no_scope_is_refused_once_there_are_tenants(graph):
    load(graph, [{"body": "apple"}])
    assert len(hits(graph, query="apple")) == 1
    load(graph, [{"body": "apple", "tenant": "a"}])
    with refused(ARGUMENT, "all_tenants"):
        page(graph, query="apple")
    assert len(hits(graph, query="apple", all_tenants=True)) == 2


def test_malformed_tenants_and_roles_deny(graph):
    rules = [
        *({"tenant": "a"}, {"tenant": "*"}, {"tenant": "a", "allowed_roles": ["x", "agent"]}),
        *({}, {"tenant": ["a"]}, {"tenant": "A"}, {"tenant": "a", "allowed_roles": []}),
        *({"tenant": "a", "allowed_roles": "agent"}, {"tenant": "*", "allowed_roles": [1]}),
    ]
    load(graph, [{"k": k, "body": "apple", "embedding": [1.0], **rule} for k, rule in enumerate(rules)])
    for search in ({"query": "apple"}, {"embedding": [1]}, {"mode": "id"}):
        assert values(hits(graph, **search, tenant="a", roles=["agent"])) == [0, 1, 2]
        assert values(hits(graph, **search, tenant="a")) == [0, 1]
    assert graph.column(scoped("MATCH (n) RETURN n.k", tenant="a", roles=["agent"])) == [0, 1, 2]


def test_a_qid_is_bound_to_its_tenant_and_subject(graph):
    load(graph, [{"body": "apple", "tenant": "*"}] * 3)
    qid = page(graph, query="apple", n=1, tenant="a", subject="ann")["qid"]
    for scope in ({}, {"tenant": "a"}, {"tenant": "a", "subject": "bob"}, {"tenant": "b", "subject": "ann"}):
        for discard in (False, True):
            with refused(ARGUMENT, "`qid` is not valid here"):
                page(graph, qid=qid, discard=discard, **scope)
    pull = scoped("CALL db.retrieve({qid: $qid}) YIELD page RETURN page.position", tenant="a", subject="ann")
    assert graph.value(pull, qid=qid) == 1


@pytest.mark.parametrize(
    "wider", [{"tenant": "b"}, {"all_tenants": True}, {"roles": ["agent", "boss"]}, {"subject": "bob"}]
)
def test_a_request_cannot_widen_its_transactions_scope(graph, wider):
    call = scoped("CALL db.retrieve($request)", tenant="a", roles=["agent"], subject="ann")
    with refused(FORBIDDEN, "narrowed"):
        graph.run(call, request={"query": "apple"} | wider)


def test_a_requests_scope_covers_its_where(graph):
    graph.run(
        "CREATE (:Doc {k: 0, tenant: 'a'})-[:R]->(:Doc {tenant: 'b'}), "
        "(:Doc {k: 1, tenant: 'a'})-[:R]->({tenant: '*'})"
    )
    assert values(hits(graph, mode="id", where="EXISTS { (node)-->() }", tenant="a")) == [1]


def _documents(chance, tenant, count, dimension=16):
    return [
        {
            "k": f"{tenant}{k}",
            "tenant": tenant,
            "title": " ".join(chance.choices(WORDS, k=3)),
            "body": " ".join(chance.choices(WORDS, k=chance.randint(3, 20))),
            "asset": chance.randrange(20),
            "embedding": [chance.gauss(0, 1) for _ in range(dimension)],
            **({"allowed_roles": ["boss"]} if k % 7 == 0 else {}),
        }
        for k in range(count)
    ]


_SCHEMA = [
    "CREATE INDEX keys FOR (n:Doc) ON n.k",
    "CREATE INDEX assets FOR (n:Doc) ON n.asset",
    "CREATE FULLTEXT INDEX words FOR (n:Doc) ON EACH [n.title, n.body]",
    "CREATE FULLTEXT INDEX notes FOR ()-[r:NEXT]-() ON EACH [r.note]",
    "CREATE VECTOR INDEX vectors FOR (n:Doc) ON n.embedding",
]
_LINK = (
    "UNWIND $pairs AS p MATCH (a:Doc {k: p[0]}), (b:Doc {k: p[1]}) CREATE (a)-[:NEXT {note: a.title}]->(b)"
)
_VECTOR = [0.5, -1.0] * 8
_REQUESTS = [
    {"query": "word1 word2"},
    {"query": "secret"},
    {"embedding": _VECTOR},
    {"embedding": _VECTOR[:8]},
    {"query": "word3", "embedding": _VECTOR, "matches": True},
    {"query": "word3", "embedding": _VECTOR, "fusion": "rrf", "group_by": "asset"},
    {"query": "word4", "search_properties": {"title": 2.7, "body": 0.3}, "mode": "ranked_then_id"},
    {"query": "word5", "text_index": "words", "embedding": _VECTOR, "vector_index": "vectors"},
    {"mode": "id", "order": "asset DESC", "filters": {"asset": {"gt": 3}}},
    {"mode": "id", "where": "COUNT { (node)--() } > 1"},
]
_STATEMENTS = [
    "MATCH (n) RETURN n",
    "MATCH (n) RETURN count(n)",
    "MATCH (n:Secret) RETURN count(n)",
    "MATCH ()-[r]->() RETURN count(r)",
    "MATCH ()-[r:NEXT]->() RETURN r.note",
    "MATCH (n:Doc) WHERE n.asset = 3 RETURN n.k",
    "MATCH (n:Doc) WHERE n.k STARTS WITH 'b' RETURN n.k",
    "MATCH (n:Doc {k: 'a1'}) RETURN COUNT { (n)--() }, [(n)--(m) | m.k]",
    "MATCH p = (:Doc {k: 'a1'})-[*1..3]-() RETURN [n IN nodes(p) | n.k]",
    "MATCH p = shortestPath((a:Doc {k: 'a1'})-[*]-(b:Doc {k: 'a100'})) RETURN length(p)",
    "MATCH (n:Doc) RETURN sum(1 / (size(n.tenant) - 2))",
    "EXPLAIN MATCH (n:Doc)-[:NEXT]->(m:Secret) WHERE n.asset = 3 RETURN m.hidden",
    "CALL db.labels()",
    "CALL db.relationshipTypes()",
    "CALL db.propertyKeys()",
    "CALL db.schema.nodeTypeProperties()",
    "CALL db.schema.visualization() YIELD nodes, relationships RETURN size(nodes), size(relationships)",
    "CALL apoc.meta.data()",
    "CALL apoc.schema.nodes()",
    "SHOW INDEXES YIELD *",
    "CALL db.index.fulltext.queryNodes('words', 'word1 title:word2* secre* secrat~')",
    "CALL db.index.fulltext.queryRelationships('notes', 'word1') YIELD relationship, score RETURN score",
    "CALL db.index.vector.queryNodes('vectors', 20, $vector)",
]
_IDS_AND_REVISIONS = {"qid", "page_qid", "expires_at", "revision"}


def _without_ids(value):
    if isinstance(value, dict):
        return {key: _without_ids(item) for key, item in value.items() if key not in _IDS_AND_REVISIONS}
    return [_without_ids(item) for item in value] if isinstance(value, list) else value


def _observations(graph):
    def attempt(observe):
        try:
            return _without_ids(plain(observe()))
        except neo4j.exceptions.Neo4jError as error:
            return error.code, error.message

    def statement(text):
        records, summary = graph.execute(scoped(text, tenant="a"), vector=_VECTOR)
        statuses = [status.status_description for status in summary.gql_status_objects]
        return [[dict(record) for record in records], summary.plan, statuses]

    seen = {str(r): attempt(lambda r=r: pages(graph, **r, tenant="a", n=90, limit=20)) for r in _REQUESTS}
    for text in _STATEMENTS:
        attempt(lambda text=text: graph.run(text, vector=_VECTOR))  # Unscoped first, to fill the caches.
        seen[text] = [attempt(lambda text=text: statement(text)) for _ in range(2)]
    return seen


def test_all_that_a_tenant_can_observe_is_the_same_with_and_without_the_others(tmp_path):
    chance = random.Random(3)
    own = _documents(chance, "a", 400) + _documents(chance, "*", 20)
    others = _documents(chance, "bb", 1500) + _documents(chance, "cc", 10, dimension=8)
    others = [document | {"hidden": "secret"} for document in others]
    own_links = [[f"a{k}", f"a{k + step}"] for k in range(200) for step in (1, 9)]
    crossing = [[f"a{k}", "bb1"] for k in range(0, 200, 3)] + [["bb1", "a100"], ["bb1", "bb2"]]

    with Server(tmp_path, graph_threshold=200) as server:
        alone, crowded = server.create_graph(), server.create_graph()
        for statement in _SCHEMA:
            alone.run(statement)
            crowded.run(statement)
        load(alone, own)
        for start in range(0, len(own), 60):
            load(crowded, own[start : start + 60])
            load(crowded, others[start * 4 : start * 4 + 240], "Doc:Secret")
            page(crowded, query="word1", embedding=_VECTOR, all_tenants=True)
        alone.run(_LINK, pairs=own_links)
        crowded.run(_LINK, pairs=crossing + own_links)
        crowded.run("MATCH (n:Doc {k: 'bb2'}) CREATE (n)-[:CONFIDES {secret: 1}]->(n)")
        crowded.run("CALL db.awaitIndexes()")
        assert page(crowded, embedding=_VECTOR, all_tenants=True)["approximate"]

        expected, found = _observations(alone), _observations(crowded)
        for name in expected:
            assert found[name] == expected[name], name
        failing = [
            name for name, seen in expected.items() if isinstance(seen, tuple) or isinstance(seen[0], tuple)
        ]
        assert failing == [str(_REQUESTS[3])]
