"""Databases, and access to them."""

import time

import pytest

from support.accounts import ARGUMENT_ERROR, FORBIDDEN, create_role, create_user, fails_with, unique
from support.server import Server

COUNT = "MATCH (n) RETURN count(n)"
NOT_FOUND = "Neo.ClientError.Database.DatabaseNotFound"


def test_databases_are_apart_and_their_names_ignore_case(server, graph):
    other = server.create_graph()
    server.graph(graph.name.upper()).run("CREATE ()")
    assert (graph.value(COUNT), other.value(COUNT)) == (1, 0)
    assert {"neo4j", "system", graph.name, other.name} <= set(server.graph("SYSTEM").column("SHOW DATABASES"))
    with fails_with("Neo.ClientError.Database.ExistingDatabaseFound"):
        graph.run("CREATE DATABASE $name", name=other.name.upper())
    server.drop_graph(other)
    with fails_with(NOT_FOUND):
        other.run(COUNT)


@pytest.mark.parametrize("name", ["ab", "../escape", "system2", "with space", "x" * 64, ""])
def test_a_bad_name_is_refused(server, name):
    with fails_with(ARGUMENT_ERROR, match="not a valid database name"):
        server.system.run("CREATE DATABASE $name", name=name)


def test_a_replaced_database_is_empty_ends_its_transactions_and_frees_its_folder(server, graph):
    graph.run("CREATE ()")
    folder = server.data / "databases" / graph.value(f"SHOW DATABASE {graph.name} YIELD databaseID")
    assert folder.is_dir()
    with graph.session() as session:
        tx = session.begin_transaction()
        tx.run("CREATE ()").consume()
        server.system.run(f"CREATE OR REPLACE DATABASE {graph.name}")
        while folder.exists():
            time.sleep(0.05)
        with fails_with(NOT_FOUND):
            tx.commit()
    assert graph.value(COUNT) == 0


def test_a_read_only_database_refuses_even_an_admin(graph):
    graph.run(f"ALTER DATABASE {graph.name} SET ACCESS READ ONLY")
    with fails_with("Neo.ClientError.General.WriteOnReadOnlyAccessDatabase"):
        graph.run("CREATE ()")
    graph.run(f"ALTER DATABASE {graph.name} SET ACCESS READ WRITE")
    assert graph.summary("CREATE ()").counters.nodes_created == 1


def test_access_is_granted_for_each_database(server, graph):
    role = create_role(server)
    auth = create_user(server, "reader", role)
    theirs, system = server.graph(graph.name, auth=auth), server.graph("system", auth=auth)
    for statement in (COUNT, f"USE {graph.name} {COUNT}"):
        with fails_with(FORBIDDEN):
            (system if statement.startswith("USE") else theirs).run(statement)
    assert system.column("SHOW DATABASES") == ["neo4j", "system"]
    graph.run(f"GRANT ACCESS ON DATABASE {graph.name} TO {role}")
    assert theirs.value(COUNT) == 0
    assert system.column("SHOW DATABASES") == ["neo4j", "system", graph.name]
    assert graph.rows(f"SHOW PRIVILEGES YIELD role, action, graph WHERE role = '{role}'") == [
        (role, "access", graph.name)
    ]
    graph.run(f"REVOKE ACCESS ON DATABASE {graph.name} FROM {role}")
    with fails_with(FORBIDDEN):
        theirs.run(COUNT)


def test_use_reaches_a_database_that_is_not_open_yet(server, graph):
    unopened = server.create_graph()
    graph.run("CREATE ()")
    for _ in range(2):  # The first compiles on a thread; the second starts on the event loop.
        assert graph.value(f"USE {unopened.name} {COUNT}") == 0
        graph.run(f"CREATE OR REPLACE DATABASE {unopened.name}")
    server.drop_graph(unopened)


def test_a_copy_of_a_role_applies_only_where_it_has_access(server, graph):
    role = unique("editor")
    graph.run(f"CREATE ROLE {role} AS COPY OF editor")
    graph.run(f"GRANT ACCESS ON DATABASE {graph.name} TO {role}")
    auth = create_user(server, "reader", role)
    server.graph(graph.name, auth=auth).run("CREATE ()")
    with fails_with(FORBIDDEN):
        server.graph("neo4j", auth=auth).run("CREATE ()")


def test_a_revocation_that_would_change_nothing_is_refused(server, graph):
    role = create_role(server)
    graph.run(f"GRANT ACCESS ON DATABASE * TO {role}")
    with fails_with(ARGUMENT_ERROR, match="no effect"):
        graph.run(f"REVOKE ACCESS ON DATABASE {graph.name} FROM {role}")


@pytest.mark.parametrize(
    "statement", ["MATCH (n) RETURN n", "CREATE ()", "CREATE INDEX FOR (u:User) ON (u.password)"]
)
def test_the_records_in_system_are_out_of_reach(server, statement):
    with fails_with("Neo.ClientError.Statement.SemanticError", match="system database"):
        server.system.run(statement)


def test_accounts_and_databases_survive_a_kill_and_their_number_is_limited(tmp_path):
    with Server(tmp_path, max_databases=2) as server:
        graph = server.create_graph()
        auth = create_user(server, "editor", home=graph.name)
        server.graph(None, auth=auth).run("CREATE ()")
        server.kill()
        server.restart()
        assert server.graph(None, auth=auth).value(COUNT) == 1
        with fails_with("Neo.ClientError.Database.DatabaseLimitReached"):
            server.create_graph()
