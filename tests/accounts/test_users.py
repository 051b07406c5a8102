"""Users and roles, through Neo4j's commands."""

import neo4j
import pytest

from support.accounts import (
    ARGUMENT_ERROR,
    FORBIDDEN,
    UNAUTHORIZED,
    create_role,
    create_user,
    fails_with,
    unique,
)
from support.server import PASSWORD

COUNT = "MATCH (n) RETURN count(n)"


def shown(server, name):
    return server.system.data("SHOW USERS YIELD * WHERE user = $name", name=name)


def test_a_user_is_created_altered_renamed_and_dropped(server, graph):
    name, renamed = unique("ann"), unique("anne")
    summary = graph.summary(f"CREATE USER {name} SET PASSWORD 'first password'")  # Routed to `system`.
    assert summary.counters.system_updates == 1
    [user] = shown(server, name)
    assert (user["roles"], user["passwordChangeRequired"], user["suspended"]) == (["PUBLIC"], True, False)
    graph.run(f"ALTER USER {name} SET PASSWORD CHANGE NOT REQUIRED SET HOME DATABASE {graph.name}")
    graph.run(f"GRANT ROLE reader TO {name}")
    graph.run(f"RENAME USER {name} TO {renamed}")
    theirs = server.graph(None, auth=(renamed, "first password"))
    assert theirs.summary(COUNT).database == graph.name
    assert theirs.rows("SHOW CURRENT USER YIELD user, roles") == [(renamed, ["reader", "PUBLIC"])]
    graph.run(f"DROP USER {renamed}")
    assert shown(server, name) == shown(server, renamed) == []


@pytest.mark.parametrize("change", ["CHANGE REQUIRED", "CHANGE NOT REQUIRED"])
def test_setting_a_password_keeps_whether_it_must_be_changed(server, change):
    name = unique("ann")
    server.system.run(f"CREATE USER {name} SET PASSWORD 'first password' {change}")
    server.system.run(f"ALTER USER {name} SET PASSWORD 'second password'")
    assert shown(server, name)[0]["passwordChangeRequired"] == (change == "CHANGE REQUIRED")


def test_if_exists_and_or_replace(server):
    name, _ = create_user(server, "editor")
    run = server.system.summary
    with fails_with(ARGUMENT_ERROR, match="already exists"):
        run("CREATE USER $name SET PASSWORD $p", name=name, p=PASSWORD)
    assert (
        run("CREATE USER $name IF NOT EXISTS SET PASSWORD $p", name=name, p=PASSWORD).counters.system_updates
        == 0
    )
    run("CREATE OR REPLACE USER $name SET PASSWORD $p", name=name, p=PASSWORD)
    assert shown(server, name)[0]["roles"] == ["PUBLIC"]
    assert run("DROP USER nobody IF EXISTS").counters.system_updates == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("DROP USER nobody", "does not exist"),
        ("CREATE USER `a b` SET PASSWORD 'long enough'", "not a valid user name"),
        ("CREATE USER shorty SET PASSWORD 'short'", "at least 8"),
        ("CREATE USER starry SET PASSWORD 'long enough' SET TENANT '*'", "one tenant"),
        ("GRANT ROLE nothing TO neo4j", "does not exist"),
        ("REVOKE ROLE PUBLIC FROM neo4j", "Every user"),
        ("DROP ROLE admin", "built in"),
        ("RENAME ROLE reader TO viewer", "built in"),
        ("DROP DATABASE system", "built in"),
        ("DROP USER neo4j", "yourself"),
        ("REVOKE ROLE admin FROM neo4j", "yourself"),
        ("ALTER USER neo4j SET STATUS SUSPENDED", "yourself"),
        ("ALTER USER neo4j SET TENANT 'acme'", "yourself"),
    ],
)
def test_a_bad_command_is_refused_with_its_reason(server, command, message):
    with fails_with(ARGUMENT_ERROR, match=message):
        server.system.run(command)


def test_commands_in_a_transaction_commit_or_roll_back_together(server, graph):
    name = unique("user")
    for ending, expected in (("rollback", []), ("commit", [["reader", "PUBLIC"]])):
        with graph.session() as session:
            tx = session.begin_transaction()
            tx.run("CREATE USER $name SET PASSWORD $password", name=name, password=PASSWORD)
            tx.run("GRANT ROLE reader TO $name", name=name)
            getattr(tx, ending)()
        assert [user["roles"] for user in shown(server, name)] == expected


@pytest.mark.parametrize("order", [1, -1])
def test_a_transaction_does_not_mix_data_and_administration(graph, order):
    first, second = ["CREATE ()", "CREATE ROLE mixed"][::order]
    with graph.session() as session:
        tx = session.begin_transaction()
        tx.run(first).consume()
        with fails_with("Neo.ClientError.Transaction.ForbiddenDueToTransactionType"):
            tx.run(second).consume()


