"""A stream and its windows, and the bytes that they are kept as."""

from dataclasses import dataclass, replace
from typing import Any

import msgpack
import numpy as np
from propcache.api import cached_property

from ..search import Preparation, Window
from ..search.members import Members, select
from ..storage.records import pack, unpack
from .request import Request


@dataclass
class Stream:
    """All that is needed, besides the database, to compute any window and show any page."""

    database: str  # Its permanent id.
    revision: int
    roles: list[str]  # Of the scope at START.
    options: dict[str, Any]
    parameters: dict[str, Any]  # What `where` reads.
    index_ids: list[int]  # Of the declared indexes that it searches.
    search_method: str | None
    fallback_reason: str | None
    preparation: Preparation

    @cached_property
    def request(self) -> Request:
        return Request(**self.options)

    def pack(self) -> bytes:
        prepared = self.preparation
        vectors, nominated = prepared.vectors, prepared.nominated
        # A vector that the request brought is kept once, among its options.
        embedded = None if vectors is None or "embedding" in self.options else [v.tobytes() for v in vectors]
        return pack(
            [
                *(self.database, self.revision, self.roles, self.options, self.parameters, self.index_ids),
                *(
                    self.search_method,
                    self.fallback_reason,
                    vectors is not None,
                    embedded,
                    prepared.best_similarity,
                ),
                *(prepared.reranked_count, list(prepared.reranked.items())),
                None if nominated is None else nominated.tobytes(),
            ]
        )

    @staticmethod
    def unpack(data: bytes) -> "Stream":
        *fields, has_vectors, embedded, best_similarity, reranked_count, reranked, nominated = unpack(data)
        stream = Stream(*fields, Preparation(None, best_similarity, reranked_count, dict(reranked)))  # type: ignore[call-arg]
        if has_vectors:
            vectors = embedded or [stream.options["embedding"]]
            stream.preparation.vectors = np.array([np.frombuffer(vector, np.float32) for vector in vectors])
        if nominated is not None:
            stream.preparation.nominated = np.frombuffer(nominated, np.int64)
        return stream


def pack_window(window: Window) -> bytes:
    """A short header, then arrays of eight-byte numbers that a page can be sliced from in place."""
    columns = {name: column.dtype.char for name, column in window.members.items()}
    arrays = [*window.members.values(), *([] if window.groups is None else [window.groups])]
    header = pack(
        [
            *(window.start, window.end, columns, len(window.members["id"]), window.groups is not None),
            *(window.total, window.eligible_count, window.ranked_count, window.ranked_end, window.ending),
        ]
    )
    return b"".join([bytes([len(header)]), header, *(array.tobytes() for array in arrays)])


def unpack_window(data: Any) -> Window:
    """Its arrays point into `data`."""
    offset = 1 + data[0]
    start, end, columns, count, grouped, *counts = msgpack.unpackb(data[1:offset])
    members = {}
    for name, dtype in columns.items():
        members[name] = np.frombuffer(data, dtype, count, offset)
        offset += 8 * count
    return Window(
        start, end, members, np.frombuffer(data, np.int64, -1, offset) if grouped else None, *counts
    )


@dataclass(slots=True)
class Slice:
    """Some slots of a window."""

    start: int
    end: int
    members: Members
    groups: np.ndarray | None  # As in a window.
    window: Window  # For its counts only.

    @staticmethod
    def of(window: Window) -> "Slice":
        return Slice(window.start, window.end, window.members, window.groups, window)

    def cut(self, start: int, end: int) -> "Slice":
        end = min(end, self.end)
        low, high, groups = start - self.start, end - self.start, None
        if self.groups is not None:
            edges = self.groups[low : high + 1]
            low, high, groups = edges[0], edges[-1], edges - edges[0]
        return Slice(start, end, select(self.members, slice(low, high)), groups, self.window)

    def copy(self) -> "Slice":
        """One that refers to no file, and keeps no larger array alive."""
        members = {name: column.copy() for name, column in self.members.items()}
        counts = replace(self.window, members={}, groups=None)
        return Slice(self.start, self.end, members, self.groups, counts)
