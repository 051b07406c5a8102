"""`db.*` and `tx.*`: names in use, and housekeeping."""

from collections.abc import Iterator
from typing import Any

from ..cypher.context import Context
from ..cypher.procedure import Row
from ..storage.records import pack
from ..values.chrono.moment import at_epoch
from ..values.errors import ArgumentError, PageboltError
from ..values.limits import check_extent
from ..values.text import to_text
from .declaration import Declarations

PROCEDURES = procedure = Declarations()

_MAX_METADATA_ITEMS = 10_000


class IndexNotFound(PageboltError):
    code = "Neo.ClientError.Schema.IndexNotFound"


@procedure("db.labels() :: (label :: STRING)", cacheable=True)
def labels(context: Context) -> Iterator[Row]:
    """The labels in use."""
    return ({"label": name} for name in context.transaction.labels())


@procedure("db.relationshipTypes() :: (relationshipType :: STRING)", cacheable=True)
def relationship_types(context: Context) -> Iterator[Row]:
    """The relationship types in use."""
    return ({"relationshipType": name} for name in context.transaction.relationship_types())


@procedure("db.propertyKeys() :: (propertyKey :: STRING)", cacheable=True)
def property_keys(context: Context) -> Iterator[Row]:
    """The property keys in use."""
    return ({"propertyKey": name} for name in context.transaction.property_keys())


@procedure("db.ping() :: (success :: BOOLEAN)", on_system=True)
def ping(context: Context) -> list[Row]:
    """Answers if the database can be queried."""
    return [{"success": True}]


def identity(id: str, name: str, created: float) -> list[Row]:
    return [{"id": id, "name": name, "creationDate": to_text(at_epoch(int(created * 1000) * 1_000_000, 0))}]


@procedure("db.info() :: (id :: STRING, name :: STRING, creationDate :: STRING)", on_system=True)
def info(context: Context) -> list[Row]:
    """The database's permanent id, its name, and when it was made."""
    return identity(context.transaction.store.id, context.host.database_name, context.host.database_created)


@procedure("db.awaitIndex(indexName :: STRING, timeOutSeconds = 300 :: INTEGER)")
def await_index(context: Context, name: str, timeout: int) -> None:
    """Builds the search structures now rather than at the first query. Fails if there is no such index."""
    if name not in context.transaction.catalog.indexes:
        raise IndexNotFound(f"No such index '{name}'")
    await_indexes(context, timeout)


@procedure("db.awaitIndexes(timeOutSeconds = 300 :: INTEGER)")
def await_indexes(context: Context, timeout: int) -> None:
    """Builds the search structures now rather than at the first query."""
    context.control.blocking()
    context.host.await_indexes()


@procedure("db.clearQueryCaches() :: (value :: STRING)", mode="DBMS", admin=True, on_system=True)
def clear_query_caches(context: Context) -> list[Row]:
    """Empties the plan and result caches."""
    context.control.blocking()
    return [{"value": f"Query caches successfully cleared of {context.host.clear_caches()} queries."}]


@procedure("tx.getMetaData() :: (metadata :: MAP)", mode="DBMS", on_system=True)
def get_metadata(context: Context) -> list[Row]:
    """The metadata attached to this transaction."""
    return [{"metadata": dict(context.host.metadata)}]


@procedure("tx.setMetaData(data :: MAP)", mode="DBMS")
def set_metadata(context: Context, data: dict[str, Any] | None) -> None:
    """Replaces this transaction's metadata. Its scope stays as it is."""
    context.control.blocking()
    try:  # SHOW TRANSACTIONS sends it to admins, from another thread and perhaps through another process.
        pack(check_extent(data, _MAX_METADATA_ITEMS))
    except ValueError:
        raise ArgumentError("Metadata cannot hold nodes, relationships or paths. Use their ids.") from None
    context.host.metadata.clear()
    context.host.metadata.update(data or {})
