"""What every HTTP request goes through: login, origin, limits, and the descriptions of the service."""

import gzip
import socket
from urllib.parse import urlsplit

import neo4j
import pytest
from jsonschema import validate
from openapi_spec_validator import validate as validate_description

from support.protocols import http_client
from support.server import Server

RETRIEVE = "/db/neo4j/retrieve"
QUERY = "/db/neo4j/query/v2"
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def stranger(server):
    with http_client(server, None) as client:
        yield client


def exchange(server, request):
    """The reply's first line, for requests that no HTTP client would send."""
    with socket.create_connection(server.address("http")) as connection:
        connection.sendall(request)
        return connection.makefile("rb").readline()


def test_discovery_leads_to_bolt_and_the_query_api(server, stranger, http):
    discovery = stranger.get("/").json()
    with neo4j.GraphDatabase.driver(discovery["bolt_routing"], auth=server.auth) as driver:
        assert driver.get_server_info().agent == "Neo4j/" + discovery["neo4j_version"]
    assert http.post(
        discovery["query"].format(databaseName="neo4j"), json={"statement": "RETURN 1"}
    ).is_success
    assert (
        urlsplit(stranger.get("/", headers={"Host": "db.test:80"}).json()["bolt_direct"]).hostname
        == "db.test"
    )
    assert stranger.get("/health").json() == {"status": "ok"}


def test_only_what_the_description_calls_open_needs_no_login(stranger):
    for path, operations in stranger.get("/openapi.json").json()["paths"].items():
        for method in operations.keys() - {"parameters"}:
            reply = stranger.request(method, path.format(database="neo4j", id="0"))
            assert reply.status_code == (200 if operations[method].get("security") == [] else 401), path


@pytest.mark.parametrize(
    "header", ["Basic bm9ib2R5Om5v", "Basic bm9jb2xvbg==", "Basic ???", "Basic /w==", "Bearer x"]
)
def test_bad_credentials_are_refused(stranger, header):
    reply = stranger.post(RETRIEVE, json={"query": "help"}, headers={"Authorization": header})
    assert (reply.status_code, reply.json()["error"]) == (401, "unauthorized")
    assert reply.headers["WWW-Authenticate"].startswith("Basic")


def test_a_new_password_takes_effect_at_once(server):
    server.system.run("CREATE USER bob SET PASSWORD 'first: pässword' CHANGE NOT REQUIRED")
    with http_client(server, ("bob", "first: pässword")) as client:
        request = {"url": "/db/system/query/v2", "json": {"statement": "SHOW CURRENT USER"}}
        assert client.post(**request).status_code == 202
        server.system.run("ALTER USER bob SET PASSWORD 'second password' CHANGE NOT REQUIRED")
        assert client.post(**request).status_code == 401


def test_replies_match_the_description(http, graph):
    description = http.get("/openapi.json").json()
    validate_description(description)
    schemas = description["components"]["schemas"]
    graph.run("UNWIND range(1, 6) AS n CREATE ({content: 'help', section: n % 3})")

    def check(name, document):
        validate(document, description | {"$ref": f"#/components/schemas/{name}"})
        assert document.keys() <= schemas[name]["properties"].keys()

    request = {"query": "help", "n": 1, "group_by": "section", "matches": True, "citation": True}
    page = http.post(f"/db/{graph.name}/retrieve", json=request).json()
    check("RetrieveRequest", request)
    check("Page", page)
    check("Hit", page["results"][0])
    check("Error", http.post(RETRIEVE, json={"qid": "x"}).json())
    check(
        "QueryReply", http.post(QUERY + "/tx", json={"statement": "RETURN 1", "includeCounters": True}).json()
    )
    every_key = dict.fromkeys(schemas["RetrieveRequest"]["properties"]) | {"qid": page["qid"]}
    assert http.post(f"/db/{graph.name}/retrieve", json=every_key).json()["position"] == 1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not valid"),
        (b"[]", "object"),
        (b'{"query": "\xff"}', "not valid"),
        (b'{"query": "\\ud800"}', "not valid"),
        (b'{"embedding": [NaN]}', "not valid"),
        (b'{"embedding": [1e999]}', "not valid"),
        (b'{"params": {"a": 9223372036854775808}}', "64 bits"),
        pytest.param(b'{"params": ' + b"[" * 200 + b"]" * 200 + b"}", "nested", id="deep"),
        pytest.param(b'{"params": ' + b"[" * 1_000_000, "nested", id="very deep"),
    ],
)
def test_malformed_bodies_are_refused_by_cause(http, body, cause):
    reply = http.post(RETRIEVE, content=body, headers=JSON)
    assert (reply.status_code, reply.json()["error"]) == (400, "invalid_request")
    assert cause in reply.json()["message"]