def test_a_password_that_must_be_changed_allows_only_that(server):
    name = unique("user")
    server.system.run("CREATE USER $name SET PASSWORD 'first password'", name=name)
    theirs = server.graph("system", auth=(name, "first password"))
    with fails_with("Neo.ClientError.Security.CredentialsExpired"):
        theirs.run("CALL db.ping()")
    change = "ALTER CURRENT USER SET PASSWORD FROM $old TO $new"
    with fails_with(UNAUTHORIZED):
        theirs.run(change, old="not my password", new="second password")
    theirs.run(change, old="first password", new="second password")
    assert server.graph("system", auth=(name, "second password")).value("CALL db.ping()") is True
    with fails_with(UNAUTHORIZED):
        server.graph("system", auth=(name, "first password")).run("CALL db.ping()")


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("REVOKE ROLE editor FROM $name", "Neo.ClientError.Security.AuthorizationExpired"),
        ("ALTER USER $name SET TENANT 'acme'", "Neo.ClientError.Security.AuthorizationExpired"),
        ("ALTER USER $name REMOVE HOME DATABASE", FORBIDDEN),
        ("ALTER USER $name SET STATUS SUSPENDED", UNAUTHORIZED),
        ("DROP USER $name", UNAUTHORIZED),
        ("CREATE OR REPLACE USER $name SET PASSWORD $password CHANGE NOT REQUIRED", UNAUTHORIZED),
    ],
)
@pytest.mark.parametrize("next_step", ["statement", "pull", "commit"])
def test_losing_a_right_takes_effect_in_an_open_transaction(server, graph, command, code, next_step):
    auth = create_user(server, "editor", home=graph.name)
    with server.graph(graph.name, auth=auth).session() as session:
        tx = session.begin_transaction()
        tx.run("CREATE ()").consume()
        reading = tx.run(
            "MATCH (n) UNWIND range(1, $rows) AS i RETURN i", rows=5000 if next_step == "pull" else 1
        )
        server.system.run(command, name=auth[0], password=PASSWORD)
        with fails_with(code):
            {"statement": lambda: tx.run(COUNT).value(), "pull": reading.value, "commit": tx.commit}[
                next_step
            ]()
    assert graph.value(COUNT) == 0


def test_a_cached_result_does_not_outlive_the_right_to_it(server, graph):
    auth = create_user(server, "reader", home=graph.name)
    theirs = server.graph(graph.name, auth=auth)
    assert [theirs.value(COUNT) for _ in range(3)] == [0, 0, 0]
    graph.run("REVOKE ROLE reader FROM $name", name=auth[0])
    with fails_with(FORBIDDEN):
        theirs.run(COUNT)


def test_a_role_made_again_under_its_old_name_has_no_members(server):
    role = create_role(server)
    name, _ = create_user(server, role)
    members = "SHOW ROLES WITH USERS YIELD role, member WHERE role = $role RETURN member"
    assert server.system.column(members, role=role) == [name]
    server.system.run("CREATE OR REPLACE ROLE $role", role=role)
    assert server.system.column(members, role=role) == [None]


def test_impersonation_takes_the_rights_of_the_target_and_needs_a_grant(server, graph):
    target, _ = create_user(server, "reader", home=graph.name)
    role = create_role(server)
    auth = create_user(server, role)
    acting = server.graph(None, auth=auth, impersonated_user=target)
    with fails_with(FORBIDDEN, match="Cannot impersonate"):
        acting.run(COUNT)
    graph.run("GRANT IMPERSONATE ($target) ON DBMS TO $role", target=target, role=role)
    assert acting.summary(COUNT).database == graph.name
    assert acting.column("SHOW CURRENT USER YIELD user") == [target]
    for statement in ("CREATE ()", "ALTER CURRENT USER SET PASSWORD FROM 'a test password' TO 'my password'"):
        with fails_with(FORBIDDEN):
            acting.run(statement)
    graph.run("GRANT IMPERSONATE (*) ON DBMS TO $role", role=role)
    for name in ("neo4j", "nobody"):
        with fails_with(FORBIDDEN, match="Cannot impersonate"):
            server.graph(None, auth=auth, impersonated_user=name).run("RETURN 1")


def test_routing_finds_the_home_database(server, graph):
    driver = server.driver(create_user(server, "reader", home=graph.name), uri=server.routing_uri)
    assert driver.execute_query(COUNT, routing_=neo4j.RoutingControl.READ).summary.database == graph.name
