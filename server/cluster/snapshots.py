"""Snapshots: the files of a data directory, in a stream of their own, and a manifest that lists them.

Each file holds at least all that the log has up to the manifest's mark. It may hold more, as taking an entry
again changes nothing. The manifest is written last, on the condition that no other has been since its writer
began. So the first founds the cluster, and a slow writer cannot replace a newer one.
"""

import hashlib
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from time import monotonic, sleep

import msgspec

from ...storage.environment import sync
from ...values.control import Control
from .errors import CannotFollow, Refused, Unavailable
from .link import Link
from .members import Heartbeat
from .stream import PATIENCE, Stream

PROTOCOL = 1  # Raise this when an entry, or a snapshot's file, changes its form or its meaning.
DRAFT = "snapshot.new"  # In the data directory: a snapshot on its way in or out.

_MANIFEST = "manifest"
_PATHS = re.compile(r"databases/[\w-]+/store/data\.mdb|cursors/\w+\.\w+")


class File(msgspec.Struct):
    path: str  # In the data directory.
    topic: str
    size: int
    sha256: str


class Manifest(msgspec.Struct):
    cluster: str  # Its permanent id.
    mark: int
    members: dict[int, Heartbeat]  # Those that may have held a lease at the mark.
    files: list[File]
    start: int = 0  # Its files lie after this position in the stream,
    position: int = 0  # and the manifest itself here.
    protocol: int = PROTOCOL


class _Versioned(msgspec.Struct):
    protocol: int


class Snapshots:
    """Not for the link's thread."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._stream = Stream(link, "snapshots")
        link.run(self._stream.create())

    def latest(self) -> Manifest | None:
        if (message := self._link.run(self._stream.last(_MANIFEST))) is None:
            return None
        data = message.data or b""
        if (protocol := msgspec.json.decode(data, type=_Versioned).protocol) != PROTOCOL:
            raise CannotFollow(f"The cluster speaks protocol {protocol}, and this release speaks {PROTOCOL}.")
        return msgspec.structs.replace(msgspec.json.decode(data, type=Manifest), position=message.seq)

    def upload(self, folder: Path, paths: Iterable[Path], series: str, control: Control) -> list[File]:
        """If it fails, it takes back what it has sent."""
        attempt = f"file.{series}.{token_hex(8)}"
        try:
            return [self._upload(folder, path, f"{attempt}.{n}", control) for n, path in enumerate(paths)]
        except BaseException:
            with suppress(Unavailable):
                self._link.run(self._stream.trim(None, f"{attempt}.>"))
            raise

    def _upload(self, folder: Path, path: Path, topic: str, control: Control) -> File:
        digest, size = hashlib.sha256(), 0
        with path.open("rb") as file:
            while piece := file.read(self._link.piece_size):
                control.check()
                self._link.run(self._stream.append(topic, size.to_bytes(8) + piece))
                digest.update(piece)
                size += len(piece)
        return File(path.relative_to(folder).as_posix(), topic, size, digest.hexdigest())

    def publish(self, manifest: Manifest, after: int) -> int | None:
        """Gives its position, unless the last manifest was not at `after`. Even then it may be this one."""
        try:
            return self._link.run(self._stream.append(_MANIFEST, msgspec.json.encode(manifest), after))
        except Refused:
            return None

    def replace(self, previous: Manifest, make: Callable[[str, int], Manifest]) -> None:
        """`make` is given the series for its files, and their `start`.

        Publishing the previous manifest again makes sure that no earlier attempt can still succeed, so that
        what those left can be deleted. Its own files stay, for whoever is loading them.
        """
        if start := self.publish(previous, previous.position):
            series = f"after-{previous.mark}"
            self._link.run(self._stream.trim(start, f"file.{series}.>"))
            if self.publish(make(series, start), start) and previous.start:
                self._link.run(self._stream.trim(previous.start))

    def download(self, manifest: Manifest, files: Iterable[File], folder: Path) -> None:
        for file in files:
            if not _PATHS.fullmatch(file.path):
                raise CannotFollow(f"The cluster's snapshot lists {file.path!r}, which is no file of ours.")
            path, digest = folder / file.path, hashlib.sha256()
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(0o600)
            with path.open("wb") as target:
                position = manifest.start
                while target.tell() < file.size:
                    position, data = self._next(file, position)
                    if int.from_bytes(data[:8]) == target.tell():  # Otherwise it was stored twice.
                        target.write(data[8:])
                        digest.update(data[8:])
            if digest.hexdigest() != file.sha256:
                raise CannotFollow(
                    f"The cluster's snapshot is damaged: {file.path} is not as it was written."
                )
            sync(path)

    def _next(self, file: File, after: int) -> tuple[int, bytes]:
        deadline = monotonic() + PATIENCE
        while (message := self._link.run(self._stream.next(file.topic, after))) is None:
            if monotonic() > deadline:
                raise Unavailable("the snapshot was replaced while it was being loaded")
            sleep(0.05)
        return message.seq or 0, message.data or b""
