"""Neo4j's procedures for full-text and vector indexes, and for setting vector properties."""

from collections.abc import Iterable, Iterator
from sys import maxsize
from typing import Any

import numpy as np

from ..cypher.commands import change_schema
from ..cypher.context import Context
from ..cypher.procedure import Row
from ..cypher.syntax import tree
from ..search import Collector, Eligibility, Preparation, Query, lucene
from ..search.analyzers import ANALYZERS, analyzer
from ..search.vectors import MAX_DIMENSION, as_vector
from ..storage import Index
from ..storage.catalog import KINDS
from ..values.errors import ArgumentError, ProcedureCallFailed
from ..values.graph import Node, Relationship
from .declaration import Declarations, read_config, require

PROCEDURES = procedure = Declarations()

Scored = tuple[np.ndarray, np.ndarray]  # Ids, and their scores.

_TEXT_QUERY = "(indexName :: STRING, queryString :: STRING, options = {} :: MAP)"
_VECTOR_QUERY = "(indexName :: STRING, numberOfNearestNeighbours :: INTEGER, query :: ANY)"
_NODES = "(node :: NODE, score :: FLOAT)"
_RELATIONSHIPS = "(relationship :: RELATIONSHIP, score :: FLOAT)"


@procedure(f"db.index.fulltext.queryNodes{_TEXT_QUERY} :: {_NODES}", cacheable=True)
def match_nodes(context: Context, name: str, text: str, options: dict[str, Any]) -> Iterator[Row]:
    """The nodes that match a Lucene query, best first. Options: `skip`, `limit` and `analyzer`."""
    return _matches(context, _index(context, name, "FULLTEXT", "NODE"), text, options)


@procedure(f"db.index.fulltext.queryRelationships{_TEXT_QUERY} :: {_RELATIONSHIPS}", cacheable=True)
def match_relationships(context: Context, name: str, text: str, options: dict[str, Any]) -> Iterator[Row]:
    """The relationships that match a Lucene query, best first. Options: `skip`, `limit` and `analyzer`."""
    return _matches(context, _index(context, name, "FULLTEXT", "RELATIONSHIP"), text, options)


@procedure(
    "db.index.fulltext.listAvailableAnalyzers()"
    " :: (analyzer :: STRING, description :: STRING, stopwords :: LIST<STRING>)",
    on_system=True,
)
def list_analyzers(context: Context) -> list[Row]:
    """The analyzers that a full-text index or `db.configure` can name."""
    return [
        {"analyzer": name, "description": each.description, "stopwords": sorted(each.stop_words)}
        for name, each in ANALYZERS.items()
    ]


@procedure("db.index.fulltext.awaitEventuallyConsistentIndexRefresh()", on_system=True)
def await_refresh(context: Context) -> None:
    """Returns at once: a search always sees every write committed before it."""


@procedure(f"db.index.vector.queryNodes{_VECTOR_QUERY} :: {_NODES}")
def nearest_nodes(context: Context, name: str, count: int, query: Any) -> Iterator[Row]:
    """The nodes whose vectors are nearest to `query`, best first."""
    return _nearest(context, _index(context, name, "VECTOR", "NODE"), count, query)


@procedure(f"db.index.vector.queryRelationships{_VECTOR_QUERY} :: {_RELATIONSHIPS}")
def nearest_relationships(context: Context, name: str, count: int, query: Any) -> Iterator[Row]:
    """The relationships whose vectors are nearest to `query`, best first."""
    return _nearest(context, _index(context, name, "VECTOR", "RELATIONSHIP"), count, query)


@procedure(
    "db.index.vector.createNodeIndex(indexName :: STRING, label :: STRING, propertyKey :: STRING, "
    "vectorDimension :: INTEGER, vectorSimilarityFunction :: STRING)",
    mode="SCHEMA",
)
def create_node_index(context: Context, name: str, label: str, key: str, size: int, similarity: str) -> None:
    """The older spelling of CREATE VECTOR INDEX."""
    require(indexName=name, label=label, propertyKey=key, vectorDimension=size)
    config = {"vector.dimensions": size, "vector.similarity_function": similarity}
    target = tree.SchemaTarget("NODE", (label,), (key,))
    command = tree.CreateIndex("VECTOR", tree.Parameter("name"), target, tree.Parameter("options"))
    values = {command.name: name, command.options: {"indexConfig": config}}
    change_schema(command, context.transaction, values.__getitem__)


