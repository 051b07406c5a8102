"""What a server does on its own, once in each lease: it notes its place, and the keeper trims.

Let T be --cluster-log-size, or the size of the last snapshot if that is more. Once the log has T bytes, the
keeper takes a snapshot. Once it has 2T, the keeper trims it up to that snapshot's mark, unless a live server
still needs that part. So an absent server finds about T bytes of log or more, and snapshots cost no more than
the log does.
"""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING

from ...values.control import Control
from ...values.errors import DatabaseNotFound, PageboltError, Terminated
from ..accounts.records import SYSTEM
from ..directory import DataDirectory
from ..engine.databases import Databases
from .cursors import SharedRegistry
from .snapshots import DRAFT, Manifest, Snapshots

if TYPE_CHECKING:
    from .cluster import Cluster

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 120  # Seconds, after failures.


class Upkeep:
    def __init__(
        self,
        cluster: "Cluster",
        snapshots: Snapshots,
        directory: DataDirectory,
        databases: Databases,
        registry: SharedRegistry,
        log_bytes: int,
    ) -> None:
        self._cluster = cluster
        self._snapshots = snapshots
        self._directory = directory
        self._databases = databases
        self._registry = registry
        self._log_bytes = log_bytes
        self._draft = directory.path / DRAFT
        self._control = Control()
        self._stopping = Event()
        self._threads = [
            Thread(target=self._repeat, args=[chore], name=chore.__name__, daemon=True)
            for chore in (cluster.save_place, self._tend_log)
        ]
        shutil.rmtree(self._draft, ignore_errors=True)
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._control.stop(Terminated("The server is stopping."))
        for thread in self._threads:
            thread.join()

    def _repeat(self, chore: Callable[[], None]) -> None:
        pause = lease = self._cluster.members.lease
        while not self._stopping.wait(pause):
            pause = min(2 * pause, _LONGEST_PAUSE)
            try:
                chore()
                pause = lease
            except (PageboltError, OSError) as error:
                if not self._stopping.is_set():
                    log.warning("The cluster's upkeep failed, and will be tried again: %s", error)
            except Exception:
                log.exception("The cluster's upkeep failed, and will be tried again.")

    def _tend_log(self) -> None:
        """Trimming needs no lease: no server has one if JetStream is full."""
        cluster, run = self._cluster, self._cluster.link.run
        if cluster.members.keeper != cluster.number:
            return
        latest, state = self._snapshots.latest(), run(cluster.log.stream.state())
        if latest is None or state is None:
            return
        enough = max(self._log_bytes, sum(file.size for file in latest.files))
        being_written, abandoned = run(cluster.log.unfinished())
        if state.first_seq <= latest.mark:
            if state.bytes >= 2 * enough and min(cluster.members.floor, cluster.log.position) >= latest.mark:
                run(cluster.log.stream.trim(latest.mark))
                log.info("Trimmed the cluster's log up to %d.", latest.mark)
        elif cluster.serving and state.bytes >= enough and being_written < enough // 4:  # A mark cuts those.
            self._snapshots.replace(latest, self._take_snapshot)
            return
        if abandoned and not being_written:
            run(cluster.log.mark())  # So that every server lets go of the pieces.

    def _take_snapshot(self, series: str, start: int) -> Manifest:
        cluster = self._cluster
        mark = cluster.link.run(cluster.log.mark())
        members = cluster.members.live()
        cluster.await_applied(mark, self._control)
        try:
            files = self._snapshots.upload(self._draft, self._copies(), series, self._control)
        finally:
            shutil.rmtree(self._draft, ignore_errors=True)
        log.info("Took a snapshot of the cluster at %d.", mark)
        return Manifest(cluster.id, mark, members, files, start)

    def _copies(self) -> Iterator[Path]:
        """`system` is copied last, so that it does not list a database that was dropped before its turn."""
        for id in sorted((each.id for each in self._databases.all_open()), key=SYSTEM.__eq__):
            folder = self._draft / "databases" / id / "store"
            with suppress(DatabaseNotFound):
                with self._databases.borrowed(id, Control()) as database:
                    database.store.copy(folder)
                yield folder / "data.mdb"
                shutil.rmtree(folder)  # The disk need have room for only one copy.
        self._registry.copy(self._draft / "cursors")
        yield from list((self._draft / "cursors").iterdir())
