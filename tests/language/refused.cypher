// One statement a line. Neo4j 5.26 refuses each of them with a SyntaxError.
RETURN (1), 1 +  2 /* c */, `a`.b
MATCH (n) RETURN n {.a}, n
MATCH (n) RETURN n {.a, .*, x: count(*)}
MATCH (n)--(m) RETURN n {.a, x: collect(m)} AS z
MATCH (n) RETURN n.a, n {.a, x: count(*)} AS m
MATCH (n) RETURN n.a.b, n.a.b + count(*)
MATCH (n) RETURN n.a+1, (n.a+1) + count(*)
MATCH (n) RETURN count(*) + COUNT {(n)--()}
MATCH (n) WITH DISTINCT n AS m WHERE (n)--() RETURN m
MATCH (n) WITH count(*) AS c WHERE sum(c) > 1 RETURN c
MATCH (n) RETURN n, count(*) AS c ORDER BY sum(n.x)
MATCH (n) RETURN count(*) + 1 AS c ORDER BY count(*)
RETURN *, 1 AS x
RETURN count(DISTINCT *)
RETURN toUpper(DISTINCT 'a')
RETURN sum(rand())
RETURN collect(randomUUID())
RETURN reduce(a=0, x IN ['a'] | a+x)
RETURN reduce(a=[1], x IN ['a'] | [x])
RETURN reduce(a='', x IN [1] | x)
RETURN reduce(x=1, x IN [1] | x)
RETURN all(x IN [1])
MATCH (n) RETURN [x IN [n] WHERE x:A|B]
MATCH (n) RETURN n:A:B, n IS A, n:A&!B, n:%, n IS NOT NULL
MATCH (n) RETURN n IS NOT A
MATCH (n) RETURN n:A:B|C
MATCH (n:A:B), (m:A|B) RETURN n
MATCH (n:A:B&C) RETURN n
MATCH (n:A:B)-[:!A]->() RETURN n
MATCH (n:A:B) WHERE n:A|B RETURN n
MATCH ()-[r:A:B]->() RETURN r
MATCH ()-[r:!A*]->() RETURN r
MATCH (n:$(1)) RETURN n
CREATE (n:$any(['A']))
CREATE (n:A|B)
MATCH (n) SET n[1]=1
MATCH (n) SET n.a.b=1
MATCH (n) SET n=1
MATCH (n) SET n=n.a
WITH {a:1} AS m SET m.a=2
MATCH ()-[r]->() SET r:A
MATCH (n) WITH collect(n) AS l DELETE l
MATCH (n) DELETE n.a
CREATE (a {x:a.y})
CREATE (a {x:b.y})-[:R]->(b)
CREATE (a)-[r:R]->(b {x:r.y})
CREATE (a), (a)
CREATE (a)<-[:R]->(b)
CREATE p=(a {x:length(p)})
MERGE (a {x:COUNT {(b)}})
CREATE (a) MATCH (b) RETURN b
CREATE (a) UNWIND [1] AS x RETURN x
CREATE (a) CALL { RETURN 1 AS x } RETURN x
CREATE (a) CALL db.labels() YIELD label RETURN label
CREATE (a) CALL db.create.setNodeVectorProperty(a,'x',[1.0])
FOREACH (x IN [1] | CREATE (a)) RETURN a
FOREACH (x IN [1] | MATCH (a) SET a.x=1)
FOREACH (x IN [1] | CREATE ()) MATCH (n) RETURN n
FOREACH (x IN [1] | CALL { CREATE () })
UNWIND 1 AS x RETURN x.a
UNWIND [1] AS x UNWIND [2] AS x RETURN x
UNWIND [1] AS x
UNWIND count(*) AS x RETURN x
RETURN 1 LIMIT 1 SKIP 1
RETURN 1 LIMIT null
RETURN 1 LIMIT 1.0
RETURN 1 LIMIT -1
RETURN 1 LIMIT COUNT { (n) }
RETURN 1 LIMIT COUNT { RETURN 1 }
WITH 1 AS x CALL (x) { RETURN 1 AS y LIMIT x } RETURN y
CREATE () UNION RETURN 1
MATCH (n) CALL { WITH n RETURN n } RETURN 1
MATCH (n) CALL { WITH n RETURN * } RETURN 1
MATCH (n) CALL { WITH n MATCH (m) RETURN * } RETURN *
MATCH (n) CALL (n) { RETURN * } RETURN *
MATCH (n) CALL (n) { RETURN n } RETURN *
MATCH (n) CALL (n) { WITH 1 AS n RETURN 1 AS x } RETURN *
MATCH (n) CALL (n) { UNWIND [1] AS n RETURN 1 AS x } RETURN *
MATCH (n) CALL (n) { CALL () { RETURN n AS x } RETURN x } RETURN *
MATCH (n) CALL (n) { CALL () { RETURN 1 AS n } RETURN 1 AS x } RETURN *
MATCH (n) CALL (m) { RETURN 1 AS x } RETURN *
MATCH (n) CALL { WITH n WHERE n.x RETURN 1 AS x } RETURN *
MATCH (n) CALL { WITH n AS m RETURN 1 AS x } RETURN *
MATCH (n) CALL { WITH n, 1 AS y RETURN 1 AS x } RETURN *
MATCH (n) CALL { RETURN 1 } RETURN *
MATCH (n) CALL { RETURN 1 AS x }
MATCH (n) CALL { MATCH (m) } RETURN n
CALL { CREATE () } IN TRANSACTIONS OF 0 ROWS
CALL { CREATE () } IN TRANSACTIONS ON ERROR CONTINUE REPORT STATUS AS s
CALL { CREATE () } IN TRANSACTIONS REPORT STATUS AS s RETURN s
CREATE () WITH 1 AS x CALL { CREATE () } IN TRANSACTIONS
CALL { CALL { CREATE () } IN TRANSACTIONS }
CALL { CREATE () } IN TRANSACTIONS UNION CREATE ()
MATCH (n) WHERE EXISTS { WITH 1 AS n RETURN n } RETURN n
MATCH (n) WHERE EXISTS { UNWIND [1] AS n RETURN n } RETURN n
MATCH (n) WHERE EXISTS { MATCH (m) RETURN m AS n } RETURN n
MATCH (n) WHERE EXISTS { RETURN * } RETURN n
MATCH (n) WHERE EXISTS { FINISH } RETURN n
MATCH (n) WHERE EXISTS { MATCH (m) RETURN m UNION MATCH (k) } RETURN n
MATCH (n) WHERE EXISTS { RETURN 1 UNION RETURN 2 } RETURN n
MATCH (n) WHERE EXISTS { CALL db.labels() } RETURN n
MATCH (n) RETURN COLLECT { MATCH (m) RETURN * }
MATCH (n) RETURN COLLECT { MATCH (m) }
MATCH (n) RETURN COLLECT { (m) }
MATCH (n) RETURN [(n)-->+(m) | m]
MATCH (n) RETURN (n)--() = true
MATCH (n) WHERE (n)--() = true RETURN n
MATCH (n) WHERE (n)--() IS NULL RETURN n
MATCH (n) WHERE (n) RETURN n
MATCH (n) RETURN exists(n.x)
MATCH (n) RETURN exists(n)
MATCH (n) RETURN n ORDER BY (n)--()
MATCH (n) RETURN shortestPath((n)-[*]-())
MATCH p=shortestPath((a)-[*2..]-(b)) RETURN p
MATCH p=shortestPath((a)-[*]-(b)--(c)) RETURN p
MATCH p=shortestPath((a)-[* {a:1}]-(b)) RETURN p
MATCH p=shortestPath((a)-->+(b)) RETURN p
MATCH p=shortestPath((a)-[*]-(b)), (x)-->+(y) RETURN p
MATCH (a)-[*]-(b), (x)-->+(y) RETURN a
MATCH (a)-[*]-(b)-->+(y) RETURN a
MATCH (a)-[r* WHERE true]-(b) RETURN a
MATCH p=(a), p=(b) RETURN a
MATCH (a)(b) RETURN a
MATCH (c)((a)--(b)) RETURN a
MATCH (p=(a)--(b)) RETURN a
MATCH ((a)--(b))* RETURN a
MATCH (x)((a)--(b)){0} RETURN a
MATCH (x)((a)--(b)){3,2} RETURN a
MATCH (x)((a))+ RETURN a
MATCH p=(x)((a)--(b) WHERE length(p)>1)+ RETURN a
MATCH (x)((a)--(b))+ RETURN a.x
MATCH (a) MATCH ((a)--(b))+ RETURN a
MATCH ((a)--(b))+(b) RETURN a
MATCH ((a)--(b))+((a)--(c))+ RETURN a
MATCH ((a)-->+(b))+ RETURN a
MATCH (a)-[r*]->+(b) RETURN a
MATCH SHORTEST 0 (a)-->+(b) RETURN a
MATCH SHORTEST (a)-->+(b) RETURN a
MATCH ANY (a)-->(b), (c) RETURN a
MATCH REPEATABLE ELEMENTS (a) RETURN a
MATCH DIFFERENT RELATIONSHIPS (a) RETURN a
RETURN 017
RETURN 0X1F
RETURN 1.
RETURN 1__0
RETURN 1 = NOT true
RETURN 1 IS NULL IS NULL
RETURN 1 IN [1] IN [true]
RETURN 1 != 2
RETURN [1][..]
RETURN '\u00'
MATCH (n:``) RETURN n
MATCH (n) RETURN n.``
RETURN {a}
RETURN 1;;
RETURN 1; RETURN 2
RETURN CASE WHEN 1 THEN 1 END
RETURN CASE WHEN true THEN 1 ELSE 'a' END.x
RETURN CASE WHEN true THEN 1 END.x
RETURN 1 :: INT! | STRING
RETURN 1 :: LIST
RETURN 1 :: NUMBER
RETURN normalize('a','NFC')
CALL db.labels() YIELD label WHERE label='a'
CALL db.labels() YIELD * RETURN label
CALL db.labels() RETURN 1
CALL db.labels(1)
CALL db.labels() YIELD label, label
WITH 1 AS x CALL db.labels() YIELD label
WITH 1 AS x CALL db.awaitIndexes
CALL db.awaitIndexes('a')
CALL db.awaitIndexes(1.5)
CALL db.labels() UNION CALL db.labels()
SHOW INDEXES WHERE options='a'
SHOW INDEXES YIELD name WHERE type='a'
SHOW INDEXES YIELD name ORDER BY type
SHOW INDEXES RETURN name
SHOW INDEXES YIELD name WITH name RETURN name
SHOW INDEXES YIELD foo
CREATE INDEX FOR (n:A) ON (m.a)
CREATE INDEX 'a' FOR (n:A) ON (n.a)
CREATE OR REPLACE INDEX a FOR (n:A) ON (n.a)
CREATE TEXT INDEX FOR (n:A) ON (n.a, n.b)
CREATE CONSTRAINT FOR (n:A) REQUIRE n.a IS REL UNIQUE
CREATE CONSTRAINT ON (n:A) ASSERT n.a IS UNIQUE
MATCH (a:A) USING SCAN a:B RETURN a
MATCH (a:A) USING INDEX a:B(x) WHERE a.x = 1 RETURN a
MATCH (a:A), (b) USING INDEX a:A(x) WHERE b.x = 1 RETURN a
MATCH (a)-[r]->(b) USING JOIN ON r RETURN a
RETURN 1f
UNWIND [1] AS i CALL (i) { CREATE () } IN 0 CONCURRENT TRANSACTIONS
UNWIND [1] AS i CALL (i) { CREATE () } IN i CONCURRENT TRANSACTIONS
