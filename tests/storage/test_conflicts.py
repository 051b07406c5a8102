"""First committer wins: each anomaly that a commit must refuse, and the one that it allows."""

import pytest

from pagebolt.storage import Constraint, Store
from pagebolt.storage.errors import Conflict, ConstraintCreationFailed, ConstraintViolation


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    transaction = store.begin()
    transaction.create_constraint(Constraint("unique", "UNIQUE", "NODE", "A", ("key",)))
    transaction.commit()
    transaction = store.begin()
    for key in range(2):
        transaction.create_node(["A"], {"key": key, "same": 1})
    transaction.commit()
    yield store
    store.close()


def touch(transaction):
    transaction.set_properties(transaction.node(0), {})


def delete(transaction):
    transaction.delete(transaction.node(0))


def link(transaction):
    transaction.create_relationship("R", 0, 1, {})


def merge_link(transaction):
    transaction.claim_link(0, "R", 1)
    link(transaction)


def take_key(transaction):
    transaction.create_node(["A"], {"key": "new"})


def drop_constraint(transaction):
    transaction.drop_constraint("unique")


def touch_other(transaction):
    transaction.set_properties(transaction.node(1), {"seen": transaction.node(0).get("key")})


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        *((touch, touch), (touch, delete), (delete, touch), (delete, link), (link, delete)),
        *((merge_link, merge_link), (take_key, take_key), (drop_constraint, touch)),
    ],
)
def test_the_second_of_two_clashing_transactions_is_refused(store, winner, loser):
    first, second = store.begin(), store.begin()
    winner(first)
    loser(second)
    revision = first.commit()
    with pytest.raises(Conflict):
        second.commit()
    assert store.revision == revision


@pytest.mark.parametrize(("one", "other"), [(link, link), (touch, link), (touch, touch_other)])
def test_disjoint_writes_both_commit_even_if_one_read_the_other(store, one, other):
    first, second = store.begin(), store.begin()
    one(first)
    other(second)
    assert first.commit() + 1 == second.commit()


def test_a_unique_value_can_move_within_a_transaction_but_not_be_shared(store):
    transaction = store.begin()
    with pytest.raises(
        ConstraintViolation, match=r"Node\(1\) already exists with label `A` and property `key` = 1"
    ):
        transaction.set_properties(transaction.node(0), {"key": 1.0})
    transaction.set_properties(transaction.node(1), {"key": None})
    transaction.set_properties(transaction.node(0), {"key": 1})
    transaction.commit()
    assert [node.get("key") for node in store.begin().nodes()] == [1, None]


@pytest.mark.parametrize(("kind", "key"), [("UNIQUE", "same"), ("EXISTS", "absent"), ("KEY", "absent")])
def test_a_constraint_that_the_data_breaks_is_not_created(store, kind, key):
    transaction = store.begin()
    transaction.create_constraint(Constraint("new", kind, "NODE", "A", (key,)))
    with pytest.raises(ConstraintCreationFailed, match=key):
        transaction.commit()
    assert list(store.begin().catalog.constraints) == ["unique"]


@pytest.mark.parametrize("linked_earlier", [True, False])
def test_no_relationship_is_left_dangling(store, linked_earlier):
    transaction = store.begin()
    link(transaction)
    if linked_earlier:
        transaction.commit()
        transaction = store.begin()
    delete(transaction)
    with pytest.raises(ConstraintViolation, match="still has relationships"):
        transaction.commit()
