"""`pagebolt import`: choosing what to do with the paths, and saying what was done."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from os import environ
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ..transfer import graphs
from ..transfer.files import File, Found, find
from ..transfer.names import loosely
from ..transfer.records.cells import TYPES, is_type
from ..transfer.records.json_files import read_json_lines
from ..transfer.records.options import Link, Reference, RowOptions
from ..transfer.records.writer import import_nodes, import_relationships
from ..transfer.report import BadInput, Place, Report
from ..transfer.target import Target
from .connecting import INCOMPLETE, Failed, Where, log_in
from .terminal import printable, progress, tell

_SOURCE_PASSWORD = "PAGEBOLT_SOURCE_PASSWORD"  # Never the target's: that would hand it to another server.

# The options that each kind of input has a use for. Any other is refused, rather than ignored.
_CONNECTION = {"paths", "data", "uri", "user", "database", "embedder"}
_FILES = {"exclude", "root", "format", "encoding", "tenant"}
_NODES = {"label", "embed", "roles"}
_READING = {"key", "tenant_column", "types", "nulls", "decimal", "delimiter", "header_line", "keep_case"}
_READING |= {"no_quotes", "records"}
_USED_BY = {
    "documents": _FILES | _NODES | {"chunk_size", "prune"},
    "rows": _FILES | _NODES | _READING | {"embed_from", "no_key", "links"},
    "relationships": _FILES | _READING | {"relationship", "start", "end"},
    "a dump": {"replace", "format"},
    "a server": {"replace", "source_user", "source_database"},
}


def run_import(where: Where, paths: Sequence[str], **options: Any) -> None:
    report = Report(tell)
    try:
        if len(paths) == 1 and "://" in paths[0]:
            _copy_server(where, paths[0], options, report)
        else:
            found = _find(paths, options)
            if dumps := [file for file in found.files if file.format == "jsonl" and graphs.is_dump(file)]:
                if len(found.files) > 1:
                    raise click.UsageError(f"{dumps[0].path} is a whole graph. Import it alone.")
                _restore(where, dumps[0], options, report)
            else:
                _import_files(where, found, options, report)
    except (BadInput, OSError) as error:
        raise Failed(error) from error
    if report.errors:
        raise SystemExit(INCOMPLETE if report.stored else 1)


def _find(paths: Sequence[str], options: dict[str, Any]) -> Found:
    found = find(
        list(map(Path, paths)), **{key: options[key] for key in ("root", "exclude", "format", "encoding")}
    )
    if found.passed_over:
        kinds = Counter(path.suffix.lower() or "without an extension" for path in found.passed_over)
        tell("Passed over: " + ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common()))
    if not found.files:
        raise BadInput(f"There is nothing to import in {', '.join(paths)}.")
    return found


def _import_files(where: Where, found: Found, options: dict[str, Any], report: Report) -> None:
    documents = [file for file in found.files if file.is_document]
    tables = [file for file in found.files if not file.is_document]
    label, type = options["label"], options["relationship"]
    _check_options(*["documents"] * bool(documents), *["relationships" if type else "rows"] * bool(tables))
    if not (label or type) or (documents and not label):
        raise click.UsageError("Say what to call the nodes, as in --label Article.")
    if options["tenant"] == "":
        raise click.UsageError("--tenant is empty.")
    row_options = _row_options(options)
    embed = options["embed"] or options["embed_from"]
    to_embed: list[tuple[str, Sequence[str]]] = []

    with where.connect(create=True) as connection, _summarised(report):
        target = Target(connection, report)
        if embed:
            # A local connection has loaded that model, and knows the name that is recorded for it.
            target.choose_embedder(
                where.embedder if where.uri else where.embedder and connection.embedders()[0]
            )
        with progress("Importing", sum(file.size for file in found.files)) as report.advance:
            if documents:
                from ..transfer.documents.writer import SEARCHED, DocumentWriter

                writer = DocumentWriter(
                    target, label, options["tenant"], options["roles"], options["chunk_size"]
                )
                writer.write(documents, found.folders if options["prune"] else ())
                to_embed.append((writer.chunk_label, SEARCHED))
            if tables and type:
                import_relationships(tables, type, row_options, target)
            elif tables:
                prose = import_nodes(tables, label, row_options, target)
                to_embed.append((label, _embedded_columns(options["embed_from"], prose)))
        if embed:
            for label, keys in to_embed:
                target.embed(label, keys, progress)


def _row_options(options: dict[str, Any]) -> RowOptions:
    types = {loosely(each["column"]): each["type"] for each in options["types"]}
    if unknown := [kind for kind in types.values() if not is_type(kind)]:
        raise click.UsageError(f"--type {unknown[0]!r} is not a date's layout, or one of {', '.join(TYPES)}.")
    ends = tuple(Reference(**end) for end in (*options["start"], *options["end"]))
    if options["relationship"] and len(ends) != 2:
        raise click.UsageError("--relationship needs --from and --to.")
    if options["key"] and options["no_key"]:
        raise click.UsageError("Give --key or --no-key, not both.")
    as_given = _READING - {"types", "decimal"} | {"no_key", "tenant", "roles"}
    return RowOptions(
        types=types,
        ends=ends,
        links=tuple(Link(link.pop("type"), Reference(**link)) for link in options["links"]),
        decimal={"point": ".", "comma": ","}.get(options["decimal"]),
        **{name: options[name] for name in as_given},
    )


def _embedded_columns(asked: Sequence[str], prose: list[str]) -> list[str]:
    spellings = {name.casefold(): name for name in prose}
    if missing := [name for name in asked if name.casefold() not in spellings]:
        raise BadInput(f"--embed-from {missing[0]} is not among the text columns: {', '.join(prose)}.")
    return [spellings[name.casefold()] for name in asked] or prose


def _restore(where: Where, dump: File, options: dict[str, Any], report: Report) -> None:
    _check_options("a dump")
    graphs.check_dump(dump)
    with where.connect(create=True) as connection, _summarised(report):
        writer = graphs.GraphWriter(connection, report)
        writer.make_room(options["replace"])
        with progress("Restoring", dump.size) as report.advance:
            writer.write(read_json_lines(dump, report))


def _copy_server(where: Where, uri: str, options: dict[str, Any], report: Report) -> None:
    _check_options("a server")
    user, database = options["source_user"], options["source_database"]
    source = log_in(uri, user, environ.get(_SOURCE_PASSWORD), _SOURCE_PASSWORD, database, {})
    with closing(source), where.connect(create=True) as connection, _summarised(report):
        if graphs.database_id(source) == graphs.database_id(connection):
            raise BadInput("That is the same database.")
        total = graphs.count_entities(source)
        writer = graphs.GraphWriter(connection, report)
        writer.make_room(options["replace"])
        with progress("Copying", total) as advance:
            writer.write((Place(uri), item) for item in graphs.read_graph(source, advance))


def _check_options(*inputs: str) -> None:
    context = click.get_current_context()
    used = _CONNECTION.union(*(_USED_BY[each] for each in inputs))
    for option in context.command.params:
        if (
            option.name not in used
            and context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        ):
            raise click.UsageError(f"{option.opts[0]} does not apply to {' or '.join(inputs)}.")


@contextmanager
def _summarised(report: Report) -> Iterator[None]:
    """Also after a failure or Ctrl-C, since earlier batches have been committed."""
    try:
        yield
    finally:
        for line in report.summary():
            click.echo(printable(line))
