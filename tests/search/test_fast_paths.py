"""Each short cut in search, against the long way round."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagebolt.search import Collector, Eligibility, Preparation, Query, Search
from pagebolt.search.attributes import BOUNDS, Values
from pagebolt.search.columns import near_largest
from pagebolt.search.members import first
from pagebolt.search.models import Models
from pagebolt.search.ranking import Ranking
from pagebolt.search.space import Space, unit
from pagebolt.storage import Store
from pagebolt.values.control import Control
from pagebolt.values.errors import Terminated
from pagebolt.values.scope import Scope
from pagebolt.values.temporal import Date

WORDS = [f"w{n}" for n in range(40)]


def document(chance):
    properties = {"tenant": chance.choice("abc"), "lot": chance.randrange(10)}
    if chance.random() < 0.9:
        properties["embedding"] = [chance.gauss(0, 1) for _ in range(chance.choice([24] * 9 + [8]))]
    if chance.random() < 0.9:
        properties["body"] = " ".join(chance.choices(WORDS, k=chance.randint(1, 9)))
    return properties


def churn(store, chance, creates, changes=0):
    transaction = store.begin()
    nodes = list(transaction.nodes()) if changes else []
    for node in chance.sample(nodes, changes):
        if chance.random() < 0.3:
            transaction.delete(node)
        else:
            transaction.set_properties(node, document(chance), replace=True)
    for _ in range(creates):
        transaction.create_node(["Doc"], document(chance))
    return transaction.commit()


def results(search, revision=None, scope=None):
    query = Query(query="w1 w2 w3", exact=True, filters={"lot": {"not": 4}})
    eligibility = Eligibility(search, search.store.begin(scope, revision=revision), query)
    members = Collector(eligibility, Preparation(np.ones((1, 24), np.float32))).window(0, 10**6).members
    return members["id"].tolist(), members["score"].tolist()


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store")
    yield store
    store.close()


@pytest.mark.parametrize("scope", [None, Scope("a")])
@pytest.mark.parametrize("text", [None, "w1 w2", "nothing"])
@pytest.mark.parametrize("chunks", [1, 3])
def test_a_shortlist_holds_the_true_best(store, tmp_path, scope, text, chunks):
    chance = random.Random(1)
    churn(store, chance, 1200)
    churn(store, chance, 0, 100)
    search = Search(store, tmp_path / "search", Models())
    for seed, count in enumerate([1, 7, 60]):
        vectors = np.random.default_rng(seed).normal(size=(chunks, 24)).astype(np.float32)
        eligibility = Eligibility(search, store.begin(scope), Query(query=text, bm25_weight=0.2))
        some, total = Ranking(eligibility, vectors, None).shortlist(count)
        every = Ranking(eligibility, vectors, None).members()
        assert len(some["id"]) < total == len(every["id"])
        best = [sorted(zip(-members["score"], members["id"]))[:count] for members in (some, every)]
        assert best[0] == best[1]


@pytest.mark.parametrize("dimension", [1, 3, 384])
def test_estimates_stay_within_their_bound(dimension):
    random = np.random.default_rng(dimension)
    vectors = random.standard_cauchy((3000, dimension)).astype(np.float32)  # Heavy tails round worst.
    space = Space(dimension, euclidean=False)
    space.extend(np.arange(3000), np.arange(3000), vectors)
    frozen, queries = space.freeze(), unit(vectors[:2])
    for slots in (None, np.arange(0, 3000, 7)):
        estimates, error = frozen.estimates(queries, slots, Control())
        assert np.abs(estimates - frozen.scores(queries, slots, Control())).max() <= error < 0.1


def test_an_index_kept_current_equals_one_built_afresh_at_every_revision(store, tmp_path):
    chance, kept = random.Random(2), Search(store, tmp_path / "kept", Models())
    seen = {}
    for step in range(12):
        revision = churn(store, chance, 2200 if step == 4 else 30, 20 if step else 0)
        seen[revision] = [results(kept, scope=scope) for scope in (None, Scope("b"))]
        if step % 3 == 1:
            kept.await_indexes(Control())
    kept.close()
    for search in (
        kept,
        Search(store, tmp_path / "kept", Models()),
        Search(store, tmp_path / "new", Models()),
    ):
        for revision, expected in seen.items():
            assert [results(search, revision, scope) for scope in (None, Scope("b"))] == expected


def test_a_checkpoint_older_than_the_log_is_caught_up(store, tmp_path):
    chance, search = random.Random(3), Search(store, tmp_path / "search", Models())
    churn(store, chance, 200)
    results(search)
    search.close()
    churn(store, chance, 20, 80)
    store.collect(now=2**40)
    churn(store, chance, 5, 5)
    assert results(Search(store, tmp_path / "search", Models())) == results(
        Search(store, tmp_path / "new", Models())
    )


def test_dead_rows_are_dropped_once_nobody_can_read_them(store, tmp_path):
    chance, search = random.Random(4), Search(store, tmp_path / "search", Models())
    churn(store, chance, 1500)
    for _ in range(4):
        churn(store, chance, 300, 1000)
        before = results(search)
    store.collect(now=2**40)
    search.await_indexes(Control())
    view = search.text(store.begin())
    assert view.count == len(view.population)
    assert results(search) == before


def test_a_build_that_is_cut_short_carries_on(store, tmp_path, monkeypatch):
    class Impatient(Control):
        checks = 0

        def check(self):
            self.checks += 1
            if self.checks == 3:
                raise Terminated("stop")

    monkeypatch.setattr("pagebolt.search.derived._BATCH", 50)
    chance, search = random.Random(5), Search(store, tmp_path / "search", Models())
    churn(store, chance, 900)
    earlier = churn(store, chance, 0, 300)
    churn(store, chance, 0, 300)
    with pytest.raises(Terminated):
        search.text(store.begin(control=Impatient()))
    fresh = Search(store, tmp_path / "new", Models())
    assert [results(search, earlier), results(search)] == [results(fresh, earlier), results(fresh)]


@given(st.lists(st.integers(0, 5), max_size=40), st.none() | st.integers(1, 12), st.randoms())
def test_first_is_a_sort_and_a_cut(keys, count, chance):
    ids = chance.sample(range(100), len(keys))
    expected = sorted(range(len(keys)), key=lambda i: (-keys[i], ids[i]))[:count]
    assert first(np.array(keys, float), np.array(ids), count).tolist() == expected


@pytest.mark.parametrize("spread", [1, 30, 10**6])
@pytest.mark.parametrize(("k", "margin"), [(1, 0), (10, 3), (300, 0), (300, 5000), (30_000, 0)])
def test_the_largest_by_way_of_a_sample_are_those_of_a_sort(spread, k, margin):
    values = np.random.default_rng(k).integers(spread, size=20_000)
    for _ in range(2):
        expected = np.flatnonzero(values >= np.sort(values)[-k:][0] - margin)
        assert near_largest(values, k, margin).tolist() == expected.tolist()
        values[:1600:16] += spread  # Now the sample misleads.


_single = st.integers(-3, 3) | st.sampled_from([0.5, float("nan"), "a", "b", True, False, Date(1), Date(2)])


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.none() | _single | st.lists(st.integers(-3, 3))), min_size=1, max_size=3),
    st.dictionaries(st.sampled_from(list(BOUNDS)), _single, min_size=1, max_size=2),
)
def test_range_filters_agree_with_cyphers_comparisons(batches, bounds):
    values = Values()
    for batch in batches:
        expected = [
            any(
                all(BOUNDS[name](e, b) for name, b in bounds.items()) for e in (v if type(v) is list else [v])
            )
            for v in batch
        ]
        codes = values.encode(batch)
        for count in (1, len(batch)):  # A few codes are put in order apart from the rest.
            some, among = values.orderable(codes[:count], Control())
            assert among.satisfy(some, bounds).tolist() == expected[:count]
