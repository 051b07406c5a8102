"""A LangChain retriever. It needs the `langchain` extra."""

from collections.abc import Generator
from contextlib import closing
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import run_in_executor
from neo4j import Driver
from pydantic import ConfigDict

from .search import Hit, Search

_PAGE_SIZE = 50


class PageboltRetriever(BaseRetriever):
    """Documents from `db.retrieve`, each with its score and citation.

        retriever = PageboltRetriever(driver=driver, k=8, options={"labels": ["Chunk"]})
        retriever.invoke("reset my password", tenant="acme")

    Keywords of a call are `k`, or request keys that replace those in `options`.
    """

    # LangChain's default would ignore `PageboltRetriever(tenant=...)`, and search without that scope.
    model_config = ConfigDict(extra="forbid")

    driver: Driver
    database: str | None = None
    k: int = 4
    text_property: str = "text"
    options: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)
    embeddings: Embeddings | None = None
    """Embeds the query here. Without it, the database's own embedder does, if it has one."""

    def documents(self, query: str, **options: Any) -> Generator[Document, None, None]:
        """Every match in order, fetched page by page, for a caller that reads until it has enough."""
        request = {"citation": True, **self.options, **options}
        if self.embeddings is not None:
            request["embedding"] = self.embeddings.embed_query(query)
        with closing(Search(self.driver, query, database=self.database, **request).hits()) as hits:
            yield from map(self._document, hits)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        k = options.pop("k", self.k)
        # A stream that fits one page leaves no cursor, so the usual call is a single statement.
        return list(self.documents(query, **{"max_results": k, "n": min(k, _PAGE_SIZE), **options}))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **options
        )

    def _document(self, hit: Hit) -> Document:
        node = hit["node"]
        passages = hit.get("passages", [hit])
        properties = {key: value for key, value in node.items() if key != self.text_property}
        details: dict[str, Any] = {
            key: value for key, value in hit.items() if key not in ("node", "passages")
        }
        if "passages" in hit:
            details["citations"] = [passage.get("citation") for passage in passages]
        text = "\n\n".join(map(self._text, passages))
        return Document(text, id=node.element_id, metadata=properties | details)

    def _text(self, hit: Hit) -> str:
        node = hit["node"]
        if not isinstance(text := node.get(self.text_property), str):
            raise ValueError(
                f"A node that was found has no text in `{self.text_property}`; it has {sorted(node)}. "
                "Set `text_property`, or keep to nodes that have it with the option `labels`."
            )
        return text
