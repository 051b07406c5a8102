"""Stores `(:Document)-[:HAS_CHUNK]->(:Chunk)-[:NEXT_CHUNK]->(:Chunk)`.

A document and its chunks change in one transaction, so a search never sees half of each version. Only a
chunk's `title`, `section` and `text` are searched.

A file's name depends on the path that it was given by, so two rules keep it one document. A folder that was
imported as part of a larger one keeps that name. And a document remembers its `_origin`, a hash of the file's
absolute path, so that it is renamed when a larger folder brings the same file.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from hashlib import sha256
from typing import Any, NamedTuple

from ...connections import quoted
from ..batches import batched, write_apart
from ..files import File, Folder
from ..ledger import Ledger
from ..report import BadInput, Place
from ..target import KEY, Target, key_prefix
from .reading import DocumentReader

SEARCHED = ("title", "section", "text")

Document = dict[str, Any]

_BOOKKEEPING = ("document_id", "document_revision", KEY, "_digest", "_origin", "_title")

_STORED = f"""
    UNWIND $keys AS key MATCH (d:Document {{{KEY}: key}})
    RETURN key, d._digest, d._origin, COUNT {{ (d)-[:HAS_CHUNK]->() }}
"""
_RENAME = f"""
    UNWIND $files AS file UNWIND file.aliases AS alias
    MATCH (d:Document {{{KEY}: alias}}) WHERE d._origin = file.origin
    WITH file.key AS key, collect(d)[0] AS d SET d.{KEY} = key RETURN key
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


class _Stored(NamedTuple):
    digest: str
    origin: str | None
    chunks: int


class DocumentWriter:
    def __init__(
        self, target: Target, label: str, tenant: str | None, roles: Sequence[str], chunk_size: int
    ) -> None:
        self._target = target
        self._report = target.report
        self._reader = DocumentReader(target.settings, tenant, roles, chunk_size)
        self._prefix = key_prefix(label, tenant)
        self._settled = cache(self._settle)
        self._stored: dict[str, _Stored] = {}  # Of the batch under way.
        # Both have the label, so that a search by it finds the chunks. But a chunk is never a Document.
        self.chunk_label = "Chunk" if label == "Document" else label
        self._write_query = _WRITE.format(
            key=KEY,
            document_label=quoted("Document" if label == "Chunk" else label),
            chunk_label=quoted(self.chunk_label),
        )

    def write(self, files: Iterable[File], pruned_folders: Iterable[Folder]) -> None:
        self._target.index("Document", [KEY], unique=True)
        self._target.keep_from_search(_BOOKKEEPING)
        pruned = [self._prefix + self._settled(folder).name for folder in pruned_folders]
        with closing(Ledger()) as present:
            for batch in batched(self._read(files, present)):
                self._find([document for _, document in batch])
                write_apart([each for each in batch if self._changed(each[1])], self._write, self._report)
            for prefix in pruned:
                for ids in self._target.absent("Document", prefix, present):
                    [(documents, chunks)] = self._target.connection.run(_REMOVE, ids=ids)
                    self._report.count("Documents", "removed", documents)
                    self._report.count("Chunks", "removed", chunks)

    def _settle(self, folder: Folder) -> Folder:
        stored = self._target.in_use("Document", [self._prefix + name for name in folder.longer_names])
        return folder._replace(name=stored[0].removeprefix(self._prefix)) if stored else folder

    def _read(self, files: Iterable[File], present: Ledger) -> Iterator[tuple[Place, Document]]:
        for file in files:
            file = replace(file, folder=self._settled(file.folder))
            key = self._prefix + file.name
            with self._report.about(file.at):
                # Before it is read: a file that has become unreadable is not one to prune.
                if earlier := present.add(key, str(file.at())):
                    raise BadInput(f"{earlier} is also named {file.name}. Tell them apart with --root.")
                properties, chunks = self._reader.read(file)
                if not chunks:
                    self._report.note(file.at(), "it has no text.")
                properties["_origin"] = sha256(file.possible_names[0].encode()).hexdigest()[:16]
                aliases = [self._prefix + name for name in file.possible_names]
                yield file.at(), {"key": key, "aliases": aliases, "properties": properties, "chunks": chunks}
            self._report.advance(file.size)

    def _find(self, documents: list[Document]) -> None:
        """Notes what is stored of them, under their own keys or under ones that those then replace."""
        self._stored = self._stored_under([document["key"] for document in documents])
        new = [
            {"key": each["key"], "aliases": each["aliases"], "origin": each["properties"]["_origin"]}
            for each in documents
            if each["key"] not in self._stored
        ]
        if renamed := new and self._target.connection.run(_RENAME, files=new):
            self._stored |= self._stored_under([key for (key,) in renamed])

    def _stored_under(self, keys: list[str]) -> dict[str, _Stored]:
        return {key: _Stored(*rest) for key, *rest in self._target.connection.run(_STORED, keys=keys)}

    def _changed(self, document: Document) -> bool:
        stored, properties = self._stored.get(document["key"]), document["properties"]
        if stored is None:
            return True
        if (stored.digest, stored.chunks) == (properties["_digest"], len(document["chunks"])):
            self._report.count("Documents", "unchanged")
            self._report.count("Chunks", "unchanged", stored.chunks)
            return False
        if stored.origin not in (None, properties["_origin"]):
            self._report.note(
                Place(properties["document_id"].partition("/")[0]),
                "this replaces documents that came from another folder of that name. See --root.",
            )
        return True

    def _write(self, documents: list[Document]) -> None:
        self._target.connection.run(self._write_query, documents=documents)
        for document in documents:
            stored = self._stored.get(document["key"])
            self._report.count("Documents", "updated" if stored else "created")
            self._report.count("Chunks", "created", len(document["chunks"]))
            self._report.count("Chunks", "removed", stored.chunks if stored else 0)
