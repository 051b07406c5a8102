"""A statement's counters, notifications and plan, under the Query API's names."""

from collections.abc import Mapping
from typing import Any

from ...bolt.backend import Notification, Summary

_COUNTERS = {
    "nodesCreated": "nodes-created",
    "nodesDeleted": "nodes-deleted",
    "propertiesSet": "properties-set",
    "relationshipsCreated": "relationships-created",
    "relationshipsDeleted": "relationships-deleted",
    "labelsAdded": "labels-added",
    "labelsRemoved": "labels-removed",
    "indexesAdded": "indexes-added",
    "indexesRemoved": "indexes-removed",
    "constraintsAdded": "constraints-added",
    "constraintsRemoved": "constraints-removed",
}


def describe_summary(summary: Summary, *, counters: bool) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    if counters:
        parts["counters"] = _counters(summary.counters or {})
    if summary.notifications:
        parts["notifications"] = [_notification(notification) for notification in summary.notifications]
    if summary.profile is not None:
        parts["profiledQueryPlan"] = _operator(summary.profile, profiled=True)
    elif summary.plan is not None:
        parts["queryPlan"] = _operator(summary.plan, profiled=False)
    return parts


def _counters(counted: Mapping[str, int]) -> dict[str, Any]:
    updates = {name: counted.get(bolt_name, 0) for name, bolt_name in _COUNTERS.items()}
    system_updates = counted.get("system-updates", 0)
    return {
        "containsUpdates": any(updates.values()),
        **updates,
        "containsSystemUpdates": system_updates > 0,
        "systemUpdates": system_updates,
    }


def _notification(notification: Notification) -> dict[str, Any]:
    position = notification.position
    return {
        "code": notification.code,
        "description": notification.description,
        "severity": notification.severity,
        "title": notification.title,
        "position": position and dict(zip(("offset", "line", "column"), position)),
        "category": notification.category,
    }


def _operator(operator: Mapping[str, Any], *, profiled: bool) -> dict[str, Any]:
    described = {
        "operatorType": operator["operatorType"],
        "arguments": operator.get("args", {}),
        "identifiers": operator.get("identifiers", ()),
        "children": [_operator(child, profiled=profiled) for child in operator.get("children", ())],
    }
    if profiled:
        described |= {
            "dbHits": operator.get("dbHits", 0),
            "records": operator.get("rows", 0),
            "time": operator.get("time", 0),
            "hasPageCacheStats": False,
            "pageCacheHits": 0,
            "pageCacheMisses": 0,
            "pageCacheHitRatio": 0.0,
        }
    return described
