// Page through a search with the official JavaScript driver. Load articles.cypher first.

import neo4j from "neo4j-driver";

const SEARCH = "CALL db.retrieve({query: $query, n: 3, qid: $qid}) YIELD page";

async function* pages(driver, query) {
  let page = { qid: null, has_more: true }; // A null qid starts the search.
  while (page.has_more) {
    const { records } = await driver.executeQuery(SEARCH, { query, qid: page.qid });
    page = records[0].get("page");
    yield page;
  }
}

const { NEO4J_URI = "bolt://localhost:7687", NEO4J_PASSWORD } = process.env;
const driver = neo4j.driver(NEO4J_URI, neo4j.auth.basic("neo4j", NEO4J_PASSWORD));
try {
  for await (const page of pages(driver, "password")) {
    console.log(`From position ${page.position}:`);
    for (const { score, node } of page.results) console.log(`  ${score.toFixed(3)}  ${node.properties.title}`);
  }
} finally {
  await driver.close();
}