@procedure("db.create.setNodeVectorProperty(node :: NODE, key :: STRING, vector :: ANY)", mode="WRITE")
def set_node_vector(context: Context, node: Node, key: str, vector: Any) -> None:
    """Sets a property to a vector, rounded to float32."""
    require(node=node, key=key)
    context.transaction.set_properties(node, {key: _vector(vector, "vector").tolist()})


@procedure(
    "db.create.setRelationshipVectorProperty(relationship :: RELATIONSHIP, key :: STRING, vector :: ANY)",
    mode="WRITE",
)
def set_relationship_vector(context: Context, relationship: Relationship, key: str, vector: Any) -> None:
    """Sets a property to a vector, rounded to float32."""
    require(relationship=relationship, key=key)
    context.transaction.set_properties(relationship, {key: _vector(vector, "vector").tolist()})


@procedure(
    "db.create.setVectorProperty(node :: NODE, key :: STRING, vector :: ANY) :: (node :: NODE)", mode="WRITE"
)
def set_vector(context: Context, node: Node, key: str, vector: Any) -> list[Row]:
    """The older form of db.create.setNodeVectorProperty, which yields the node."""
    set_node_vector(context, node, key, vector)
    return [{"node": context.transaction.latest(node)}]


def _index(context: Context, name: str, kind: str, entity: str) -> Index:
    index = context.transaction.catalog.indexes.get(name)
    if index is None or index.kind != kind:
        raise ProcedureCallFailed(f"There is no such {kind.lower()} schema index: {name}")
    if index.entity != entity:
        raise ProcedureCallFailed(
            f"The '{name}' index is on {index.entity}, so it cannot be queried for {entity.lower()}s."
        )
    return index


def _matches(context: Context, index: Index, text: str, options: dict[str, Any]) -> Iterator[Row]:
    require(queryString=text)
    documents = lucene.Documents(context.host.search, context.transaction, index)
    options = read_config(options, skip=None, limit=None, analyzer=documents.analyzer.name)
    skip, limit = _count(options, "skip") or 0, _count(options, "limit")
    query = lucene.parse(text, index.properties, analyzer(options["analyzer"]), context.control)
    if limit == 0:
        return iter(())
    end = None if limit is None else min(skip + limit, maxsize)
    return _rows(context, index, _cut(lucene.Scorer(documents).ranked(query, end), skip, end or maxsize))


def _cut(parts: Iterable[Scored], start: int, end: int) -> Iterator[Scored]:
    for ids, scores in parts:
        yield ids[start:end], scores[start:end]
        start, end = max(0, start - len(ids)), end - len(ids)
        if end <= 0:
            return


def _count(options: dict[str, Any], key: str) -> int | None:
    value = options[key]
    if value is not None and not (type(value) in (int, float) and 0 <= value < 2**63):
        raise ProcedureCallFailed(f"The option `{key}` must be a number that is not negative.")
    return None if value is None else int(value)


def _nearest(context: Context, index: Index, count: int, query: Any) -> Iterator[Row]:
    if count is None or count < 1:
        raise ProcedureCallFailed("'numberOfNearestNeighbours' must be positive")
    vector = _vector(query, "query")
    if index.options["vector.similarity_function"] == "COSINE" and not vector.any():
        raise ProcedureCallFailed("`query` is all zeros, so it has no direction to compare by cosine.")
    eligibility = Eligibility(context.host.search, context.transaction, Query(vector_index=index.name))
    try:
        members = Collector(eligibility, Preparation(vector[None])).first_window(count).members
    except ArgumentError as wrong_dimension:
        raise ProcedureCallFailed(wrong_dimension.message) from None
    # Of equal vectors, Neo4j too keeps the oldest and gives it last. LangChain's tests rely on that.
    order = np.lexsort((members["id"], members["score"]))[::-1]
    return _rows(context, index, [(members["id"][order], members["score"][order])])


def _vector(value: Any, argument: str) -> np.ndarray:
    vector = as_vector(value, euclidean=True)
    if vector is None:
        raise ProcedureCallFailed(
            f"`{argument}` must be a list of 1 to {MAX_DIMENSION} numbers that are finite as float32."
        )
    return vector


def _rows(context: Context, index: Index, parts: Iterable[Scored]) -> Iterator[Row]:
    """Entities are read as they are asked for: a query with no `limit` is often followed by LIMIT."""
    column, size = index.entity.lower(), 64
    for ids, scores in parts:
        while len(ids):
            score_of = dict(zip(ids[:size].tolist(), scores[:size].tolist()))
            for entity in lucene.entities(context.transaction, KINDS[index.entity], ids[:size]):
                yield {column: entity, "score": score_of[entity.id]}
            ids, scores, size = ids[size:], scores[size:], 512
