"""The last guard on memory: it goes by what the process really holds, whatever the estimates say.

Threads share one heap, so nobody's use can be read off. Instead, each rise is put down to every request that
is running at the time. While the process grows beyond its limit, the request with most to its name is
stopped. That is the one at fault, unless another has been running for just as long.
"""

import gc
import logging
import resource

from ...values.control import Control
from ...values.errors import PageboltError
from ...values.running import RUNNING
from ..settings import MEBIBYTE

log = logging.getLogger(__name__)

INTERVAL = 0.05


class OutOfMemory(PageboltError):
    code = "Neo.TransientError.General.MemoryPoolOutOfMemoryError"


class MemoryWatch:
    def __init__(self, limit: int) -> None:
        """A `limit` of 0 is three quarters of what the machine has, or of what `ulimit -d` allows."""
        import psutil  # Slow to import, so this is made on the watching thread.

        self._process = psutil.Process()
        allowed = resource.getrlimit(resource.RLIMIT_DATA)[0] % 2**63
        self._limit = limit or min(psutil.virtual_memory().total, allowed) * 3 // 4
        # The allocator keeps some of what is freed. So past the limit, it is further growth that counts.
        self._slack = self._limit // 16
        self._used = self._tolerated = self._measure()
        self._rises: dict[Control, int] = {}
        self._last_stopped: Control | None = None

    def look(self) -> None:
        before, used = self._used, self._measure()
        self._used = used
        self._rises = {
            control: max(0, self._rises.get(control, 0) + used - before) for control in list(RUNNING.values())
        }
        self._tolerated = max(self._limit, min(self._tolerated, used + self._slack))
        if self._last_stopped is not None and self._last_stopped not in self._rises:
            self._reclaim(self._last_stopped)
        if self._used > self._tolerated and any(self._rises.values()):
            self._tolerated = self._used + self._slack
            self._stop(max(self._rises, key=self._rises.__getitem__))

    def _stop(self, control: Control) -> None:
        if control.stopped is None:
            message = f"The server holds more than the {self._limit // MEBIBYTE:,} MiB of --max-memory"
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
