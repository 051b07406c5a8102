import asyncio
import json

from common import ARTICLES, DIMENSIONS, PASSWORD, PASSWORDS, REFUND, SHIPPING, URI, USER, embed
from neo4j import GraphDatabase
from neo4j_graphrag import indexes, retrievers
from neo4j_graphrag.embeddings import Embedder
from neo4j_graphrag.exceptions import SearchQueryParseError
from neo4j_graphrag.experimental.pipeline.kg_builder import SimpleKGPipeline
from neo4j_graphrag.generation import GraphRAG
from neo4j_graphrag.llm import LLMInterface, LLMResponse
from neo4j_graphrag.message_history import Neo4jMessageHistory
from neo4j_graphrag.schema import get_schema
from pytest import raises


class TopicEmbedder(Embedder):
    def embed_query(self, text):
        return embed(text)


class ScriptedModel(LLMInterface):
    def __init__(self, reply):
        super().__init__("scripted")
        self.reply = reply

    def invoke(self, input, *_, **__):
        return LLMResponse(content=self.reply(input))

    async def ainvoke(self, input, *_, **__):
        return self.invoke(input)


def extract(prompt):
    [person] = (article.split()[0] for article in ARTICLES if article in prompt)
    nodes = [
        {"id": "0", "label": "Person", "properties": {"name": person}},
        {"id": "1", "label": "Team", "properties": {"name": "Support"}},
    ]
    link = {"type": "WORKS_IN", "start_node_id": "0", "end_node_id": "1"}
    return json.dumps({"nodes": nodes, "relationships": [link]})


def column(query):
    return [record[0] for record in driver.execute_query(query).records]


def found(retriever, text, **options):
    records = retriever.get_search_results(query_text=text, **options).records
    return [record[0]["text"] if isinstance(record[0], dict) else record[0] for record in records]


driver, embedder = GraphDatabase.driver(URI, auth=(USER, PASSWORD)), TopicEmbedder()

# The graph writer stores each article's chunk and entities; the resolver then merges the three teams.
builder = SimpleKGPipeline(ScriptedModel(extract), driver, embedder, schema="FREE", from_file=False)
for article, year in ARTICLES.items():
    asyncio.run(builder.run_async(text=article))
    driver.execute_query("MATCH (c:Chunk {text: $text}) SET c.year = $year", text=article, year=year)
assert column("MATCH (team:Team) RETURN COUNT { (:Person)-[:WORKS_IN]->(team) }") == [3]
assert "(:Person)-[:WORKS_IN]->(:Team)" in get_schema(driver)
assert "Min: 2021, Max: 2023" in get_schema(driver, is_enhanced=True)

indexes.create_vector_index(driver, "meaning", "Chunk", "embedding", DIMENSIONS, "cosine")
indexes.create_fulltext_index(driver, "words", "Chunk", ["text"])
driver.execute_query("CALL db.awaitIndexes()")

vector = retrievers.VectorRetriever(driver, "meaning", embedder)
assert found(vector, "password", top_k=1) == [PASSWORDS]
assert found(vector, "ada refund") == [REFUND, SHIPPING, PASSWORDS]
assert found(vector, "ada refund", filters={"year": {"$gte": 2022}}) == [SHIPPING, PASSWORDS]

hybrid = retrievers.HybridRetriever(driver, "meaning", "words", embedder)
assert found(hybrid, "tracks shipping", top_k=1) == [SHIPPING]
assert found(hybrid, "console refund", top_k=1, ranker="linear", alpha=0.1) == [PASSWORDS]
with raises(SearchQueryParseError):
    found(hybrid, "refund (")

person = "MATCH (node)<-[:FROM_CHUNK]-(person:Person) RETURN person.name"
for retriever in (
    retrievers.VectorCypherRetriever(driver, "meaning", person, embedder),
    retrievers.HybridCypherRetriever(driver, "meaning", "words", person, embedder),
):
    assert found(retriever, "password", top_k=1) == ["Grace"]

names = ScriptedModel(lambda _: "MATCH (person:Person) RETURN person.name ORDER BY person.name")
assert found(retrievers.Text2CypherRetriever(driver, names), "Who?") == ["Ada", "Edsger", "Grace"]

history = Neo4jMessageHistory("chat", driver, window=2)
history.add_messages([{"role": "user", "content": word} for word in ("one", "two", "three")])
assert [message["content"] for message in history.messages] == ["two", "three"]
rag = GraphRAG(vector, ScriptedModel(lambda prompt: prompt))
assert PASSWORDS in rag.search("password", retriever_config={"top_k": 1}).answer
driver.close()
