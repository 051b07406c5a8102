"""The cursors of the whole cluster. Streams, windows, discards and signing keys all go through the log.

Every server keeps them all in its own cursor file, so a PULL reads nothing else, and quotas count the same
streams everywhere. The first window in the log wins. A START waits for JetStream but not for the other
servers: one that lacks a stream, its revision or its key reads the log to its end before it says that a qid
is gone or invalid.

Taking a run of entries a second time leaves the file as the first time did, so it need not record its
position.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from shutil import copyfile
from time import time
from typing import TYPE_CHECKING, Any

import msgpack

from ...continuation import Limits, Observer, Registry
from ...continuation import qid as qids
from ...continuation.errors import CapacityExceeded, InvalidQid, QuotaExceeded, StreamGone
from ...continuation.stream import Stream
from ...storage.records import pack
from ...values.control import Control
from .errors import Unavailable
from .journal import current_control
from .log import Entry
from .members import Receipt
from .stream import DUPLICATE_WINDOW

if TYPE_CHECKING:
    from .cluster import Cluster

CURSORS = "cursors"


class SharedRegistry(Registry):
    def __init__(
        self, cluster: "Cluster", directory: Path, limits: Limits, observer: Observer | None
    ) -> None:
        super().__init__(directory, limits, observer)
        self._cluster = cluster
        self._directory = directory
        self._takers: dict[str, Callable[..., Any]] = {
            "stream": self._take_stream,
            "window": self._take_window,
            "discard": self._take_discard,
            "key": self._take_key,
        }

    # Reading

    def verify(self, qid: str, binding: bytes) -> qids.Position:
        with suppress(InvalidQid):
            if self.signer.is_newer(qids.parse(qid)[0]):
                self._catch_up()
        return super().verify(qid, binding)

    def stream(self, id: bytes, database: str) -> Stream:
        try:
            stream = super().stream(id, database)
        except StreamGone:
            if _expired(id):
                raise
            self._catch_up()
            stream = super().stream(id, database)
        # Its START may have seen a commit that is still on its way here.
        if (store := self._cluster.replicas[database]).revision < stream.revision:
            store.catch_up(current_control())
        return stream

    def _catch_up(self) -> None:
        current_control().blocking()
        self._cluster.link.run(self._cluster.log.catch_up())

    # Writing

    def prepare_to_write(self, control: Control) -> None:
        control.blocking()

    def _keep_stream(
        self, id: bytes, accounts: list[bytes], binding: bytes, stream: bytes, window: bytes
    ) -> None:
        self._check_quotas(accounts, 1, len(stream) + len(window))
        refusal = self._append("stream", self._cluster.log.time, id, accounts, binding, stream, window)
        if refusal is not None:  # Other servers took the last places meanwhile.
            self._append("discard", id)
            raise refusal

    def _keep_window(self, id: bytes, start: int, window: bytes) -> None:
        self._check_quotas(self._file.accounts(id), 0, len(window))
        self._append("window", id, start, window)

    def _release(self, id: bytes) -> None:
        self._cluster.members.await_everywhere(self._append("discard", id))

    def rotate_key(self) -> None:
        self._cluster.members.await_everywhere(self._append("key", *self.signer.successor()))

    def _append(self, *operation: Any) -> Any:
        current_control().blocking()
        return self._cluster.link.run(self._cluster.log.append(CURSORS, pack(operation))).outcome

    def _check_quotas(self, accounts: list[bytes], more_streams: int, more_bytes: int) -> None:
        for place, account in enumerate(accounts):
            streams, size = self._file.usage(account)
            self._admit(place, streams + more_streams, size + more_bytes)

    # Following, on the link's thread. The file is never synced, so this is quick.

    def take(self, entry: Entry) -> None:
        name, *arguments = msgpack.unpackb(entry.body)
        entry.outcome = self._takers[name](entry, *arguments)

    def _take_stream(
        self, entry: Entry, sent: float, id: bytes, accounts: list[bytes], *packed: bytes
    ) -> Exception | None:
        """Every server keeps it. Its writer judges the quotas, which here count all that came before it."""
        if entry.time - sent > DUPLICATE_WINDOW / 2:  # It might be a second copy, of one since discarded.
            return Unavailable("its messages are slow to arrive")
        own = entry.writer == self._cluster.number
        if (own or not _expired(id)) and self._file.binding(id) is None:
            self._file.add_stream(id, accounts, *packed, admit=None)
        try:
            if own:
                self._check_quotas(accounts, 0, 0)
        except (QuotaExceeded, CapacityExceeded) as refusal:
            return refusal
        return None

    def _take_window(self, _: Entry, id: bytes, start: int, window: bytes) -> None:
        with suppress(StreamGone):
            self._file.add_window(id, start, window, None)

    def _take_discard(self, entry: Entry, id: bytes) -> Receipt:
        self._file.remove([id])
        return self._confirmed(entry)

    def _take_key(self, entry: Entry, key_id: int, secret: bytes, made: float) -> Receipt:
        self.signer.adopt(key_id, secret, made)
        return self._confirmed(entry)

    def _confirmed(self, entry: Entry) -> Receipt:
        self._cluster.members.confirm(entry.writer, CURSORS, entry.position)
        return self._cluster.members.receipt(CURSORS, entry)

    def copy(self, directory: Path) -> None:
        directory.mkdir(parents=True)
        self._file.copy(directory)
        copyfile(self._directory / qids.KEYS_FILE, directory / qids.KEYS_FILE)


def _expired(id: bytes) -> bool:
    return qids.expiry(id) <= time() * 1000
