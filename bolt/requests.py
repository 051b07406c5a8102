"""The fields of requests, checked. Unknown keys are let pass, as Bolt requires."""

from dataclasses import dataclass
from typing import Any

from ..values.errors import InvalidRequest
from .backend import Notification, Options
from .errors import MalformedMessage
from .states import Request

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

_SEVERITIES = ("INFORMATION", "WARNING", "OFF")
_SEVERITY = "notifications_minimum_severity"
_CLASSIFICATIONS = "notifications_disabled_classifications"
_CATEGORIES = "notifications_disabled_categories"  # Its name before Bolt 5.6.

_KEY_TYPES: dict[str, tuple[type, str]] = {
    **dict.fromkeys(("scheme", "principal", "credentials", "realm", "user_agent"), (str, "a string")),
    **dict.fromkeys(("db", "imp_user", "mode", "address", _SEVERITY), (str, "a string")),
    **dict.fromkeys(("bookmarks", "patch_bolt", _CATEGORIES, _CLASSIFICATIONS), (list, "a list of strings")),
    **dict.fromkeys(("n", "qid", "tx_timeout"), (int, "an integer")),
    "tx_metadata": (dict, "a map"),
}


def check(request: Request, fields: list[Any]) -> None:
    """Afterwards each field has its type, and so has each key that Bolt defines, unless it is null."""
    if list(map(type, fields)) != FIELD_TYPES[request]:
        raise MalformedMessage(f"The fields of {request.name} have the wrong types.")
    if request is Request.ROUTE:
        _check_keys(fields[0] | {"bookmarks": fields[1]})
    if fields and type(fields[-1]) is dict:
        _check_keys(fields[-1])


def _check_keys(entries: dict[str, Any]) -> None:
    for key, value in entries.items():
        if value is not None and key in _KEY_TYPES:
            kind, name = _KEY_TYPES[key]
            if type(value) is not kind or (kind is list and any(type(item) is not str for item in value)):
                raise InvalidRequest(f"`{key}` must be {name}.")


def token(entries: dict[str, Any]) -> dict[str, str]:
    keys = "scheme", "principal", "credentials", "realm"
    return {key: entries[key] for key in keys if entries.get(key) is not None}


def options(extra: dict[str, Any], *, implicit: bool = False) -> Options:
    mode, milliseconds = extra.get("mode"), extra.get("tx_timeout")
    if mode not in (None, "r", "w"):
        raise InvalidRequest("`mode` must be 'r' or 'w'.")
    if milliseconds is not None and milliseconds < 0:
        raise InvalidRequest("`tx_timeout` must not be negative.")
    return Options(
        extra.get("db") or None,
        extra.get("imp_user"),
        extra.get("bookmarks") or (),
        mode == "r",
        None if milliseconds is None else milliseconds / 1000,
        extra.get("tx_metadata") or {},
        implicit,
        tables=True,
    )


def demand(extra: dict[str, Any]) -> tuple[int, int]:
    """Of PULL or DISCARD: how many rows (-1 for all), and of which statement (-1 for the latest)."""
    count, qid = extra.get("n"), extra.get("qid")
    if count is None or (count < 1 and count != -1):
        raise InvalidRequest("`n` must be a positive integer, or -1 for all rows.")
    return count, -1 if qid is None else qid


@dataclass(frozen=True, slots=True)
class NotificationFilter:
    severity: str = _SEVERITIES[0]  # The least that is wanted.
    disabled: frozenset[str] = frozenset()

    def updated(self, extra: dict[str, Any]) -> "NotificationFilter":
        """What HELLO sets, BEGIN or RUN may override."""
        severity, disabled = extra.get(_SEVERITY), extra.get(_CLASSIFICATIONS, extra.get(_CATEGORIES))
        if severity is None and disabled is None:
            return self
        if severity is not None and severity not in _SEVERITIES:
            raise InvalidRequest(f"`{_SEVERITY}` must be one of {', '.join(_SEVERITIES)}.")
        return NotificationFilter(
            severity or self.severity, self.disabled if disabled is None else frozenset(disabled)
        )

    def allows(self, notification: Notification) -> bool:
        severe_enough = _SEVERITIES.index(notification.severity) >= _SEVERITIES.index(self.severity)
        return severe_enough and notification.category not in self.disabled
