"""Where a scope comes from, and that it can only narrow."""

import neo4j
import pytest

from support.accounts import ARGUMENT_ERROR, FORBIDDEN, create_role, create_user, fails_with, scoped

NAMES = "MATCH (d:Doc) RETURN d.name ORDER BY d.name"
SEARCH = "CALL db.retrieve($request) YIELD node RETURN node.name ORDER BY node.name"


@pytest.fixture
def agent(server, graph):
    """The name of a role that may see one more of acme's documents."""
    role = create_role(server)
    documents = [
        {"name": "acme", "tenant": "acme"},
        {"name": "acme for agents", "tenant": "acme", "allowed_roles": [role]},
        {"name": "globex", "tenant": "globex"},
        {"name": "nobody's"},
        {"name": "shared", "tenant": "*"},
    ]
    graph.run("UNWIND $rows AS row CREATE (d:Doc {content: 'help'}) SET d += row", rows=documents)
    return role


def test_every_source_of_a_scope_shows_the_same_graph(server, graph, agent):
    for roles, expected in ([], ["acme", "shared"]), ([agent], ["acme", "acme for agents", "shared"]):
        auth = create_user(server, *roles, home=graph.name, tenant="acme")
        for theirs in (server.graph(None, auth=auth), server.graph(None, impersonated_user=auth[0])):
            assert theirs.column(NAMES) == theirs.column(SEARCH, request={"query": "help"}) == expected
        assert graph.column(scoped(NAMES, "acme", roles=roles)) == expected
        assert graph.column(SEARCH, request={"query": "help", "tenant": "acme", "roles": roles}) == expected


def test_a_cached_result_stays_within_its_scope(graph, agent):
    for _ in range(3):
        assert len(graph.column(NAMES)) == 5
        assert graph.column(scoped(NAMES, "acme")) == ["acme", "shared"]
        assert graph.column(scoped(NAMES, "globex")) == ["globex", "shared"]


def test_metadata_narrows_a_tenant_user_and_never_widens(server, graph, agent):
    theirs = server.graph(None, auth=create_user(server, agent, home=graph.name, tenant="acme"))
    assert theirs.column(scoped(NAMES, "acme", roles=[])) == ["acme", "shared"]
    for query in (scoped(NAMES, "globex"), scoped(NAMES, "acme", roles=["boss"])):
        with fails_with(FORBIDDEN, match="narrowed"):
            theirs.run(query)


@pytest.mark.parametrize(
    "scope",
    [
        None,
        "acme",
        {},
        {"tenant": None},
        {"tenant": 7},
        {"tenant": "*"},
        {"tenant": "acme", "role": ["agent"]},
        {"tenant": "acme", "roles": "agent"},
        {"tenant": "acme", "subject": 7},
    ],
)
def test_a_malformed_scope_is_an_error_and_never_no_scope(graph, scope):
    with fails_with(ARGUMENT_ERROR, match="pagebolt_scope"):
        graph.run(neo4j.Query(NAMES, metadata={"pagebolt_scope": scope}))


def test_a_scope_outlasts_a_change_of_metadata_or_database(server, graph, agent):
    assert server.graph().column(scoped(f"USE {graph.name} {NAMES}", "acme")) == ["acme", "shared"]
    with (
        graph.session() as session,
        session.begin_transaction(metadata={"pagebolt_scope": {"tenant": "acme"}}) as tx,
    ):
        tx.run("CALL tx.setMetaData({})").consume()
        create_role(server)  # Any change of accounts makes the transaction look its rights up again.
        assert tx.run(NAMES).value() == ["acme", "shared"]


def test_a_scope_sees_no_transaction_or_database_of_another_tenant(server, graph):
    with (
        graph.session() as session,
        session.begin_transaction(metadata={"pagebolt_scope": {"tenant": "globex"}}),
    ):
        [seen] = graph.column(scoped("SHOW TRANSACTIONS YIELD metaData", "acme"))
        assert seen == {"pagebolt_scope": {"tenant": "acme"}}
    assert graph.column(scoped("SHOW DATABASES", "acme")) == ["system", graph.name]
    auth = create_user(server, tenant="acme")
    for name in (graph.name, "missing"):
        with fails_with(FORBIDDEN, match=f"Access to database '{name}' is not allowed"):
            server.graph(name, auth=auth).run("RETURN 1")


def test_a_tenant_user_cannot_leave_the_scope_by_impersonation(server, graph):
    target, _ = create_user(server, "reader", home=graph.name)
    auth = create_user(server, "admin", home=graph.name, tenant="acme")
    with fails_with(FORBIDDEN, match="Cannot impersonate"):
        server.graph(None, auth=auth, impersonated_user=target).run(NAMES)
