"""Neo4j's Query API. The expected spellings are those that Neo4j 5.26 gives."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from support.protocols import http_client
from support.server import Server

TYPED = "application/vnd.neo4j.query"
ENDLESS = "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b WITH a + b AS c WHERE c < 0 RETURN c"


def typed(kind, value):
    return {"$type": kind, "_value": value}


ONE = typed("Integer", "1")
VALUES = [  # Cypher, plain JSON, and the type and value of typed JSON where that is not the plain one.
    ("null", None, "Null"),
    ("true", True, "Boolean"),
    ("9223372036854775807", 2**63 - 1, "Integer", str(2**63 - 1)),
    ("1.0", 1.0, "Float", "1.0"),
    ("1e21", 1e21, "Float", "1.0E21"),
    ("0.0 / 0.0", "NaN", "Float"),
    ("-1.0 / 0.0", "-Infinity", "Float"),
    ("'é\\n😀'", "é\n😀", "String"),
    ("[1]", [1], "List", [ONE]),
    ("{a: 1}", {"a": 1}, "Map", {"a": ONE}),
    ("date('2020-01-02')", "2020-01-02", "Date"),
    ("localtime('12:00')", "12:00:00", "LocalTime"),
    ("time('12:00:01.5+01:00')", "12:00:01.5+01:00", "Time"),
    ("localdatetime('2020-01-02T03:04')", "2020-01-02T03:04:00", "LocalDateTime"),
    ("datetime('2020-01-02T03:04Z')", "2020-01-02T03:04:00Z", "OffsetDateTime"),
    (
        "datetime('2020-01-02T03:04[Europe/Berlin]')",
        "2020-01-02T03:04:00+01:00[Europe/Berlin]",
        "ZonedDateTime",
    ),
    ("duration('P1Y2M3DT4H5M6.5S')", "P1Y2M3DT4H5M6.5S", "Duration"),
    ("point({x: 1, y: 2.5})", "SRID=7203;POINT (1.0 2.5)", "Point"),
    ("point({longitude: 1, latitude: 2, height: 3})", "SRID=4979;POINT Z (1.0 2.0 3.0)", "Point"),
]


class Api:
    def __init__(self, client, database):
        self.client, self.base = client, f"/db/{database}/query/v2"

    def post(self, statement=None, path="", *, media_type="application/json", **body):
        headers = {"Content-Type": media_type, "Accept": media_type}
        return self.client.post(
            self.base + path, content=json.dumps({"statement": statement, **body}), headers=headers
        )

    def ok(self, *arguments, **body):
        reply = self.post(*arguments, **body)
        assert reply.status_code == 202, reply.text
        return reply.json()

    def rows(self, *arguments, **body):
        return self.ok(*arguments, **body)["data"]["values"]

    def error(self, *arguments, **body):
        reply = self.post(*arguments, **body)
        [error] = reply.json()["errors"]
        return reply.status_code, error["code"].split(".", 2)[2]

    def begin(self, statement=None, **body):
        return "/tx/" + self.ok(statement, "/tx", **body)["transaction"]["id"]


@pytest.fixture
def api(http, graph):
    return Api(http, graph.name)


def test_values_in_plain_json(api):
    for cypher, plain, *_ in VALUES:
        [[value]] = api.rows(f"RETURN {cypher}")
        assert (value, type(value)) == (plain, type(plain))


def test_values_in_typed_json_both_ways(api):
    for cypher, plain, kind, *own in VALUES:
        value = typed(kind, own[0] if own else plain)
        assert api.rows(f"RETURN {cypher}, $sent", parameters={"sent": value}, media_type=TYPED) == [
            [value, value]
        ]
    for value in (
        typed("Base64", "AQI="),
        typed("Vector", {"coordinatesType": "INT8", "coordinates": ["1", "-2"]}),
    ):
        assert api.rows("RETURN $sent", parameters={"sent": value}, media_type=TYPED + ".v1.1") == [[value]]


def test_plain_parameters_keep_integers_and_floats_apart(api):
    assert api.rows("RETURN $a / 2, $b / 2", parameters={"a": 3, "b": 3.0}) == [[1, 1.5]]


def test_nodes_relationships_and_paths(api):
    [[a_id, r_id, b_id]] = api.rows(
        "CREATE (a:A {x: 1})<-[r:R {y: 1}]-(b) RETURN elementId(a), elementId(r), elementId(b)"
    )
    statement = "MATCH p = (a:A)<-[r]-() RETURN a, r, p"
    a = {"elementId": a_id, "labels": ["A"], "properties": {"x": 1}}
    r = {
        "elementId": r_id,
        "startNodeElementId": b_id,
        "endNodeElementId": a_id,
        "type": "R",
        "properties": {"y": 1},
    }
    assert api.rows(statement) == [[a, r, [a, r, {"elementId": b_id, "labels": [], "properties": {}}]]]

    a = typed("Node", {"_element_id": a_id, "_labels": ["A"], "_properties": {"x": ONE}})
    b = typed("Node", {"_element_id": b_id, "_labels": [], "_properties": {}})
    ends = {"_start_node_element_id": b_id, "_end_node_element_id": a_id}
    r = typed("Relationship", {"_element_id": r_id, **ends, "_type": "R", "_properties": {"y": ONE}})
    assert api.rows(statement, media_type=TYPED) == [[a, r, typed("Path", [a, r, b])]]


@pytest.mark.parametrize(
    "value",
    [
        1,
        {"$type": "Integer"},
        typed("Integer", "one"),
        typed("Integer", str(2**63)),
        typed("Boolean", "true"),
        typed("List", [1]),
        typed("Date", "2020-13-01"),
        typed("Point", "SRID=7203;POINT (1.0)"),
        typed("Base64", "é"),
        typed("Node", {}),
        typed("Colour", "red"),
        typed("Vector", {"coordinatesType": "INT8", "coordinates": ["300"]}),
    ],
)
def test_malformed_typed_values_are_refused(http, value):
    assert Api(http, "neo4j").error("RETURN $sent", parameters={"sent": value}, media_type=TYPED)[0] == 400


def test_counters_come_when_asked_for(api):
    assert set(api.ok("CREATE ()")) == {"data", "bookmarks"}
    counters = api.ok("CREATE (:A {x: 1})-[:R]->()", includeCounters=True)["counters"]
    changes = {"nodesCreated": 2, "propertiesSet": 1, "relationshipsCreated": 1, "labelsAdded": 1}
    assert {name: count for name, count in counters.items() if count} == {"containsUpdates": True, **changes}
    assert len(counters) == 14


def test_max_rows_shortens_the_reply_but_not_the_statement(api, graph):
    reply = api.ok("UNWIND range(1, 5) AS i CREATE () RETURN i", maxRows=2)
    assert (reply["data"]["values"], reply["totalRows"]) == ([[1], [2]], 5)
    assert graph.value("MATCH (n) RETURN count(n)") == 5
    assert api.error("RETURN 1", maxRows=-1) == (400, "Request.Invalid")


def test_plans_and_notifications(api):
    explained = api.ok("EXPLAIN MATCH (n:Missing) RETURN n")
    assert explained["queryPlan"]["operatorType"].startswith("ProduceResults")
    assert explained["queryPlan"]["children"]
    [notification] = explained["notifications"]
    assert notification["code"] == "Neo.ClientNotification.Statement.UnknownLabelWarning"
    assert api.ok("PROFILE UNWIND [1, 2] AS x RETURN x")["profiledQueryPlan"]["records"] == 2


def test_bookmarks_are_those_of_bolt(api, graph):
    with graph.session() as session:
        session.run("CREATE ()").consume()
        bookmarks = list(session.last_bookmarks().raw_values)
    answer = api.ok("MATCH (n) RETURN count(n)", bookmarks=bookmarks)
    assert (answer["data"]["values"], answer["bookmarks"]) == ([[1]], bookmarks)
    assert api.error("RETURN 1", bookmarks=["x"]) == (400, "Transaction.InvalidBookmark")


def test_errors_keep_their_codes(api, http):
    assert api.error("RETRN") == (400, "Statement.SyntaxError")
    assert api.error("UNWIND [1, 0] AS x CREATE ({y: 1 / x})") == (400, "Statement.ArithmeticError")
    assert api.error("CREATE ()", accessMode="Read") == (400, "Statement.AccessMode")
    assert (
        api.error(ENDLESS, maxExecutionTime=0.05)[1] == "Transaction.TransactionTimedOutClientConfiguration"
    )
    assert api.error("RETURN reduce(a = [], x IN range(1, 5000) | [a])")[0] == 400
    assert Api(http, "missing").error("RETURN 1") == (404, "Database.DatabaseNotFound")
    for body in (
        {},
        {"statement": 1},
        {"statement": "RETURN 1", "accessMode": "x"},
        {"statement": "RETURN 1", "z": 1},
    ):
        assert api.error(**body) == (400, "Request.Invalid")
    assert (
        http.post(api.base, json={"statement": "RETURN 1"}, headers={"Accept": "text/html"}).status_code
        == 406
    )
    assert api.rows("MATCH (n) RETURN n") == []


def test_impersonation_and_scope_narrow_the_statement(server, api, reader):
    api.ok("CREATE ({tenant: 'acme'}), ({tenant: 'globex'})")
    assert api.error("CREATE ()", impersonatedUser="ann") == (403, "Security.Forbidden")
    scope = {"pagebolt_scope": {"tenant": "acme"}}
    assert api.rows("MATCH (n) RETURN n.tenant", txMetadata=scope) == [["acme"]]
    assert api.rows("MATCH (n) RETURN n.tenant", api.begin(txMetadata=scope) + "/commit") == [["acme"]]
    with http_client(server, reader) as client:
        assert Api(client, "neo4j").error("RETURN 1", impersonatedUser="neo4j") == (403, "Security.Forbidden")


def test_a_transaction_is_private_until_it_commits(api):
    path = api.begin("CREATE ({step: 1})")
    assert set(api.client.post(api.base + path).json()["transaction"]) == {"id", "expires"}
    assert api.rows("CREATE ({step: 2}) WITH 1 AS one MATCH (n) RETURN count(n)", path) == [[2]]
    assert api.rows("MATCH (n) RETURN count(n)") == [[0]]
    assert api.ok("CREATE ({step: 3})", path + "/commit")["bookmarks"]
    assert api.rows("MATCH (n) RETURN count(n)") == [[3]]
    assert api.error(None, path + "/commit") == (404, "Request.Invalid")


def test_a_rollback_or_a_failure_ends_the_transaction(api):
    rolled_back, failed = api.begin("CREATE ()"), api.begin("CREATE ()")
    assert api.client.delete(api.base + rolled_back).status_code == 200
    assert api.error("RETURN 1 / 0", failed)[0] == 400
    assert [api.error(None, path + "/commit")[0] for path in (rolled_back, failed)] == [404, 404]
    assert api.rows("MATCH (n) RETURN n") == []


def test_a_transaction_keeps_its_owner_database_and_authority(server, api, graph, reader):
    path = api.begin()
    with http_client(server, reader) as client:
        assert Api(client, graph.name).error("RETURN 1", path)[0] == 404
    assert Api(api.client, "neo4j").error("RETURN 1", path)[0] == 404
    for late in ({"impersonatedUser": "ann"}, {"txMetadata": {"pagebolt_scope": {}}}, {"accessMode": "Read"}):
        assert api.error("RETURN 1", path, **late) == (400, "Request.Invalid")
    assert api.rows("RETURN 1", path + "/commit") == [[1]]


def endless_statements(graph):
    return graph.column(
        "SHOW TRANSACTIONS YIELD transactionId, currentQuery WHERE currentQuery = $q RETURN transactionId",
        q=ENDLESS,
    )


def test_a_transaction_serves_one_request_at_a_time(api, graph):
    path = api.begin()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(api.error, ENDLESS, path)
        while not (ids := endless_statements(graph)):
            time.sleep(0.01)
        second = api.error("RETURN 1", path)
        graph.run("TERMINATE TRANSACTIONS $ids", ids=ids)
        assert running.result() == (400, "Transaction.Terminated")
    assert second == (400, "Transaction.TransactionAccessedConcurrently")


@pytest.mark.parametrize("path", ["", "/tx"])
def test_a_statement_stops_when_its_client_leaves(api, graph, path):
    with pytest.raises(httpx.ReadTimeout):
        api.client.post(api.base + path, json={"statement": ENDLESS}, timeout=0.3)
    deadline = time.monotonic() + 60
    while endless_statements(graph):
        assert time.monotonic() < deadline


def test_an_idle_transaction_is_rolled_back(tmp_path):
    with Server(tmp_path, idle_transaction_timeout=0.3) as server, http_client(server) as client:
        api = Api(client, "neo4j")
        path = api.begin()
        time.sleep(0.5)
        assert api.error(None, path + "/commit")[0] == 404


def test_large_requests_and_results_arrive_whole(api):
    numbers = list(range(60_000))
    assert api.rows("RETURN $numbers", parameters={"numbers": numbers}) == [[numbers]]
    assert api.rows("UNWIND range(0, 59999) AS x RETURN x") == [[number] for number in numbers]
