"""The OpenAPI description served at /openapi.json. It gives shapes; the manual gives their meaning."""

from importlib.metadata import version
from typing import Any

import msgspec

from ..gateway import plain_json
from ..gateway.failures import FAILURES
from . import query_api

Schema = dict[str, Any]


def _fields(kind: str | Schema, names: str) -> dict[str, Schema]:
    """Fields of one type. Any of them may be null."""
    schema = {"type": [kind, "null"]} if isinstance(kind, str) else {"anyOf": [kind, {"type": "null"}]}
    return dict.fromkeys(names.split(), schema)


def _object(*groups: dict[str, Schema], **keywords: Any) -> Schema:
    properties = {name: schema for group in groups for name, schema in group.items()}
    return {"type": "object", "properties": properties, **keywords}


def _array(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _one_of(values: str) -> Schema:
    return {"type": "string", "enum": values.split()}


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


_TEXT = {"type": "string"}
_BOOSTS = {"type": "object", "additionalProperties": {"type": "number"}}

_SCHEMAS = {
    "RetrieveRequest": _object(
        _fields("string", "query qid where tenant subject text_index vector_index order group_by"),
        _fields("integer", "n limit max_results max_candidate_limit ranked_limit max_passages rerank_top_k"),
        _fields(
            "number", "ttl vector_weight bm25_weight rrf_k min_rrf_score min_similarity rerank_min_score"
        ),
        _fields("boolean", "discard all_tenants exact rerank fail_closed matches citation"),
        _fields("object", "filters params"),
        _fields(_array({"type": "number"}), "embedding"),
        _fields(_array(_TEXT), "labels roles include_properties exclude_properties"),
        _fields({"anyOf": [_array(_TEXT), _BOOSTS]}, "search_properties"),
        _fields(_one_of("any text all_terms"), "match"),
        _fields(_one_of("ranked ranked_then_id id"), "mode"),
        _fields(_one_of("weighted rrf"), "fusion"),
        description="The map that db.retrieve takes. Its aliases and camelCase forms work too.",
        examples=[{"query": "reset a password", "n": 20}],
    ),
    "Page": _object(
        {"results": _array(_named("Hit"))},
        _fields("string", "qid page_qid expires_at completion mode order search_method fallback_reason"),
        _fields(
            "integer", "returned withheld position total eligible_count ranked_count discovered revision"
        ),
        _fields("boolean", "has_more collection_exhausted ranked_pool_exhausted approximate"),
        _fields("boolean", "fallback_triggered released"),
        required=["results", "has_more"],
    ),
    "Hit": _object(
        {"node": _named("Node"), "phase": _one_of("ranked catalog"), "group_key": {}},
        _fields("number", "score rrf_score rerank_score"),
        _fields("integer", "revision vector_rank bm25_rank passage_count"),
        _fields("object", "citation"),
        _fields(_array(_named("Hit")), "passages"),
        _fields(
            _array(_object(_fields("string", "property term"), _fields("integer", "start end index"))),
            "matches",
        ),
        required=["node"],
    ),
    "Node": _object(
        {"elementId": _TEXT, "labels": _array(_TEXT), "properties": {"type": "object"}},
        required=["elementId", "labels", "properties"],
    ),
    "Error": _object(
        {"error": {"enum": sorted({failure.name for failure in FAILURES})}, "code": _TEXT, "message": _TEXT},
        required=["error", "code", "message"],
    ),
    "QueryRequest": msgspec.json.schema_components([query_api.Body])[1]["Body"] | {"title": "QueryRequest"},
    "QueryReply": _object(
        {
            "data": _object({"fields": _array(_TEXT), "values": _array({"type": "array"})}),
            "bookmarks": _array(_TEXT),
            "transaction": _object({"id": _TEXT, "expires": _TEXT}),
            "notifications": _array({"type": "object"}),
        },
        _fields("integer", "totalRows") | _fields("object", "counters queryPlan profiledQueryPlan"),
    ),
    "QueryErrors": _object({"errors": _array(_object({"code": _TEXT, "message": _TEXT}))}),
}


def _content(
    description: str, schema: str, media_types: tuple[str, ...] = (plain_json.MEDIA_TYPE,)
) -> Schema:
    return {"description": description, "content": {name: {"schema": _named(schema)} for name in media_types}}


def _path(parameters: str, **operations: Schema) -> Schema:
    listed = [{"name": name, "in": "path", "required": True, "schema": _TEXT} for name in parameters.split()]
    return {"parameters": listed, **operations}


def _retrieve() -> Schema:
    responses = {"200": _content("A page.", "Page"), "default": _content("Any other error.", "Error")}
    for status in sorted({failure.http for failure in FAILURES}):
        names = sorted({failure.name for failure in FAILURES if failure.http == status})
        responses[str(status)] = _content(" or ".join(names), "Error")
    return {
        "operationId": "retrieve",
        "summary": "Start a stream, pull a page of it, or discard it.",
        "requestBody": _content("The request.", "RetrieveRequest") | {"required": True},
        "responses": responses,
    }


def _statement(name: str, summary: str) -> Schema:
    return {
        "operationId": name,
        "summary": summary,
        "requestBody": _content("A statement and its options.", "QueryRequest", query_api.MEDIA_TYPES),
        "responses": {
            "202": _content("The result.", "QueryReply", query_api.MEDIA_TYPES),
            "default": _content("An error.", "QueryErrors"),
        },
    }


def _simple(name: str, summary: str, **keywords: Any) -> Schema:
    return {"operationId": name, "summary": summary, "responses": {"200": {"description": "OK."}}, **keywords}


def describe() -> Schema:
    query = "/db/{database}/query/v2"
    return {
        "openapi": "3.1.0",
        "info": {"title": "Pagebolt", "version": version("pagebolt")},
        "security": [{"basic": []}],
        "paths": {
            "/db/{database}/retrieve": _path("database", post=_retrieve()),
            query: _path("database", post=_statement("query", "Run one statement and commit it.")),
            query + "/tx": _path("database", post=_statement("begin", "Begin a transaction.")),
            query + "/tx/{id}": _path(
                "database id",
                post=_statement("proceed", "Run a statement in a transaction, or keep it alive."),
                delete=_simple("rollback", "Roll a transaction back."),
            ),
            query + "/tx/{id}/commit": _path(
                "database id", post=_statement("commit", "Commit a transaction.")
            ),
            "/": {"get": _simple("discovery", "Where Bolt and the other endpoints are.", security=[])},
            "/health": {"get": _simple("health", "Whether the server is answering.", security=[])},
            "/metrics": {"get": _simple("metrics", "Prometheus metrics. For admins.")},
            "/openapi.json": {"get": _simple("openapi", "This description.", security=[])},
        },
        "components": {
            "schemas": _SCHEMAS,
            "securitySchemes": {"basic": {"type": "http", "scheme": "basic"}},
        },
    }
