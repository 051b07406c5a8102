"""Every HTTP route and gRPC method, for each kind of account. A new one fails here until it is classified."""

import neo4j
import pytest

from pagebolt.server.grpc.pagebolt_pb2 import DESCRIPTOR
from pagebolt.server.http.listener import HttpListener
from pagebolt.server.metrics import Metrics
from support.accounts import create_user
from support.protocols import Refused, call_grpc, grpc_channel, grpc_request, http_client, retriever
from support.server import PASSWORD, Server

OPEN, LOGIN, READ, ADMIN = range(4)

QUERY_API = "/db/{database}/query/v2"
ROUTES = {
    "GET /": OPEN,
    "GET /health": OPEN,
    "GET /openapi.json": OPEN,
    "GET /metrics": ADMIN,
    "POST /db/{database}/retrieve": READ,
    f"POST {QUERY_API}": READ,
    f"POST {QUERY_API}/tx": READ,
    f"POST {QUERY_API}/tx/{{id}}": READ,
    f"POST {QUERY_API}/tx/{{id}}/commit": READ,
    f"DELETE {QUERY_API}/tx/{{id}}": LOGIN,
}
CONSOLE = "GET /console"  # Files of the package, the same for everybody.

SEARCH = {"query": "secret", "tenant": "acme"}

# How it is made, what is then done to it, and the most that it may do.
ACCOUNTS = {
    "no role": ([], None, LOGIN),
    "reader": (["reader"], None, READ),
    "editor": (["editor"], None, READ),
    "admin": (["admin"], None, ADMIN),
    "tenant user": ([], "SET TENANT 'acme'", READ),
    "tenant user given admin": (["admin"], "SET TENANT 'acme'", READ),
    "reader of another database": (["reader"], "SET HOME DATABASE other", LOGIN),
    "admin who must change the password": (["admin"], "SET PASSWORD CHANGE REQUIRED", LOGIN),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("endpoints"), grpc="127.0.0.1:0") as server:
        server.graph().run("UNWIND range(1, 9) AS i CREATE ({tenant: 'acme', text: 'secret'})")
        yield server


def test_every_route_and_method_is_classified(sandbox):
    router = HttpListener(sandbox.engine, Metrics(False)).runner.app.router
    routes = {f"{each.method} {each.resource.canonical}" for each in router.routes() if each.method != "HEAD"}
    assert {route for route in routes if not route.startswith(CONSOLE)} == ROUTES.keys()
    methods = [method.full_name for each in DESCRIPTOR.services_by_name.values() for method in each.methods]
    assert methods == ["pagebolt.v1.Retrieval.Retrieve"]


def lets_in(http, route):
    method, path = route.split()
    id = "0"
    if (
        "{id}" in path
        and (begun := http.post(QUERY_API.format(database="neo4j") + "/tx", json={})).is_success
    ):
        id = begun.json()["transaction"]["id"]
    body = SEARCH if "retrieve" in path else {"statement": "MATCH (n) RETURN n.text"}
    reply = http.request(
        method, path.format(database="neo4j", id=id), json=body if method == "POST" else None
    )
    assert reply.is_success or (reply.status_code in (401, 403, 404) and "secret" not in reply.text)
    return reply.is_success


@pytest.mark.parametrize("account", [*ACCOUNTS, "no login"])
def test_an_account_reaches_exactly_what_its_level_allows(server, account):
    auth, level = None, OPEN
    if account in ACCOUNTS:
        roles, change, level = ACCOUNTS[account]
        auth = create_user(server, *roles)
        if change:
            server.system.run(f"ALTER USER $name {change}", name=auth[0])
    with http_client(server, auth) as http:
        reached = {route for route in ROUTES if lets_in(http, route)}
    expected = {route for route in ROUTES if ROUTES[route] <= level}
    if "another database" in account:  # It cannot begin a transaction to roll back.
        expected.remove(f"DELETE {QUERY_API}/tx/{{id}}")
    assert reached == expected
    with grpc_channel(server) as channel:
        if level >= READ:
            assert call_grpc(channel, auth, grpc_request("neo4j", **SEARCH)).returned == 9
        else:
            with pytest.raises(Refused, match="UNAUTHENTICATED" if level == OPEN else "PERMISSION_DENIED"):
                call_grpc(channel, auth, grpc_request("neo4j", **SEARCH))


LOSSES = [
    "REVOKE ROLE reader FROM $name",
    "DROP USER $name",
    "ALTER USER $name SET STATUS SUSPENDED",
    "ALTER USER $name SET TENANT 'another'",
    "ALTER USER $name SET HOME DATABASE other",
    f"CREATE OR REPLACE USER $name SET PASSWORD '{PASSWORD}' CHANGE NOT REQUIRED",
]


@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_right_ends_what_was_open_on_every_protocol(server, loss):
    auth = create_user(server, "reader")
    qid = retriever(server, "bolt", auth=auth)(n=1, **SEARCH)["qid"]
    pull = {"qid": qid, "tenant": "acme"}
    reading = {"statement": "MATCH (n) RETURN n.text"}
    with (
        server.graph(auth=auth).session(fetch_size=1000) as session,
        http_client(server, auth) as http,
        grpc_channel(server) as channel,
    ):
        stream = session.run("MATCH (n) UNWIND range(1, 10000) AS i RETURN n.text")
        begun = http.post("/db/neo4j/query/v2/tx", json=reading).json()["transaction"]["id"]
        assert call_grpc(channel, auth, grpc_request("neo4j", **pull)).returned == 1

        server.system.run(loss, name=auth[0])

        rows = []
        with pytest.raises(neo4j.exceptions.Neo4jError, match="Security"):
            rows.extend(stream)
        assert len(rows) <= 2001  # What had been read ahead.
        assert http.post(f"/db/neo4j/query/v2/tx/{begun}", json=reading).status_code in (401, 403, 404)
        assert http.post("/db/neo4j/retrieve", json=pull).status_code in (401, 403)
        with pytest.raises(Refused, match=r"UNAUTHENTICATED|PERMISSION_DENIED"):
            call_grpc(channel, auth, grpc_request("neo4j", **pull))
