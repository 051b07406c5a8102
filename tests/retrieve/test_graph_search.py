"""First windows drawn from the HNSW graph, and indexes across restarts and damage."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.paging import GONE, hits, load, one_shot, page, pages, plain, refused, values
from support.server import OneProcess, Server

chance = random.Random(7)


def vector(dimension=48):
    return [chance.gauss(0, 1) for _ in range(dimension)]


def documents(count, first=0):
    words = [f"word{n}" for n in range(50)]
    return [
        {"k": k, "lot": k % 1000, "body": " ".join(chance.choices(words, k=6)), "embedding": vector()}
        for k in range(first, first + count)
    ]


def with_graph(graph, probe):
    page(graph, embedding=probe, limit=5)
    graph.run("CALL db.awaitIndexes()")
    assert page(graph, embedding=probe, limit=5)["approximate"]


@pytest.fixture(scope="module")
def eager(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("eager"), graph_threshold=100) as server:
        yield server


@pytest.fixture(scope="module")
def indexed(eager):
    graph = eager.create_graph()
    load(graph, documents(2000))
    with_graph(graph, vector())
    return graph


@pytest.mark.parametrize("text", [{}, {"query": "word1 word2"}])
def test_what_the_graph_misses_comes_later_and_nothing_comes_twice(indexed, text):
    search = {"embedding": vector(), "limit": 60, "include_properties": ["k"]} | text
    small, large = pages(indexed, **search, n=97), hits(indexed, **search, n=500)
    exact = hits(indexed, **search, n=500, exact=True)
    assert all(one["approximate"] for one in small)
    assert values(hit for one in small for hit in one["results"]) == values(large)
    assert sorted(values(large)) == list(range(2000))
    assert values(large) != values(exact)  # Or this test shows nothing.
    first = set(values(large[:60]))
    assert values(large[60:]) == [k for k in values(exact) if k not in first]


def test_an_approximate_window_claims_no_total(indexed):
    first = page(indexed, embedding=vector(), limit=10, n=10)
    assert (first["total"], first["ranked_count"], first["has_more"]) == (None, None, True)
    capped = page(indexed, embedding=vector(), max_results=10, n=10)
    assert (capped["total"], capped["completion"]) == (10, "max_results_reached")


@pytest.mark.parametrize(
    "option", [{"exact": True}, {"fusion": "rrf"}, {"group_by": "lot"}, {"min_similarity": 0.5}]
)
def test_the_graph_serves_only_plain_relevance_order(indexed, option):
    assert not page(indexed, query="word1", embedding=vector(), **option)["approximate"]


@pytest.mark.parametrize("lots", [1, 100, 300, 900])
def test_filters_of_any_selectivity_give_every_member(indexed, lots):
    found = hits(indexed, embedding=vector(), filters={"lot": {"lt": lots}}, limit=20, n=500)
    assert sorted(values(found)) == [k for k in range(2000) if k % 1000 < lots]


def test_copies_of_one_vector_hide_nothing(eager):
    graph, copied = eager.create_graph(), vector()
    load(graph, [{"k": k, "embedding": copied if k % 2 else vector()} for k in range(1000)])
    with_graph(graph, vector())
    for limit in (100, 999, 1000):
        assert sorted(values(hits(graph, embedding=copied, limit=limit, n=500))) == list(range(1000))


def test_writes_count_at_once_while_the_graph_grows_under_searches(eager):
    graph = eager.create_graph()
    load(graph, documents(200))
    with_graph(graph, vector())

    def write(step):
        rows = documents(100, 200 + 100 * step)
        load(graph, rows)
        graph.run("MATCH (n {k: $k}) DELETE n", k=step)
        best = one_shot(graph, embedding=rows[0]["embedding"], limit=3)[0]["node"]["k"]
        graph.run("CALL db.awaitIndexes()")
        return best == rows[0]["k"]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write, range(12)))
    assert sorted(values(hits(graph, embedding=vector(), n=500))) == list(range(12, 1400))


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def alter(path):
    data = bytearray(path.read_bytes())
    data[:32] = b"\xff" * 32
    path.write_bytes(data)


def test_results_and_cursors_outlast_restarts_and_any_damage_to_the_indexes(tmp_path):
    search = {"query": "word3 word4", "embedding": vector(), "limit": 10}
    with OneProcess(tmp_path, graph_threshold=100) as server:
        graph = server.graph()
        load(graph, documents(500))
        with_graph(graph, search["embedding"])
        approximate = values(page(graph, **search)["results"])
        server.stop()
        [folder] = [path.parent for path in server.data.rglob("search/vector-*")]
        older = shutil.copytree(folder, tmp_path / "older")
        server.restart()
        assert values(page(graph, **search)["results"]) == approximate
        assert "rebuilt" not in server.log

        expected = plain(hits(graph, **search, exact=True, n=500))
        unread = [page(graph, **search, exact=True, n=10)["qid"] for _ in range(6)]
        graph.run("MATCH (n) WHERE n.k % 2 = 0 SET n.body = 'word3', n.embedding = $v", v=vector())
        now = plain(hits(graph, **search, exact=True, n=500))

        def largest_files():
            return [max(index.iterdir(), key=lambda path: path.stat().st_size) for index in folder.iterdir()]

        damages = [
            None,
            lambda: list(map(truncate, largest_files())),
            lambda: list(map(alter, largest_files())),
            lambda: list(map(alter, folder.glob("*/manifest"))),
            lambda: shutil.rmtree(folder),
            lambda: shutil.copytree(older, folder, dirs_exist_ok=True),
        ]
        for qid, damage in zip(unread, damages):
            server.stop() if damage else server.kill()
            if damage:
                damage()
            server.restart()
            assert plain(hits(graph, qid=qid, n=500)) == expected[10:]
            assert plain(hits(graph, **search, exact=True, n=500)) == now
        assert server.log.count("will be rebuilt") == 6


@pytest.mark.parametrize("damage", [truncate, alter, lambda path: path.unlink()])
def test_a_damaged_cursor_file_costs_only_its_cursors(tmp_path, damage):
    with OneProcess(tmp_path) as server:
        graph = server.graph()
        load(graph, documents(50))
        qids = [page(graph, embedding=vector(), n=1)["qid"] for _ in range(20)]
        server.stop()
        damage(server.data / "cursors" / "streams.v1")
        server.restart()
        with refused(GONE):
            page(graph, qid=qids[-1])
        assert len(hits(graph, embedding=vector(), n=20)) == 50
