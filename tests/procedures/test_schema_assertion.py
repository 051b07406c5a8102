import pytest

from support.accounts import fails_with

ASSERT = "CALL apoc.schema.assert($indexes, $constraints, $drop) YIELD label, keys, unique, action"
LISTING = "SHOW INDEXES YIELD type, labelsOrTypes WHERE type <> 'LOOKUP' RETURN type, labelsOrTypes"


def test_what_is_missing_is_created_and_what_is_not_named_is_dropped(graph):
    def changes(indexes, constraints, drop=True):
        return sorted(graph.rows(ASSERT, indexes=indexes, constraints=constraints, drop=drop))

    graph.run("CREATE VECTOR INDEX FOR (n:V) ON n.v")
    graph.run("CREATE INDEX FOR ()-[r:A]-() ON r.x")
    assert changes({"A": ["x", ["y", "z"]]}, {"B`": ["u"]}, drop=False) == [
        ("A", ["x"], False, "CREATED"),
        ("A", ["x"], False, "KEPT"),
        ("A", ["y", "z"], False, "CREATED"),
        ("B`", ["u"], True, "CREATED"),
    ]
    with fails_with("Neo.ClientError.Schema.ConstraintValidationFailed"):
        graph.run("UNWIND [1, 1] AS u CREATE (:`B``` {u: u})")
    assert changes({"A": [["y", "z"]], "B`": ["u"]}, None) == [
        ("A", ["x"], False, "DROPPED"),
        ("A", ["x"], False, "DROPPED"),
        ("A", ["y", "z"], False, "KEPT"),
        ("B`", ["u"], False, "CREATED"),
        ("B`", ["u"], True, "DROPPED"),
    ]
    graph.run("CALL apoc.schema.assert({}, {})")
    assert graph.rows(LISTING) == [("VECTOR", ["V"])]


@pytest.mark.parametrize("indexes", [{"A": "x"}, {"A": [1]}, {"A": [[]]}, {"A": [""]}, {"": ["x"]}])
def test_a_malformed_request_drops_nothing(graph, indexes):
    graph.run("CREATE INDEX FOR (n:Kept) ON n.x")
    with fails_with("Neo.ClientError.Procedure.ProcedureCallFailed"):
        graph.run(ASSERT, indexes=indexes, constraints={}, drop=True)
    assert graph.rows(LISTING) == [("RANGE", ["Kept"])]
