"""`db.retrieve` as an iterator.

A search holds a request and nothing else. Its position is a qid, which the caller may keep anywhere, so one
search can be shared by threads, walked twice, or made anew by the process that serves the next page.
"""

from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, closing, suppress
from typing import Any, Generic, TypeVar

from neo4j import READ_ACCESS, AsyncDriver, Driver, Query, RoutingControl
from neo4j.exceptions import DriverError, Neo4jError

Hit = dict[str, Any]
Page = dict[str, Any]

AnyDriver = TypeVar("AnyDriver", Driver, AsyncDriver)

_RETRIEVE = "CALL db.retrieve($request) YIELD page"
_SCOPE = ("tenant", "roles", "subject")


class _Request(Generic[AnyDriver]):
    def __init__(
        self, driver: AnyDriver, query: str | None = None, *, database: str | None = None, **options: Any
    ) -> None:
        # A tenant of None goes to the server too, which refuses it: a missing value must not widen a search.
        scope = {key: options.pop(key) for key in _SCOPE if key in options} if "tenant" in options else None
        self._driver: AnyDriver = driver
        self._database = database
        self._statement = Query(_RETRIEVE, metadata=scope and {"pagebolt_scope": scope})
        self._options = options if query is None else {"query": query, **options}

    def _at(self, qid: str | None) -> dict[str, Any]:
        """The options go with a caller's qid, so that the server refuses the qid of some other search."""
        return self._options if qid is None else {**self._options, "qid": qid}


class Search(_Request[Driver]):
    """A paged search. Keywords are the keys of a `db.retrieve` request.

        for hit in Search(driver, "reset my password", tenant="acme"):
            print(hit["score"], hit["node"]["title"])

    `tenant`, `roles` and `subject` are sent as the transaction's scope.
    """

    def __iter__(self) -> Generator[Hit, None, None]:
        return self.hits()

    def hits(self, qid: str | None = None) -> Generator[Hit, None, None]:
        """Every hit, from the start or from a qid. Leaving early frees the cursor."""
        with closing(self.pages(qid)) as pages:
            for page in pages:
                yield from page["results"]

    def pages(self, qid: str | None = None, *, keep: bool = False) -> Generator[Page, None, None]:
        """Every page, each fetched when asked for. Leaving early frees the cursor, unless `keep` is set."""
        page = self.page(qid)
        while True:
            try:
                yield page
            except GeneratorExit:
                if page["page_qid"] and not keep:
                    with suppress(DriverError, Neo4jError):  # Then it expires.
                        self.discard(page["page_qid"])
                raise
            if not page["has_more"]:
                return
            page = self._fetch({"qid": page["qid"]})

    def page(self, qid: str | None = None) -> Page:
        """One page: the first, or that of a qid. The cursor stays, for a later request to go on from."""
        return self._fetch(self._at(qid))

    def discard(self, qid: str | None) -> None:
        """Free a cursor now. This is tried once, as nobody should wait for a server that is away."""
        with self._driver.session(database=self._database, default_access_mode=READ_ACCESS) as session:
            session.run(self._statement, request={"qid": qid, "discard": True}).consume()

    def _fetch(self, request: dict[str, Any]) -> Page:
        # A qid is never used up, so the driver's retries can neither skip nor repeat a hit.
        result = self._driver.execute_query(
            self._statement, {"request": request}, RoutingControl.READ, self._database
        )
        return result.records[0]["page"]


class AsyncSearch(_Request[AsyncDriver]):
    """`Search` on the async driver."""

    def __aiter__(self) -> AsyncGenerator[Hit, None]:
        return self.hits()

    async def hits(self, qid: str | None = None) -> AsyncGenerator[Hit, None]:
        async with aclosing(self.pages(qid)) as pages:
            async for page in pages:
                for hit in page["results"]:
                    yield hit

    async def pages(self, qid: str | None = None, *, keep: bool = False) -> AsyncGenerator[Page, None]:
        page = await self.page(qid)
        while True:
            try:
                yield page
            except GeneratorExit:
                if page["page_qid"] and not keep:
                    with suppress(DriverError, Neo4jError):
                        await self.discard(page["page_qid"])
                raise
            if not page["has_more"]:
                return
            page = await self._fetch({"qid": page["qid"]})

    async def page(self, qid: str | None = None) -> Page:
        return await self._fetch(self._at(qid))

    async def discard(self, qid: str | None) -> None:
        async with self._driver.session(database=self._database, default_access_mode=READ_ACCESS) as session:
            result = await session.run(self._statement, request={"qid": qid, "discard": True})
            await result.consume()

    async def _fetch(self, request: dict[str, Any]) -> Page:
        result = await self._driver.execute_query(
            self._statement, {"request": request}, RoutingControl.READ, self._database
        )
        return result.records[0]["page"]
