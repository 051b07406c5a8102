"""The server's messages, framed, in the shape that each Bolt version expects."""

from collections.abc import Iterable, Sequence
from threading import get_ident
from time import monotonic
from typing import Any

from ..values.control import Control, NeedsThread
from ..values.errors import InvalidRequest, MemoryLimitExceeded, PageboltError
from ..values.limits import NestedTooDeeply, check_extent
from ..values.running import RUNNING
from .backend import Notification, Summary
from .framing import frame, frame_all
from .handshake import Version
from .limits import Limits
from .packer import Packed, Packer
from .primitives import Memo
from .requests import NotificationFilter
from .structures import Dialect

IGNORED = frame(b"\xb0\x7e")

_SUCCESS, _RECORD, _FAILURE = b"\xb1\x70", b"\xb1\x71", b"\xb1\x7f"
_CHECK_BYTES = 64 << 10  # How often packing looks at its control.
_READY_BYTES = 256 << 10  # The most that an idle connection holds of a reply that may never be asked for.
_NOTHING_READY = None, b""
_LARGE_BYTES = 16 << 20
_CONTAINER_BYTES = 64  # Added for each list and map, so that many tiny ones count as the work that they are.

_CONDITIONS = {  # By the class of a GQL status: its first two characters.
    "01": "warn",
    "03": "info",
    "08": "error: connection exception",
    "22": "error: data exception",
    "25": "error: invalid transaction state",
    "40": "error: transaction rollback",
    "42": "error: syntax error or access rule violation",
    "52": "error: procedure exception",
}
_CLASSIFICATIONS = {"ClientError": "CLIENT_ERROR", "TransientError": "TRANSIENT_ERROR"}

_pack_map = Packer(Dialect()).map  # For metadata, which holds only plain values.


def _outcome(status: str, description: str) -> Packed:
    return Packed(_pack_map({"gql_status": status, "status_description": description}))


COMPLETED = _outcome("00000", "note: successful completion")
OMITTED_RESULT = _outcome("00001", "note: successful completion - omitted result")
NO_DATA = _outcome("02000", "note: no data")


def _success(entries: Iterable[tuple[str, Any]]) -> bytes:
    return frame(_SUCCESS + _pack_map(dict(entries)))


_SUCCESSES = Memo(_success)


def success(metadata: dict[str, Any]) -> bytes:
    """Most are the same from one request to the next. Those that hold a list or map are not remembered."""
    try:
        return _SUCCESSES[tuple(metadata.items())]
    except TypeError:
        return _success(metadata.items())


class _Meter:
    """Lets the packing of one batch of rows be interrupted, be moved to a thread, or be refused."""

    __slots__ = ("_check_at", "_control", "_limit", "_rows", "_spent")

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def start(self, rows: Sequence[Any], control: Control) -> None:
        self._rows, self._control, self._spent, self._check_at = rows, control, 0, _CHECK_BYTES

    def finish(self) -> None:
        RUNNING.pop(get_ident(), None)
        self._rows = ()

    def count(self, data: bytes) -> bytes:
        self._spent += len(data) + _CONTAINER_BYTES
        if self._spent > self._check_at:
            self._check_at = self._spent + _CHECK_BYTES
            if self._spent > self._limit:
                raise MemoryLimitExceeded("The rows are too large to be sent. Return smaller values.")
            # Not `check`: a statement that has already committed must not time out.
            if self._control.stopped is not None:
                raise self._control.stopped
            if monotonic() > self._control.inline_until:
                raise NeedsThread
            if self._spent > _LARGE_BYTES and self._rows:
                check_extent(self._rows, self._limit // 8)  # Far sooner than the limit itself is reached.
                self._rows, RUNNING[get_ident()] = (), self._control  # The memory watch may stop it now.
        return data


class Replies:
    def __init__(self, version: Version, dialect: Dialect, limits: Limits) -> None:
        self._version = version
        self._meter = _Meter(limits.packing_bytes)
        self._packer = Packer(dialect, self._meter.count)

    def records(self, rows: Sequence[Sequence[Any]], control: Control) -> bytes:
        self._meter.start(rows, control)
        try:
            return frame_all(self._packer.rows(_RECORD, rows))
        except (RecursionError, NestedTooDeeply):
            raise InvalidRequest("The result nests lists and maps too deeply to be sent.") from None
        finally:
            self._meter.finish()
            self._packer.ready = _NOTHING_READY

    def get_ready(self, control: Control, value: Any) -> bool:
        """Pack now a map that the next records may hold. False if it is too large to keep."""
        self._meter.start((), control)
        if len(packed := self._packer.pack(value)) > _READY_BYTES:
            return False
        self._packer.ready = value, packed
        return True

    def failure(self, error: PageboltError) -> bytes:
        if self._version < (5, 7):
            return frame(_FAILURE + _pack_map({"code": error.code, "message": error.message}))
        record = {"_classification": _CLASSIFICATIONS.get(error.code.split(".")[1], "DATABASE_ERROR")}
        metadata = {
            "neo4j_code": error.code,
            "message": error.message,
            "gql_status": error.gql_status,
            "description": _describe(error.gql_status, error.message),
            "diagnostic_record": record | _position("_position", getattr(error, "position", None)),
        }
        return frame(_FAILURE + _pack_map(metadata))

    def summary(self, summary: Summary, outcome: Packed, wanted: NotificationFilter) -> dict[str, Any]:
        """The metadata that ends a result. Keys are left out rather than null, which Go cannot read."""
        metadata: dict[str, Any] = {"type": summary.kind}
        if summary.counters and (stats := {name: count for name, count in summary.counters.items() if count}):
            flag = "contains-system-updates" if "system-updates" in stats else "contains-updates"
            metadata["stats"] = stats | {flag: True}
        if summary.profile is not None:
            metadata["profile"] = dict(summary.profile)
        elif summary.plan is not None:
            metadata["plan"] = dict(summary.plan)
        notifications = list(filter(wanted.allows, summary.notifications))
        if self._version >= (5, 6):
            metadata["statuses"] = _statuses(outcome, notifications) if notifications else (outcome,)
        elif notifications:
            metadata["notifications"] = list(map(_legacy_notification, notifications))
        return metadata


def _describe(status: str, text: str) -> str:
    return f"{_CONDITIONS.get(status[:2], 'error: general processing exception')}. {text}"


def _position(key: str, position: tuple[int, int, int] | None) -> dict[str, Any]:
    return {} if position is None else {key: dict(zip(("offset", "line", "column"), position))}


def _legacy_notification(notification: Notification) -> dict[str, Any]:
    return {
        "code": notification.code,
        "title": notification.title,
        "description": notification.description,
        "severity": notification.severity,
        "category": notification.category,
    } | _position("position", notification.position)


def _status(notification: Notification) -> dict[str, Any]:
    record = {"_severity": notification.severity, "_classification": notification.category}
    return {
        "gql_status": notification.gql_status,
        "status_description": _describe(notification.gql_status, notification.description),
        "neo4j_code": notification.code,
        "title": notification.title,
        "description": notification.description,
        "diagnostic_record": record | _position("_position", notification.position),
    }


def _statuses(outcome: Packed, notifications: list[Notification]) -> list[Any]:
    """In GQL's order of precedence: no data, warnings, success, information."""
    warnings = [_status(each) for each in notifications if each.severity == "WARNING"]
    others = [_status(each) for each in notifications if each.severity != "WARNING"]
    return [outcome, *warnings, *others] if outcome is NO_DATA else [*warnings, outcome, *others]
