# Stored versions compute what their base classes hold in slots.
# pyright: reportIncompatibleVariableOverride=false, reportIncompatibleMethodOverride=false
"""Records: how one version of a node or relationship is kept, and the objects that read one lazily.

    revision (8 bytes)                  a tombstone ends here
    where `names` and `body` end (4 bytes each)
    names   msgpack of the properties kept apart, if there are any
    body    msgpack: [labels, properties] or [type, properties, start, end]
    wire    a node as Bolt sends it, less the properties kept apart

Vectors and long float lists are kept apart, so that reading a title never decodes an embedding.
"""

import struct
import threading
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgpack
import msgspec
import numpy as np

from ..values.errors import CypherTypeError
from ..values.graph import Entity, Node, Relationship
from ..values.spatial import Point
from ..values.temporal import Date, DateTime, Duration, LocalDateTime, LocalTime, Time
from ..values.types import TYPE_NAMES
from ..values.vector import Vector

if TYPE_CHECKING:
    from .snapshot import Snapshot

WireEncoder = Callable[[Node], bytes | None]

TOMBSTONE = 8  # A record of this length.

_HEADER = struct.Struct(">QII")
_ENDS = struct.Struct(">II")
_LONG_LIST = 16
_KEPT_BUFFER = 1 << 16  # Bytes. A packer never gives back the room that it has grown.
_EXTENSIONS = (Date, LocalTime, Time, LocalDateTime, DateTime, Duration, Point, Vector)  # By msgpack code.
SINGLE = frozenset({bool, int, float, str, bytes, *_EXTENSIONS})
_LISTABLE = SINGLE - {bytes, Vector}


def storable(value: Any) -> Any:
    """The value as a property holds it, or the reason why none can."""
    kind = type(value)
    if kind in SINGLE:
        return value
    kinds = set(map(type, value)) if kind is list else {kind}
    if kinds == {int, float}:
        return [float(item) for item in value]
    if type(None) in kinds:
        raise CypherTypeError("Collections containing null values can not be stored in properties.")
    if not kinds <= _LISTABLE:
        found = ", ".join(sorted(TYPE_NAMES[kind] for kind in kinds - _LISTABLE))
        raise CypherTypeError(
            f"Property values can only be of primitive types or arrays thereof. Encountered: {found}."
        )
    if len(kinds) > 1 or (kinds == {Point} and len({point.srid for point in value}) > 1):
        raise CypherTypeError("Collections containing mixed types can not be stored in properties.")
    return value


def _to_extension(value: Any) -> msgpack.ExtType:
    return msgpack.ExtType(_EXTENSIONS.index(type(value)), msgpack.packb(astuple(value)))


def _from_extension(code: int, data: memoryview) -> Any:
    return _EXTENSIONS[code](*unpack(data))


class _Packing(threading.local):
    """Making a packer costs more than packing a record does."""

    def __init__(self) -> None:
        self.pack = msgpack.Packer(default=_to_extension, buf_size=1024).pack


_PACKING = _Packing()


def pack(value: Any) -> bytes:
    """msgpack, with Cypher's own value types."""
    data = _PACKING.pack(value)
    if len(data) > _KEPT_BUFFER:
        _PACKING.__init__()
    return data


unpack: Callable[[bytes | memoryview], Any] = msgspec.msgpack.Decoder(ext_hook=_from_extension).decode


def encode(entity: Entity, wire: WireEncoder | None) -> tuple[bytes, bytes | None]:
    """A version's record, less its revision, and its entry for the arrays table."""
    inline = entity.properties
    arrays = {
        key: (">" + value.dtype, value.data) if isinstance(value, Vector) else _narrowest(value)
        for key, value in inline.items()
        if type(value) is Vector
        or (type(value) is list and len(value) >= _LONG_LIST and type(value[0]) is float)
    }
    names = b""
    if arrays:
        inline = {key: value for key, value in inline.items() if key not in arrays}
        names = pack(list(arrays))
    if isinstance(entity, Relationship):
        body, sent = pack((entity.type, inline, entity.start, entity.end)), None
    else:
        assert isinstance(entity, Node)
        body = pack((entity.labels, inline))
        sent = wire and wire(Node(entity.database, entity.id, entity.labels, inline))
    names_end = _HEADER.size + len(names)
    record = b"".join((_ENDS.pack(names_end, names_end + len(body)), names, body, sent or b""))
    return record, pack(arrays) if arrays else None


_NO_BODY = pack((None, {}, None, None))
ABSENT = (
    _HEADER.pack(0, 16, 16 + len(_NO_BODY)) + _NO_BODY
)  # For `decode_all`: a record of nothing but nulls.


def _narrowest(floats: list[float]) -> tuple[str, bytes]:
    """Embeddings are mostly float32 at heart; those take half the room, and lose nothing."""
    wide = np.frombuffer(struct.pack(f"<{len(floats)}d", *floats), "<f8")  # Several times `np.array`'s speed.
    with np.errstate(over="ignore"):
        narrow = wide.astype("<f4")
    array = narrow if (narrow == wide).all() else wide
    return array.dtype.str, array.tobytes()


