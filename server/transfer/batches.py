"""Writing in batches, so that one bad row costs only itself."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from ..connections import Refused
from .report import Place, Report

T = TypeVar("T")

_MOST_ITEMS = 2000
_MOST_BYTES = 2 << 20
_CAUSED_BY_A_ROW = (
    "Neo.ClientError.Schema.ConstraintValidationFailed",
    "Neo.ClientError.Statement.TypeError",
    "Neo.ClientError.Statement.ArgumentError",
)


def batched(items: Iterable[T], most_items: int = _MOST_ITEMS) -> Iterator[list[T]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += _size(item)
        if len(batch) == most_items or size >= _MOST_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def write_apart(batch: list[tuple[Place, T]], write: Callable[[list[T]], None], report: Report) -> None:
    """`write` commits all or nothing. A batch that is refused is halved until the rows at fault are found."""
    try:
        if batch:
            write([item for _, item in batch])
    except Refused as error:
        if error.code not in _CAUSED_BY_A_ROW:
            raise
        if len(batch) == 1:
            report.error(batch[0][0], str(error))
        else:
            write_apart(batch[: len(batch) // 2], write, report)
            write_apart(batch[len(batch) // 2 :], write, report)


def _size(value: Any) -> int:
    """Roughly, in bytes."""
    if type(value) is str or type(value) is bytes:
        return len(value)
    if type(value) is dict:
        return sum(map(_size, value.values()))
    if isinstance(value, list | tuple):
        return 8 * len(value) if value and type(value[0]) is float else sum(map(_size, value))
    return 8