def test_a_body_past_the_limit_is_refused_however_it_is_sent(http):
    body = b" " * (4 << 20) + b"{}"
    for content, headers in [
        (body, {}),
        (iter([body]), {}),
        (gzip.compress(body), {"Content-Encoding": "gzip"}),
    ]:
        assert http.post(RETRIEVE, content=content, headers=JSON | headers).status_code == 413


def test_mistaken_requests_get_json_errors(http):
    replies = [
        http.get("/missing"),
        http.get(RETRIEVE),
        http.post("/db/missing/retrieve", json={"query": "help"}),
        http.post("/db/%ff/retrieve", json={"query": "help"}),
        http.post(RETRIEVE, content=b"{}", headers={"Content-Type": "text/plain"}),
        http.post(RETRIEVE, content=b"not gzip", headers=JSON | {"Content-Encoding": "gzip"}),
        http.get("/", headers={"Host": "a:b"}),
    ]
    assert [reply.status_code for reply in replies] == [404, 405, 404, 404, 415, 400, 400]
    assert all(reply.json()["message"] for reply in replies)


def test_a_date_is_filtered_on_through_where(http, graph):
    graph.run("UNWIND [2025, 2026] AS year CREATE ({updated: datetime({year: year, month: 6})})")
    request = {"mode": "id", "where": "node.updated > datetime($since)", "params": {"since": "2026-01-01"}}
    [hit] = http.post(f"/db/{graph.name}/retrieve", json=request).json()["results"]
    assert hit["node"]["properties"] == {"updated": "2026-06-01T00:00:00Z"}


def test_a_malformed_request_is_not_logged(server):
    assert b"400" in exchange(server, b"GET / HTTP/1.1\r\nAuthorization : Basic c2VjcmV0\r\n\r\n")
    assert "c2VjcmV0" not in server.log


def test_a_page_cannot_ride_on_credentials_that_its_browser_remembers(http):
    """Without asking first, a browser sends forms and empty bodies. Asked, the server grants nothing."""
    origin = {"Origin": "https://other.test"}
    assert http.post(QUERY + "/tx", headers=origin).status_code == 415
    assert "Access-Control-Allow-Origin" not in http.options(QUERY, headers=origin).headers


def test_with_login_off_other_origins_are_kept_out(tmp_path):
    with Server(tmp_path, auth=None) as server, http_client(server) as client:
        port = server.address("http")[1]
        rebound = f"rebound.test:{port}"
        for status, headers in [
            (202, {}),
            (202, {"Origin": server.http_url}),
            (202, {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}),
            (403, {"Origin": "https://other.test"}),
            (403, {"Origin": "null"}),
            (403, {"Origin": "http://127.0.0.1:1"}),
            (403, {"Host": rebound, "Origin": f"http://{rebound}"}),
            (403, {"Host": rebound}),
        ]:
            assert client.post(QUERY, json={"statement": "CREATE ()"}, headers=headers).status_code == status
        assert client.get("/metrics", headers={"Host": rebound}).status_code == 403
        assert server.graph().value("MATCH (n) RETURN count(n)") == 3
