"""The last guard on memory: it goes by what the process really holds, whatever the estimates say.

Threads share one heap, so nobody's use can be read off. But the heap grows by page faults, and Linux counts
those for each thread. So each rise is shared out among the running requests by the faults that they caused.
The faults that no count explains go in equal parts to the requests that have no count: those that have only
just begun, and on other systems all. While the process grows beyond its limit, the request with most to its
name is stopped.
"""

import gc
import logging
import resource
import threading
from contextlib import suppress
from pathlib import Path

from ...values.control import Control
from ...values.errors import PageboltError
from ...values.running import RUNNING
from ..settings import MEBIBYTE

log = logging.getLogger(__name__)

INTERVAL = 0.05
_TRIFLE = 256 << 10  # Stopping a request that has taken no more would not help.


class OutOfMemory(PageboltError):
    code = "Neo.TransientError.General.MemoryPoolOutOfMemoryError"


class MemoryWatch:
    def __init__(self, limit: int, workers: int) -> None:
        """A `limit` of 0 is three quarters of what the machine has, or of what `ulimit -d` allows.

        Each of the workers gets an equal share of it.
        """
        import psutil  # Slow to import, so this is made on the watching thread.

        self._process = psutil.Process()
        allowed = resource.getrlimit(resource.RLIMIT_DATA)[0] % 2**63
        self._limit = limit // workers or min(psutil.virtual_memory().total // workers, allowed) * 3 // 4
        self._holder = "The server holds more than the" if workers == 1 else "A worker holds more than its"
        # The allocator keeps some of what is freed. So past the limit, it is further growth that counts.
        self._slack = self._limit // 16
        self._used = self._tolerated = self._measure()
        self._rises: dict[Control, float] = {}
        self._all_faults = _faults_of_process()
        self._faults: dict[tuple[int, Control], int] = {}  # Of each request's thread, at the last look.
        self._last_stopped: Control | None = None

    def look(self) -> None:
        before, used = self._used, self._measure()
        self._used = used
        self._rises = {
            control: max(0, self._rises.get(control, 0) + share * (used - before))
            for control, share in self._shares().items()
        }
        self._tolerated = max(self._limit, min(self._tolerated, used + self._slack))
        if self._last_stopped is not None and self._last_stopped not in self._rises:
            self._reclaim(self._last_stopped)
        if self._used > self._tolerated and max(self._rises.values(), default=0) > _TRIFLE:
            self._tolerated = self._used + self._slack
            self._stop(max(self._rises, key=self._rises.__getitem__))

    def _shares(self) -> dict[Control, float]:
        """Each running request's part of the page faults since the last look."""
        running, earlier, all_earlier = RUNNING.copy(), self._faults, self._all_faults
        # Most requests are over before a second look, and are not worth a count.
        self._faults = {
            (thread, control): faults
            for thread, control in running.items()
            if control in self._rises and (faults := _faults_of_thread(thread)) is not None
        }
        self._all_faults = _faults_of_process()
        counted = {key[1]: faults - earlier[key] for key, faults in self._faults.items() if key in earlier}
        total = max(1, self._all_faults - all_earlier, sum(counted.values()))
        each_other = (total - sum(counted.values())) / max(1, len(running) - len(counted))
        return {control: counted.get(control, each_other) / total for control in running.values()}

    def _stop(self, control: Control) -> None:
        if control.stopped is None:
            message = f"{self._holder} {self._limit // MEBIBYTE:,} MiB of --max-memory"
            log.warning("%s, and is stopping a request.", message)
            control.stop(OutOfMemory(f"{message}, and has stopped this request."))
        self._last_stopped = control

    def _reclaim(self, ended: Control) -> None:
        """What a stopped request built hangs on its error, in cycles, and full collections are rare."""
        assert ended.stopped is not None
        ended.stopped.__traceback__ = self._last_stopped = None
        gc.collect()
        self._used = self._measure()

    def _measure(self) -> int:
        """Less the mapped files, which the system can drop at will. Only Linux tells those apart."""
        memory = self._process.memory_info()
        return memory.rss - getattr(memory, "shared", 0)


def _faults_of_process() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def _faults_of_thread(ident: int) -> int | None:
    with suppress(OSError, StopIteration):  # It has ended, or this is not Linux.
        thread = next(each for each in threading.enumerate() if each.ident == ident)
        status = Path(f"/proc/self/task/{thread.native_id}/stat").read_bytes()
        return int(status.rpartition(b")")[2].split()[7])
