"""Page through a search with nothing but the official driver. Load articles.cypher first."""

import os

from neo4j import GraphDatabase

SEARCH = "CALL db.retrieve({query: $query, n: 3, qid: $qid}) YIELD page"

uri = os.environ.get("NEO4J_URI", "bolt://localhost:7687")
with GraphDatabase.driver(uri, auth=("neo4j", os.environ["NEO4J_PASSWORD"])) as driver:
    qid, more = None, True  # A null qid starts the search.
    while more:
        page = driver.execute_query(SEARCH, query="password", qid=qid).records[0]["page"]
        print(f"From position {page['position']}:")
        for hit in page["results"]:
            print(f"  {hit['score']:.3f}  {hit['node']['title']}")
        qid, more = page["qid"], page["has_more"]
