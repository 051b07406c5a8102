"""A server as a process of its own: the interpreter's settings, the log, signals and what is printed."""

import asyncio
import ctypes
import gc
import logging
import os
import resource
import signal
import sys
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import uvloop

from .settings import Settings

# A thread that wants the interpreter waits this long for a busy one to yield, and LMDB lets go of it at each
# call. So this, times the calls in a look-up, is what a long query elsewhere adds to that look-up.
_SWITCH_SECONDS = 0.0002
_M_ARENA_MAX = -8  # From glibc's malloc.h.


def run(settings: Settings) -> None:
    prepare(settings)
    uvloop.run(_serve(settings))


def prepare(settings: Settings) -> None:
    os.umask(0o077)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (min(most_files % 2**63, 4 * settings.max_connections + 1024), most_files)
    )
    # Searches already run on many threads. BLAS's own would spin beside them, and take the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # glibc spreads threads over eight heaps for each core, and each heap keeps the most that it ever held.
    # Threads that take turns at one interpreter gain nothing by that, and memory creeps up for hours.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 2)
    _start_logging(settings)
    gc.disable()  # Start-up makes little garbage, and all that it keeps is frozen below.


async def _serve(settings: Settings) -> None:
    stopping = on_signals()
    async with _serving(settings, stopping) as uris:
        favour_short_requests()
        lines = [f"  {name:<5} {uri}" for name, uri in uris.items()]
        if not settings.login_required:
            lines.append("Login is off: every program on this machine has full access.")
        print(*lines, f"Pagebolt is ready, with its data in {settings.data}", sep="\n", flush=True)
        await stopping.wait()


@asynccontextmanager
async def _serving(settings: Settings, stopping: asyncio.Event) -> AsyncIterator[dict[str, str]]:
    if settings.workers > 1:
        from .workers.supervisor import supervising

        async with supervising(settings) as uris:
            yield uris
    else:
        from .service import Service

        stop = partial(asyncio.get_running_loop().call_soon_threadsafe, stopping.set)
        async with Service(settings, show_password=show_password, stop=stop) as service:
            yield service.uris


def on_signals() -> asyncio.Event:
    """Set when the process is asked to stop."""
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    return stopping


def favour_short_requests() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    # A collection stops every thread. Keep the young ones to a few milliseconds and make full ones rare.
    gc.freeze()
    gc.set_threshold(10_000, 5, 100)
    gc.enable()


def show_password(password: str) -> None:
    print(f"The first account is neo4j, with the password {password}", flush=True)
    print("It will not be shown again. To choose your own, set NEO4J_AUTH at the first start.", flush=True)


class _Discreet(logging.Formatter):
    """Shows where a fault happened but not its message, which may quote a query, a document or a password."""

    def formatException(self, ei: Any) -> str:
        kind, _, stack = ei
        return "".join(["Traceback (--log-level debug adds the message):\n", *traceback.format_tb(stack)]) + (
            kind.__name__
        )


def _start_logging(settings: Settings) -> None:
    formatter = logging.Formatter if settings.log_level == "debug" else _Discreet
    handler = logging.StreamHandler()
    handler.setFormatter(formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("pagebolt").setLevel(settings.log_level.upper())
