"""`pagebolt export`."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, BinaryIO

import click

from .connecting import EPILOG, Failed, Where, on_database, scope_options
from .terminal import json_line, progress, tell

if TYPE_CHECKING:
    from ..connections import Connection

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


@click.command(epilog=EPILOG)
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--label", metavar="LABEL", help="For a table: the nodes that it lists.")
@scope_options
@on_database
def export(where: Where, file: Path, label: str | None, tenant: str | None, roles: tuple[str, ...]) -> None:
    """Write a graph or a table that `pagebolt import` reads back exactly.

    \b
    The whole graph, with its indexes and constraints (`-` is standard output):
      pagebolt export graph.jsonl
    The nodes of one label, for a spreadsheet:
      pagebolt export articles.csv --label Article
    """
    delimiter = _DELIMITERS.get(file.suffix.lower())
    if not delimiter and file.suffix.lower() != ".jsonl" and str(file) != "-":
        raise click.UsageError("FILE ends in .jsonl for the whole graph, or in .csv or .tsv for one --label.")
    if bool(delimiter) != bool(label):
        raise click.UsageError("A .csv or .tsv file needs --label, and a whole graph takes none.")
    with where.connect(tenant=tenant, roles=roles) as source, _whole_or_not_at_all(file) as output:
        written = _table(source, label, delimiter, output) if label and delimiter else _dump(source, output)
    tell(f"Wrote {written} to {file}")


def _dump(source: "Connection", output: BinaryIO) -> str:
    from ..transfer import exact_json, graphs

    item = {}
    with progress("Exporting", graphs.count_entities(source)) as advance:
        for item in graphs.read_graph(source, advance):
            output.write(json_line(exact_json.encode(item)))
    return "{nodes:,} nodes and {relationships:,} relationships".format(**item["end"])


def _table(source: "Connection", label: str, delimiter: str, output: BinaryIO) -> str:
    from ..connections import quoted
    from ..transfer.tables import write_table

    total = source.value(f"MATCH (n:{quoted(label)}) RETURN count(n)")
    if not total:
        raise Failed(f"No node has the label {label}.")
    # Excel takes a file with no byte-order mark for a local code page.
    with io.TextIOWrapper(output, "utf-8-sig", newline="") as text, progress("Exporting", total) as advance:
        return f"{write_table(source, label, text, delimiter, advance):,} rows"


@contextmanager
def _whole_or_not_at_all(file: Path) -> Iterator[BinaryIO]:
    if str(file) == "-":
        yield sys.stdout.buffer
        return
    try:
        with TemporaryDirectory(dir=file.parent, prefix=".export-") as folder:
            draft = Path(folder, file.name)
            with draft.open("wb") as output:
                yield output
            draft.replace(file)
    except OSError as error:
        raise Failed(f"Cannot write {file}: {error.strerror}.") from error
