import asyncio
from datetime import UTC, datetime

from common import ARTICLES, PASSWORD, PASSWORDS, REFUND, SHIPPING, URI, USER, embed
from graphiti_core import Graphiti
from graphiti_core.cross_encoder import CrossEncoderClient
from graphiti_core.embedder import EmbedderClient
from graphiti_core.llm_client import LLMClient
from graphiti_core.search import search_config_recipes as recipes
from graphiti_core.search.search_filters import ComparisonOperator, DateFilter, SearchFilters


class TopicEmbedder(EmbedderClient):
    async def create(self, input_data):
        return embed("".join(input_data))

    async def create_batch(self, input_data_list):
        return list(map(embed, input_data_list))


class WordOverlap(CrossEncoderClient):
    async def rank(self, query, passages):
        scored = [(passage, float(len(set(query.split()) & set(passage.split())))) for passage in passages]
        return sorted(scored, key=lambda pair: -pair[1])


class ScriptedModel(LLMClient):
    """Finds a person and the team in `article`, and no duplicates but those with the same name."""

    article = None

    async def _generate_response(self, messages, response_model=None, *_, **__):
        person, valid_at = self.article.split()[0], new_year(ARTICLES[self.article]).isoformat()
        ends = {"source_entity_name": person, "target_entity_name": "Support"}
        replies = {
            "extracted_entities": [{"name": name, "entity_type_id": 0} for name in ends.values()],
            "edges": [ends | {"relation_type": "WORKS_IN", "fact": self.article, "valid_at": valid_at}],
            "summary": "The support team",
            "description": "Support",
        }
        return {field: replies.get(field, []) for field in response_model.model_fields}


def new_year(year):
    return datetime(year, 1, 1, tzinfo=UTC)


async def main():
    model = ScriptedModel(None)
    graphiti = Graphiti(URI, USER, PASSWORD, model, TopicEmbedder(), WordOverlap())
    await graphiti.build_indices_and_constraints()
    await graphiti.driver.execute_query("CALL db.awaitIndexes()")

    async def add(article, group):
        model.article = article
        return await graphiti.add_episode(
            "note", article, "help", new_year(ARTICLES[article]), group_id=group
        )

    async def facts(text, group="acme", **options):
        return [edge.fact for edge in await graphiti.search(text, group_ids=[group], **options)]

    added = [await add(article, "acme") for article in ARTICLES]
    await add(PASSWORDS, "globex")
    assert len({node.uuid for result in added for node in result.nodes}) == 4

    assert await facts("Ada refund") == [REFUND, SHIPPING]
    assert await facts("Ada refund", "globex") == []
    assert await facts("refund", center_node_uuid=added[2].edges[0].source_node_uuid) == [SHIPPING, REFUND]
    later = DateFilter(date=new_year(2022), comparison_operator=ComparisonOperator.greater_than)
    assert await facts("refund", search_filter=SearchFilters(valid_at=[[later]])) == [SHIPPING]
    episodes = await graphiti.retrieve_episodes(new_year(2022), group_ids=["acme"])
    assert [(episode.content, episode.valid_at) for episode in episodes] == [
        (REFUND, new_year(2021)),
        (PASSWORDS, new_year(2022)),
    ]

    [community], members = await graphiti.build_communities(["acme"])
    assert len(members) == 4
    for recipe in (
        recipes.COMBINED_HYBRID_SEARCH_RRF,
        recipes.COMBINED_HYBRID_SEARCH_MMR,
        recipes.COMBINED_HYBRID_SEARCH_CROSS_ENCODER,
    ):
        results = await graphiti.search_("Grace password Support", recipe, ["acme"])
        assert PASSWORDS in [edge.fact for edge in results.edges]
        assert "Grace" in [node.name for node in results.nodes]
        assert [episode.content for episode in results.episodes] == [PASSWORDS]
        assert results.communities == [community]

    await graphiti.remove_episode(added[0].episode.uuid)
    assert await facts("Ada refund") == [SHIPPING]
    await graphiti.close()


asyncio.run(main())
