"""The `pagebolt` command. What a subcommand needs is imported when it runs, so that `--help` is quick."""

import os
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from .commands import COMMANDS
from .settings import Address, Settings, StartupError


class _AddressType(click.ParamType):
    name = "HOST:PORT"

    def __init__(self, optional: bool) -> None:
        self._optional = optional

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Address | None:
        if self._optional and value == "off":
            return None
        try:
            return Address.parse(str(value))
        except ValueError as error:
            self.fail(str(error), param, ctx)


class _ModelType(click.ParamType):
    name = "MODEL"
    envvar_list_splitter = ";"  # A model's options may hold commas and spaces.


def _option(setting: Field) -> Callable:
    """The option for a field of `Settings`."""
    kind, minimum = setting.type, setting.metadata["minimum"]
    details: dict[str, Any] = {}
    if kind is bool:
        details = {"is_flag": True}
    elif kind in (int, float):
        details = {"type": (click.IntRange if kind is int else click.FloatRange)(minimum), "metavar": "N"}
    elif kind in (Path, Path | None):
        details = {"type": click.Path(path_type=Path)}
    elif kind in (Address, Address | None):
        details = {"type": _AddressType(optional=kind is not Address)}
    elif get_origin(kind) is Literal:
        details = {"type": click.Choice(get_args(kind))}
    elif get_origin(kind) is tuple:
        details = {"type": _ModelType(), "multiple": True}
    return click.option(
        "--" + setting.name.replace("_", "-"),
        envvar="PAGEBOLT_" + setting.name.upper(),
        default=str(setting.default) if isinstance(setting.default, Address) else setting.default,
        show_default=True,
        help=setting.metadata["help"],
        **details,
    )


def _with_settings(command: Callable) -> Callable:
    for setting in reversed(fields(Settings)):
        if setting.metadata:
            command = _option(setting)(command)
    return command


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except StartupError as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="pagebolt", prog_name="Pagebolt")
def main() -> None:
    """A Neo4j-compatible Bolt server whose search results page correctly."""


@main.command()
@_with_settings
def serve(**options: Any) -> None:
    """Serve a data directory until SIGTERM or Ctrl-C.

    Each option is also a variable: --cursor-ttl is PAGEBOLT_CURSOR_TTL.

    NEO4J_AUTH=neo4j/PASSWORD sets the first account. Without it, the first start makes a random password and
    shows it once. NEO4J_AUTH=none turns login off, which is allowed only on loopback.
    """
    from .process import run

    run(Settings(auth=os.environ.get("NEO4J_AUTH") or None, **options))


_DATA = click.option(
    "--data",
    envvar="PAGEBOLT_DATA",
    default="data",
    type=click.Path(path_type=Path),
    show_default=True,
    help="The data directory.",
)


@main.command()
@_DATA
@click.argument("target", type=click.Path(path_type=Path))
def backup(data: Path, target: Path) -> None:
    """Copy every database to the new folder TARGET. The server may be running."""
    from .backup import back_up

    click.echo(f"Backed up {', '.join(back_up(data, target))} to {target}")


@main.command()
@_DATA
@click.argument("source", type=click.Path(path_type=Path))
def restore(data: Path, source: Path) -> None:
    """Make a new data directory from the backup in SOURCE."""
    from .backup import restore

    click.echo(f"Restored {', '.join(restore(source, data))} to {data}")


@main.command()
@_DATA
def check(data: Path) -> None:
    """Read every database, and exit with status 1 if one is damaged. The server may be running."""
    from .checking import check

    sound = True
    for report in check(data):
        click.echo(report)
        sound &= not report.problems
    raise SystemExit(0 if sound else 1)


for _command in COMMANDS:
    main.add_command(_command)

if __name__ == "__main__":
    main()
