"""The options that say which database a command works on, and what becomes of its failures."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from .terminal import printable

if TYPE_CHECKING:
    from ..connections import Connection

PASSWORD = "NEO4J_PASSWORD"
EPILOG = (
    f"With --uri, the password comes from {PASSWORD} or NEO4J_AUTH, or is asked for.\n\n"
    "Exit status: 0 done; 1 failed; 2 bad usage; 3 some input was left out; 4 the database cannot be opened, "
    "reached or logged in to."
)
INCOMPLETE = 3

_OPTIONS = (
    click.option(
        "--data",
        envvar="PAGEBOLT_DATA",
        default="data",
        show_default=True,
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="A data directory that no server has open.",
    ),
    click.option(
        "--uri", envvar="PAGEBOLT_URI", metavar="URI", help="A running server: bolt://localhost:7687."
    ),
    click.option("--user", envvar="NEO4J_USERNAME", metavar="NAME", help="The account.  [default: neo4j]"),
    click.option("--database", metavar="NAME", help="The database.  [default: neo4j]"),
    click.option("--embedder", metavar="MODEL", help="The embedding model, as for `pagebolt serve`."),
)


class Failed(click.ClickException):
    """Its message may quote stored text."""

    def __init__(self, cause: object) -> None:
        super().__init__(printable(str(cause)))


class NoDatabase(Failed):
    exit_code = 4


@dataclass(frozen=True, slots=True)
class Where:
    data: Path
    uri: str | None
    user: str | None
    database: str | None
    embedder: str | None

    @contextmanager
    def connect(
        self, *, create: bool = False, tenant: str | None = None, roles: Sequence[str] = ()
    ) -> Iterator["Connection"]:
        if roles and tenant is None:
            raise click.UsageError("--role needs --tenant.")
        metadata = {} if tenant is None else {"pagebolt_scope": {"tenant": tenant, "roles": list(roles)}}
        if self.uri:
            name, slash, password = os.environ.get("NEO4J_AUTH", "").partition("/")
            user = self.user or (name if slash else "neo4j")
            given = os.environ.get(PASSWORD) or (password if user == name else None)
            connection = log_in(self.uri, user, given, PASSWORD, self.database, metadata)
        elif create or (self.data / "format").exists():
            os.umask(0o077)
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
            from ..connections.local import LocalConnection

            connection = LocalConnection(self.data, self.database, metadata, self.embedder)
        else:
            raise NoDatabase(f"{self.data} is not a data directory. Give --data or --uri, or import first.")
        with closing(connection):
            yield connection


def log_in(
    uri: str, user: str, password: str | None, variable: str, database: str | None, metadata: dict[str, Any]
) -> "Connection":
    """A password is asked for only by a server that wants one."""
    from ..connections.remote import LoginRefused, RemoteConnection

    try:
        return RemoteConnection(uri, (user, password) if password else None, database, metadata)
    except LoginRefused as error:
        if password or not sys.stdin.isatty():
            raise NoDatabase(f"{error} Put the password of `{user}` in {variable}.") from error
    password = click.prompt(f"Password of {user} at {uri}", hide_input=True, err=True)
    return log_in(uri, user, password, variable, database, metadata)


def on_database(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes them to `command` as `where`."""

    @wraps(command)
    def run(**options: Any) -> None:
        from ..connections import Refused, Unavailable

        source = click.get_current_context().get_parameter_source
        if source("data") is ParameterSource.COMMANDLINE:
            if source("uri") is ParameterSource.COMMANDLINE:
                raise click.UsageError("Give --data or --uri, not both.")
            options["uri"] = None
        where = Where(*(options.pop(field.name) for field in fields(Where)))
        try:
            command(where, **options)
        except Unavailable as error:
            raise NoDatabase(error) from error
        except Refused as error:
            raise Failed(f"{error} ({error.code})") from error

    for option in reversed(_OPTIONS):
        run = option(run)
    return run


def scope_options(command: Callable[..., None]) -> Callable[..., None]:
    tenant = click.option("--tenant", metavar="NAME", help="See only what this tenant may see.")
    roles = click.option(
        "--role", "roles", metavar="NAME", multiple=True, help="A role within it. Repeatable."
    )
    return tenant(roles(command))


def assignments(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> dict[str, Any]:
    """NAME=VALUE, where a value is JSON if it can be, and otherwise text. So `007` is text."""
    import msgspec

    from ...values.errors import PageboltError
    from ..gateway import plain_json

    values = {}
    for name, equals, text in (each.partition("=") for each in given):
        if not (name and equals):
            raise click.BadParameter(f"{name + text!r} is not NAME=VALUE.")
        try:
            values[name] = plain_json.decode(msgspec.json.decode(text))
        except (ValueError, RecursionError, PageboltError):
            values[name] = text
    return values
