"""Logging in, guessing, and where secrets must not end up."""

import stat
from concurrent.futures import ThreadPoolExecutor

import neo4j
import pytest

from pagebolt.server.accounts import logins
from pagebolt.server.accounts.errors import TooManyLogins
from pagebolt.values.errors import Unauthorized
from support.accounts import UNAUTHORIZED, create_user, fails_with
from support.server import Server

RATE_LIMIT = "Neo.ClientError.Security.AuthenticationRateLimit"


def refusal(server, auth):
    with pytest.raises(neo4j.exceptions.Neo4jError) as caught:
        server.driver(auth).verify_connectivity()
    return caught.value.code, caught.value.message


def test_a_wrong_password_and_an_unknown_or_suspended_user_get_one_answer(server):
    name, password = create_user(server)
    wrong = refusal(server, (name, "not the password"))
    assert wrong[0] == UNAUTHORIZED
    server.driver((name, password)).verify_connectivity()
    server.system.run("ALTER USER $name SET STATUS SUSPENDED", name=name)
    assert refusal(server, (name, password)) == refusal(server, ("nobody", password)) == wrong


@pytest.mark.parametrize("auth", [None, neo4j.bearer_auth("token"), neo4j.basic_auth("neo4j", "")])
def test_no_login_without_a_password(server, auth):
    assert refusal(server, auth)[0] == UNAUTHORIZED


def test_guessing_is_slowed_and_the_owner_still_gets_in(server):
    name, password = create_user(server)
    guesses = (refusal(server, (name, f"guess number {number}"))[0] for number in range(100))
    assert RATE_LIMIT in guesses
    server.driver((name, password)).verify_connectivity()


def test_a_pool_that_opens_all_at_once_is_not_taken_for_guessing(server):
    drivers = [server.driver(auth) for auth in [create_user(server)] * 24]
    with ThreadPoolExecutor(len(drivers)) as pool:
        assert all(pool.map(lambda driver: driver.verify_authentication(), drivers))


def test_a_burst_of_guesses_shuts_out_its_own_address_only():
    stored, gate = logins.hash_password("right"), logins.Logins()
    gate.attempt("ann", "right", stored, "owner")()
    with pytest.raises(TooManyLogins):
        for number in range(100):
            gate.attempt("ann", f"guess {number}", stored, "stranger")
    with pytest.raises(TooManyLogins):  # Or the remembered password would be a fast way to test guesses.
        gate.attempt("ann", "right", stored, "stranger")
    assert gate.attempt("ann", "right", stored, "owner") is None
    with pytest.raises(Unauthorized):
        gate.attempt("ann", "right", logins.hash_password("changed"), "owner")()


def test_passwords_reach_no_file_log_error_or_listing(tmp_path):
    secret = "correct-horse-battery"
    with Server(tmp_path, auth=("neo4j", f"{secret}-0"), log_level="debug") as server:
        graph, seen = server.graph(), []
        with graph.session() as session, session.begin_transaction() as tx:
            tx.run(f"CREATE USER ann SET PASSWORD '{secret}-1'").consume()
            tx.run("CREATE USER bob SET PASSWORD $p", p=f"{secret}-2").consume()
            seen += graph.data("SHOW TRANSACTIONS YIELD *")
        for statement in (
            f"CREATE USER ann SET PASSWORD '{secret}-3'",
            f"CREATE USER cy SET PASSWORD '{secret}-4' CHANGE NEVER",
            f"CREATE USER cy SET PASSWORD '{secret}-5",
            f"ALTER CURRENT USER SET PASSWORD FROM '{secret}-6' TO '{secret}-7'",
        ):
            with pytest.raises(neo4j.exceptions.ClientError) as caught:
                server.graph(auth=server.auth).run(statement)
            seen.append(f"{caught.value} {caught.value.message}")
        with fails_with(UNAUTHORIZED):
            server.driver(("ann", f"{secret}-8")).verify_connectivity()
        seen.append(graph.summary(f"EXPLAIN CREATE USER cy SET PASSWORD '{secret}-9'").plan)
        seen += graph.data("SHOW USERS YIELD *") + graph.data("CALL dbms.listConfig()")
        graph.run("CALL db.retrieve({query: 'anything'})")
    assert secret not in repr(seen) + server.log
    for path in [server.data, *server.data.rglob("*")]:
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path
        if path.is_file():
            with path.open("rb") as file:
                assert secret.encode() not in file.read(1 << 22), path
