"""Where an index has entities in the order that ORDER BY ... LIMIT wants, reading can stop after the limit.

`MATCH (n:Post) WHERE n.at < $last RETURN n ORDER BY n.at DESC LIMIT 20` then costs what its 20 rows do.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from ..syntax import tree
from . import operators as op
from .pipeline import Pipeline
from .terms import Operator

if TYPE_CHECKING:
    from ...storage.catalog import Index

_KEEP_ORDER = (op.Project, op.Filter, op.Distinct, op.Unwind, op.Apply, op.Resolve, op.IdSeek, op.IndexSeek)
_KEEP_ORDER += (op.Expand, op.Endpoints, op.Repeat)


def read_in_order(key: tree.SortKey, pipeline: Pipeline) -> "Index | None":
    """Have the pipeline give its rows by an index's ranks of `key`, if it can. Gives that index."""
    operators, expression = pipeline.operators, key.expression
    start = next((place for place, x in enumerate(operators) if not isinstance(x, op.Project)), None)
    if start is None or pipeline.planning.writes:
        return None
    first, *rest = operators[start:]
    for operator in reversed(rest):
        if not isinstance(operator, _KEEP_ORDER):
            return None
        if isinstance(operator, op.Project) and expression in operator.slots:
            expression = operator.values[operator.slots.index(expression)]
    match first, expression:
        case op.IndexSeek(slot, index, equal), tree.Property(subject, name) if subject is slot:
            if index.properties[len(equal) :][:1] != (name,) or any(choice.many for choice in equal):
                return None
            seek = replace(first, descending=key.descending)
        case op.Scan(), tree.Property(subject, name) if subject is first.slot:
            if (seek := _in_place_of(first, name, key.descending, rest, pipeline)) is None:
                return None
        case _:
            return None
    if not pipeline.planning.statistics.is_filled(seek.index):
        return None
    operators[start] = seek
    return seek.index


def _in_place_of(
    scan: op.Scan, name: str, descending: bool, rest: list[Operator], pipeline: Pipeline
) -> op.IndexSeek | None:
    """Where rows may be dropped, the limit may never be reached, and a scan on columns is far quicker."""
    statistics, entity = pipeline.planning.statistics, scan.slot.kind
    keep_rows = all(isinstance(operator, op.Project) for operator in rest)
    if entity is None or len(scan.labels) != 1 or statistics.scoped or not keep_rows:
        return None
    # Those that lack the property come first in a descending order, and only a scan could find them.
    if descending and not statistics.is_required(entity, scan.labels[0], name):
        return None
    for index in statistics.indexes(entity, scan.labels[0]):
        if index.kind == "RANGE" and index.properties == (name,):
            return op.IndexSeek(scan.slot, index, descending=descending, whole_label=True, rows=scan.rows)
    return None
