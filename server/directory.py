"""The data directory.

format          its format version
lock            held by the one server that uses it, and by its workers
databases/ID/   a database's `store`, and the `search` indexes derived from it
roster/         an empty file for each database that has a folder, so that its loss is noticed
cursors/        open streams, and the keys that sign their qids
cluster.json    its place in a cluster's log, if it is a member's
tls/            a self-signed certificate, if one is used
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import monotonic, sleep

from ..storage.environment import replace_file
from .settings import StartupError

FORMAT = 2
CLUSTER_FILE = "cluster.json"

_ORPHAN_SECONDS = 5  # The workers of a server that was killed outlive it by far less.


def check_format(path: Path) -> int | None:
    """Gives the format, if it has one. Only reads, so that a directory which is refused is left as it was."""
    marker = path / "format"
    if marker.exists():
        version = marker.read_text(errors="replace").strip()
        if version not in map(str, range(1, FORMAT + 1)):
            raise StartupError(
                f"The data directory {path} has format {version[:20]!r}, and this release reads "
                f"format {FORMAT}. It was left untouched: use the release that wrote it, or a newer one."
            )
        return int(version)
    if (path / "databases").exists():
        raise StartupError(f"{path} has a `databases` folder but no `format` file: it is not ours.")
    return None


class DataDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.databases = path / "databases"
        self.cursors = path / "cursors"

    @contextmanager
    def claim(self, *, clustered: bool = False) -> Iterator[int]:
        """Make it if it is missing, and lock it. Gives the descriptor that holds the lock."""
        path = self.path
        with ExitStack() as opened:
            try:
                check_format(path)
                if not clustered and (path / CLUSTER_FILE).exists():  # One write would fork the history.
                    raise StartupError(
                        f"{path} belongs to a cluster, and opens only with --cluster. "
                        "To serve its data alone, back it up and restore that."
                    )
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not any(path.iterdir()):  # One that holds other things is not ours to close to others.
                    path.chmod(0o700)
                lock = os.open(path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
                opened.callback(os.close, lock)
                self._acquire(lock)
                self._write_format()
                self.databases.mkdir(mode=0o700, exist_ok=True)
                self._require_system()
            except OSError as error:
                raise StartupError(f"Cannot use the data directory {path}: {error.strerror}.") from error
            yield lock

    def _acquire(self, lock: int) -> None:
        patience = monotonic() + _ORPHAN_SECONDS
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                import psutil  # Slow to import.

                holder = os.pread(lock, 20, 0).decode(errors="replace")
                if not holder.isdecimal() or psutil.pid_exists(int(holder)) or monotonic() > patience:
                    raise StartupError(
                        f"The data directory {self.path} is locked by another Pagebolt (process {holder})."
                    ) from None
                sleep(0.02)
        os.ftruncate(lock, 0)
        os.write(lock, str(os.getpid()).encode())

    def _require_system(self) -> None:
        """A new `system` would have a new admin, and know none of the databases."""
        if any(self.databases.iterdir()) and not (self.databases / "system").exists():
            raise StartupError(
                f"Cannot open the data in {self.path}: `system` is missing. Restore it from a backup."
            )

    def _write_format(self) -> None:
        """This shuts earlier releases out, so each store can be upgraded when it is next opened."""
        if check_format(self.path) != FORMAT:
            replace_file(self.path / "format", b"%d\n" % FORMAT)
