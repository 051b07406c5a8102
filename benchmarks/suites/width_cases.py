"""What `width` times. Each case should cost no more than its data warrants, at whatever size.

The graph is of (:Doc {key, title, text, embedding, tenant, document, year, tags, allowed_roles}), each with
three [:LINKS {weight}] to others. `$rows` has a map for every tenth document, and `$keys` the key of each.
"""

from typing import Any, NamedTuple

TO_THE_END = "walk"  # Not a key of the request: follow the stream to its end, and not just for two pages.

# Each is laid over a hybrid search of all tenants, in pages of 50. None takes a key away.
SEARCHES: dict[str, dict[str, Any]] = {
    "hybrid": {},
    "BM25": {"embedding": None, "fail_closed": False, "vector_weight": 0},
    "vectors": {"bm25_weight": 0},
    "hybrid, to the end": {"n": 500, TO_THE_END: True},
    "long query": {"query": "the history of a small tree that grows near water in warm regions " * 100},
    "exact": {"exact": True},
    "limit": {"limit": 1000},
    "ttl, max_results": {"ttl": 30, "max_results": 75},
    "max_candidate_limit": {"max_candidate_limit": 500},
    "mode id, to the end": {"mode": "id", "embedding": None, "n": 500, TO_THE_END: True},
    "mode ranked_then_id, to the end": {
        "mode": "ranked_then_id",
        "ranked_limit": 100,
        "n": 500,
        TO_THE_END: True,
    },
    "order id": {"order": "id", "match": "text"},
    "order by a property": {"order": "year DESC", "min_similarity": 0.5},
    "match all_terms": {"query": "of the", "match": "all_terms"},
    "search_properties": {"search_properties": {"title": 3, "text": 1}},
    "declared indexes": {"text_index": "words", "vector_index": "vectors"},
    "labels": {"labels": ["Doc"]},
    "filters": {"filters": {"year": {"gte": 2000}, "tags": ["tag 1", "tag 2"]}},
    "where": {"where": "node.year % $step = 0", "params": {"step": 7}},
    "where, with a pattern": {"where": "EXISTS { (node)-[:LINKS]->({year: 1990}) }"},
    "tenant, roles, subject": {"all_tenants": None, "tenant": "t1", "roles": ["agent"], "subject": "ann"},
    "group_by": {"group_by": "document", "max_passages": 3},
    "group_by, to the end": {"group_by": "document", "n": 500, TO_THE_END: True},
    "group_by, few groups": {"group_by": "tenant"},
    "fusion rrf": {"fusion": "rrf", "rrf_k": 10, "min_rrf_score": 0.001},
    "weights": {"vector_weight": 2, "bm25_weight": 0.5},
    "rerank": {"rerank": True, "rerank_top_k": 20, "rerank_min_score": 0, "fail_closed": True},
    "include_properties": {"include_properties": ["title", "embedding"]},
    "exclude_properties": {"exclude_properties": ["text"]},
    "matches, citation": {"matches": True, "citation": True},
}


class Write(NamedTuple):
    statement: str
    undo: str = "MATCH (n:Scratch) DETACH DELETE n"  # Neither this
    prepare: str = ""  # nor this is timed.


_SCRATCH = "UNWIND $keys AS key CREATE (:Scratch {key: key})"
_STAR = "CREATE (hub:Scratch:Hub) WITH hub UNWIND $keys AS key CREATE (hub)-[:HAS]->(:Scratch {key: key})"
_ENDS = "MATCH (a:Doc {key: 1}), (b:Doc {key: 2})"
_REQUEST = "{query: $text, embedding: $vector, all_tenants: true"

