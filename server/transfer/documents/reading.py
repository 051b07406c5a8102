"""From a file to the properties of a document and of its chunks."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any

import msgspec

from ....storage import Settings
from ..files import File
from ..names import loosely
from ..report import BadInput
from .front_matter import split_front_matter
from .html import read_html
from .markdown import read_markdown
from .outline import LONGEST_HEADING, Outline, chunks

Properties = dict[str, Any]

_LARGEST = 64 << 20  # Bytes. A document is read whole, and written in one transaction.
_READERS = {"markdown": read_markdown, "html": read_html, "text": Outline}


@dataclass(frozen=True, slots=True)
class DocumentReader:
    settings: Settings
    tenant: str | None
    roles: Sequence[str]  # For documents that name none.
    chunk_size: int

    def read(self, file: File) -> tuple[Properties, list[Properties]]:
        source = _source(file)
        fields, content = split_front_matter(source)
        outline = _READERS[file.format](content)
        shared = {
            "document_id": file.name,
            "document_revision": sha256(source.encode()).hexdigest()[:16],
            self.settings.tenant_property: self._tenant(fields),
            self.settings.roles_property: self._roles(fields),
        }
        titles = [fields.get("title"), outline.title, *(heading.text for heading in outline.headings[:1])]
        title = next((each for each in titles if each and type(each) is str), PurePosixPath(file.name).stem)
        title = title[:LONGEST_HEADING]
        pieces, line, counted = [], 1, 0
        for number, chunk in enumerate(chunks(outline, self.chunk_size)):
            line, counted = line + source.count("\n", counted, chunk.start), chunk.start
            section = " > ".join(each for each in chunk.headings if f" {each} " not in f" {title} ") or None
            where = {"chunk_id": number, "start": chunk.start, "end": chunk.end, "line": line}
            pieces.append({"title": title, "section": section, "text": chunk.text} | shared | where)
        # Of all that is stored, so that other options, or a better reader, also count as a change.
        digest = sha256(msgspec.json.encode([shared, pieces])).hexdigest()[:32]
        return shared | {"_title": title, "_digest": digest}, pieces

    def _tenant(self, fields: Properties) -> str | None:
        if fields.get(loosely(self.settings.tenant_property), self.tenant) != self.tenant:
            raise BadInput("its front matter names a tenant. Import it with that --tenant.")
        return self.tenant

    def _roles(self, fields: Properties) -> list[str] | None:
        match fields.get(loosely(self.settings.roles_property)):
            case None:
                return list(self.roles) or None
            case str(roles):
                return [role.strip() for role in roles.split(",")]
            case list(roles) if all(type(role) is str for role in roles):
                return roles
        raise BadInput(f"`{self.settings.roles_property}` in its front matter is not a list of names.")


def _source(file: File) -> str:
    if file.size > _LARGEST:
        raise BadInput(f"a document may have {_LARGEST >> 20} MiB. Split it.")
    with file.open() as text:
        source = text.read()
    if "\0" in source:
        raise BadInput("it has NUL characters. If it is UTF-16, say --encoding utf-16-le.")
    return source
