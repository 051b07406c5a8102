"""Entries: the ordered keys through which entities are found.

    L label id                          a node has a label
    T type id                           a relationship has a type
    A node direction type other id      a relationship joins two nodes; one entry for each end
    I index value... id                 an entity has these values for an index's properties

An entry less its id is a *stem*.

A value's key is equal exactly when the values are (so 1 and 1.0 share one), and sorts as values of its type
do as far as LMDB's 511 bytes allow. Past that a digest stands in, so a range can hold a few strangers.
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import lru_cache
from hashlib import blake2b
from struct import Struct
from typing import Any

from ..values.graph import Entity, Node
from ..values.order import as_list
from ..values.spatial import Point
from ..values.temporal import Date, DateTime, Duration, LocalDateTime, LocalTime, Time
from ..values.vector import Vector
from .catalog import Catalog, Index

Range = tuple[bytes, bytes]  # From the first, up to but not including the second.

OUT, IN = b">", b"<"
DIGESTED = 0xFF  # In place of a name's length: a digest follows.
MAX_INDEX_PROPERTIES = 16

number: Callable[[int], bytes] = Struct(">Q").pack

_DOUBLE = Struct(">d")
_INDEX = Struct(">cI")
_NUMBER = Struct(">cdH")
_EXACT = 1 << 53
_SIGN = 1 << 63
PAST_IDS = b"\x80\0"  # No id begins so, and only the range of a stem ends so.
_ROOM = 480  # For the values of one entry.
_BYTE = frozenset(range(-128, 128))
_UNORDERED = {list: b"l", bytes: b"y", Duration: b"u", Point: b"p", Vector: b"v"}
_ASCENDING_TAGS = b"lyvpMmdTtusbnN"


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


@lru_cache(4096)
def name(text: str) -> bytes:
    data = text.encode()
    return bytes([len(data)]) + data if len(data) < DIGESTED else bytes([DIGESTED]) + _digest(data)


def starting_with(prefix: bytes) -> Range:
    stem = prefix.rstrip(b"\xff")
    return prefix, stem[:-1] + bytes([stem[-1] + 1])


def of_stem(stem: bytes) -> Range:
    return stem, stem + PAST_IDS


@lru_cache(4096)
def label_prefix(kind: int, label: str) -> bytes:
    return (b"L" if kind == Node.kind else b"T") + name(label)


def link_prefix(node: int) -> bytes:
    return b"A" + number(node)


def links(node: int, direction: bytes, type: str | None, other: int | None) -> Range:
    if type is None:
        return starting_with(link_prefix(node) + direction)
    if other is None:
        prefix = b"".join((b"A", number(node), direction, name(type)))
        return prefix, prefix + PAST_IDS[:1]
    stem = b"".join((b"A", number(node), direction, name(type), number(other)))
    return stem, stem + PAST_IDS


def index_prefix(index: Index, values: Sequence[Any] = ()) -> bytes:
    prefix = _INDEX.pack(b"I", index.id)
    for value in values:
        if (
            type(value) is int and 0 <= value < _EXACT
        ):  # The usual case of `_ordered`: negating sets the sign bit.
            prefix += _NUMBER.pack(b"n", -(value + 0.0), 0x8000)
        else:
            prefix += _value_key(value, _ROOM // len(index.properties))
    return prefix


def equal_to(index: Index, values: Sequence[Any]) -> Range:
    """Entries with these values for the index's first properties."""
    prefix = index_prefix(index, values)
    return of_stem(prefix) if len(values) == len(index.properties) else starting_with(prefix)


def spellings(value: Any) -> tuple[Any, ...]:
    """A value, and any that is equal to it but has another key: bytes equal the list of their numbers."""
    if type(value) is bytes:
        return value, as_list(value)
    if type(value) is list and all(type(item) in (int, float) and item in _BYTE for item in value):
        return value, bytes(int(item) & 0xFF for item in value)
    return (value,)


def index_id(entry: bytes) -> int | None:
    return int.from_bytes(entry[1:5]) if entry[:1] == b"I" else None