CLAUSES: dict[str, str | Write] = {
    "look-up by key": "MATCH (n:Doc {key: 7}) RETURN n",
    "look-up by elementId": "MATCH (n) WHERE elementId(n) = $element RETURN n",
    "index, IN": "MATCH (n:Doc) WHERE n.key IN $keys RETURN count(n.title)",
    "index, range": "MATCH (n:Doc) WHERE n.year >= 2015 RETURN count(n.title)",
    "index, in order": "MATCH (n:Doc) WHERE n.key > 50 RETURN n.title ORDER BY n.key DESC LIMIT 20",
    "scan, CONTAINS": "MATCH (n:Doc) WHERE n.text CONTAINS 'water' RETURN count(*)",
    "scan, =~": "MATCH (n:Doc) WHERE n.title =~ '.*a.*e.*' RETURN count(*)",
    "all rows": "MATCH (n:Doc) RETURN n.key, n.title",
    "DISTINCT": "MATCH (n:Doc) RETURN DISTINCT n.year, n.tenant",
    "ORDER BY": "MATCH (n:Doc) WITH n ORDER BY n.title, n.key RETURN size(collect(n.key))",
    "ORDER BY, SKIP, LIMIT": "MATCH (n:Doc) RETURN n.key ORDER BY n.title SKIP 100 LIMIT 10",
    "aggregates": "MATCH (n:Doc) RETURN n.tenant, avg(n.year), stDev(n.year), percentileCont(n.key, 0.9)",
    "UNION": "MATCH (n:Doc) RETURN n.year AS x UNION MATCH ()-[r:LINKS]->() RETURN r.weight AS x",
    "join on a value": "MATCH (a:Doc), (b:Doc) WHERE a.document = b.document RETURN count(*)",
    "join, no index": "UNWIND $rows AS row MATCH (n:Doc {document: row.key}) RETURN count(*)",
    "OPTIONAL MATCH": "MATCH (n:Doc) OPTIONAL MATCH (n)<-[r:LINKS {weight: 1}]-() RETURN count(r)",
    "two hops": "MATCH (:Doc)-[:LINKS]->()-[:LINKS]->(n) RETURN count(n)",
    "triangles": "MATCH (a:Doc {year: 2000})-->(b)-->(c)-->(a) RETURN count(*)",
    "variable length": "MATCH (:Doc {key: 1})-[:LINKS*]->(n) RETURN count(DISTINCT n)",
    "quantified path": "MATCH p = (:Doc {key: 1})((a)-->(b) WHERE b.year > 1980){1,5}() RETURN count(p)",
    "shortestPath": f"{_ENDS}, p = shortestPath((a)-[*..20]-(b)) RETURN length(p)",
    "allShortestPaths": f"{_ENDS}, p = allShortestPaths((a)-[*..20]->(b)) RETURN count(p)",
    "SHORTEST k": f"{_ENDS} MATCH p = SHORTEST 3 (a)-->+(b) RETURN length(p)",
    "EXISTS, COUNT": "MATCH (n:Doc) WHERE EXISTS { (n)<--() } RETURN max(COUNT { (n)--() })",
    "COLLECT, comprehensions": "MATCH (n:Doc {year: 2000}) "
    "RETURN COLLECT { MATCH (n)-->(m) RETURN m.key }, [(n)<--(m) | m {.key, .title}]",
    "CALL { }": "MATCH (n:Doc {year: 2000}) CALL (n) { MATCH (n)-->(m) RETURN m ORDER BY m.year LIMIT 1 } "
    "RETURN count(m)",
    "IN a collected list": "MATCH (n:Doc) WITH collect(n.title) AS titles "
    "MATCH (m:Doc) WHERE m.title IN titles RETURN count(*)",
    "list by position": "MATCH (n:Doc) WITH collect(n) AS all UNWIND range(0, size(all) - 1) AS i "
    "RETURN sum(all[i].year)",
    "reduce, CASE": "RETURN reduce(s = 0, x IN $keys | s + CASE x % 2 WHEN 0 THEN x ELSE 1 END)",
    "strings": "MATCH (n:Doc {year: 2000}) RETURN sum(size(split(toUpper(replace(n.text, 'a', 'b')), ' ')))",
    "temporal, spatial": "UNWIND $keys AS k RETURN max(datetime('2020-01-01T00:00[Europe/Oslo]') "
    "+ duration({hours: k})), max(point.distance(point({x: k, y: 0}), point({x: 0, y: 1})))",
    "vector.similarity": "MATCH (n:Doc {year: 2000}) "
    "RETURN max(vector.similarity.cosine(n.embedding, $vector))",
    "LOAD CSV": "LOAD CSV WITH HEADERS FROM $file AS row RETURN sum(toInteger(row.key))",
    "EXPLAIN": "EXPLAIN MATCH (n:Doc)-->(m) RETURN count(m)",
    "PROFILE": "PROFILE MATCH (n:Doc)-->(m) RETURN count(m.title)",
    "SHOW": "SHOW INDEXES YIELD *",
    "CREATE": Write("UNWIND $rows AS row CREATE (n:Scratch) SET n = row"),
    "CREATE, a hub": Write(_STAR),
    "MERGE, no index": Write("UNWIND $keys AS key MERGE (n:Scratch {key: key / 20}) ON MATCH SET n.seen = 1"),
    "MERGE, at a hub": Write(
        "MATCH (hub:Hub), (n:Scratch) MERGE (hub)-[r:HAS]->(n) ON CREATE SET r.new = true", prepare=_STAR
    ),
    "pattern test at a hub": Write(
        "MATCH (hub:Hub), (n:Scratch) WHERE NOT (hub)-->(n) RETURN count(*)", prepare=_STAR
    ),
    "SET, REMOVE": Write("MATCH (n:Scratch) SET n.x = n.key, n:Marked REMOVE n.key", prepare=_SCRATCH),
    "SET, one node often": Write("CREATE (n:Scratch {x: 0}) FOREACH (key IN $keys | SET n.x = n.x + key)"),
    "DETACH DELETE": Write("MATCH (n:Scratch) DETACH DELETE n", prepare=_STAR),
    "IN TRANSACTIONS": Write(
        "UNWIND $keys AS key CALL (key) { CREATE (:Scratch {key: key}) } IN TRANSACTIONS OF 100 ROWS"
    ),
    "CREATE INDEX": Write("CREATE INDEX scratch FOR (n:Doc) ON n.title", "DROP INDEX scratch"),
    "CREATE CONSTRAINT": Write(
        "CREATE CONSTRAINT scratch FOR (n:Doc) REQUIRE (n.key, n.year) IS KEY", "DROP CONSTRAINT scratch"
    ),
}

