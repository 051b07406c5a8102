"""db.retrieve as an application calls it."""

from contextlib import contextmanager

import neo4j
import pytest

ARGUMENT = "Neo.ClientError.Statement.ArgumentError"
FORBIDDEN = "Neo.ClientError.Security.Forbidden"
GONE = "Neo.ClientError.Statement.EntityNotFound"

_SCOPE = ("tenant", "roles", "subject")


def page(graph, **request):
    return graph.value("CALL db.retrieve($request) YIELD page RETURN page", request=request)


def pages(graph, **request):
    """Every page of a stream, from START or from the qid given."""
    found = [page(graph, **request)]
    scope = {key: request[key] for key in _SCOPE if key in request}
    while found[-1]["has_more"]:
        found.append(page(graph, qid=found[-1]["qid"], **scope))
    return found


def hits(graph, **request):
    return [hit for one in pages(graph, **request) for hit in one["results"]]


def values(found, key="k"):
    """One property of each hit's node."""
    return [hit["node"].get(key) for hit in found]


def one_shot(graph, **request):
    return graph.data("CALL db.retrieve($request)", request=request)


def load(graph, rows, label="Doc"):
    """Nodes with these properties. Their ids ascend in this order."""
    graph.run(f"UNWIND $rows AS row CREATE (n:{label}) SET n = row", rows=rows)


def plain(value):
    """A reply with nodes as plain data, since the driver compares nodes by id alone."""
    if isinstance(value, neo4j.graph.Node):
        return {"labels": sorted(value.labels), **value}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


@contextmanager
def refused(code, *words):
    with pytest.raises(neo4j.exceptions.Neo4jError) as raised:
        yield
    assert raised.value.code == code, raised.value
    for word in words:
        assert word in raised.value.message
