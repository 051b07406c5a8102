"""The fields of requests, checked. Unknown keys are let pass, as Bolt requires."""

from dataclasses import dataclass
from typing import Any, TypeVar

from ..values.errors import InvalidRequest
from .backend import Notification, Options
from .states import Request

T = TypeVar("T")

FIELD_TYPES: dict[Request, list[type]] = {
    Request.HELLO: [dict],
    Request.GOODBYE: [],
    Request.RESET: [],
    Request.RUN: [str, dict, dict],
    Request.BEGIN: [dict],
    Request.COMMIT: [],
    Request.ROLLBACK: [],
    Request.DISCARD: [dict],
    Request.PULL: [dict],
    Request.TELEMETRY: [int],
    Request.ROUTE: [dict, list, dict],
    Request.LOGON: [dict],
    Request.LOGOFF: [],
}

_TYPE_NAMES = {str: "a string", int: "an integer", list: "a list", dict: "a map"}
_SEVERITIES = ("INFORMATION", "WARNING", "OFF")


def optional(entries: dict[str, Any], key: str, kind: type[T]) -> T | None:
    value = entries.get(key)
    if value is not None and type(value) is not kind:
        raise InvalidRequest(f"`{key}` must be {_TYPE_NAMES[kind]}.")
    return value


def strings(entries: dict[str, Any], key: str) -> list[str] | None:
    items = optional(entries, key, list)
    if items and any(type(item) is not str for item in items):
        raise InvalidRequest(f"`{key}` must be a list of strings.")
    return items


def token(entries: dict[str, Any]) -> dict[str, str]:
    keys = "scheme", "principal", "credentials", "realm"
    return {key: value for key in keys if (value := optional(entries, key, str)) is not None}


def options(extra: dict[str, Any], *, implicit: bool = False) -> Options:
    mode = extra.get("mode")
    if mode not in (None, "r", "w"):
        raise InvalidRequest("`mode` must be 'r' or 'w'.")
    milliseconds = optional(extra, "tx_timeout", int)
    if milliseconds is not None and milliseconds < 0:
        raise InvalidRequest("`tx_timeout` must not be negative.")
    return Options(
        optional(extra, "db", str) or None,
        optional(extra, "imp_user", str),
        strings(extra, "bookmarks") or (),
        mode == "r",
        None if milliseconds is None else milliseconds / 1000,
        optional(extra, "tx_metadata", dict) or {},
        implicit,
    )


def demand(extra: dict[str, Any]) -> tuple[int, int]:
    """Of PULL or DISCARD: how many rows (-1 for all), and of which statement (-1 for the latest)."""
    count = extra.get("n")
    if type(count) is not int or (count < 1 and count != -1):
        raise InvalidRequest("`n` must be a positive integer, or -1 for all rows.")
    statement = optional(extra, "qid", int)
    return count, -1 if statement is None else statement


@dataclass(frozen=True, slots=True)
class NotificationFilter:
    severity: str = _SEVERITIES[0]  # The least that is wanted.
    disabled: frozenset[str] = frozenset()

    def updated(self, extra: dict[str, Any]) -> "NotificationFilter":
        """What HELLO sets, BEGIN or RUN may override."""
        severity = optional(extra, "notifications_minimum_severity", str)
        disabled = strings(extra, "notifications_disabled_classifications")
        if disabled is None:
            disabled = strings(extra, "notifications_disabled_categories")  # Its name before Bolt 5.6.
        if severity is None and disabled is None:
            return self
        if severity is not None and severity not in _SEVERITIES:
            raise InvalidRequest(f"`notifications_minimum_severity` must be one of {', '.join(_SEVERITIES)}.")
        return NotificationFilter(
            severity or self.severity, self.disabled if disabled is None else frozenset(disabled)
        )

    def allows(self, notification: Notification) -> bool:
        severe_enough = _SEVERITIES.index(notification.severity) >= _SEVERITIES.index(self.severity)
        return severe_enough and notification.category not in self.disabled
