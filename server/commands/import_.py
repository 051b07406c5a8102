"""`pagebolt import`: its options."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from .connecting import EPILOG, Where, on_database

_FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "markdown", "html", "text")
_REFERENCE = r"(?P<label>[^.]+)(?:\.(?P<key>.+))?"


def _parsed(pattern: str) -> Any:
    """For options whose metavar shows their form. Gives the groups of each value."""

    def parse(_context: click.Context, option: click.Parameter, given: Sequence[str] | str | None) -> Any:
        values = [given] if isinstance(given, str) else given or ()
        matches = {value: re.fullmatch(pattern, value) for value in values}
        if wrong := [value for value, match in matches.items() if match is None]:
            raise click.BadParameter(f"{wrong[0]!r} is not {option.metavar}.")
        return [match.groupdict("id") for match in matches.values() if match]

    return parse


def _encoding(_context: click.Context, _option: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is not an encoding.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _delimiter(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    text = "\t" if text in ("tab", r"\t") else text
    if text is not None and (len(text) != 1 or text in '" \r\n'):
        raise click.BadParameter("It is `tab`, or one character other than a space or a quote.")
    return text


_END: dict[str, Any] = {"metavar": "COLUMN=LABEL[.KEY]", "callback": _parsed(rf"(?P<column>.+)={_REFERENCE}")}


@click.command("import", epilog=EPILOG)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--label", metavar="LABEL", help="The label of the nodes, such as Article.")
@click.option("--embed", is_flag=True, help="Embed the text, so that searches are hybrid.")
@click.option("--embed-from", metavar="COLUMN", multiple=True, help="Embed only this. Repeatable.")
@click.option("--tenant", metavar="NAME", help="Whose it all is. '*' shares it with every tenant.")
@click.option("--role", "roles", metavar="NAME", multiple=True, help="Who may see it. Repeatable.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Leave this out of folders. Repeatable.")
@click.option(
    "--root", type=click.Path(path_type=Path), metavar="DIR", help="Name files by their path from here."
)
@click.option(
    "--format", type=click.Choice(_FORMATS), metavar="FORMAT", help=f"One of {', '.join(_FORMATS)}."
)
@click.option(
    "--encoding", default="utf-8", show_default=True, metavar="NAME", callback=_encoding, help="Of the files."
)
@click.option(
    "--chunk-size",
    type=click.IntRange(50),
    default=1000,
    metavar="N",
    help="Documents: the most characters in a chunk.  [default: 1000]",
)
@click.option("--prune", is_flag=True, help="Documents: remove those that are no longer in their folder.")
@click.option("--key", metavar="COLUMN", help="Rows: what identifies one.  [default: id]")
@click.option("--no-key", is_flag=True, help="Rows: no column does, not even `id`.")
@click.option("--tenant-column", metavar="COLUMN", help="Rows: whose each is.  [default: tenant]")
@click.option(
    "--link",
    "links",
    metavar="COLUMN=TYPE:LABEL[.KEY]",
    multiple=True,
    callback=_parsed(rf"(?P<column>.+)=(?P<type>[^:]+):{_REFERENCE}"),
    help="Rows: relate each to the nodes that this column names. Repeatable.",
)
@click.option("--relationship", metavar="TYPE", help="Rows: each is a relationship of this type, not a node.")
@click.option("--from", "start", help="Rows: its start.", **_END)
@click.option("--to", "end", help="Rows: its end.", **_END)
@click.option(
    "--type",
    "types",
    metavar="COLUMN=TYPE",
    multiple=True,
    callback=_parsed(r"(?P<column>[^=]+)=(?P<type>.+)"),
    help="Rows: text, integer, float, boolean, date, datetime, list, json, or a layout such as %d/%m/%Y. "
    "Repeatable.",
)
@click.option("--null", "nulls", metavar="TEXT", multiple=True, help="CSV: this means no value. Repeatable.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="CSV: the decimal mark.")
@click.option("--delimiter", metavar="CHAR", callback=_delimiter, help="CSV: what ends a field.")
@click.option(
    "--header-line", type=click.IntRange(1), metavar="N", help="CSV: the line that names the columns."
)
@click.option("--keep-case", is_flag=True, help="CSV: do not store `Title` as `title`.")
@click.option("--no-quotes", is_flag=True, help="CSV: a quote is an ordinary character.")
@click.option("--records", metavar="KEY", help="JSON: the list that has the records.")
@click.option("--replace", is_flag=True, help="Graphs: first delete everything in the database.")
@click.option(
    "--source-user", default="neo4j", metavar="NAME", help="Graphs: the account on the other server."
)
@click.option("--source-database", metavar="NAME", help="Graphs: the database there.")
@on_database
def import_(where: Where, **options: Any) -> None:
    """Store documents, rows or a whole graph. Running it again updates what it stored.

    \b
    A folder of Markdown, HTML or text becomes documents, with chunks that cite their source:
      pagebolt import docs/ --label Article
    A row of CSV, TSV, JSON, JSON Lines or Parquet becomes a node, or a relationship:
      pagebolt import faq.csv --label Faq --key slug --link author=WRITTEN_BY:Person.email
      pagebolt import cites.csv --relationship CITES --from source=Faq.slug --to target=Faq.slug
    A graph comes from `pagebolt export`, or from a Neo4j whose password is in PAGEBOLT_SOURCE_PASSWORD:
      pagebolt import bolt://localhost:7688
    """
    from .importing import run_import

    run_import(where, **options)
