"""What Bolt asks of the engine behind it.

A connection logs in to get a `Session`, and has at most one `Transaction` at a time. An auto-commit
statement is a transaction too: `begin` (with `implicit` set), `run`, `fetch` until the end, `finish`,
`commit`. Calls for one connection never overlap, but they come from any thread. A `PageboltError`
becomes a FAILURE, and is followed by `rollback`.

**Inline or thread.** Each transaction gets a new `Control`. Bolt first makes each call on the event loop,
with `control.inline_until` set. The call either completes or raises `NeedsThread` *having had no effect*;
Bolt then makes the same call again on a thread, where the messages pipelined behind it follow. So `run`
may read ahead inline and start over on `NeedsThread`, while a `fetch` that has to resume a lazy result,
or a `commit` that has something to write, calls `control.blocking()` first.

**Interrupts.** On RESET, or when the client vanishes, Bolt calls `control.stop(Terminated(...))` at once,
and `rollback` as soon as the running call has returned.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..values.control import Control


@dataclass(slots=True)
class Client:
    connection_id: str
    host: str  # The peer's address.
    port: int
    user_agent: str = ""


@dataclass(slots=True)
class Options:
    """What BEGIN, an auto-commit RUN or ROUTE asked for. The types have been checked."""

    database: str | None = None  # None is the user's home database.
    impersonated_user: str | None = None
    bookmarks: Sequence[str] = ()
    read_only: bool = False
    timeout: float | None = None  # Seconds; 0 asks for no limit. The engine sets `control.deadline`.
    metadata: Mapping[str, Any] = field(default_factory=dict)
    implicit: bool = False  # The transaction of one auto-commit statement.
    tables: bool = False  # Its results may hold a `Table` in place of a list of maps.


class Notification(Protocol):
    @property
    def code(self) -> str:
        """Such as 'Neo.ClientNotification.Statement.UnknownLabelWarning'."""
        ...

    @property
    def gql_status(self) -> str: ...

    @property
    def title(self) -> str: ...

    @property
    def description(self) -> str: ...

    @property
    def severity(self) -> str:
        """'WARNING' or 'INFORMATION'."""
        ...

    @property
    def category(self) -> str:
        """Such as 'UNRECOGNIZED', 'PERFORMANCE' or 'DEPRECATION'."""
        ...

    @property
    def position(self) -> tuple[int, int, int] | None:
        """Offset (from 0), line and column (from 1)."""
        ...


@dataclass(slots=True)
class Summary:
    kind: str  # 'r', 'w', 'rw' or 's'.
    counters: Mapping[str, int] | None = None  # By Bolt's names, such as 'nodes-created'. Zeros are dropped.
    plan: Mapping[str, Any] | None = None  # Of EXPLAIN, in Bolt's shape: operatorType, args, children, ...
    profile: Mapping[str, Any] | None = None
    notifications: Sequence[Notification] = ()  # Bolt applies the client's filters.


class Result(Protocol):
    @property
    def columns(self) -> Sequence[str]: ...

    def fetch(self, limit: int) -> tuple[Sequence[Sequence[Any]], bool]:
        """The next rows (at most `limit`, at least one if any remain), and whether more follow them."""
        ...

    def finish(self) -> Summary:
        """Drop the rows not fetched, but carry out the statement's remaining effects."""
        ...


class Transaction(Protocol):
    @property
    def database(self) -> str:
        """The name of the database that it runs on."""
        ...

    def run(self, query: str, parameters: dict[str, Any]) -> Result:
        """Start a statement. Results of earlier ones may still be open, and be fetched from later."""
        ...

    def commit(self) -> str:
        """Gives the bookmark. An implicit transaction may have committed earlier."""
        ...

    def rollback(self) -> None:
        """Free the transaction and its open results, in whatever state. Never blocks or fails."""
        ...


class Session(Protocol):
    @property
    def credentials_expired(self) -> bool: ...

    def begin(self, options: Options, control: Control) -> Transaction: ...

    def route(self, options: Options, control: Control) -> str:
        """Check the database, user and bookmarks of `options`, and give the database's name."""
        ...


class Backend(Protocol):
    @property
    def agent(self) -> str:
        """For HELLO's reply. Some drivers insist that it starts with 'Neo4j/'."""
        ...

    def login(self, token: Mapping[str, Any], client: Client) -> Session:
        """Always called on a thread. `token` has scheme, principal and credentials, each text or absent."""
        ...

    def routes(self) -> Sequence[str]:
        """The addresses of a cluster's live servers. Empty for a server that is alone."""
        ...

    def discovery(self, address: str) -> Mapping[str, Any]:
        """The JSON for a plain HTTP GET on the Bolt port, which the client reached as `address`."""
        ...

    def allows_origin(self, origin: str, address: str) -> bool:
        """Whether a web page of `origin` may open a WebSocket to `address`, the request's Host header."""
        ...
