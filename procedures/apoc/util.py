"""`apoc.util.*`"""

from time import monotonic, sleep

from ...cypher.context import Context
from ..declaration import Declarations, require

PROCEDURES = procedure = Declarations()

_CHECK_INTERVAL = 0.01


@procedure("apoc.util.sleep(duration :: INTEGER)")
def pause(context: Context, duration: int) -> None:
    """Waits for this many milliseconds, unless the transaction is stopped first."""
    require(duration=duration)
    context.control.blocking()
    end = monotonic() + duration / 1000
    while (left := end - monotonic()) > 0:
        sleep(min(left, _CHECK_INTERVAL))
        context.control.check()
