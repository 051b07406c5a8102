"""Stores `(:Document)-[:HAS_CHUNK]->(:Chunk)-[:NEXT_CHUNK]->(:Chunk)`.

A document and its chunks change in one transaction, so a search never sees half of each version. Only a
chunk's `title`, `section` and `text` are searched.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any

import msgspec

from ...connections import quoted
from ..batches import batched, write_apart
from ..files import File
from ..ledger import Ledger
from ..records.rows import loosely
from ..report import BadInput, Place
from ..target import KEY, Target, key_prefix
from .html import read_html
from .markdown import read_markdown
from .outline import LONGEST_HEADING, Outline, chunks

SEARCHED = ("title", "section", "text")

Document = dict[str, Any]

_BOOKKEEPING = ("document_id", "document_revision", KEY, "_digest", "_title")
_LARGEST = 64 << 20  # Bytes. A document is read whole, and written in one transaction.
_READERS = {"markdown": read_markdown, "html": read_html, "text": Outline}

_STORED = f"""
    UNWIND $keys AS key MATCH (d:Document {{{KEY}: key}})
    RETURN key, d._digest, COUNT {{ (d)-[:HAS_CHUNK]->() }}
"""
_WRITE = """
    UNWIND $documents AS document
    MERGE (d:Document {{{key}: document.key}})
    SET d:{document_label}, d += document.properties
    WITH d, document
    CALL (d) {{ MATCH (d)-[:HAS_CHUNK]->(old) DETACH DELETE old }}
    CALL (d, document) {{
        UNWIND document.chunks AS chunk
        CREATE (d)-[:HAS_CHUNK]->(c:Chunk:{chunk_label}) SET c = chunk
        WITH collect(c) AS chunks
        UNWIND range(1, size(chunks) - 1) AS i
        WITH chunks[i - 1] AS earlier, chunks[i] AS later
        CREATE (earlier)-[:NEXT_CHUNK]->(later)
    }}
"""
_REMOVE = """
    UNWIND $ids AS id MATCH (d) WHERE elementId(d) = id
    CALL (d) { MATCH (d)-[:HAS_CHUNK]->(old) DETACH DELETE old RETURN count(old) AS chunks }
    DETACH DELETE d RETURN count(d), sum(chunks)
"""


class DocumentWriter:
    def __init__(
        self, target: Target, label: str, tenant: str | None, roles: Sequence[str], chunk_size: int
    ) -> None:
        self._target = target
        self._report = target.report
        self._label, self._tenant, self._roles, self._chunk_size = label, tenant, list(roles), chunk_size
        # Both have the label, so that a search by it finds the chunks. But a chunk is never a Document.
        self.chunk_label = "Chunk" if label == "Document" else label
        self._write_query = _WRITE.format(
            key=KEY,
            document_label=quoted("Document" if label == "Chunk" else label),
            chunk_label=quoted(self.chunk_label),
        )

    def write(self, files: Iterable[File], pruned_folders: Iterable[str]) -> None:
        self._target.index("Document", [KEY], unique=True)
        self._target.keep_from_search(_BOOKKEEPING)
        with closing(Ledger()) as present:
            for batch in batched(self._read(files, present)):
                keys = [document["key"] for _, document in batch]
                self._stored = {key: rest for key, *rest in self._target.connection.run(_STORED, keys=keys)}
                write_apart([each for each in batch if self._changed(each[1])], self._write, self._report)
            for folder in pruned_folders:
                for ids in self._target.absent("Document", self._key(folder), present):
                    [(documents, chunks)] = self._target.connection.run(_REMOVE, ids=ids)
                    self._report.count("Documents", "removed", documents)
                    self._report.count("Chunks", "removed", chunks)

    def _key(self, name: str) -> str:
        return key_prefix(self._label, self._tenant) + name

    def _read(self, files: Iterable[File], present: Ledger) -> Iterator[tuple[Place, Document]]:
        for file in files:
            try:
                # Before it is read: a file that has become unreadable is not one to prune.
                if earlier := present.add(self._key(file.name), str(file.at())):
                    raise BadInput(f"{earlier} is also named {file.name}. Tell them apart with --root.")
                yield file.at(), self._document(file)
            except BadInput as error:
                self._report.error(file.at(error.line), str(error))
            self._report.advance(file.size)

    def _document(self, file: File) -> Document:
        if file.size > _LARGEST:
            raise BadInput(f"a document may have {_LARGEST >> 20} MiB. Split it.")
        with file.open() as text:
            source = text.read()
        if "\0" in source:
            raise BadInput("it has NUL characters. If it is UTF-16, say --encoding utf-16-le.")
        outline = _READERS[file.format](source)
        settings = self._target.settings
        shared = {
            "document_id": file.name,
            "document_revision": sha256(source.encode()).hexdigest()[:16],
            settings.tenant_property: self._tenant,
            settings.roles_property: self._allowed_roles(outline),
        }
        first = next((heading.text for heading in outline.headings), None)
        title = (outline.title or first or PurePosixPath(file.name).stem)[:LONGEST_HEADING]
        pieces, line, counted = [], 1, 0
        for number, chunk in enumerate(chunks(outline, self._chunk_size)):
            line, counted = line + source.count("\n", counted, chunk.start), chunk.start
            section = " > ".join(each for each in chunk.headings if f" {each} " not in f" {title} ") or None
            where = {"chunk_id": number, "start": chunk.start, "end": chunk.end, "line": line}
            pieces.append({"title": title, "section": section, "text": chunk.text} | shared | where)
        if not pieces:
            self._report.note(file.at(), "it has no text.")
        # Of all that is stored, so that other options, or a better reader, also count as a change.
        digest = sha256(msgspec.json.encode([shared, pieces])).hexdigest()[:32]
        properties = shared | {"_title": title, "_digest": digest}
        return {"key": self._key(file.name), "properties": properties, "chunks": pieces}

    def _allowed_roles(self, outline: Outline) -> list[str] | None:
        settings = self._target.settings
        fields = {loosely(str(key)): value for key, value in outline.front_matter.items()}
        if fields.get(loosely(settings.tenant_property), self._tenant) != self._tenant:
            raise BadInput("its front matter names a tenant. Import it with that --tenant.")
        match fields.get(loosely(settings.roles_property)):
            case None:
                return self._roles or None
            case str(roles):
                return [role.strip() for role in roles.split(",")]
            case list(roles) if all(type(role) is str for role in roles):
                return roles
        raise BadInput(f"`{settings.roles_property}` in its front matter is not a list of names.")

    def _changed(self, document: Document) -> bool:
        count = len(document["chunks"])
        if self._stored.get(document["key"]) != [document["properties"]["_digest"], count]:
            return True
        self._report.count("Documents", "unchanged")
        self._report.count("Chunks", "unchanged", count)
        return False

    def _write(self, documents: list[Document]) -> None:
        self._target.connection.run(self._write_query, documents=documents)
        for document in documents:
            _, old_chunks = self._stored.get(document["key"], (None, 0))
            self._report.count("Documents", "updated" if document["key"] in self._stored else "created")
            self._report.count("Chunks", "created", len(document["chunks"]))
            self._report.count("Chunks", "removed", old_chunks)
