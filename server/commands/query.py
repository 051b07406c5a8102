"""`pagebolt query`."""

import sys
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from .connecting import EPILOG, Where, assignments, on_database, scope_options
from .terminal import json_line, plain, print_json, printable, tell

if TYPE_CHECKING:
    from ..connections import Rows

_TABLE_ROWS = 200  # A table is laid out whole, so a long result is shown as several.
_LONGEST_CELL = 300


@click.command(epilog=EPILOG)
@click.argument("statement")
@click.option(
    "-p",
    "--param",
    "parameters",
    metavar="NAME=VALUE",
    multiple=True,
    callback=assignments,
    help="A parameter: JSON, or else text. Repeatable.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines even in a terminal.")
@scope_options
@on_database
def query(
    where: Where,
    statement: str,
    parameters: dict[str, Any],
    as_json: bool,
    tenant: str | None,
    roles: tuple[str, ...],
) -> None:
    """Run one Cypher statement. With `-`, it is read from standard input.

    A terminal gets a table, and a pipe gets JSON Lines. Counts of changes and warnings go to standard error.

    \b
      pagebolt query 'MATCH (n:Article {lang: $lang}) RETURN n.title' -p lang=en
    """
    if statement == "-":
        statement = sys.stdin.read()
    with (
        where.connect(tenant=tenant, roles=roles) as connection,
        connection.stream(statement, parameters) as rows,
    ):
        if sys.stdout.isatty() and not as_json:
            _show_tables(rows)
        else:
            for values in rows.values:
                print_json(dict(zip(rows.columns, values)))
    if rows.plan:
        tell("\n".join(_plan_lines(rows.plan, 0)))
    for warning in rows.warnings:
        tell(f"warning: {warning}")
    if rows.counters:
        tell(", ".join(f"{name.replace('-', ' ')}: {count:,}" for name, count in rows.counters.items()))


def _show_tables(rows: "Rows") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console, count = Console(), 0
    while some := list(islice(rows.values, _TABLE_ROWS)):
        columns = (Column(Text(printable(name)), overflow="fold") for name in rows.columns)
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
        for values in some:
            table.add_row(*(Text(_cell(value)) for value in values))
        console.print(table)
        count += len(some)
    if rows.columns:
        console.print(f"{count:,} {'row' if count == 1 else 'rows'}", style="dim", highlight=False)


def _cell(value: Any) -> str:
    shown = plain(value)
    text = printable(shown) if type(shown) is str else json_line(shown).decode().rstrip()
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


def _plan_lines(plan: Mapping[str, Any], depth: int) -> Iterator[str]:
    measured = f"  ({plan['rows']:,} rows, {plan.get('dbHits', 0):,} db hits)" if "rows" in plan else ""
    yield f"{'  ' * depth}{plan['operatorType']} {plan.get('args', {}).get('Details', '')}{measured}"
    for child in plan.get("children", ()):
        yield from _plan_lines(child, depth + 1)
