"""Opening an LMDB file so that neither a full disk nor a truncated file kills the process.

LMDB maps its files, and touching a page that the file lacks, or that the disk has no room for, is a SIGBUS.
"""

import os
from pathlib import Path
from typing import Any

import lmdb

_READERS = 4096  # For the threads of all workers, each of which may be reading a few snapshots.
_LOCK_SIZE = 64 * _READERS + 4096  # A cache line for each reader, and a header.


def open_environment(path: Path, map_size: int, *, subdir: bool, **options: Any) -> Any:
    lock = path / "lock.mdb" if subdir else path.with_name(f"{path.name}-lock")
    # LMDB would leave the lock file sparse. Appending is safe even if another process has it mapped.
    if (lacking := _LOCK_SIZE - size_of(lock)) > 0:
        with open(lock, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as reserved:
            reserved.write(bytes(lacking))
    env = lmdb.open(str(path), map_size, subdir=subdir, max_readers=_READERS, mode=0o600, **options)
    env.reader_check()  # Slots of a killed process would keep old pages from being reused.
    return env


def size_of(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def is_short(env: Any, file: Path) -> bool:
    """Whether the file ends before its last page."""
    return _used_size(env) > size_of(file)  # In this order, as another process may be adding pages.


def pad(env: Any, file: Path) -> None:
    """For after deleting: LMDB never writes pages that it took and freed at once, so the file looks cut."""
    if is_short(env, file):
        with env.begin(write=True):
            os.truncate(file, max(_used_size(env), size_of(file)))


def _used_size(env: Any) -> int:
    return (env.info()["last_pgno"] + 1) * env.stat()["psize"]


def sync(path: Path) -> None:
    """A file, or the names in a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_file(path: Path, data: bytes) -> None:
    """Durably, and so that a crash leaves the old contents or the new."""
    draft = path.with_suffix(".new")
    draft.touch(0o600)
    draft.write_bytes(data)
    sync(draft)
    draft.replace(path)
    sync(path.parent)
