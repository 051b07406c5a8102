"""Parquet, a batch at a time. A place's line is its row."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import pyarrow as arrow
from pyarrow import parquet, types

from ....values.chrono import durations, zones
from ....values.errors import PageboltError
from ....values.temporal import NANOS_PER_SECOND, LocalDateTime, LocalTime
from ..files import File
from ..report import BadInput, Report
from .options import Record

_BATCH_ROWS = 1024
_BUFFER_BYTES = 1 << 20  # Without a buffer, a row group's columns are read whole.
_NANOS = {"s": NANOS_PER_SECOND, "ms": 1_000_000, "us": 1000, "ns": 1}
_FLOAT_DIGITS = 15
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(file: File, report: Report) -> Iterator[Record]:
    number, partition = 0, _partition(file)
    try:
        with parquet.ParquetFile(file.path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as table:
            names = table.schema_arrow.names
            if len(set(names)) < len(names):
                raise BadInput("two columns have the same name.")
            for batch in table.iter_batches(_BATCH_ROWS):
                for values in zip(*map(_values, batch.columns)):
                    number += 1
                    yield file.at(number), partition | dict(zip(names, values))
                report.advance(file.size * batch.num_rows // table.metadata.num_rows)
    except (arrow.ArrowException, OSError, ValueError, OverflowError, PageboltError) as error:
        raise BadInput(f"the rest cannot be read as Parquet: {error}", number + 1) from error


def _partition(file: File) -> dict[str, str | None]:
    """Spark and pandas leave a partitioning column out of the files, and name folders as in `tenant=acme`."""
    folders = (part.partition("=") for part in file.name.split("/")[:-1])
    return {
        unquote(name): None if value == _NO_PARTITION else unquote(value)
        for name, equals, value in folders
        if name and equals
    }


def _values(column: Any) -> list[Any]:
    """Times are taken as counts, since Python's own have no nanoseconds."""
    kind = column.type
    if types.is_decimal(kind):
        numbers = column.to_pylist()
        return [
            n if n is None or len(n.normalize().as_tuple().digits) <= _FLOAT_DIGITS else str(n)
            for n in numbers
        ]
    if not (types.is_timestamp(kind) or types.is_time(kind) or types.is_duration(kind)):
        return column.to_pylist(maps_as_pydicts="strict")
    counts = column.view(arrow.int32() if kind.bit_width == 32 else arrow.int64()).to_pylist()
    return [None if count is None else _temporal(kind, count * _NANOS[kind.unit]) for count in counts]


def _temporal(kind: Any, nanos: int) -> Any:
    if types.is_time(kind):
        return LocalTime(nanos)
    seconds, nanos = divmod(nanos, NANOS_PER_SECOND)
    if types.is_duration(kind):
        return durations.exact(0, 0, seconds, nanos)
    return (
        zones.from_utc(seconds, nanos, zones.parse_zone(kind.tz))
        if kind.tz
        else LocalDateTime(seconds, nanos)
    )
