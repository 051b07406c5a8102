"""Snapshots, indexes and collection, against a model that copies the whole graph at each commit."""

import copy
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagebolt.storage import Index, Store, keys
from pagebolt.storage.errors import CommitFailed, SnapshotTooOld, UnknownFormat
from pagebolt.values.order import equals, greater_or_equal
from pagebolt.values.spatial import Point
from pagebolt.values.temporal import Date, DateTime, Duration, LocalDateTime, LocalTime, Time
from pagebolt.values.vector import Vector

LONG = "L" * 300
VALUES = [
    0,
    1,
    1.0,
    2.5,
    -3,
    "",
    "a",
    "a\0b",
    "ab",
    "x" * 600,
    "x" * 600 + "y",
    "語" * 200,
    True,
    [1, 2],
    Date(3),
]


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    yield store
    store.close()


def change(transaction, nodes, links, chance):
    action = chance.choice(["create", "create", "set", "set", "label", "link", "link", "unlink", "delete"])
    labels = tuple(chance.sample(["A", "B", LONG], chance.randint(0, 2)))
    if action == "create" or not nodes:
        properties = {"p": chance.choice(VALUES), "v": [chance.random()] * 16}
        nodes[transaction.create_node(labels, properties).id] = (labels, properties)
        return
    id = chance.choice(list(nodes))
    if action == "set":
        value = chance.choice([*VALUES, None])
        transaction.set_properties(transaction.node(id), {"p": value})
        nodes[id] = nodes[id][0], {k: v for k, v in (nodes[id][1] | {"p": value}).items() if v is not None}
    elif action == "label":
        transaction.set_labels(transaction.node(id), labels)
        nodes[id] = labels, nodes[id][1]
    elif action == "link":
        link = chance.choice(["R", LONG]), id, chance.choice(list(nodes))
        links[transaction.create_relationship(*link, {}).id] = link
    else:
        for relationship in list(transaction.expand(id, "both")):
            transaction.delete(relationship)
            del links[relationship.id]
        if action == "delete":
            transaction.delete(transaction.node(id))
            del nodes[id]


def check(transaction, nodes, links):
    def ids(found):
        return sorted(entity.id for entity in found)

    assert {n.id: (n.labels, n.properties) for n in transaction.nodes()} == nodes
    assert {r.id: (r.type, r.start, r.end) for r in transaction.relationships()} == links
    assert transaction.labels() == sorted({label for labels, _ in nodes.values() for label in labels})
    for label in ("A", LONG):
        expected = sorted(id for id, (labels, _) in nodes.items() if label in labels)
        assert (ids(transaction.nodes(label)), transaction.count_nodes(label)) == (expected, len(expected))
    assert transaction.count_relationships("R") == sum(type == "R" for type, _, _ in links.values())
    for id in nodes:
        found = sorted((r.id, (r.type, r.start, r.end)) for r in transaction.expand(id, "both"))
        assert found == sorted(item for item in links.items() if id in item[1][1:])
    for index in transaction.catalog.indexes.values():
        if index.kind == "RANGE":
            held = {id: p.get("p") for id, (labels, p) in nodes.items() if "A" in labels}
            for value in VALUES:
                assert ids(transaction.seek(index, [value])) == sorted(
                    i for i in held if equals(held[i], value)
                )
                above = {i for i in held if greater_or_equal(held[i], value)}
                assert above <= set(ids(transaction.within(index, keys.between(index, [], value, None))))


@pytest.mark.parametrize("seed", range(4))
def test_every_retained_revision_reads_as_it_was(store, seed):
    chance, nodes, links, history = random.Random(seed), {}, {}, {}
    for step in range(30):
        transaction = store.begin()
        if step in (5, 22):
            transaction.create_index(Index("by_p", "RANGE", "NODE", ("A",), ("p",)))
        elif step == 20:
            transaction.drop_index("by_p")
        else:
            for _ in range(chance.randint(1, 12)):
                change(transaction, nodes, links, chance)
            check(transaction, nodes, links)
        history[transaction.commit()] = copy.deepcopy((nodes, links))
    for oldest in (0, 12, 21):
        store.collect(now=store.readable_until(oldest) - 1e-6)
        for revision, expected in history.items():
            if revision >= oldest:
                check(store.begin(revision=revision), *expected)
            else:
                with pytest.raises(SnapshotTooOld):
                    list(store.begin(revision=revision).nodes())


