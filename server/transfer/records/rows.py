"""A file's records as rows: properties, with the key and tenant that identify them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from itertools import chain, islice
from typing import Any, NamedTuple

from ....search.embedding import EMBEDDING
from ....storage.records import pack
from ....values.text import to_text
from ..files import File
from ..ledger import Ledger
from ..names import loosely
from ..report import BadInput, Place, shown
from ..target import KEY, Target, key_prefix
from .cells import converter
from .delimited import read_delimited
from .json_files import first_character, read_json, read_json_lines
from .options import Record, RowOptions
from .properties import flatten

Key = str | int

_PEEKED = 100  # Records in which a column that identifies them must be found.


class Row(NamedTuple):
    place: Place
    key: Key | None  # None only for relationships.
    tenant: str | None
    properties: dict[str, Any]


def as_key(column: str, value: Any) -> Key:
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        return int(value)  # As pandas writes whole numbers in a column that has gaps.
    if value is None or value == "":
        raise BadInput(f"`{column}` is empty.")
    if type(value) is not str and type(value) is not int:
        raise BadInput(f"`{column}` is {shown(value)}, and what identifies must be text or a whole number.")
    return value


class Rows:
    """Iterate once. Rows that cannot be used are reported, and left out."""

    def __init__(self, file: File, options: RowOptions, target: Target) -> None:
        self._file, self._options, self._report = file, options, target.report
        self._tenant, self._roles = target.settings.tenant_property, target.settings.roles_property
        identifying = [options.key, options.tenant_column, *(end.column for end in options.ends)]
        referring = [reference.column for reference in options.references]
        # These are found however they are written, and stored as spelled here.
        special = filter(None, ["id", self._tenant, self._roles, EMBEDDING, *identifying, *referring])
        self._spellings = {loosely(name): name for name in special}
        self._converters = {
            name: converter(name, kind, options.decimal) for name, kind in options.types.items()
        }
        self._seen: dict[str, str] = {}  # Each column so far, and how it is spelled.

        usual = {loosely(name): "text" for name in self._spellings.values()} | {
            loosely(self._roles): "list",
            EMBEDDING: "json",
        }
        self._earlier_errors = self._report.errors
        self._records = self._properties(self._read(replace(options, types=usual | dict(options.types))))
        self._first = list(islice(self._records, _PEEKED))
        columns = self.columns = self._seen.values()
        for column in identifying:
            if column and self._first and column not in columns:
                raise BadInput(f"it has no column `{column}`, only: {', '.join(columns)}.")
        usual_key = (
            None if options.no_key or options.ends else next((n for n in ("id", KEY) if n in columns), None)
        )
        self.key = options.key or usual_key
        self._key_prefix = key_prefix(options.tenant, file.name)

    @property
    def whole(self) -> bool:
        """Whether the file has rows, and nothing has gone wrong with any so far."""
        return bool(self._first) and self._report.errors == self._earlier_errors

    def settle_name(self, in_use: Callable[[list[str]], list[str]]) -> str:
        """Rows with no key are known by their file's name. Gives the start of their keys.

        A file that was imported as part of a larger folder keeps the name that it got then.
        """
        file = self._file
        names = {key_prefix(self._options.tenant, name): name for name in file.possible_names}
        if not file.folder.rooted and (stored := in_use(list(names))):
            if len(names[stored[0]]) < len(file.name):
                raise BadInput(
                    f"the rows of {names[stored[0]]} are stored, and this may be the same file. Name it with "
                    f"--root, as {names[stored[0]]} to replace them or as {file.name} to keep both."
                )
            self._key_prefix = stored[0]
        return self._key_prefix

    def __iter__(self) -> Iterator[Row]:
        if not self._first:
            if self._report.errors == self._earlier_errors:
                self._report.note(self._file.at(), "it has no rows.")
            return
        with closing(Ledger()) as alike:
            for place, properties in chain(self._first, self._records):
                try:
                    tenant = self._settle_scope(properties)
                    yield Row(place, self._identify(properties, alike), tenant, properties)
                except BadInput as error:
                    self._report.error(place, str(error))
        columns = {loosely(name) for pair in self._seen.items() for name in pair}
        for column in [*self._options.types, *(link.to.column for link in self._options.links)]:
            if loosely(column) not in columns:
                self._report.error(self._file.at(), f"it has no column `{column}`.")

    def _read(self, options: RowOptions) -> Iterator[Record]:
        file, report = self._file, self._report
        if file.format in ("csv", "tsv"):
            self._converters = {}
            return read_delimited(file, options, report)
        if file.format == "parquet":
            try:
                from .parquet import read_parquet
            except ModuleNotFoundError as error:
                raise BadInput(
                    f"Parquet needs `{error.name}`: install Pagebolt's `parquet` extra."
                ) from error
            return read_parquet(file, report)
        if file.format == "jsonl" and first_character(file) not in ("[", ""):
            return read_json_lines(file, report)
        scope = {} if options.tenant else {options.tenant_column or self._tenant: "--tenant"}
        scope |= {} if options.roles else {self._roles: "--role"}
        return read_json(file, options, scope, report)

    def _properties(self, records: Iterable[Record]) -> Iterator[Record]:
        """Ends, rather than fails, where the file does: the rows before that are stored."""
        with self._report.about(self._file.at):
            for place, record in records:
                try:
                    flat = flatten(record, partial(self._report.note, place))
                    if any(value is not None for value in flat.values()):  # Or it is a blank row.
                        yield place, self._named_and_typed(flat)
                except BadInput as error:
                    self._report.error(place, str(error))

    def _named_and_typed(self, properties: dict[str, Any]) -> dict[str, Any]:
        for name in list(properties):
            if name not in self._seen:
                self._seen[name] = self._spellings.get(loosely(name), name)
            convert = self._converters.get(loosely(name))
            if convert and (text := to_text(properties[name])) is not None:
                absent = not text.strip() or text in self._options.nulls
                properties[name] = None if absent else convert(text.strip())
            if (spelled := self._seen[name]) not in properties:
                properties[spelled] = properties.pop(name)
        return properties

    def _settle_scope(self, properties: dict[str, Any]) -> str | None:
        options, tenant = self._options, self._options.tenant
        column = options.tenant_column or self._tenant
        if options.tenant_column or properties.get(column) is not None:
            own = str(as_key(column, properties.pop(column, None)))
            if tenant is not None and own != tenant:
                raise BadInput(f"`{column}` is {shown(own)}, but --tenant is {shown(tenant)}.")
            tenant = own
        if tenant is not None and not options.ends:
            properties[self._tenant] = tenant
        roles = properties.get(self._roles)
        if roles is None and options.roles:
            properties[self._roles] = list(options.roles)
        elif type(roles) is str:
            properties[self._roles] = converter(self._roles, "list", None)(roles) if roles else []
        return tenant

    def _identify(self, properties: dict[str, Any], alike: Ledger) -> Key | None:
        if self.key is not None:
            key = properties[self.key] = as_key(self.key, properties.get(self.key))
            return key
        if self._options.ends:
            return None
        # With no key, a row is known by its file and all that it says, and its twins by their number.
        digest = blake2b(pack(sorted(properties.items())), digest_size=12).hexdigest()
        key = properties[KEY] = f"{self._key_prefix}{digest}{alike.tally(digest)}"
        return key
