"""Shapes that applications send most, which planners treat specially, and some that no clause list reaches.

The holes are those of `forms`, and `@n`: a predicate on that variable that an index may answer. ORDER BY
in a last RETURN leaves no ties.
"""

import re

from oracle.forms import split_forms

READS = split_forms("""
    MATCH (n:A) WHERE @n RETURN n; MATCH (n:B) WHERE @n RETURN n; MATCH (n:<label>) WHERE @n RETURN n.uid
    MATCH (n:A:B) WHERE (@n) AND (@n) RETURN count(*)
    MATCH (n) WHERE (n:A AND (@n)) OR (n:B AND (@n)) RETURN n
    MATCH ()-[r:R]->() WHERE @r RETURN r; MATCH (n)-[r:R]-(m) WHERE @r RETURN n.uid, r.uid, m.uid
    MATCH (n)<-[r:S]-(m:<label>) WHERE @r RETURN n, r; MATCH (n:A)-[r]-(m:B) WHERE (@n) AND (@m) RETURN r
    MATCH (n:A) WHERE @n RETURN n.<key> AS k, n.uid AS u ORDER BY k, u LIMIT 3
    MATCH (n:A) WHERE n.m IS NOT NULL RETURN n.m AS k, n.uid AS u ORDER BY k DESC, u SKIP <small>
    MATCH (n:<label>) WITH n ORDER BY n.<key> DESC, n.uid LIMIT <small> MATCH (n)-[r]->(m) RETURN n, r, m
    MATCH (n:<label>) ORDER BY n.<key>, n.uid SKIP <small> LIMIT 2 RETURN n
    MATCH (n:<labels>) RETURN count(n); MATCH ()-[r:<types>]->() RETURN count(r)
    MATCH (:<label>)-[:<types>]-() RETURN count(*); MATCH (:<label>)-[r]->(:<label>) RETURN count(r)
    MATCH (n:<label>) RETURN n.<key>, count(*); MATCH (n:<label>) RETURN DISTINCT n.<key>
    MATCH (n:A) RETURN min(n.<key>), max(n.<key>), count(n.<key>), sum(n.i), avg(n.f)
    MATCH (n) RETURN n.uid, COUNT { (n)-[:<types>]-() }, COUNT { (n)<--(:<label>) }
    MATCH (n)-[r]->(m) RETURN n.j, type(r), count(DISTINCT m), sum(r.i)
    MATCH (n)-[r]-(m) RETURN n.i, n.i + count(*), {k: n.i, c: count(m)}
    MATCH (n)-->(m) WITH n, m ORDER BY m.uid DESC RETURN n{.uid, friends: collect(m.uid)}
    MATCH (n:A), (m:B) WHERE n.<key> = m.<key> RETURN n.uid, m.uid
    MATCH (n:A), (m:B) WHERE n.m <compare> m.m RETURN n.uid, m.uid
    MATCH (m) MATCH (n:A {m: m.<key>}) RETURN n.uid, m.uid; MATCH (m) MATCH (n:B {j: m.j, m: m.m}) RETURN n, m
    MATCH (m) OPTIONAL MATCH (n:A) WHERE n.m <compare> m.<key> RETURN n.uid, m.uid
    MATCH (m) MATCH (n:A) WHERE n.i IN m.l RETURN n.uid, m.uid
    MATCH (m) MATCH (n:B) WHERE n.s <matches> m.m RETURN n.uid, m.uid
    UNWIND <ints> AS k MATCH (n:C {uid: k}) RETURN k, n; MATCH (n:C) WHERE n.uid IN <ints> RETURN n
    MATCH (m:<label>) MATCH (n) WHERE elementId(n) = elementId(m) RETURN n
    MATCH ()-[e]->() WITH collect(id(e)) AS ids MATCH (n)-[r]-() WHERE id(r) IN ids RETURN n.uid, r.uid
    MATCH (n) WHERE <not>(n)-[:R]->(:<label>) OR (@n) RETURN n
    MATCH (n), (m) WHERE <not>(n)--(m) RETURN count(*)
    MATCH (n:$('<label>')) RETURN n; MATCH (n:$any(['<label>', '<label>'])) RETURN n
    MATCH (m) MATCH (n:$all(labels(m))) RETURN n.uid, m.uid; MATCH ()-[r:$(['R'])]->() RETURN r
    MATCH (n:<label>)-[*1..3]-(m) RETURN DISTINCT n.uid, m.uid
    MATCH (n)-[:R|S*2..]->(m) RETURN count(DISTINCT m)
    MATCH ()-[rs*1..2]->() WITH rs MATCH (n)-[rs*]->(m) RETURN n.uid, m.uid
    MATCH (n), (m) WHERE n <> m MATCH p = shortestPath((n)-[:R|S*]-(m)) RETURN n.uid, m.uid, length(p)
    MATCH (n:A), (m) WHERE n <> m OPTIONAL MATCH p = allShortestPaths((n)-[*..4]->(m)) RETURN n.uid, m.uid, p
    MATCH (n), (m) WHERE n.uid < m.uid MATCH p = shortestPath((n)-[*]->(m)) WHERE length(p) > 1 RETURN
        ... length(p)
    MATCH (n), (m) WHERE n.uid < m.uid MATCH p = allShortestPaths((n)-[rs*]-(m)) WHERE all(r IN rs WHERE @r)
        ... RETURN p
    MATCH p = ALL SHORTEST ((n:A) (()-[r]->() WHERE @r)+ (m) WHERE n <> m) RETURN p
    MATCH (n:<label>) CALL (n) { MATCH (n)--(m) RETURN m ORDER BY m.uid LIMIT 1 } RETURN n, m
    MATCH (n) CALL (n) { MATCH (n)-[r]->() WHERE @r RETURN count(r) AS c } RETURN n.uid, c
    MATCH (match:A)-[return]->(where) WITH match AS with, return AS order, where RETURN with, order.uid,
        ... where.i
    MATCH (`a b`:`A`) /* note */ RETURN `a b`.`i` AS `x``y`, `a b` . s // note
    USE neo4j MATCH (n) WHERE @n RETURN n; CYPHER 5 MATCH (n) WHERE @n FINISH
    MATCH (n) WITH collect(n) AS all UNWIND all AS n WITH n WHERE @n MATCH (n)-[r]->() RETURN r
    MATCH (n)-[r]->() UNWIND [n, r, n{.i}, null] AS e RETURN e.i, e IS :: NODE, size(keys(e)), valueType(e)
""")

