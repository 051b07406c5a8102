"""SHOW and TERMINATE, each as a procedure with Neo4j's columns. A column that a row lacks is null."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..context import Context
from ..procedure import Field, Procedure, Row
from . import rows


class Listing(NamedTuple):
    procedure: Procedure
    brief: tuple[str, ...]  # The columns shown without YIELD.


def _listing(
    name: str,
    source: Callable[..., Any],
    columns: str,
    arity: int = 1,
    admin: bool = False,
    on_system: bool = True,
) -> tuple[str, Listing]:
    """In `columns`, those in brackets are shown only with YIELD."""
    names = [column.strip("[]") for column in columns.split()]

    def run(context: Context, *arguments: Any) -> Iterator[Row]:
        for row in source(context, *arguments):
            yield {column: row.get(column) for column in names}

    arguments = tuple(Field(f"filter{index}", "ANY") for index in range(arity))
    fields = tuple(Field(column, "ANY") for column in names)
    mode = "DBMS" if on_system else "READ"
    procedure = Procedure(name, name, arguments, fields, run, mode, admin=admin, on_system=on_system)
    return name, Listing(procedure, tuple(column for column in columns.split() if column[0] != "["))


_DATABASE = """name type aliases access [databaseID] [serverID] address role writer requestedStatus
    currentStatus statusMessage {} [currentPrimariesCount] [currentSecondariesCount] [requestedPrimariesCount]
    [requestedSecondariesCount] [creationTime] [lastStartTime] [lastStopTime] [store] [lastCommittedTxn]
    [replicationLag] constituents [options]"""
_USER = "user roles passwordChangeRequired suspended home [tenant]"
_ROUTINE = "[rolesExecution] [rolesBoostedExecution] [isDeprecated] [deprecatedBy]"
_INDEX = """id name state populationPercent type entityType labelsOrTypes properties indexProvider
    owningConstraint lastRead readCount [trackedSince] [options] [failureMessage] [createStatement]"""
_CONSTRAINT = (
    "id name type entityType labelsOrTypes properties ownedIndex propertyType [options] [createStatement]"
)
_PROCEDURE = f"""name description mode worksOnSystem [signature] [argumentDescription] [returnDescription]
    [admin] {_ROUTINE} [option]"""
_FUNCTION = f"""name category description [signature] [isBuiltIn] [argumentDescription] [returnDescription]
    [aggregating] {_ROUTINE}"""
_SETTING = """name value isDynamic defaultValue description [startupValue] [isExplicitlySet] [validValues]
    [isDeprecated]"""
_TRANSACTION = """database transactionId currentQueryId [outerTransactionId] connectionId clientAddress
    username [metaData] currentQuery [parameters] [planner] [runtime] [indexes] startTime
    [currentQueryStartTime] [protocol] [requestUri] status [currentQueryStatus] [statusDetails]
    [resourceInformation] [activeLockCount] [currentQueryActiveLockCount] elapsedTime [cpuTime] [waitTime]
    [idleTime] [currentQueryElapsedTime] [currentQueryCpuTime] [currentQueryWaitTime] [currentQueryIdleTime]
    [currentQueryAllocatedBytes] [allocatedDirectBytes] [estimatedUsedHeapMemory] [pageHits] [pageFaults]
    [currentQueryPageHits] [currentQueryPageFaults] [initializationStackTrace]"""
_PRIVILEGE = "access action resource graph segment role immutable"

LISTINGS = dict(
    [
        _listing("SHOW INDEXES", rows.indexes, _INDEX, on_system=False),
        _listing("SHOW CONSTRAINTS", rows.constraints, _CONSTRAINT, arity=2, on_system=False),
        _listing("SHOW PROCEDURES", rows.procedures, _PROCEDURE),
        _listing("SHOW FUNCTIONS", rows.functions, _FUNCTION),
        _listing("SHOW SETTINGS", rows.settings, _SETTING, admin=True),
        _listing("SHOW TRANSACTIONS", rows.of_host("TRANSACTIONS", "transactionId"), _TRANSACTION),
        _listing("TERMINATE TRANSACTIONS", rows.terminate, "transactionId username message"),
        _listing(
            "SHOW DATABASES", rows.of_host("DATABASES", "name", str.lower), _DATABASE.format("default home")
        ),
        _listing("SHOW DEFAULT DATABASE", rows.database_marked("default"), _DATABASE.format(""), arity=0),
        _listing("SHOW HOME DATABASE", rows.database_marked("home"), _DATABASE.format(""), arity=0),
        _listing("SHOW USERS", rows.of_host("USERS", "user"), _USER, arity=0, admin=True),
        _listing("SHOW CURRENT USER", rows.of_host("CURRENT USER", "user"), _USER, arity=0),
        _listing("SHOW ROLES", rows.roles, "role [immutable]", admin=True),
        _listing("SHOW ROLES WITH USERS", rows.members, "role member [immutable]", admin=True),
        _listing("SHOW PRIVILEGES", rows.of_host("PRIVILEGES", "role"), _PRIVILEGE, admin=True),
    ]
)
