// One statement a line. Neo4j 5.26 compiles each of them.
WITH 1 AS n RETURN (n)
WITH 1 AS `a b` RETURN `a b`, `a b`+1, $p, {a:1}.a
MATCH (n) RETURN n {.a}
MATCH (n) WITH n {.a} RETURN n
MATCH (n) RETURN n, n {.a, x: count(*)} AS m
MATCH (n) RETURN n.a, n.a.b + count(*)
MATCH (n) RETURN n, n.a.b + count(*)
MATCH (n) RETURN n, count(*) + COUNT {(n)--()}
MATCH (n) RETURN count(*) + COUNT {(m)--()}
MATCH (n) RETURN n AS m, count(*) AS c ORDER BY n.x
MATCH (n) RETURN DISTINCT n AS m ORDER BY n.x
MATCH (n) WITH DISTINCT n.x AS x WHERE EXISTS {(n)--()} RETURN x
MATCH (n) WITH DISTINCT n.x AS x WHERE n.x > 1 RETURN x
MATCH (n) WITH n.x AS x WHERE n.y > 1 RETURN x
MATCH (n) WITH count(*) AS c WHERE count(*) > 1 RETURN c
MATCH (n) RETURN n.x AS n, count(*) AS c ORDER BY n.x
MATCH (n) RETURN n.x AS y, count(n) AS n ORDER BY count(n)
MATCH (n) RETURN COUNT(n) ORDER BY count(n)
MATCH (n) RETURN *, count(*)
MATCH (n) RETURN *, 1 AS n
MATCH (n) RETURN *, n
MATCH (b),(a) RETURN *, 1 AS aa
MATCH () WITH * RETURN 1
RETURN [x IN collect(1) | x]
RETURN reduce(a=count(*), x IN [1] | a)
RETURN reduce(a=0, x IN [1.5] | a+x)
RETURN reduce(a=0.0, x IN [1] | x)
RETURN reduce(a=[], x IN [1] | a+x)
RETURN reduce(a=[1], x IN ['a'] | a+x)
RETURN reduce(a=null, x IN [1] | x) + 'a'
RETURN reduce(a={}, x IN [1] | a {.*, x})
RETURN [x IN [1]]
RETURN [x IN [1] | CASE x WHEN 0, 1 THEN 2 END], [x IN CASE 1 WHEN 0, 1 THEN [2] END | x]
WITH 1 AS x RETURN [x IN [1], 2]
MATCH (n) RETURN [x IN [n] WHERE x:A | x]
MATCH (n) RETURN [x IN [n] WHERE x:A|B | x.a]
MATCH (n) RETURN [x IN [n] | x:A|B]
MATCH (n) RETURN [x IN [1] WHERE x IS :: INTEGER | x]
MATCH (n) RETURN [x IN [1] WHERE x IS :: INTEGER | FLOAT | x + 1]
MATCH (n) RETURN n:A IS NULL
MATCH (n:A:B)-[:A|B]->() RETURN n
MATCH ()-[:A|:B]->() RETURN 1
MATCH ()-[r:A&B]->() RETURN r
MATCH ()-[r]->() WHERE r:A:B RETURN r
MATCH (n:$('A')) RETURN n
MATCH (n:$any(['A'])) RETURN n
MATCH ()-[:$('A')*]->() RETURN 1
CREATE (n:$('A'):B)-[:$('T')]->()
CREATE (n:A&B)
CREATE (n IS A)
MATCH (n) SET n IS A
MATCH (n) SET n:$('A'):B, n['a']=1 REMOVE n:$('A'), n['b']
MATCH (n) SET (n).a=1
MATCH (n) SET (CASE WHEN true THEN n END).a=1
MATCH (n) SET n=null
MATCH (n) SET n+=n
MATCH (n) WITH {a:n} AS m SET m.a.b=2
MATCH (n) DELETE null
MATCH (n) NODETACH DELETE n
CREATE (a {x:1}), (b {x:a.x})
CREATE (a)-[:R]->(a)
MERGE (a)<-[:R]->(b)
CREATE (a $p)-[:R $p]->()
MERGE (a {x:null})
MERGE (a) ON CREATE SET a.x=1 ON MATCH SET a.y=1 ON CREATE SET a:B
CREATE (a) LIMIT 1 RETURN a
CREATE (a) FINISH
INSERT (a:A&B)-[:R]->(b)
FOREACH (x IN 1 | CREATE ())
MATCH (x) FOREACH (x IN [1] | CREATE ())
UNWIND 1 AS x RETURN x
UNWIND 'a' AS x RETURN x + 1
MATCH (n) ORDER BY n.x SKIP 1 LIMIT 2 RETURN n
MATCH (n) OFFSET 1 RETURN n
LIMIT 1 RETURN 1
MATCH (n) WITH n WHERE true ORDER BY n LIMIT 1 RETURN n
RETURN 1 LIMIT toInteger(rand())
RETURN 1 LIMIT size([x IN [1] | x])
FINISH
RETURN 1 AS a, 2 AS b UNION RETURN 1 AS b, 2 AS a
CREATE () UNION CREATE ()
RETURN 1 UNION DISTINCT RETURN 1
MATCH (n) CALL { WITH n RETURN n AS m } RETURN *
MATCH (n) CALL (n) { MATCH (m) RETURN * } RETURN *
MATCH (n) CALL (n) { WITH n AS n RETURN 1 AS x } RETURN *
MATCH (n) CALL (n) { WITH 1 AS y RETURN n AS x } RETURN *
MATCH (n) CALL (n) { WITH * WHERE n.x RETURN n AS x } RETURN *
MATCH (n) CALL (n) { RETURN [n IN [1] | n] AS x } RETURN *
MATCH (n) CALL (n) { CALL { WITH n RETURN n AS x } RETURN x } RETURN *
MATCH (n) CALL (n) { CALL (*) { RETURN n AS x } RETURN x } RETURN *
MATCH (n) CALL () { MATCH (n) RETURN n AS x } RETURN *
MATCH (n) CALL (n, n) { RETURN 1 AS x } RETURN *
MATCH (n) CALL { WITH n AS n RETURN 1 AS x } RETURN *
MATCH (n) CALL { WITH 1 AS y RETURN y } RETURN *
MATCH (n) CALL { WITH [n IN [1] | n] AS y RETURN y } RETURN *
MATCH (n) CALL { WITH n WITH 1 AS n RETURN n AS y } RETURN *
MATCH (n) CALL { MATCH (m) RETURN m {.a} } RETURN *
MATCH (n) CALL { FINISH }
MATCH (n) OPTIONAL CALL (n) { MATCH (n)--(m) RETURN m } RETURN m
MATCH (n) OPTIONAL CALL (n) { CREATE () }
CALL { CREATE () } MATCH (n) RETURN n
CALL { CREATE () } IN 2 CONCURRENT TRANSACTIONS OF $n ROWS ON ERROR CONTINUE REPORT STATUS AS s RETURN s.committed
CALL { CREATE () } IN CONCURRENT TRANSACTIONS
CALL { CREATE () } IN TRANSACTIONS CREATE ()
CALL { CREATE () } IN TRANSACTIONS CALL { CREATE () } IN TRANSACTIONS
MATCH (n) WHERE EXISTS { MATCH (m) WITH m } RETURN n
MATCH (n) WHERE EXISTS { UNWIND [1] AS x } RETURN n
MATCH (n) WHERE EXISTS { MATCH (m) UNION MATCH (k) } RETURN n
MATCH (n) WHERE EXISTS { CALL { WITH n RETURN n AS x } RETURN x } RETURN n
MATCH (n) WHERE EXISTS { CALL { MATCH (n) RETURN 1 AS x } RETURN x } RETURN n
MATCH (n) WHERE EXISTS { p=(n)--(m), (k) WHERE m.x } RETURN n
MATCH (n) RETURN COLLECT { MATCH (m) RETURN count(m) }
MATCH (n) RETURN COLLECT { RETURN 1 }[0].x
MATCH (n) RETURN exists((n)--()), NOT (n)--(), CASE WHEN (n)--() THEN 1 END, (n)--() AND true
MATCH (n) WHERE (n)-[*]-({a:1}) RETURN n
MATCH (n) WHERE (n:A) RETURN n
MATCH (n) RETURN any(x IN [1] WHERE (n)--())
MATCH (n),(m) RETURN shortestPath((n)-[*]-(m)), allShortestPaths((n)-[*]-(m))
MATCH (n),(m) WHERE shortestPath((n)-[*]-(m)) IS NULL RETURN 1
MATCH p=shortestPath((a)--(b)) RETURN p
MATCH p=shortestPath(()-[*]-()) RETURN p
MATCH (a)-[*3..1]-(b) RETURN a
MATCH (a {x:b.x}), (b) RETURN a
MATCH (a WHERE a.x=b.x)--(b) RETURN a
MATCH p=(a WHERE length(p)>1)--(b) RETURN a
MATCH p=(a {x:length(p)})--(b) RETURN a
MATCH (a)-[r]-(b), (c)-[r]-(d) RETURN a
MATCH ((a)--(b)) RETURN a
MATCH ((a)--(b) WHERE a.x) RETURN a
MATCH ((a)--(b))((c)--(d))+ RETURN a
MATCH ((a)--(b))+ RETURN a
MATCH ((a)--(b)){0,2}((c)--(d))+ RETURN a
MATCH (x)((a)--(b)){,} RETURN a
MATCH (x)((a)--(a))+ RETURN a
MATCH (x)((a)-[r]-(b)-[r]-(c))+ RETURN a
MATCH (x)((a)--(b) WHERE a.x=x.x)+ RETURN a
MATCH (x)((a)--(b) WHERE a.x=y.x)+(y) RETURN a
MATCH (x), (z)((a)--(b) WHERE a.x=x.x)+ RETURN a
MATCH (x)((a)--(b))+((c)--(d) WHERE size(a)>1)+ RETURN a
MATCH (x WHERE size(a)>1)((a)--(b))+ RETURN a
MATCH ((a)-[r]->(b))+ MATCH ()-[r*]->() RETURN a
MATCH (a)-[r WHERE r.x]->{1,2}(b) RETURN size(r)
MATCH ANY SHORTEST (a)-->+(b) RETURN a
MATCH p=SHORTEST 2 GROUPS (a)-->+(b) RETURN p
MATCH SHORTEST GROUP (a)-->+(b) RETURN a
MATCH ANY (a)-[*]->(b) RETURN a
MATCH ALL (a)-->(b), (c) RETURN a
MATCH ANY (p=(a)-->+(b) WHERE length(p)>1) RETURN p
MATCH (a:A) USING INDEX a:A(x) WHERE a.x=1 RETURN a
MATCH (a:A) USING SCAN a:A RETURN a
MATCH (a)--(b)--(c) USING JOIN ON b RETURN a
CREATE (order:Order {limit:1, in:2})-[:CONTAINS]->(notes:Set) RETURN order.limit AS count, notes.end
WITH 1 AS not, 2 AS case, 3 AS distinct, 4 AS end, 5 AS when RETURN not, case, distinct, end, when
WITH 1 AS distinct RETURN distinct
WITH 1 AS distinct RETURN distinct + 1
WITH 1 AS distinct RETURN distinct AS x
WITH 1 AS as RETURN as AS as
WITH 1 AS case RETURN case + 1, CASE case WHEN 1 THEN case END
WITH 1 AS when RETURN CASE when WHEN when THEN when END
WITH {} AS count RETURN count {.a}, count {a:1} AS b
WITH {} AS exists RETURN exists {}
WITH 1 AS null, 2 AS true RETURN null, true
MATCH (where) RETURN where
MATCH (where WHERE where.x) RETURN where
MATCH (is IS is) RETURN is
MATCH (match:match {match:1})-[return:return]->(with) WITH with, match WHERE with.where RETURN match ORDER BY match.asc DESC
MATCH any=(a), shortest=(b), all=(c) RETURN *
CREATE index=(a), user=(b) RETURN *
MATCH (start)-[type]->(end) WITH start, end, type, 1 AS limit, 2 AS skip, 3 AS order RETURN start, limit, skip ORDER BY order LIMIT 1
WITH 1 AS inf RETURN inf, Infinity, NaN, -Inf
RETURN 1_000, 0x_1F, 0o17, .5, 1e3, 1.5E-3, 1_0.0_1
RETURN 00.5
RETURN - 9223372036854775808
RETURN 9223372036854775807+1
RETURN 9223372036854775807*2
RETURN --1
RETURN - -1.5
RETURN +-1
RETURN NOT NOT true
RETURN '\q\u0041\U00000041'
RETURN 1 AS ``
RETURN {``:1}
RETURN $0, $a1, $`a b`, $limit, $1a
RETURN 1 AS é, 2 AS 名前, 3 AS a$b, 4 AS _x
RETURN 1;
RETURN 1 // c
RETURN CASE 1 WHEN 1,2 THEN 1 WHEN >3, IS NULL, IS TYPED STRING, IS NOT NORMALIZED THEN 2 END
RETURN CASE 'a' WHEN STARTS WITH 'a', =~ 'b', ENDS WITH 'c' THEN 1 END
RETURN CASE WHEN true THEN 1 ELSE null END.x
MATCH (n) RETURN CASE count(*) WHEN 1 THEN 2 END, CASE n.x WHEN 1 THEN 2 END
MATCH (n) RETURN n.x, CASE n.x WHEN 1 THEN count(*) END, CASE 1+2 WHEN 1 THEN count(*) END
RETURN 1 IS :: INT NOT NULL, 1 :: BOOL!, 1 IS TYPED LIST<ANY>, 1 IS NOT :: ANY<INT|STRING>, 1 :: INT LIST, 1 :: TIME WITH TIME ZONE, 1 :: TIMESTAMP WITHOUT TIMEZONE, 1::ANY PROPERTY VALUE, 1::NULL, 1::NOTHING, 1::SIGNED INTEGER, 1::ANY NODE, 1::LIST<LIST<INT>>
WITH 1 IS :: INT AS x WHERE x IS :: BOOLEAN WITH x RETURN x
RETURN trim(' a'), trim(BOTH FROM 'a'), trim(LEADING 'x' FROM 'a'), trim('x' FROM 'a'), trim(FROM 'a')
RETURN trim('BOTH','a')
RETURN normalize('a'), normalize('a', NFKC), 'a' IS NFD NORMALIZED
RETURN file(), linenumber()
CALL db.labels
CALL db.labels() YIELD *
CALL db.labels() YIELD label AS l
OPTIONAL CALL db.labels() YIELD label RETURN label
OPTIONAL CALL db.labels()
WITH 1 AS x CALL db.awaitIndexes()
SHOW INDEXES WHERE name='a'
SHOW INDEXES YIELD name AS n WHERE name='a'
SHOW INDEXES YIELD name, type ORDER BY name SKIP 1 LIMIT 2 WHERE type='a' RETURN count(*)
SHOW INDEXES YIELD * RETURN *
SHOW INDEXES YIELD name, id RETURN *
SHOW VECTOR INDEXES
SHOW ALL INDEX
SHOW NODE PROPERTY EXISTENCE CONSTRAINTS
SHOW REL UNIQUE CONSTRAINTS
SHOW BUILT IN FUNCTIONS EXECUTABLE
SHOW USER DEFINED FUNCTIONS YIELD name
SHOW PROCEDURES EXECUTABLE BY CURRENT USER YIELD name
SHOW TRANSACTIONS 'a', 'b'
SHOW DATABASE neo4j YIELD name
SHOW DATABASES YIELD name
SHOW DEFAULT DATABASE
SHOW CURRENT USER
SHOW SETTINGS 'a' YIELD name
CREATE INDEX FOR (n:A) ON n.a
CREATE INDEX index FOR (n:A) ON (n.a)
CREATE INDEX for FOR (n:A) ON (n.a)
CREATE INDEX if IF NOT EXISTS FOR ()<-[n:A]-() ON (n.a)
CREATE LOOKUP INDEX FOR ()-[r]-() ON type(r)
MATCH (a) USING SCAN a:A WHERE a:A RETURN a
MATCH ()-[r:R {x: 1}]->() USING INDEX r:R(x) RETURN r
RETURN 1.5f, .5D, 1e3f
UNWIND [1] AS i CALL (i) { CREATE () } IN 2 CONCURRENT TRANSACTIONS
UNWIND [1] AS i CALL (i) { CREATE () } IN CONCURRENT TRANSACTIONS
