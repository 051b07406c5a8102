"""`Search` and `AsyncSearch`. Each test runs on both, through a synchronous face on the second."""

import asyncio
import inspect
from itertools import islice

import neo4j
import pytest

from pagebolt import AsyncSearch, Search

EVERY = list(range(25))


class Awaited:
    """Drives an `AsyncSearch`, or one of its iterators, from synchronous code."""

    def __init__(self, inner, runner):
        self._inner, self._runner = inner, runner

    def _wait(self, awaitable):
        async def wait():
            return await awaitable

        return self._runner.run(wait())

    def __getattr__(self, name):
        def call(*arguments, **keywords):
            result = getattr(self._inner, "aclose" if name == "close" else name)(*arguments, **keywords)
            return Awaited(result, self._runner) if inspect.isasyncgen(result) else self._wait(result)

        return call

    def __iter__(self):
        return Awaited(aiter(self._inner), self._runner)

    def __next__(self):
        async def step():
            return await anext(self._inner, None)

        if (item := self._runner.run(step())) is None:
            raise StopIteration
        return item


@pytest.fixture
def library(graph):
    graph.run("UNWIND range(0, 24) AS number CREATE (:Doc {number: number, text: 'walrus'})")
    return graph


@pytest.fixture(params=["sync", "async"])
def search(request, server, library):
    if request.param == "sync":
        yield lambda *query, **options: Search(library.driver, *query, database=library.name, **options)
        return
    with asyncio.Runner() as runner:
        driver = neo4j.AsyncGraphDatabase.driver(server.uri, auth=server.auth)
        yield lambda *query, **options: Awaited(
            AsyncSearch(driver, *query, database=library.name, **options), runner
        )
        runner.run(driver.close())


def numbers(hits):
    return [hit["node"]["number"] for hit in hits]


def cursors(graph):
    return len(graph.run("CALL db.cursors()"))


def test_every_hit_comes_once_and_a_search_can_be_walked_again(search):
    found = search("walrus", n=10)
    assert numbers(found) == numbers(found) == EVERY
    assert [page["returned"] for page in found.pages()] == [10, 10, 5]
    assert list(search("narwhal")) == []


def test_an_empty_page_does_not_end_the_walk(search, library):
    hits = search("walrus", n=5).hits()
    first = next(hits)
    library.run("MATCH (d:Doc) WHERE 5 <= d.number < 10 DELETE d")
    assert numbers([first, *hits]) == EVERY[:5] + EVERY[10:]


@pytest.mark.parametrize("taken", [1, 11, 21])
def test_leaving_early_frees_the_cursor(search, library, taken):
    hits = search("walrus", n=10).hits()
    assert numbers(next(hits) for _ in range(taken)) == EVERY[:taken]
    assert cursors(library) == 1
    hits.close()
    assert cursors(library) == 0


def test_a_break_or_an_exception_is_leaving_early(library):
    found = Search(library.driver, "walrus", n=10, database=library.name)
    assert numbers(islice(found, 3)) == [0, 1, 2]
    with pytest.raises(ZeroDivisionError):
        for hit in found:
            _ = 1 / hit["node"]["number"]
    assert cursors(library) == 0


def test_leaving_after_the_driver_has_closed_is_quiet(server, library):
    with server.driver() as driver:
        hits = Search(driver, "walrus", n=10, database=library.name).hits()
        next(hits)
    hits.close()
    assert cursors(library) == 1


def test_another_search_resumes_from_a_qid(search, library):
    pages = search("walrus", n=10).pages(keep=True)
    qid = next(pages)["qid"]
    pages.close()
    assert numbers(search().page(qid)["results"]) == EVERY[10:20]
    assert numbers(search("walrus", n=3).hits(qid)) == EVERY[10:]
    with pytest.raises(neo4j.exceptions.ClientError, match="`query`"):
        search("narwhal").page(qid)
    search().discard(qid)
    with pytest.raises(neo4j.exceptions.ClientError, match="discarded"):
        list(search().hits(qid))


def test_the_scope_goes_with_every_page_and_with_the_discard(search, library):
    library.run("MATCH (d:Doc) SET d.tenant = ['acme', 'globex'][d.number % 2]")
    library.run("MATCH (d:Doc {number: 0}) SET d.allowed_roles = ['agent']")
    assert numbers(search("walrus", tenant="acme", n=5)) == EVERY[2::2]
    assert numbers(search("walrus", tenant="acme", roles=["agent"], subject=None, n=5)) == EVERY[::2]

    pages = search("walrus", tenant="acme", subject="ann", n=5).pages()
    qid = next(pages)["qid"]
    for scope in ({"tenant": "acme", "subject": "bob"}, {"tenant": "globex", "subject": "ann"}, {}):
        with pytest.raises(neo4j.exceptions.ClientError, match="not valid here"):
            search(**scope).page(qid)
    before = cursors(library)
    pages.close()
    assert cursors(library) == before - 1


@pytest.mark.parametrize("scope", [{"tenant": None}, {"roles": ["agent"]}, {"subject": "ann"}])
def test_half_a_scope_is_refused(search, scope):
    with pytest.raises(neo4j.exceptions.ClientError, match="tenant"):
        search("walrus", **scope).page()
