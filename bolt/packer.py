"""Cypher values to PackStream.

A Python call for each value is most of the cost of packing, so like values are packed together. Records,
and a list of maps with the same keys, are cut into columns. A column of one type needs no dispatch, one
that repeats a value is packed once, and a column of stored nodes is spliced from the bytes kept with them.
The output is byte for byte what packing each value by itself gives.

A value that is small in memory can be vast on the wire, because lists may share their items. So the bytes
of every list, map and long value pass through a *meter*, which may stop the work by raising.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

from ..values.graph import Node, Path, Relationship
from ..values.spatial import Point
from ..values.table import Table
from ..values.temporal import Date, DateTime, Duration, LocalDateTime, LocalTime, Time
from ..values.vector import Vector
from . import structures as tags
from .primitives import (
    LONG,
    list_header,
    map_form,
    map_header,
    pack_bytes,
    pack_constant,
    pack_float,
    pack_floats,
    pack_integer,
    pack_integers,
    pack_name,
    pack_string,
    string_packer,
)
from .structures import Dialect

# The lengths from which each way of packing repays its set-up.
_COLUMN_LENGTH = 6
_FLOAT_ARRAY_LENGTH = 32
_INTEGER_ARRAY_LENGTH = 256

_RUN_LENGTH = 128  # How many items of a long list are packed before the meter sees them.

_join = b"".join
_wire = attrgetter("wire")


class Packed(bytes):
    """A value that is already PackStream."""


class _Encoders(dict[type, Callable[[Any], bytes]]):
    def __missing__(self, kind: type) -> Callable[[Any], bytes]:
        """Storage has its own subclasses of `Node` and `Relationship`."""
        for base in (Node, Relationship):
            if issubclass(kind, base):
                return self.setdefault(kind, self[base])
        raise TypeError(f"{kind.__name__} is not a Cypher value")


class Packer:
    def __init__(self, dialect: Dialect, meter: Callable[[bytes], bytes] = bytes) -> None:
        self._dialect = dialect
        self._meter = meter
        self.ready: tuple[object, bytes] = None, b""  # A map that was packed ahead of its turn.
        structure = self.structure
        self._encoders = _Encoders(
            {
                type(None): pack_constant,
                bool: pack_constant,
                int: pack_integer,
                float: pack_float,
                str: string_packer(meter),
                bytes: lambda data: meter(pack_bytes(data)),
                list: self._list,
                tuple: self._list,
                dict: self.map,
                Table: self._table,
                Packed: bytes,
                Node: self._node,
                Relationship: self._relationship,
                Path: self._path,
                Date: lambda date: structure(tags.DATE, date.days),
                Time: lambda time: structure(tags.TIME, time.nanos, time.offset),
                LocalTime: lambda time: structure(tags.LOCAL_TIME, time.nanos),
                LocalDateTime: lambda time: structure(tags.LOCAL_DATE_TIME, time.seconds, time.nanos),
                DateTime: self._date_time,
                Duration: lambda span: structure(
                    tags.DURATION, span.months, span.days, span.seconds, span.nanos
                ),
                Point: self._point,
                Vector: self._vector,
            }
        )

    def pack(self, value: Any) -> bytes:
        return self._encoders[type(value)](value)

    def structure(self, tag: int, *fields: Any) -> bytes:
        return bytes((0xB0 + len(fields), tag)) + _join(self._each(fields))

    def map(self, entries: dict[str, Any]) -> bytes:
        if entries is self.ready[0]:
            return self._meter(self.ready[1])
        encoders = self._encoders
        values = [encoders[type(value)](value) for value in entries.values()]
        return self._meter(map_form(tuple(entries)) % tuple(values))

    def rows(self, prefix: bytes, rows: Sequence[Sequence[Any]]) -> list[bytes]:
        """Each row as a list, after `prefix`. There is at least one, and all have the same length."""
        prefix += list_header(len(rows[0]))
        if len(rows) < _COLUMN_LENGTH:
            return [prefix + _join(self._each(row)) for row in rows]
        columns = [self._column(column, _common_type(column)) for column in zip(*rows)]
        return list(map(_join, zip(repeat(prefix, len(rows)), *columns)))

    def _each(self, values: Iterable[Any]) -> list[bytes]:
        encoders = self._encoders
        return [encoders[type(value)](value) for value in values]

    def _list(self, items: Sequence[Any]) -> bytes:
        size = len(items)
        header = list_header(size)
        if size < _COLUMN_LENGTH:
            return self._meter(header + _join(self._each(items)))
        kind = _common_type(items)
        if kind is float and size >= _FLOAT_ARRAY_LENGTH:
            return self._meter(header + pack_floats(items))
        if kind is int and size >= _INTEGER_ARRAY_LENGTH:
            return self._meter(header + pack_integers(items))
        if size <= _RUN_LENGTH:
            return self._meter(header + self._run(items, kind))
        runs = (items[start : start + _RUN_LENGTH] for start in range(0, size, _RUN_LENGTH))
        return _join([header, *(self._meter(self._run(run, kind)) for run in runs)])

    def _run(self, items: Sequence[Any], kind: type | None) -> bytes:
        table = _table_of(items) if kind is dict else None
        return _join(self._column(items, kind)) if table is None else self._maps(table)

    def _table(self, table: Table) -> bytes:
        return self._meter(list_header(table.length) + (self._maps(table) if table.length else b""))

    def _maps(self, table: Table) -> bytes:
        cells = self._cells(table)
        parts: list[Any] = cells * table.length
        for index in range(1, len(cells), 2):
            parts[index :: len(cells)] = cells[index]
        return _join(parts)

    def _cells(self, table: Table) -> list[Any]:
        """The parts of a map in order: bytes that all share, and between those, columns of packed values."""
        cells: list[Any] = [map_header(len(table.columns))]
        for key, (values, kind) in table.columns.items():
            cells[-1] += pack_name(key)
            if repeated := self._repeated(values, kind):
                cells[-1] += repeated
            else:
                cells += self._varied(values, kind), b""
        return cells

    def _column(self, values: Sequence[Any], kind: type | None) -> Iterable[bytes]:
        """Each of `values` packed. `kind` is the type of them all, if they have one."""
        repeated = self._repeated(values, kind)
        return repeat(repeated, len(values)) if repeated else self._varied(values, kind)

    def _repeated(self, values: Sequence[Any], kind: type | None) -> bytes | None:
        """The one short value that a column has, if so."""
        if (
            (kind is str or kind is int)
            and values[0] == values[-1]
            and values.count(values[0]) == len(values)
        ):
            packed = self.pack(values[0])
            return packed if len(packed) < LONG else None
        return None

    def _varied(self, values: Sequence[Any], kind: type | None) -> Iterable[bytes]:
        if kind is None:
            return self._each(values)
        if kind is dict and (table := _table_of(values)):
            cells = self._cells(table)
            cells[::2] = [repeat(shared, table.length) for shared in cells[::2]]
            return map(_join, zip(*cells))
        if self._dialect.element_ids and issubclass(kind, Node):
            kept: list[Any] = list(map(_wire, values))
            if all(kept):
                return kept if max(map(len, kept)) < LONG else map(self._meter, kept)
        return map(self._encoders[kind], values)

    def _node(self, node: Node) -> bytes:
        if self._dialect.element_ids:
            return self._meter(node.wire or self.fresh_node(node))
        return self.structure(tags.NODE, node.id, node.labels, node.properties)

    def fresh_node(self, node: Node) -> bytes:
        """A node with its element id, whether or not it has its own bytes."""
        return _join(
            (
                b"\xb4\x4e",
                pack_integer(node.id),
                list_header(len(node.labels)),
                *map(pack_name, node.labels),
                self.map(node.properties),
                pack_string(node.element_id),
            )
        )

    def _relationship(self, link: Relationship) -> bytes:
        fields = [link.id, link.start, link.end, link.type, link.properties]
        if self._dialect.element_ids:
            nodes = f"{Node.kind}:{link.database}:"
            fields += link.element_id, f"{nodes}{link.start}", f"{nodes}{link.end}"
        return self.structure(tags.RELATIONSHIP, *fields)

    def _unbound(self, link: Relationship) -> Packed:
        element_id = (link.element_id,) if self._dialect.element_ids else ()
        return Packed(
            self.structure(tags.UNBOUND_RELATIONSHIP, link.id, link.type, link.properties, *element_id)
        )

    def _path(self, path: Path) -> bytes:
        """Each entity is sent once. A step is a relationship's number (negative if reversed) and a node's."""
        nodes = {path.nodes[0]: 0}
        links: dict[Relationship, int] = {}
        steps: list[int] = []
        for before, link, after in zip(path.nodes, path.relationships, path.nodes[1:]):
            number = links.setdefault(link, len(links) + 1)
            steps += number if link.start == before.id else -number, nodes.setdefault(after, len(nodes))
        return self.structure(tags.PATH, list(nodes), list(map(self._unbound, links)), steps)

    def _date_time(self, time: DateTime) -> bytes:
        if self._dialect.utc:
            seconds, plain, zoned = time.seconds, tags.DATE_TIME, tags.ZONED_DATE_TIME
        else:
            seconds = time.seconds + time.offset
            plain, zoned = tags.LEGACY_DATE_TIME, tags.LEGACY_ZONED_DATE_TIME
        if time.zone is None:
            return self.structure(plain, seconds, time.nanos, time.offset)
        return self.structure(zoned, seconds, time.nanos, time.zone)

    def _point(self, point: Point) -> bytes:
        if point.z is None:
            return self.structure(tags.POINT_2D, point.srid, float(point.x), float(point.y))
        return self.structure(tags.POINT_3D, point.srid, float(point.x), float(point.y), float(point.z))

    def _vector(self, vector: Vector) -> bytes:
        if self._dialect.vectors:
            return self.structure(tags.VECTOR, tags.VECTOR_TYPES[vector.dtype], vector.data)
        return self._list(vector.array().tolist())


def _common_type(values: Sequence[Any]) -> type | None:
    kinds = list(map(type, values))
    return kinds[0] if kinds.count(kinds[0]) == len(kinds) else None


def _table_of(maps: Sequence[dict[str, Any]]) -> Table | None:
    """None unless the maps all have the same keys in the same order."""
    keys, all_keys = list(maps[0]), list(chain.from_iterable(maps))
    if not keys or len(all_keys) != len(keys) * len(maps) or all_keys != keys * len(maps):
        return None
    if max(map(len, keys)) > LONG:
        return None
    values = list(chain.from_iterable(map(dict.values, maps)))
    columns = (values[index :: len(keys)] for index in range(len(keys)))
    return Table(len(maps), {key: (column, _common_type(column)) for key, column in zip(keys, columns)})


class _DependsOnVersion(Exception):
    pass


class _PortablePacker(Packer):
    def _vector(self, vector: Vector) -> bytes:
        raise _DependsOnVersion


_PORTABLE = _PortablePacker(Dialect())


def pack_node(node: Node) -> bytes | None:
    """What `Node.wire` holds: the node as every Bolt version from 5.0 sends it, or None if they differ."""
    try:
        return _PORTABLE.fresh_node(node)
    except _DependsOnVersion:
        return None
