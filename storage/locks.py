"""Locks between the processes that share a data directory.

They are on folders that exist anyway, so they need no room on the disk, and the system frees those of a
process that dies. Two locks on one folder exclude each other within a process too.
"""

import fcntl
import os
from pathlib import Path
from typing import Self


class FolderLock:
    def __init__(self, folder: Path) -> None:
        self._descriptor = os.open(folder, os.O_RDONLY)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def share(self) -> Self:
        fcntl.flock(self._descriptor, fcntl.LOCK_SH)
        return self

    def own(self) -> Self:
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)
        return self

    def try_to_own(self) -> bool:
        """If this fails, a share that was held may be lost."""
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def release(self) -> None:
        fcntl.flock(self._descriptor, fcntl.LOCK_UN)

    def close(self) -> None:
        os.close(self._descriptor)
