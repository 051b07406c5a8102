"""db.retrieve over Bolt, HTTP and gRPC behind one interface, so that their answers can be compared.

A page comes back as plain data without its null and empty fields, which gRPC cannot tell from absent ones.
"""

import ssl
from base64 import b64encode
from contextlib import contextmanager

import grpc
import httpx
import neo4j
from prometheus_client.parser import text_string_to_metric_families

from pagebolt.server.grpc import pagebolt_pb2 as messages

PROTOCOLS = ("bolt", "http", "grpc")
METHOD = "/pagebolt.v1.Retrieval/Retrieve"


class Refused(Exception):
    """`answer` is the status code (Bolt), (status, error name) (HTTP) or the status's name (gRPC)."""

    def __init__(self, answer, message, headers=None):
        super().__init__(answer, message)
        self.answer, self.message, self.headers = answer, message, headers


def retriever(server, protocol, database="neo4j", auth=None):
    """A function from a request's keys to its page. Each call is made on a new connection."""
    call = {"bolt": _over_bolt, "http": _over_http, "grpc": _over_grpc}[protocol]
    return lambda **request: _tidy(call(server, database, auth or server.auth, request))


def walk(retrieve, **request):
    """The hits of all pages."""
    page = retrieve(**request)
    hits = page.get("results", [])
    while page["has_more"]:
        page = retrieve(qid=page["qid"])
        hits += page.get("results", [])
    return hits


def http_client(server, auth=..., trusted=None):
    context = ssl.create_default_context(cafile=trusted) if trusted else False  # Loading the CAs is slow.
    auth = server.auth if auth is ... else auth
    return httpx.Client(base_url=server.http_url, auth=auth, verify=context, timeout=60, trust_env=False)


def scrape(server):
    """Each sample of the metrics, by its name and the values of its labels."""
    with http_client(server) as client:
        families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


@contextmanager
def grpc_channel(server, trusted=None):
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    with (
        grpc.secure_channel(server.grpc_target, grpc.ssl_channel_credentials(trusted.read_bytes()), options)
        if trusted
        else grpc.insecure_channel(server.grpc_target, options)
    ) as channel:
        yield channel


def call_grpc(channel, auth, message):
    """`message` is a RetrieveRequest, or bytes that stand in for one."""
    data = message if isinstance(message, bytes) else message.SerializeToString()
    metadata = [("authorization", "Basic " + b64encode(":".join(auth).encode()).decode())] if auth else []
    try:
        return messages.Page.FromString(channel.unary_unary(METHOD)(data, metadata=metadata, timeout=60))
    except grpc.RpcError as error:
        raise Refused(error.code().name, error.details(), dict(error.trailing_metadata())) from None


def grpc_request(database="", **request):
    return messages.RetrieveRequest(database=database, request=_value(request).map_value.entries)


def _over_bolt(server, database, auth, request):
    with server.driver(auth) as driver, driver.session(database=database) as session:
        try:
            return session.run("CALL db.retrieve($request) YIELD page", request=request).single()[0]
        except neo4j.exceptions.Neo4jError as error:
            raise Refused(error.code, error.message) from None


def _over_http(server, database, auth, request):
    with http_client(server, auth) as client:
        reply = client.post(f"/db/{database}/retrieve", json=request)
    body = reply.json()
    if reply.status_code != 200:
        raise Refused((reply.status_code, body["error"]), body["message"], reply.headers)
    return body


def _over_grpc(server, database, auth, request):
    with grpc_channel(server) as channel:
        return _read(call_grpc(channel, auth, grpc_request(database, **request)))


def _value(value):
    match value:
        case messages.Value():
            return value
        case None:
            return messages.Value()
        case list():
            return messages.Value(list_value=messages.ListValue(values=map(_value, value)))
        case dict():
            entries = {key: _value(item) for key, item in value.items()}
            return messages.Value(map_value=messages.MapValue(entries=entries))
    field = {bool: "bool", int: "integer", float: "float", str: "string"}[type(value)]
    return messages.Value(**{f"{field}_value": value})


def _read(message):
    match message:
        case bool() | int() | float() | str() | bytes():
            return message
        case messages.Value():
            kind = message.WhichOneof("kind")
            return kind and _read(getattr(message, kind))
        case messages.ListValue():
            return _read(message.values)
        case messages.Literal():
            return message.text
        case messages.Page() | messages.Hit() | messages.Match():
            return {field.name: _read(value) for field, value in message.ListFields()}
        case messages.Node():
            labels, properties = list(message.labels), _read(message.properties)
            return {"elementId": message.element_id, "labels": labels, "properties": properties}
    if hasattr(message, "items"):
        return {key: _read(value) for key, value in message.items()}
    return [_read(item) for item in message]


def _tidy(value):
    match value:
        case neo4j.graph.Node():
            return _tidy(
                {"elementId": value.element_id, "labels": list(value.labels), "properties": dict(value)}
            )
        case dict():
            tidied = {key: _tidy(item) for key, item in value.items()}
            return {key: item for key, item in tidied.items() if item not in (None, [], {})}
        case list():
            return [_tidy(item) for item in value]
    return value