def between(index: Index, equal: Sequence[Any], lower: Any, upper: Any) -> Range:
    """Entries whose value after the `equal` ones lies within inclusive bounds; one may be None."""
    prefix, room = index_prefix(index, equal), _ROOM // len(index.properties)
    type_tag = _ordered(upper if lower is None else lower, room)[:1]
    if type_tag in (b"l", b"y"):  # Bytes compare as a list does.
        return prefix + b"l", prefix + b"z"
    low = type_tag if lower is None else _ordered(lower, room)
    high = type_tag if upper is None else _ordered(upper, room)
    return prefix + low, max(prefix + low, starting_with(prefix + high)[1])


def beginning(index: Index, equal: Sequence[Any], text: str) -> Range:
    """Entries whose value after the `equal` ones starts with `text`."""
    return starting_with(index_prefix(index, equal) + _ordered(text, _ROOM // len(index.properties))[:-1])


def by_type(index: Index, equal: Sequence[Any]) -> list[Range]:
    """The entries for each type of the value after the `equal` ones, as ORDER BY has the types."""
    prefix = index_prefix(index, equal)
    return [starting_with(prefix + bytes([tag])) for tag in _ASCENDING_TAGS]


def rank(index: Index, value: Any) -> bytes:
    """An index has values of different ranks as ORDER BY does, and those of one rank in no useful order."""
    return _ordered([] if type(value) is bytes else value, _ROOM // len(index.properties))


def entries_of(entity: Any, catalog: Catalog) -> set[bytes]:
    if entity.deleted:
        return set()
    id, kind = number(entity.id), entity.kind
    if kind == Node.kind:
        labels = entity.labels
        entries = {label_prefix(kind, label) + id for label in labels}
    else:
        labels, type, start, end = (entity.type,), name(entity.type), number(entity.start), number(entity.end)
        entries = {
            b"T" + type + id,
            b"".join((b"A", start, OUT, type, end, id)),
            b"".join((b"A", end, IN, type, start, id)),
        }
    for index in catalog.indexes_on(kind, labels):
        if entry := index_entry(index, entity):
            entries.add(entry)
    return entries


def index_entry(index: Index, entity: Entity) -> bytes | None:
    values = list(map(entity.get, index.properties))
    if None in values or (index.kind == "TEXT" and type(values[0]) is not str):
        return None
    return index_prefix(index, values) + number(entity.id)


def _value_key(value: Any, room: int) -> bytes:
    """No key is the beginning of another, so keys can be joined."""
    key, kind = _ordered(value, room), type(value)
    if kind is str:
        data = value.encode()
        return key + b"\0" if len(key) == len(data) + 2 else key + b"\1" + _digest(data)
    if kind is list:
        return key + _digest(b"".join([_value_key(item, _ROOM) for item in value]))
    if kind is bytes:
        return key + _digest(value)
    if kind in (Time, DateTime, Duration, Point, Vector):
        fields = [field + 0.0 if type(field) is float else field for field in astuple(value)]  # -0.0 is 0.0.
        return key + _digest(repr(fields).encode())[:12]
    return key


def _ordered(value: Any, room: int) -> bytes:
    """A type tag, then as much of the value as keeps its order."""
    kind = type(value)
    if kind is str:
        return b"s" + value.encode()[: room - 19].partition(b"\0")[0] + b"\0"
    if kind is int or kind is float:
        if value != value:
            return b"N"
        nearest = value + 0.0
        bits = int.from_bytes(_DOUBLE.pack(nearest))
        rest = value - int(nearest) if kind is int else 0  # What a float cannot hold of a large integer.
        return (
            b"n"
            + number(~bits & (2 * _SIGN - 1) if bits & _SIGN else bits | _SIGN)
            + (rest + 0x8000).to_bytes(2)
        )
    if kind is bool:
        return b"b\1" if value else b"b\0"
    if kind is Date:
        return b"d" + number(value.days + _SIGN)
    if kind is LocalTime:
        return b"t" + number(value.nanos)
    if kind is Time:
        return b"T" + number(value.nanos - value.offset * 10**9 + _SIGN)
    if kind is LocalDateTime or kind is DateTime:
        return (
            (b"m" if kind is LocalDateTime else b"M")
            + number(value.seconds + _SIGN)
            + value.nanos.to_bytes(4)
        )
    return _UNORDERED.get(kind, b"?")  # No property holds a map or an entity, so those match nothing.
