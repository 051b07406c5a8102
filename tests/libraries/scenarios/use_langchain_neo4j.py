from common import ARTICLES, LOGIN, PASSWORDS, REFUND, SHIPPING, embed
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import FakeListLLM
from langchain_neo4j import GraphCypherQAChain, Neo4jChatMessageHistory, Neo4jGraph, Neo4jVector
from langchain_neo4j.graphs.graph_document import GraphDocument, Node, Relationship


class TopicEmbeddings(Embeddings):
    def embed_query(self, text):
        return embed(text)

    def embed_documents(self, texts):
        return list(map(embed, texts))


def found(store, text, **options):
    return [document.page_content for document in store.similarity_search(text, **options)]


documents = [Document(article, metadata={"year": year}) for article, year in ARTICLES.items()]

graph = Neo4jGraph(**LOGIN)
for document in documents:
    person = Node(id=document.page_content.split()[0], type="Person", properties=document.metadata)
    team = Node(id="Support", type="Team")
    link = Relationship(source=person, target=team, type="works in")
    extracted = GraphDocument(
        nodes=[person, team], relationships=[link], source=document.model_copy(deep=True)
    )
    graph.add_graph_documents([extracted], include_source=True, baseEntityLabel=True)
graph.refresh_schema()
assert "(:Person)-[:WORKS_IN]->(:Team)" in graph.schema
assert "Min: 2021, Max: 2023" in Neo4jGraph(**LOGIN, enhanced_schema=True).schema

model = FakeListLLM(responses=["MATCH (p:Person)-[:WORKS_IN]->(:Team) RETURN count(p) AS people"])
chain = GraphCypherQAChain.from_llm(
    model, graph=graph, validate_cypher=True, return_direct=True, allow_dangerous_requests=True
)
assert chain.invoke("How many people are in a team?")["result"] == [{"people": 3}]

store = Neo4jVector.from_documents(documents, TopicEmbeddings(), **LOGIN)
assert found(store, "ada refund") == [REFUND, SHIPPING, PASSWORDS]
assert found(store, "ada refund", filter={"year": {"$gte": 2022}}) == [SHIPPING, PASSWORDS]
assert store.max_marginal_relevance_search("password", k=1)[0].page_content == PASSWORDS
reopened = Neo4jVector.from_existing_index(TopicEmbeddings(), "vector", **LOGIN)
assert reopened.as_retriever().invoke("password")[0].metadata["year"] == 2022

hybrid = Neo4jVector.from_existing_graph(
    TopicEmbeddings(), "Document", "embedding", ["text"], index_name="sources", search_type="hybrid", **LOGIN
)
assert found(hybrid, "who tracks (shipping)?", k=1) == [f"\ntext: {SHIPPING}"]

history = Neo4jChatMessageHistory("chat", **LOGIN)
history.add_user_message("Hello")
history.add_ai_message("How can I help?")
assert [(message.type, message.content) for message in history.messages] == [
    ("human", "Hello"),
    ("ai", "How can I help?"),
]
history.clear()
assert history.messages == []
