"""Creating and dropping indexes and constraints."""

import pytest
from neo4j.exceptions import Neo4jError

EVERY_KIND = [
    "CREATE INDEX FOR (n:A) ON n.a",
    "CREATE RANGE INDEX `odd ``name` FOR ()-[r:`odd type`]->() ON (r.a, r.`b c`)",
    "CREATE TEXT INDEX FOR (n:A) ON (n.a)",
    "CREATE POINT INDEX FOR (n:A) ON (n.a)",
    "CREATE FULLTEXT INDEX FOR (n:A|B) ON EACH [n.a, n.b]",
    "CREATE FULLTEXT INDEX FOR (n:C) ON EACH [n.a] OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}",
    "CREATE VECTOR INDEX FOR (n:A) ON n.v",
    "CREATE VECTOR INDEX FOR ()-[r:R]-() ON r.v OPTIONS {indexConfig: {`vector.dimensions`: 3}}",
    "CREATE CONSTRAINT FOR (n:A) REQUIRE n.u IS UNIQUE",
    "CREATE CONSTRAINT FOR ()-[r:R]-() REQUIRE (r.u, r.w) IS REL UNIQUE",
    "CREATE CONSTRAINT FOR (n:A) REQUIRE (n.k, n.l) IS NODE KEY",
    "CREATE CONSTRAINT FOR ()-[r:R]-() REQUIRE r.k IS KEY",
    "CREATE CONSTRAINT FOR (n:A) REQUIRE n.u IS NOT NULL",
    "CREATE CONSTRAINT FOR ()-[r:R]-() REQUIRE r.e IS NOT NULL",
]


def schema(graph):
    columns = "name, type, entityType, labelsOrTypes, properties, options, createStatement"
    return [row for what in ("CONSTRAINTS", "INDEXES") for row in graph.data(f"SHOW {what} YIELD {columns}")]


def code_of(graph, statement, **parameters):
    with pytest.raises(Neo4jError) as caught:
        graph.run(statement, **parameters)
    return caught.value.code.rpartition(".")[2]


def test_create_statements_make_the_same_schema_again(graph):
    for statement in EVERY_KIND:
        graph.run(statement)
    before = schema(graph)
    assert len(before) == len(EVERY_KIND) + 4 + 2  # With the indexes of constraints, and the two lookups.
    for what, drop in (("CONSTRAINTS", "DROP CONSTRAINT $name"), ("INDEXES", "DROP INDEX $name")):
        for row in graph.data(f"SHOW {what} YIELD name"):
            graph.run(drop, **row)
    assert schema(graph) == []
    for statement in {row["createStatement"] for row in before}:
        graph.run(statement)
    assert schema(graph) == before


@pytest.mark.parametrize("statement", EVERY_KIND)
def test_making_it_twice(graph, statement):
    counters = graph.execute(statement)[1].counters
    is_constraint = "CONSTRAINT" in statement
    assert (counters.constraints_added, counters.indexes_added) == (is_constraint, not is_constraint)
    assert code_of(graph, statement) == "EquivalentSchemaRuleAlreadyExists"
    summary = graph.execute(statement.replace(" FOR ", " IF NOT EXISTS FOR "))[1]
    assert (summary.query_type, summary.counters.contains_updates) == ("s", False)


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("CREATE INDEX other FOR (n:A) ON n.a", "IndexAlreadyExists"),
        ("CREATE INDEX plain FOR (n:A) ON n.b", "IndexWithNameAlreadyExists"),
        ("CREATE INDEX unique FOR (n:A) ON n.b", "ConstraintWithNameAlreadyExists"),
        ("CREATE INDEX other FOR (n:A) ON n.u", "ConstraintAlreadyExists"),
        ("CREATE INDEX other FOR (n:A) ON (n.b, n.b)", "RepeatedPropertyInCompositeSchema"),
        ("CREATE LOOKUP INDEX other FOR (n) ON EACH labels(n)", "IndexAlreadyExists"),
        ("CREATE CONSTRAINT IF NOT EXISTS FOR (n:A) REQUIRE n.a IS UNIQUE", "IndexAlreadyExists"),
        (
            "CREATE CONSTRAINT plain IF NOT EXISTS FOR (n:A) REQUIRE n.b IS UNIQUE",
            "IndexWithNameAlreadyExists",
        ),
        ("CREATE CONSTRAINT other FOR (n:A) REQUIRE n.u IS UNIQUE", "ConstraintAlreadyExists"),
        ("CREATE CONSTRAINT IF NOT EXISTS FOR (n:A) REQUIRE n.u IS KEY", "ConstraintAlreadyExists"),
        ("CREATE CONSTRAINT unique FOR (n:A) REQUIRE n.b IS UNIQUE", "ConstraintWithNameAlreadyExists"),
        ("DROP INDEX unique IF EXISTS", "IndexDropFailed"),
        ("DROP INDEX missing", "IndexDropFailed"),
        ("DROP CONSTRAINT plain", "ConstraintDropFailed"),
        ("CREATE INDEX ` ` FOR (n:A) ON n.b", "InvalidArguments"),
        ("CREATE INDEX FOR (n:A) ON n.b OPTIONS {colour: 'red'}", "SyntaxError"),
        ("CREATE INDEX FOR (n:A) ON n.b OPTIONS {indexProvider: 'text-2.0'}", "InvalidArguments"),
        ("CREATE VECTOR INDEX FOR (n:A) ON n.v OPTIONS {indexConfig: {dimensions: 3}}", "InvalidArguments"),
        (
            "CREATE VECTOR INDEX FOR (n:A) ON n.v OPTIONS {indexConfig: {`vector.dimensions`: 0}}",
            "InvalidArguments",
        ),
    ],
)
def test_a_refused_command_changes_nothing(graph, statement, code):
    graph.run("CREATE INDEX plain FOR (n:A) ON n.a")
    graph.run("CREATE CONSTRAINT unique FOR (n:A) REQUIRE n.u IS UNIQUE")
    before = schema(graph)
    assert code_of(graph, statement) == code
    assert schema(graph) == before


def test_names_and_options_may_be_computed(graph):
    graph.run(
        """CREATE VECTOR INDEX $name IF NOT EXISTS FOR (n:Chunk) ON n.embedding OPTIONS {indexConfig: {
               `vector.dimensions`: toInteger($size), `vector.similarity_function`: $metric}};""",
        name="chunks",
        size="384",
        metric="euclidean",
    )
    (row,) = graph.data("SHOW VECTOR INDEXES YIELD name, options RETURN name, options.indexConfig AS config")
    assert row["name"] == "chunks"
    assert (row["config"]["vector.dimensions"], row["config"]["vector.similarity_function"]) == (
        384,
        "EUCLIDEAN",
    )


def test_a_constraint_holds_until_it_is_dropped(graph):
    graph.run("CREATE (:A {u: 1}), (:B {u: 1}), (:B {u: 1})")
    assert code_of(graph, "CREATE CONSTRAINT FOR (n:B) REQUIRE n.u IS UNIQUE") == "ConstraintCreationFailed"
    graph.run("CREATE CONSTRAINT one FOR (n:A) REQUIRE n.u IS UNIQUE")
    assert code_of(graph, "CREATE (:A {u: 1})") == "ConstraintValidationFailed"
    assert graph.execute("DROP CONSTRAINT one")[1].counters.constraints_removed == 1
    assert graph.execute("CREATE (:A {u: 1})")[1].counters.nodes_created == 1
