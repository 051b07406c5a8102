"""Statements that go on while a test does something else."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

_THEIRS = "SHOW TRANSACTIONS YIELD transactionId, currentQuery WHERE currentQuery IN $queries"


@contextmanager
def running(graph, *queries):
    """Each has begun when the block does. None may end until the block has, and terminates it."""

    def ids():
        return graph.column(_THEIRS, queries=queries)

    with ThreadPoolExecutor(len(queries)) as pool:
        runs = [pool.submit(graph.run, query) for query in queries]
        try:
            while len(ids()) < len(queries) and not any(run.done() for run in runs):
                time.sleep(0.01)
            yield
        finally:
            graph.run("TERMINATE TRANSACTIONS $ids", ids=ids() or ["neo4j-transaction-0"])
    assert [run.exception().code for run in runs] == ["Neo.ClientError.Transaction.Terminated"] * len(runs)
