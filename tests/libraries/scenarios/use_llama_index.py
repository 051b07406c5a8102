from common import ARTICLES, DIMENSIONS, LOGIN, PASSWORDS, REFUND, SHIPPING, embed
from llama_index.core import Document, PropertyGraphIndex, Settings, StorageContext, VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.graph_stores.types import ChunkNode, EntityNode, Relation
from llama_index.core.llms import CompletionResponse, MockLLM
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters, VectorStoreQuery
from llama_index.graph_stores.neo4j import Neo4jGraphStore, Neo4jPropertyGraphStore
from llama_index.vector_stores.neo4jvector import Neo4jVectorStore


class TopicEmbedding(BaseEmbedding):
    def _get_text_embedding(self, text):
        return embed(text)

    _get_query_embedding = _get_text_embedding

    async def _aget_query_embedding(self, query):
        return embed(query)


class ScriptedModel(MockLLM):
    """Extracts one triple from an article, and offers one synonym for any question."""

    def complete(self, prompt, **_):
        people = [article.split()[0] for article in ARTICLES if article in prompt]
        return CompletionResponse(text=f"({people[0]}, works in, Support)" if people else "Grace")


def found(index, text, **options):
    return [hit.text for hit in index.as_retriever(**options).retrieve(text)]


def names(nodes):
    return sorted(node.name for node in nodes)


def triples(paths):
    return sorted((start.id, link.label, end.id) for start, link, end in paths)


def clear():
    store.structured_query("MATCH (n) DETACH DELETE n")


Settings.embed_model, Settings.llm, Settings.tokenizer = TopicEmbedding(), ScriptedModel(), str.split
documents = [Document(text=text, metadata={"year": year}, id_=str(year)) for text, year in ARTICLES.items()]

# The property graph, through its index.
store = Neo4jPropertyGraphStore(**LOGIN)
index = PropertyGraphIndex.from_documents(documents, property_graph_store=store)
assert "Grace -> Works in -> Support" in found(index, "password", include_text=False)
assert any(PASSWORDS in text for text in found(index, "grace"))
assert "Works in" in store.get_schema_str(refresh=True)
clear()

# The property graph, through each method of its store.
ada = EntityNode(name="Ada", label="PERSON", properties={"age": 36}, embedding=embed("ada"))
grace = EntityNode(name="Grace", label="PERSON", properties={"age": 85}, embedding=embed("grace"))
city, chunk = EntityNode(name="New York", label="CITY"), ChunkNode(text=REFUND, properties={"language": "en"})
for _ in range(2):
    store.upsert_nodes([ada, grace, city, chunk])
    store.upsert_relations(
        [
            Relation(source_id=ada.id, label="KNOWS", target_id=grace.id),
            Relation(source_id=grace.id, label="LIVES_IN", target_id=city.id, properties={"since": 1906}),
        ]
    )
assert len(store.get()) == 4
assert [node.text for node in store.get(ids=[chunk.id])] == [REFUND]
assert names(store.get(properties={"age": 36})) == ["Ada"]
[(_, lives_in, _)] = store.get_triplets(entity_names=["Grace"], relation_names=["LIVES_IN"])
assert lives_in.properties == {"since": 1906}
assert triples(store.get_rel_map([ada])) == [("Ada", "KNOWS", "Grace"), ("Grace", "LIVES_IN", "New York")]
near_ada = {"query_embedding": embed("ada"), "similarity_top_k": 1}
older = MetadataFilters(filters=[MetadataFilter(key="age", operator=">", value=50)])
assert names(store.vector_query(VectorStoreQuery(**near_ada))[0]) == ["Ada"]
assert names(store.vector_query(VectorStoreQuery(**near_ada, filters=older))[0]) == ["Grace"]
schema = Neo4jPropertyGraphStore(**LOGIN, enhanced_schema=True).get_schema_str()
assert "(:PERSON)-[:LIVES_IN]->(:CITY)" in schema and "Min: 36, Max: 85" in schema
store.delete(relation_names=["KNOWS"])
assert store.get_triplets(entity_names=["Ada"]) == []
store.delete(entity_names=["Ada"], ids=[city.id], properties={"language": "en"})
assert names(store.get()) == ["Grace"]
clear()

# The older store of triples.
with Neo4jGraphStore(**LOGIN) as graph:
    graph.upsert_triplet("Ada", "knows", "Grace")
    graph.upsert_triplet("Grace", "lives in", "New York")
    assert graph.get("Ada") == [["KNOWS", "Grace"]]
    assert ["KNOWS", "Grace", "LIVES_IN", "New York"] in graph.get_rel_map(["Ada"])["Ada"]
    assert "(:Entity)-[:LIVES_IN]->(:Entity)" in graph.get_schema(refresh=True)
    graph.delete("Ada", "KNOWS", "Grace")
    assert graph.get("Ada") == []
clear()

# The vector store.
vectors = Neo4jVectorStore(**LOGIN, embedding_dimension=DIMENSIONS)
index = VectorStoreIndex.from_documents(documents, StorageContext.from_defaults(vector_store=vectors))
assert found(index, "ada refund") == [REFUND, SHIPPING]
recent = MetadataFilters(filters=[MetadataFilter(key="year", operator=">=", value=2022)])
assert found(index, "ada refund", filters=recent) == [SHIPPING, PASSWORDS]
hybrid = Neo4jVectorStore(**LOGIN, embedding_dimension=DIMENSIONS, hybrid_search=True)
store.structured_query("CALL db.awaitIndexes()")
assert set(found(VectorStoreIndex.from_vector_store(hybrid), "odd password?")) == {PASSWORDS, SHIPPING}
index.delete_ref_doc("2021")
assert found(index, "ada refund") == [SHIPPING, PASSWORDS]
store.close()
