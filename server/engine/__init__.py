"""Runs statements, for every protocol.

An `Engine` logs a client in to a `Session`, which begins a `Transaction`. That checks each `Statement` and
runs it in a `Workspace`, which hides write conflicts, and hands back a `Result`. All of it is synchronous,
and follows the protocols of `bolt.backend`; `Engine.call` and `Engine.query` bring it to asyncio.

`databases` opens them and `maintenance` tends them. `listings`, `activity` and `procedures` describe the
server. `peers` is the seam to its other processes, on which `everywhere` and `shared_turns` are built.
"""

from .engine import Answer, Engine
from .session import Session
from .transaction import Transaction

__all__ = ["Answer", "Engine", "Session", "Transaction"]
