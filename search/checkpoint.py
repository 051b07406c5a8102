"""An index's state on disk: a folder of arrays, and a manifest with their checksums.

A checkpoint only saves time. One that is missing, damaged, or of another format or database is ignored, and
one that is merely old is caught up. So nothing here needs syncing.

Processes share checkpoints. One at a time may `save` or `remove`, and that waits for those that `hold` them.
"""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

import msgpack
import numpy as np

from ..storage.locks import FolderLock

log = logging.getLogger(__name__)

FORMAT = 3  # Raise this when an index, or an analyzer's output, changes.

Writer = Callable[[Path], None]  # Saves something that has a file format of its own.


def save(directory: Path, identity: bytes, state: dict[str, Any]) -> dict[str, Any]:
    """Write `state`, and return it as `load` would."""
    draft = directory.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700, parents=True)
    plain, files = {}, {}
    try:
        for name, value in state.items():
            path = draft / str(len(files))
            if callable(value):
                value(path)
                layout = None
            elif isinstance(value, np.ndarray | Blocks):
                blocks = value if isinstance(value, Blocks) else [value]
                with path.open("wb") as file:
                    file.writelines(np.ascontiguousarray(block).data for block in blocks if len(block))
                layout = blocks[0].dtype.str, (sum(map(len, blocks)), *blocks[0].shape[1:])
            else:
                plain[name] = value
                continue
            path.chmod(0o600)
            files[name] = path.name, _checksum(path), layout
        manifest = msgpack.Packer().pack([FORMAT, identity, plain, files])
        (draft / "manifest").write_bytes(crc32(manifest).to_bytes(4) + manifest)
        with FolderLock(directory.parent).own():
            shutil.rmtree(directory, ignore_errors=True)
            draft.rename(directory)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return plain | _opened(directory, files)


def remove(directory: Path) -> None:
    """Whoever has its arrays mapped keeps them."""
    if directory.exists():
        with FolderLock(directory.parent).own():
            shutil.rmtree(directory, ignore_errors=True)


def hold(directory: Path) -> FolderLock:
    """Keeps a checkpoint from being replaced between the check of its files and their use."""
    return FolderLock(directory.parent).share()


def stamp(directory: Path) -> tuple[int, int] | None:
    """Differs for each checkpoint that is saved there."""
    try:
        status = (directory / "manifest").stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def load(directory: Path, identity: bytes) -> dict[str, Any] | None:
    """Arrays come back mapped, lists as tuples, and what a `Writer` wrote as its path."""
    match intact_manifest(directory):
        case (format, owner, plain, files) if (format, owner) == (FORMAT, identity):
            return plain | _opened(directory, files)
    return None


def reject(directory: Path, seen: tuple[int, int] | None) -> None:
    """Remove one that `load` had no use for, so that no other process tries, unless its stamp has changed."""
    with FolderLock(directory.parent).own():
        if directory.exists() and stamp(directory) == seen:
            log.warning("The search index in %s is damaged or out of date, and will be rebuilt.", directory)
            shutil.rmtree(directory, ignore_errors=True)


def intact_manifest(directory: Path) -> tuple[Any, ...] | None:
    """None unless it, and every file that it lists, is as it was written."""
    try:
        data = (directory / "manifest").read_bytes()
        if len(data) <= 4 or crc32(data[4:]).to_bytes(4) != data[:4]:
            return None
        manifest = msgpack.unpackb(data[4:], use_list=False)
        files = manifest[-1].values()
        return (
            manifest if all(_checksum(directory / name) == checksum for name, checksum, _ in files) else None
        )
    except OSError:
        return None


class Blocks(list[np.ndarray]):
    """One array, held in pieces."""


def _opened(directory: Path, files: dict[str, Any]) -> dict[str, Any]:
    def opened(path: Path, layout: Any) -> Any:
        if layout is None:
            return path
        dtype, shape = layout
        return np.asarray(np.memmap(path, dtype, "r", shape=shape)) if shape[0] else np.empty(shape, dtype)

    return {name: opened(directory / file, layout) for name, (file, _, layout) in files.items()}


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            checksum = crc32(block, checksum)
    return checksum
