"""Each expression in expressions.txt is followed by the answer that Neo4j 5.26 gave."""

from pathlib import Path

import pytest
from neo4j.exceptions import Neo4jError

LINES = Path(__file__).with_name("expressions.txt").read_text(encoding="utf-8").splitlines()
LINES = [line.strip() for line in LINES if line and not line.startswith("#")]
AS_TEXT = "DATE | LOCAL TIME | ZONED TIME | LOCAL DATETIME | ZONED DATETIME | DURATION | POINT"


def printable(name, depth):
    """Temporal values as text, since the driver cannot hold them all."""
    inner = (
        f"WHEN {name} IS :: LIST<ANY> THEN [{name}_ IN {name} | {printable(name + '_', depth - 1)}]"
        if depth
        else ""
    )
    return f"CASE WHEN {name} IS :: {AS_TEXT} THEN toString({name}) {inner} ELSE {name} END"


def answer(graph, expression):
    try:
        return repr(graph.value(f"WITH {{v: {expression}}}.v AS x RETURN {printable('x', 2)}"))
    except Neo4jError as error:
        return error.code


@pytest.mark.parametrize(("expression", "expected"), list(zip(LINES[::2], LINES[1::2], strict=True)))
def test_the_answer_is_that_of_neo4j(server, expression, expected):
    assert answer(server.graph(), expression) == expected
