"""The authority check goes by what a plan declares. No other place that takes an expression gets round it."""

import neo4j
import pytest

from pagebolt.cypher.commands.listings import LISTINGS
from support.accounts import ARGUMENT_ERROR, FORBIDDEN, create_user, fails_with, scoped
from support.server import Server

# What only an admin may read, as expressions.
PRIVILEGED = [
    "COLLECT { CALL dbms.listConfig('pagebolt.data') YIELD value RETURN value }[0]",
    "COLLECT { CALL () { CALL dbms.listConfig('pagebolt.data') YIELD value RETURN value } RETURN value }[0]",
]
FILE = "COLLECT { LOAD CSV FROM 'file:///private.csv' AS row RETURN row[0] }[0]"

PLACES = [
    "RETURN {}",
    "UNWIND [1] AS i RETURN i ORDER BY i LIMIT size({})",
    "SHOW FUNCTIONS YIELD name RETURN {} LIMIT 1",
    "SHOW DATABASES WHERE name = {}",
    "SHOW TRANSACTIONS {}",
    "TERMINATE TRANSACTIONS {}",
    "CALL db.awaitIndex({})",
    "CALL db.retrieve({{query: 'a', tenant: 'acme', where: \"date({}) IS NULL\"}})",
    "CREATE FULLTEXT INDEX FOR (n:L) ON EACH [n.p] OPTIONS {{indexConfig: {{`fulltext.analyzer`: {}}}}}",
    "CREATE CONSTRAINT FOR (n:L) REQUIRE n.p IS UNIQUE OPTIONS {{indexProvider: {}}}",
    "ALTER CURRENT USER SET PASSWORD FROM {} TO 'long enough'",
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("import")
    (folder / "private.csv").write_text("private")
    with Server(tmp_path_factory.mktemp("doors"), import_folder=folder) as server:
        server.graph().run("CREATE ({tenant: 'acme', text: 'a'})")
        yield server


@pytest.fixture(scope="module")
def architect(server):
    return server.graph(auth=create_user(server, "architect"))


def assert_kept_out(graph, query):
    with pytest.raises(neo4j.exceptions.ClientError) as caught:
        graph.run(query)
    message = caught.value.message
    refused = caught.value.code in (FORBIDDEN, "Neo.ClientError.Statement.SyntaxError")
    assert refused or "no procedure" in message or "LOAD CSV" in message, caught.value


@pytest.mark.parametrize("place", PLACES)
def test_an_admins_procedure_runs_nowhere_for_another(architect, place):
    for expression in PRIVILEGED:
        assert_kept_out(architect, place.format(expression))


@pytest.mark.parametrize("place", PLACES)
def test_a_file_is_read_nowhere_under_a_scope(server, place):
    assert_kept_out(server.graph(), scoped(place.format(FILE), "acme"))


def test_every_listing_is_open_or_for_admins(server):
    for_admins = {"SHOW SETTINGS", "SHOW USERS", "SHOW ROLES", "SHOW ROLES WITH USERS", "SHOW PRIVILEGES"}
    about_data = {"SHOW INDEXES", "SHOW CONSTRAINTS"}
    about_oneself = {"SHOW TRANSACTIONS", "TERMINATE TRANSACTIONS", "SHOW CURRENT USER", "SHOW DATABASES"}
    public = {"SHOW PROCEDURES", "SHOW FUNCTIONS", "SHOW DEFAULT DATABASE", "SHOW HOME DATABASE"}
    assert LISTINGS.keys() == for_admins | about_data | about_oneself | public
    nobody = server.graph(auth=create_user(server))
    for listing in for_admins | about_data:
        with fails_with(FORBIDDEN):
            nobody.run(listing)


def test_metadata_cannot_spoil_an_admins_view_of_transactions(graph):
    graph.run("CREATE ()-[:R]->()")
    setting = "MATCH p = (n)-[r]->() CALL tx.setMetaData({{odd: {}}}) RETURN 1".format
    odd = "[reduce(a = [], i IN range(1, 190) | [a]), point({x: 1, y: 2}), datetime()]"
    shown = "SHOW TRANSACTIONS YIELD * WHERE metaData.odd IS NOT NULL RETURN metaData"
    with graph.session() as session, session.begin_transaction() as transaction:
        transaction.run(setting(odd)).consume()
        assert len(graph.run(shown)) == 1
    for entity in ("n", "[r]", "{path: p}"):
        with fails_with(ARGUMENT_ERROR, "Metadata cannot hold"):
            graph.run(setting(entity))
    with fails_with("Neo.ClientError.General.TransactionOutOfMemoryError"):
        graph.run(setting("range(1, 100000)"))


@pytest.mark.parametrize("hidden", [{"tenant": "other"}, {"tenant": "acme", "allowed_roles": ["agent"]}])
def test_a_runaway_pattern_is_no_way_to_guess_at_hidden_words(graph, hidden):
    """It backtracks without end on a long word with this prefix, which an error or the delay would show."""
    graph.run("CREATE FULLTEXT INDEX words FOR (n:Doc) ON EACH [n.text]")
    graph.run(
        "CREATE (:Doc $a), (:Doc {tenant: 'acme', text: 'merger0'})", a=hidden | {"text": "merger" + "a" * 60}
    )
    search = "CALL db.index.fulltext.queryNodes('words', '/merger(a|aa)*[0-9]/') YIELD node RETURN node.text"
    assert graph.column(scoped(search, "acme")) == ["merger0"]
