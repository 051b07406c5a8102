"""`dbms.*`: what clients ask about the server when they connect."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from ..cypher.context import Context
from ..cypher.procedure import Row
from ..values.routing import routing_table
from .database import identity
from .declaration import Declarations

PROCEDURES = procedure = Declarations()

NEO4J_VERSION = "5.26.0"  # Libraries choose their Cypher by it.

_ANYWHERE: dict[str, Any] = {"mode": "DBMS", "on_system": True}
_SETTING = "(name :: STRING, description :: STRING, value :: STRING, dynamic :: BOOLEAN)"
_CLIENT_SETTINGS = ("browser.", "client.", "dbms.security.auth_enabled")
_ROUTING_TABLE = "(context :: MAP, database = null :: STRING) :: (ttl :: INTEGER, servers :: LIST<MAP>)"


@procedure("dbms.components() :: (name :: STRING, versions :: LIST<STRING>, edition :: STRING)", **_ANYWHERE)
def components(context: Context) -> list[Row]:
    """The Neo4j version that this server is compatible with. For its own, see dbms.info()."""
    return [{"name": "Neo4j Kernel", "versions": [NEO4J_VERSION], "edition": "community"}]


@procedure(
    "dbms.info() :: (id :: STRING, name :: STRING, creationDate :: STRING,"
    " product :: STRING, version :: STRING)",
    **_ANYWHERE,
)
def info(context: Context) -> list[Row]:
    """The server's id, when it started, and Pagebolt's own version."""
    context.control.blocking()
    [row] = identity(context.host.server_id, "system", context.host.started)
    return [{**row, "product": "Pagebolt", "version": version("pagebolt")}]


@procedure(
    "dbms.showCurrentUser() :: (username :: STRING, roles :: LIST<STRING>, flags :: LIST<STRING>)",
    **_ANYWHERE,
)
def show_current_user(context: Context) -> list[Row]:
    """The account that is asking."""
    host = context.host
    flags = ["password_change_required"] if host.password_change_required else []
    return [{"username": host.user_name, "roles": list(host.roles), "flags": flags}]


def _settings(context: Context) -> Iterator[Row]:
    for name, value in sorted(context.host.configuration.items()):
        yield {"name": name, "description": "", "value": value, "dynamic": False}


@procedure(f'dbms.listConfig(searchString = "" :: STRING) :: {_SETTING}', admin=True, **_ANYWHERE)
def list_config(context: Context, search: str | None) -> Iterator[Row]:
    """The settings whose names contain the search string. Secrets are left out."""
    return (row for row in _settings(context) if (search or "").lower() in row["name"].lower())


@procedure(f"dbms.clientConfig() :: {_SETTING}", **_ANYWHERE)
def client_config(context: Context) -> Iterator[Row]:
    """The settings that are meant for clients."""
    return (row for row in _settings(context) if row["name"].startswith(_CLIENT_SETTINGS))


@procedure(
    "dbms.licenseAgreementDetails()"
    " :: (status :: STRING, daysLeftOnTrial :: INTEGER, totalTrialDays :: INTEGER)",
    **_ANYWHERE,
)
def license_agreement_details(context: Context) -> list[Row]:
    """Tells Neo4j's tools that there is no agreement left to accept."""
    return [{"status": "yes", "daysLeftOnTrial": 0, "totalTrialDays": 0}]


@procedure("dbms.cluster.routing.getRoutingTable" + _ROUTING_TABLE, **_ANYWHERE)
@procedure("dbms.routing.getRoutingTable" + _ROUTING_TABLE, **_ANYWHERE)
def get_routing_table(context: Context, routing: dict[str, Any] | None, database: str | None) -> list[Row]:
    """The live servers of a cluster, or else this one at the address that was dialled, in every role."""
    return [routing_table(context.host.routes, (routing or {}).get("address") or context.host.address)]
