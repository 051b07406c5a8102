"""The states of a Bolt connection, and every legal transition between them.

A request that the table does not allow is a protocol violation. Any failure leads to FAILED, or before
login to CLOSED. RESET also acts on arrival: the requests queued ahead of it are ignored.
"""

from enum import Enum, IntEnum, auto

from .handshake import VERSIONS, Version


class Request(IntEnum):
    HELLO = 0x01
    GOODBYE = 0x02
    RESET = 0x0F
    RUN = 0x10
    BEGIN = 0x11
    COMMIT = 0x12
    ROLLBACK = 0x13
    DISCARD = 0x2F
    PULL = 0x3F
    TELEMETRY = 0x54
    ROUTE = 0x66
    LOGON = 0x6A
    LOGOFF = 0x6B


class State(Enum):
    CONNECTED = auto()
    AUTHENTICATION = auto()
    READY = auto()
    STREAMING = auto()  # The result of an auto-commit statement is open.
    TRANSACTION = auto()  # An explicit one, with any number of open results.
    FAILED = auto()
    CLOSED = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python, and this is looked up for each message.


Transitions = dict[State, dict[Request, State]]

_INTRODUCED: dict[Request, Version] = {
    Request.LOGON: (5, 1),
    Request.LOGOFF: (5, 1),
    Request.TELEMETRY: (5, 4),
}


def _transitions(version: Version) -> Transitions:
    table: Transitions = {
        State.CONNECTED: {
            Request.HELLO: State.AUTHENTICATION if version >= _INTRODUCED[Request.LOGON] else State.READY,
        },
        State.AUTHENTICATION: {
            Request.LOGON: State.READY,
        },
        State.READY: {
            Request.RUN: State.STREAMING,
            Request.BEGIN: State.TRANSACTION,
            Request.ROUTE: State.READY,
            Request.TELEMETRY: State.READY,
            Request.RESET: State.READY,
            Request.LOGOFF: State.AUTHENTICATION,
        },
        State.STREAMING: {
            Request.PULL: State.READY,  # Unless rows remain.
            Request.DISCARD: State.READY,  # Likewise.
            Request.RESET: State.READY,
        },
        State.TRANSACTION: {
            Request.RUN: State.TRANSACTION,
            Request.PULL: State.TRANSACTION,
            Request.DISCARD: State.TRANSACTION,
            Request.COMMIT: State.READY,
            Request.ROLLBACK: State.READY,
            Request.RESET: State.READY,
        },
        State.FAILED: {
            Request.RESET: State.READY,  # Other requests are ignored.
        },
    }
    return {
        state: {
            request: after for request, after in moves.items() if version >= _INTRODUCED.get(request, (0, 0))
        }
        | {Request.GOODBYE: State.CLOSED}
        for state, moves in table.items()
    }


TRANSITIONS = {version: _transitions(version) for version in VERSIONS}
