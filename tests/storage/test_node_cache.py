"""The node cache gives what the records give, or nothing."""

import random

import numpy as np
import pytest

from pagebolt.storage import Store


@pytest.mark.parametrize("capacity", [0, 5000, 1 << 20])
def test_a_cached_node_is_the_snapshots_and_still_the_latest(tmp_path, capacity):
    chance, store, snapshots = random.Random(capacity), Store(tmp_path, node_cache_bytes=capacity), []
    shapes = [{}, {"v": [0.5] * 16}, {"v": [0.5]}, {"w": [0.5] * 16}, {"v": [0.5] * 16, "w": [0.5] * 16}]
    served = 0
    for step in range(60):
        transaction = store.begin()
        for node in chance.sample(list(transaction.nodes()), min(step, 2)):
            if chance.random() < 0.3:
                transaction.delete(node)
            else:
                transaction.set_properties(node, {"step": step})
        for _ in range(3):
            transaction.create_node(["A"], {"step": step} | chance.choice(shapes))
        snapshots.append(store.begin(revision=transaction.commit()))
        if step % 20 == 19:
            store.collect(now=2**40)
            del snapshots[:-1]
        if chance.random() < 0.2:
            store.node_cache.warm(store.begin().snapshot)
        if chance.random() < 0.5:
            continue
        then, now = chance.choice(snapshots[-4:]), store.begin()
        nodes = list(then.nodes())
        cached = store.node_cache.without(
            "v", np.array([node.id for node in nodes]), then.snapshot, now.snapshot
        )
        for node, found in zip(nodes, cached):
            latest = now.node(node.id)
            unchanged = latest is not None and latest.revision == node.revision
            assert (found is not None) == (unchanged and "w" not in node.keys and node.get("v") != [0.5])
            if found:
                served += 1
                assert (found.labels, found.properties) == (node.labels, {"step": node.get("step")})
    assert served > 500
    store.close()
