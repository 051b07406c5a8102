"""A graph over sketches finds what one over whole vectors would, and knows when it cannot."""

import numpy as np
import pytest

from pagebolt.search import Collector, Eligibility, Preparation, Query, Search, projection
from pagebolt.search.models import Models
from pagebolt.storage import Store
from pagebolt.values.control import Control

DIMENSION = 128
random = np.random.default_rng(0)


def like_embeddings(count, first=0):
    """They vary mostly along 20 directions from `first` on, around a point far from the origin."""
    vectors = 1 + 0.08 * random.normal(size=(count, DIMENSION))
    vectors[:, first : first + 20] += random.normal(size=(count, 20))
    return vectors.astype(np.float32)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store")
    yield store
    store.close()


def add(store, vectors):
    transaction = store.begin()
    for vector in vectors.tolist():
        transaction.create_node(["Doc"], {"embedding": vector})
    transaction.commit()


def best(search, vector, exact=False):
    """The first ten, and whether they came from the graph."""
    preparation = Preparation(vector[None])
    collector = Collector(Eligibility(search, search.store.begin(), Query(exact=exact)), preparation)
    return set(collector.first_window(10).members["id"].tolist()), preparation.nominated is not None


def settled(store, directory):
    search = Search(store, directory, Models(), graph_threshold=500)
    best(search, like_embeddings(1)[0])
    search.await_indexes(Control())
    return search


def recall_and_use(search, queries):
    answers = [(*best(search, query), best(search, query, exact=True)[0]) for query in queries]
    return np.mean([(len(found & wanted) / 10, walked) for found, walked, wanted in answers], 0)


def test_only_vectors_with_directions_to_spare_are_sketched():
    assert projection.fit(like_embeddings(1000)).basis.shape == (DIMENSION, 32)
    assert projection.fit(random.normal(size=(1000, DIMENSION))) is None
    assert projection.fit(like_embeddings(100)) is None
    assert projection.fit(np.ones((1000, DIMENSION), np.float32)) is None
    assert projection.fit(like_embeddings(1000) * 1e30) is None


def test_the_graph_finds_the_nearest_also_after_a_restart(store, tmp_path):
    add(store, like_embeddings(2500))
    search, queries = settled(store, tmp_path / "search"), like_embeddings(30)
    recall, use = recall_and_use(search, queries)
    assert recall > 0.95 and use == 1
    before = [best(search, query) for query in queries]
    search.close()
    reopened = Search(store, tmp_path / "search", Models(), graph_threshold=500)
    assert [best(reopened, query) for query in queries] == before


def test_another_kind_of_vector_is_scanned_for_until_the_graph_is_built_anew(store, tmp_path):
    add(store, like_embeddings(600))
    search, queries = settled(store, tmp_path / "search"), like_embeddings(30, first=60)
    add(store, like_embeddings(200, first=60))
    search.await_indexes(Control())
    assert recall_and_use(search, queries).tolist() == [1, 0]
    add(store, like_embeddings(600, first=60))
    search.await_indexes(Control())
    recall, use = recall_and_use(search, queries)
    assert recall > 0.95 and use == 1