WRITES = split_forms("""
    MATCH (n:A) WHERE n.i >= 0 SET n.i = n.i + 1 WITH count(*) AS c MATCH (n:A) WHERE n.i > 1 RETURN c, n
    MATCH (n:A) WHERE @n REMOVE n:A SET n:B WITH count(*) AS c MATCH (n:B) WHERE @n RETURN c, n
    MATCH (n:<label>) CREATE (m:A:B) SET m = n, m.uid = n.uid + 100 RETURN m
    MATCH (n)-[r:R]->(m) CREATE (m)-[e:R]->(n) SET e += r DELETE r RETURN e
    MATCH (n)-[r]-(m) WHERE @r DELETE r RETURN count(*); MATCH (n) WHERE @n DETACH DELETE n RETURN count(n)
    MATCH (n:<label>) OPTIONAL MATCH (n)-[r]-() DELETE n, r; MATCH (n:<label>) DETACH DELETE n RETURN n.uid
    MATCH (n:<label>) DETACH DELETE n RETURN n; MATCH ()-[r:S]->() DELETE r RETURN type(r), r
    MATCH (n:<label>) DETACH DELETE n RETURN labels(n); MATCH (n:<label>) DETACH DELETE n SET n.i = 1
    MATCH (n:<label>) WITH collect(n) AS ns FOREACH (n IN ns | DETACH DELETE n) RETURN size(ns)
    MATCH (n:A) DETACH DELETE n MERGE (m:A {j: <small>}) RETURN count(DISTINCT m)
    MATCH (n:<label>) MERGE (m:Key {k: coalesce(n.<key>, 0)}) MERGE (n)-[:HAS]->(m) RETURN count(DISTINCT m)
    UNWIND <ints> AS k MERGE (n:C {uid: k}) ON CREATE SET n.j = 0 ON MATCH SET n.j = n.j + 1 RETURN k, n.j
    UNWIND [{k: 1, p: <map>}, {k: 60, p: <map>}, {k: 1, p: <map>}] AS row MERGE (n:C {uid: row.k}) SET n +=
        ... row.p
    MATCH (n:A), (m:B) MERGE (n)-[r:R]->(m) ON CREATE SET r.i = 0 RETURN count(r)
    MATCH (n:A), (m:B) WHERE n.uid < m.uid MERGE (n)-[r:S]-(m) RETURN r, startNode(r).uid
    CREATE (n:A {m: <any>}) RETURN n; CREATE (n) SET n.m = [<any>, <any>] RETURN n; CREATE (n:B) SET n = <any>
    MATCH (n:C) SET n.uid = <small>; MATCH (n) SET n:C, n.uid = n.uid + 20 RETURN count(*)
    UNWIND range(1, 3) AS k CALL (k) { MATCH (n:A) WITH count(n) AS c CREATE (:A {i: c}) RETURN c } RETURN
        ... k, c
    UNWIND [1, 2] AS k CREATE (:A {i: k}) WITH k MATCH (n:A) RETURN k, count(n)
    MATCH (n:A) CREATE (:A) WITH n LIMIT 0 RETURN n; MATCH (n) SET n.j = 9 RETURN n.j LIMIT 1
    MATCH (n) FOREACH (_ IN CASE WHEN @n THEN [1] ELSE [] END | SET n:New REMOVE n.<key>) FINISH
    FOREACH (a IN <ints> | FOREACH (b IN <strs> | CREATE (:B {i: a, s: b})))
    CREATE (n:A {i: 1}) RETURN n.i AS k UNION ALL MATCH (n:A) RETURN count(n) AS k
    UNWIND [2, 0, 1] AS k CALL (k) { CREATE (:A {i: 4 / k}) } IN TRANSACTIONS OF 1 ROW ON ERROR CONTINUE
        ... RETURN k
    UNWIND [2, 0, 1] AS k CALL (k) { CREATE (:A {i: 4 / k}) } IN TRANSACTIONS OF 1 ROW ON ERROR BREAK REPORT
        ... STATUS AS s RETURN k, s.committed, s.started
    UNWIND [2, 1, 0] AS k CALL (k) { CREATE (:A {i: 4 / k}) } IN TRANSACTIONS OF 2 ROWS
""")


def idiom(parts, forms):
    """`parts` is an `Expressions`."""
    parts.classic, parts.subqueries_left = parts.chance(0.5), 0
    text = parts.fill(forms, {}, 1)
    return re.sub(r"@(\w)", lambda hole: parts.indexable_predicate(hole[1], {}), text)