_TEXT_QUERIES = {
    "words": "the water of a tree",
    "boolean": "+water -tree (plant OR animal^2)",
    "phrase": '"of the"',
    "loose phrase": '"the of"~3',
    "wildcard": "wat* *ing",
    "fuzzy": "watter~",
    "range, regex": "[tree TO water] /pl.nts?/",
}
_WITHOUT_ARGUMENTS = """
    db.labels db.relationshipTypes db.propertyKeys db.schema.visualization db.schema.nodeTypeProperties
    db.schema.relTypeProperties db.awaitIndexes db.ping db.info db.cursors db.clearQueryCaches
    db.index.fulltext.listAvailableAnalyzers db.index.fulltext.awaitEventuallyConsistentIndexRefresh
    dbms.components dbms.info dbms.showCurrentUser dbms.listConfig dbms.clientConfig dbms.cursorUsage
    dbms.licenseAgreementDetails dbms.rotateCursorKey tx.getMetaData
    apoc.meta.data apoc.meta.schema apoc.meta.graph apoc.schema.nodes
"""

PROCEDURES: dict[str, str | Write] = {
    "db.retrieve, rows": f"CALL db.retrieve({_REQUEST}, limit: 10}}) YIELD node RETURN node.key",
    "db.rretrieve": f"CALL db.rretrieve({_REQUEST}, limit: 10}}) YIELD node RETURN node.key",
    "db.rerank": "CALL db.rerank({query: $text, "
    "candidates: [r IN $rows[..50] | {id: r.key, content: r.title}]})",
    "db.nodeAt": f"CALL db.retrieve({_REQUEST}, limit: 1}}) YIELD node, revision "
    "CALL db.nodeAt(elementId(node), revision) YIELD node AS old RETURN old.key",
    **{
        f"full-text, {name}": f"CALL db.index.fulltext.queryNodes('words', '{query}', {{limit: 10}}) "
        "YIELD node RETURN node.key"
        for name, query in _TEXT_QUERIES.items()
    },
    "full-text, every match": "CALL db.index.fulltext.queryNodes('words', 'the') "
    "YIELD node RETURN count(node)",
    "full-text, relationships": "CALL db.index.fulltext.queryRelationships('notes', 'note 1', {limit: 10})",
    "vectors": "CALL db.index.vector.queryNodes('vectors', 10, $vector) YIELD node RETURN node.key",
    "vectors, all": "CALL db.index.vector.queryNodes('vectors', 1000000, $vector) "
    "YIELD node RETURN count(node)",
    "vectors, relationships": "CALL db.index.vector.queryRelationships('directions', 10, [1.0, 2.0])",
    **{name: f"CALL {name}()" for name in _WITHOUT_ARGUMENTS.split()},
    "db.awaitIndex": "CALL db.awaitIndex('words')",
    "db.configure": "CALL db.configure({})",
    "dbms.routing.getRoutingTable": "CALL dbms.routing.getRoutingTable({})",
    "dbms.cluster.routing.getRoutingTable": "CALL dbms.cluster.routing.getRoutingTable({})",
    "tx.setMetaData": "CALL tx.setMetaData({a: 1})",
    "apoc.meta.subGraph": "CALL apoc.meta.subGraph({includeLabels: ['Doc']})",
    "apoc.schema.properties.distinct": "CALL apoc.schema.properties.distinct('Doc', 'year')",
    "apoc.util.sleep": "CALL apoc.util.sleep(0)",
    "apoc.coll": "RETURN size(apoc.coll.sort(apoc.coll.toSet(apoc.coll.flatten([$keys, $keys]))))",
    "db.create, nodes": Write(
        "MATCH (n:Scratch) WHERE n.key % 100 = 0 CALL db.create.setNodeVectorProperty(n, 'a', $vector) "
        "CALL db.create.setVectorProperty(n, 'b', $vector) YIELD node RETURN count(node)",
        prepare=_SCRATCH,
    ),
    "db.create, relationships": Write(
        "MATCH (:Hub)-[r]->() CALL db.create.setRelationshipVectorProperty(r, 'a', [1, 2])", prepare=_STAR
    ),
    "db.index.vector.createNodeIndex": Write(
        "CALL db.index.vector.createNodeIndex('scratch', 'Scratch', 'a', 2, 'cosine')", "DROP INDEX scratch"
    ),
    "apoc.schema.assert": Write(
        "CALL apoc.schema.assert({Scratch: ['key']}, {}, false)",
        "CALL apoc.schema.assert({Doc: ['year']}, {Doc: ['key']})",
    ),
    "apoc.merge.node": Write(
        "UNWIND $keys AS key CALL apoc.merge.node(['Scratch'], {key: key}) YIELD node RETURN count(node)"
    ),
    "apoc.merge.relationship": Write(
        "MATCH (hub:Hub), (n:Scratch) CALL apoc.merge.relationship(hub, 'HAS', {}, {}, n) YIELD rel "
        "RETURN count(rel)",
        prepare=_STAR,
    ),
    "apoc.create.addLabels": Write(
        "MATCH (n:Scratch) CALL apoc.create.addLabels(n, ['Marked']) YIELD node RETURN count(node)",
        prepare=_SCRATCH,
    ),
    "apoc.refactor.mergeNodes": Write(
        "MATCH (:Hub)-->(n) WITH collect(n) AS all "
        "CALL apoc.refactor.mergeNodes(all, {properties: 'combine', mergeRels: true}) YIELD node RETURN 1",
        prepare=_STAR,
    ),
    # Last, as the database keeps its embedder.
    "db.index.vector.embed": Write(
        "CALL db.index.vector.embed($text)", prepare="CALL db.configure({embedder: 'topics'})"
    ),
}
