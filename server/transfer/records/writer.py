"""Importing files of rows, one after another."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from ..files import File
from ..ledger import Ledger
from ..target import KEY, Target
from .nodes import NodeWriter
from .options import RowOptions
from .relationships import Linker, write_relationships
from .rows import Rows


def import_nodes(files: Iterable[File], label: str, options: RowOptions, target: Target) -> list[str]:
    """Gives the properties that hold prose, as opposed to identifiers."""
    settings = target.settings
    identifiers = {settings.tenant_property, *(reference.column for reference in options.references)}
    linkers = [Linker(target, label, link) for link in options.links]
    with closing(Ledger()) as places:
        nodes = NodeWriter(target, label, places)
        for file, rows in _opened(files, options, target):
            identifiers.add(rows.key or KEY)
            if rows.key is None and rows.columns:
                target.keep_from_search([KEY])
                target.report.note(
                    file.at(), "it has no `id` or --key, so a row that changes becomes a new node."
                )
            with target.report.about(file.at):
                for row in nodes.write(rows):
                    for linker in linkers:
                        linker.add(row, rows.key or KEY)
    for linker in linkers:
        linker.write()
    return [key for key in nodes.text_properties if key not in identifiers]


def import_relationships(files: Iterable[File], type: str, options: RowOptions, target: Target) -> None:
    with closing(Ledger()) as places:
        for _, rows in _opened(files, options, target):
            write_relationships(target, type, options.ends, rows, places)


def _opened(files: Iterable[File], options: RowOptions, target: Target) -> Iterator[tuple[File, Rows]]:
    for file in files:
        with target.report.about(file.at):
            yield file, Rows(file, options, target)
