"""hnswlib's limits on short answers, growth, filters and portability never reach a client."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import numpy as np
import pytest

from support import needs
from support.paging import hits, load, page, values
from support.server import Server
from support.sizes import LONG, size


def vectors(count):
    return np.random.default_rng(count).normal(size=(count, 16))


def store(graph, embeddings, first=0):
    load(
        graph,
        [{"k": k, "lot": k % 1000, "embedding": row} for k, row in enumerate(embeddings.tolist(), first)],
    )


def build_graph(graph, probe):
    page(graph, embedding=probe, limit=1)
    graph.run("CALL db.awaitIndexes()")
    assert page(graph, embedding=probe, limit=1)["approximate"]


def test_a_filter_that_leaves_fewer_rows_than_a_page_gives_them_all(tmp_path):
    with Server(tmp_path, graph_threshold=1) as server:
        graph, probe = server.graph(), [1.0] * 16
        store(graph, vectors(10))
        build_graph(graph, probe)
        assert sorted(values(hits(graph, embedding=probe, filters={"k": {"lt": 2}}, n=5))) == [0, 1]


def test_a_small_graph_grows_under_searches_and_answers_the_same_after_a_restart(tmp_path):
    embeddings, probes = vectors(2016), vectors(4).tolist()

    def search(probe, n):
        found = values(page(graph, embedding=probe, n=n, limit=n)["results"])
        assert len(set(found)) == n
        return found

    def search_all():
        return list(pool.map(search, probes, (1, 3, 8, 16)))

    def grow():
        for first in range(16, len(embeddings), 100):
            store(graph, embeddings[first : first + 100], first)
            graph.run("CALL db.awaitIndexes()")

    with Server(tmp_path, graph_threshold=1) as server, ThreadPoolExecutor(5) as pool:
        graph = server.graph()
        store(graph, embeddings[:16])
        build_graph(graph, probes[0])
        growing = pool.submit(grow)
        while not growing.done():
            search_all()
        growing.result()
        before = search_all()
        server.restart()
        assert search_all() == before


def test_pages_are_full_under_any_filter_and_selective_ones_are_exact_scans(tmp_path):
    count = size(usual=4000, full=20_000)
    embeddings, probe = vectors(count), [1.0] * 16
    nearest = np.argsort(-embeddings.sum(axis=1) / np.linalg.norm(embeddings, axis=1)).tolist()
    with Server(tmp_path, graph_threshold=count // 2) as server:
        graph = server.graph()
        store(graph, embeddings)
        build_graph(graph, probe)
        for lots in (1, 100, 900):
            allowed = [k for k in nearest if k % 1000 < lots]
            first = page(graph, embedding=probe, filters={"lot": {"lt": lots}}, n=4, limit=20)
            found = values(first["results"])
            assert first["approximate"] == (lots == 900)
            assert len(found) == 4 and set(found) <= set(allowed)
            assert first["approximate"] or found == allowed[:4]


def test_the_manual_names_what_building_hnswlib_needs():
    assert "C++ compiler" in (needs.ROOT / "README.md").read_text()
    assert "HNSWLIB_NO_NATIVE=1" in (needs.ROOT / "docs" / "configuration.md").read_text()


if LONG:

    @pytest.mark.timeout(1800)
    def test_the_portable_build_has_no_avx_instruction(tmp_path, monkeypatch):
        monkeypatch.setenv("HNSWLIB_NO_NATIVE", "1")
        options = ["--quiet", "--no-deps", "--no-cache-dir", "--no-binary", "hnswlib", "--target", tmp_path]
        install = [sys.executable, "-m", "pip", "install", *options, f"hnswlib=={version('hnswlib')}"]
        subprocess.run(install, check=True)
        [library] = tmp_path.glob("hnswlib*.so")
        code = subprocess.check_output([needs.program("objdump"), "--disassemble", library], text=True)
        assert [register for register in ("%xmm", "%ymm", "%zmm") if register in code] in (["%xmm"], [])