def test_collection_leaves_nothing_of_what_was_deleted(store):
    chance, nodes, links = random.Random(9), {}, {}
    for step in range(12):
        transaction = store.begin()
        if step == 3:
            transaction.create_index(Index("by_p", "RANGE", "NODE", ("A",), ("p",)))
        elif step == 9:
            transaction.drop_index("by_p")
        else:
            for _ in range(20):
                change(transaction, nodes, links, chance)
        transaction.commit()
    transaction = store.begin()
    for entity in [*transaction.relationships(), *transaction.nodes()]:
        transaction.delete(entity)
    transaction.commit()
    store.collect(now=2**40)
    with store._tables.env.begin() as txn:
        left = {name: n for name, table in store._tables.by_name.items() if (n := txn.stat(table)["entries"])}
    assert left == {"catalogs": 1}


def test_scans_step_over_the_dead_only_from_before_they_died(store, monkeypatch):
    transaction = store.begin()
    transaction.create_index(Index("by_p", "RANGE", "NODE", ("A",), ("p",)))
    transaction.commit()
    transaction = store.begin()
    ids = [transaction.create_node(["A"], {"p": 1}).id for _ in range(1500)]
    full = transaction.commit()
    transaction = store.begin()
    index, kept = transaction.catalog.indexes["by_p"], ids[1000::100]
    for id in set(ids) - set(kept):
        transaction.delete(transaction.node(id))
    transaction.commit()

    def scans(transaction):
        backwards = transaction.in_order(index, "p", keys.by_type(index, ()), True)
        found = transaction.nodes(), transaction.nodes("A"), transaction.seek(index, [1]), [*backwards][::-1]
        return [[node.id for node in each] for each in found]

    assert scans(store.begin(revision=full)) == [ids] * 4
    monkeypatch.delattr("pagebolt.storage.snapshot.Snapshot._later_batches")
    assert scans(store.begin()) == [kept] * 4


def test_churn_stops_growing_the_file_once_the_window_is_full(tmp_path, store):
    transaction = store.begin()
    id = transaction.create_node([], {}).id
    transaction.commit()
    sizes = []
    for _ in range(5):
        for step in range(200):
            transaction = store.begin()
            transaction.set_properties(transaction.node(id), {"text": f"{step:04}" * 1000})
            transaction.commit()
        store.collect(now=2**40)
        sizes.append((tmp_path / "data.mdb").stat().st_size)
    assert sizes[-1] <= sizes[1] * 1.1


def test_every_kind_of_value_comes_back_the_same_after_reopening(tmp_path):
    singles = [True, -(2**63), 0.1, "é", Date(-1), LocalTime(5), Time(5, 3600), LocalDateTime(-5, 6)]
    singles += [DateTime(1, 2, 3600, "Europe/Paris"), Duration(1, 2, 3, 4), Point(7203, 1.0, 2.0)]
    values = [
        *singles,
        *([value] * 20 for value in singles),
        [],
        b"\0",
        Vector("i1", b"\1\2"),
        [1e300, 0.5] * 9,
    ]
    properties = {str(n): value for n, value in enumerate(values)}
    store = Store(tmp_path)
    transaction = store.begin()
    id = transaction.create_node(["A"], properties).id
    transaction.commit()
    store.close()
    store = Store(tmp_path)
    assert store.begin().node(id).properties == properties
    assert store.begin().create_node([], {}).id > id
    store.close()


def test_a_full_store_fails_the_write_and_keeps_serving(tmp_path):
    store = Store(tmp_path, map_size=1 << 20)
    transaction = store.begin()
    transaction.create_node([], {"text": "x" * (2 << 20)})
    with pytest.raises(CommitFailed):
        transaction.commit()
    transaction = store.begin()
    transaction.create_node([], {})
    assert (transaction.commit(), store.begin().count_nodes()) == (1, 1)
    store.close()


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("pagebolt.storage.tables.FORMAT", 99)
        Store(tmp_path).close()
    with pytest.raises(UnknownFormat, match="format 99"):
        Store(tmp_path)


_numbers = st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.integers(2**53 - 2, 2**53 + 2)
_texts = st.builds(
    lambda n, text: "p" * n + text, st.sampled_from([0, 218, 460]), st.text("\0aé😀", max_size=5)
)
_indexes = st.sampled_from([Index("i", "RANGE", "NODE", ("A",), ("p", "q")[:n]) for n in (1, 2)])


@settings(max_examples=400)
@given(_indexes, st.tuples(_numbers, _numbers) | st.tuples(_texts, _texts))
def test_keys_are_equal_and_ordered_as_their_values_are(index, pair):
    low, high = sorted(pair)
    low_key, high_key = (keys.index_prefix(index, [value]) for value in (low, high))
    assert (low_key == high_key) == (low == high)
    spans = [
        keys.between(index, [], low, high),
        keys.between(index, [], low, None),
        keys.between(index, [], None, high),
    ]
    if isinstance(low, str) and high.startswith(low):
        spans.append(keys.beginning(index, [], low))
    assert all(start <= key < end for start, end in spans for key in (low_key, high_key))
