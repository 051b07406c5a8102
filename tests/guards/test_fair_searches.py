"""One caller's long searches and large documents do not hold up another's."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import numpy as np
import pytest
from guards.background import running
from guards.targets import CLIENT

from pagebolt.bolt.backend import Options
from pagebolt.search.models import Models
from pagebolt.server.engine import Engine
from pagebolt.server.settings import Settings
from pagebolt.values.control import Control, NeedsThread
from support.accounts import fails_with
from support.paging import load, one_shot, values
from support.server import InProcessServer

ENDLESS = """
    CALL db.retrieve({query: 'walrus', tenant: 'noisy',
                      where: 'reduce(x = 0, i IN range(1, 1000000000000) | i) > 0'})
"""


class SlowReranker:
    def __init__(self):
        self.asked, self.may_answer = Event(), Event()

    def score(self, query, texts):
        self.asked.set()
        self.may_answer.wait()
        return np.zeros(len(texts))


def search_off_the_loop(graph, tenant):
    """A `where` that has not been compiled yet takes it there, so it needs a place."""
    return values(one_shot(graph, query="walrus", tenant=tenant, where=f"node.k = '{tenant}'"))


def with_tenants(server):
    load(server.graph(), [{"k": name, "tenant": name, "body": "walrus"} for name in ("noisy", "quiet")])
    return server.graph()


def test_one_tenant_cannot_take_every_place_for_long_rankings(tmp_path):
    with InProcessServer(tmp_path, auth=None, search_max_builds=2) as server:
        graph = with_tenants(server)
        with running(graph, ENDLESS, ENDLESS, ENDLESS):
            assert search_off_the_loop(graph, "quiet") == ["quiet"]
        assert search_off_the_loop(graph, "noisy") == ["noisy"]


def test_waiting_for_the_reranker_takes_no_place(tmp_path):
    reranker = SlowReranker()
    with (
        InProcessServer(tmp_path, auth=None, search_max_builds=1, models=Models(reranker=reranker)) as server,
        ThreadPoolExecutor() as pool,
    ):
        graph = with_tenants(server)
        reranked = pool.submit(one_shot, graph, query="walrus", tenant="noisy", rerank=True)
        try:
            assert reranker.asked.wait(60)
            assert search_off_the_loop(graph, "quiet") == ["quiet"]
        finally:
            reranker.may_answer.set()
        assert values(reranked.result()) == ["noisy"]


def test_a_ranking_that_takes_too_long_gives_its_place_back(tmp_path):
    with InProcessServer(tmp_path, auth=None, search_max_builds=1, search_seconds=0.2) as server:
        graph = with_tenants(server)
        for _ in range(2):
            with fails_with("Neo.ClientError.Transaction.TransactionTimedOutClientConfiguration", "0.2 s"):
                graph.run(ENDLESS)


# Steps that cannot be interrupted. Here the event loop has all the time in the world, so only a step that
# knows itself to be long leaves it.


class Loop:
    def __init__(self, engine):
        self._session = engine.login({}, CLIENT)

    def run(self, query, inline=False, **parameters):
        transaction = self._session.begin(Options(implicit=True), control := Control())
        if inline:
            control.inline_until = 1e18
        try:
            return transaction.run(query, parameters, whole=True).rows
        finally:
            transaction.rollback()

    def search(self, inline=False, **request):
        return self.run("CALL db.retrieve($r) YIELD node, matches RETURN node.k", inline, r=request)

    def keeps(self, **request):
        try:
            return bool(self.search(inline=True, **request))
        except NeedsThread:
            return False


@pytest.fixture
def loop(tmp_path):
    with closing(Engine(Settings(data=tmp_path, auth="none"), Models())) as engine:
        engine.maintenance.stop()  # It would do some of the work meanwhile.
        yield Loop(engine)


def test_a_large_document_is_neither_indexed_nor_marked_up_on_the_loop(loop):
    loop.run("CREATE ({body: 'walrus'})")
    loop.search(query="walrus")
    loop.run("CREATE ({body: 'small walrus'})")
    assert loop.keeps(query="walrus")

    loop.run("CREATE ({body: $body})", body="narwhal " * 10_000)
    assert not loop.keeps(query="walrus")
    loop.search(query="walrus")
    assert loop.keeps(query="walrus")
    assert not loop.keeps(query="narwhal")


def test_ordering_on_the_loop_sorts_only_the_values_at_hand(loop):
    loop.run("UNWIND range(1, 2000) AS k CREATE ({k: k, tenant: 'large', body: 'walrus'})")
    loop.run("UNWIND range(1, 200) AS k CREATE ({k: -k, tenant: 'small', body: 'walrus'})")
    loop.search(query="walrus", tenant="large", filters={"k": 1})
    loop.run("CALL db.awaitIndexes()")
    assert loop.search(inline=True, query="walrus", tenant="small", order="k ASC", limit=1)[0][0] == -200
    assert not loop.keeps(query="walrus", tenant="large", order="k ASC")
