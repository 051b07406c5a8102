"""What one client may ask of the listener."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Limits:
    login_seconds: float = 30  # From connecting to having logged in.
    login_message_bytes: int = 16 << 10  # One message, before login.
    message_bytes: int = 256 << 20
    message_values: int = 32_000_000  # Items of lists and maps: one byte on the wire can cost 70 in memory.
    packing_bytes: int = 2 << 30  # For a batch of rows. A byte counts once for each list or map around it.
    nesting: int = 128
    backlog_bytes: int = 1 << 20  # Past this much pipelined input, the socket is left unread for now.
    open_results: int = 10_000  # In one transaction.