def _value_of(dtype: str, data: bytes) -> Any:
    """A list is kept little-endian, and a vector as it came."""
    return Vector(dtype[1:], data) if dtype[0] == ">" else np.frombuffer(data, dtype).tolist()


def has_arrays(record: bytes) -> bool:
    return _HEADER.unpack_from(record)[1] > _HEADER.size


def decode_all(records: Sequence[bytes]) -> tuple[list[list[Any]], set[str]]:
    """The bodies of many records, and the names of the properties that any of them keeps apart."""
    parts = list(zip(records, map(_HEADER.unpack_from, records)))
    bodies = [record[names_end:body_end] for record, (_, names_end, body_end) in parts]
    apart = {record[16:names_end] for record, (_, names_end, _) in parts if names_end > 16}
    as_one_list = b"\xdd" + len(bodies).to_bytes(4) + b"".join(bodies)
    return unpack(as_one_list), {name for names in apart for name in unpack(names)}


class Stored(Entity):
    """A committed version. Its record is fetched, and then decoded, only when it is needed."""

    __slots__ = ()

    _snapshot: "Snapshot"
    _record: bytes | None
    _body: list[Any] | None  # The record's body, with the names kept apart appended.

    def _fetch(self) -> bytes:
        record = self._record = self._snapshot.record(self.kind, self.id)
        assert record is not None, "an entry led to an entity that its snapshot lacks"
        return record

    def _decode(self) -> list[Any]:
        record = self._record or self._fetch()
        _, names_end, body_end = _HEADER.unpack_from(record)
        body = unpack(record[names_end:body_end])
        body.append(unpack(record[16:names_end]) if names_end > 16 else ())
        self._body = body
        return body

    @property
    def database(self) -> str:
        return self._snapshot.database

    @property
    def revision(self) -> int:
        return int.from_bytes((self._record or self._fetch())[:8])

    @property
    def inline(self) -> dict[str, Any]:
        """The properties, less those kept apart."""
        return (self._body or self._decode())[1]

    @property
    def keys(self) -> list[str]:
        body = self._body or self._decode()
        return [*body[1], *body[-1]]

    @property
    def properties(self) -> dict[str, Any]:
        body = self._body or self._decode()
        if not body[-1]:
            return body[1]
        return body[1] | {key: _value_of(*kept) for key, kept in self._apart().items()}

    def get(self, key: str) -> Any:
        body = self._body or self._decode()
        value = body[1].get(key)
        return _value_of(*self._apart()[key]) if value is None and key in body[-1] else value

    def footprint(self) -> int:
        return 200 + 3 * len(self._record or b"")

    def array(self, key: str) -> np.ndarray | None:
        """The numbers of a property, if it is kept apart."""
        if key not in (self._body or self._decode())[-1]:
            return None
        dtype, data = self._apart()[key]
        return np.frombuffer(data, dtype)

    def _apart(self) -> dict[str, tuple[str, bytes]]:
        return unpack(self._snapshot.arrays(self.kind, self.id, self.revision))


class StoredNode(Stored, Node):
    __slots__ = ("_body", "_record", "_snapshot")

    def __init__(self, snapshot: "Snapshot", id: int, record: bytes | None = None) -> None:
        self._snapshot = snapshot
        self.id = id
        self._record = record
        self._body = None

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple((self._body or self._decode())[0])

    @property
    def wire(self) -> bytes | None:
        record = self._record or self._fetch()
        _, names_end, body_end = _HEADER.unpack_from(record)
        return (record[body_end:] or None) if names_end == 16 else None


class StoredRelationship(Stored, Relationship):
    __slots__ = ("_body", "_record", "_snapshot")

    def __init__(self, snapshot: "Snapshot", id: int, type: str, start: int, end: int) -> None:
        self._snapshot = snapshot
        self.id = id
        self.type = type
        self.start = start
        self.end = end
        self._record = self._body = None

    @classmethod
    def from_record(cls, snapshot: "Snapshot", id: int, record: bytes) -> "StoredRelationship":
        relationship = cls(snapshot, id, "", 0, 0)
        relationship._record = record
        relationship.type, _, relationship.start, relationship.end, _ = relationship._decode()
        return relationship


class SlimNode(Node):
    """A node less the properties kept apart, which is what its wire form holds. It needs no snapshot."""

    __slots__ = ("apart", "body", "wire")

    wire: bytes | None

    def __init__(self, database: str, id: int, record: bytes) -> None:
        self.database = database
        self.id = id
        self.revision, names_end, body_end = _HEADER.unpack_from(record)
        self.apart = _one_copy(record[16:names_end])  # What was left out: msgpack of the names, or nothing.
        self.body = record[names_end:body_end]
        self.wire = record[body_end:] or None

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(unpack(self.body)[0])

    @property
    def properties(self) -> dict[str, Any]:
        return unpack(self.body)[1]

    def footprint(self) -> int:
        return 300 + len(self.body) + len(self.wire or b"")


@lru_cache(64)
def _one_copy(names: bytes) -> bytes:
    return names


FROM_RECORD: dict[int, Callable[["Snapshot", int, bytes], Any]] = {
    Node.kind: StoredNode,
    Relationship.kind: StoredRelationship.from_record,
}
