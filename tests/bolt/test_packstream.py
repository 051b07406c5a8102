"""The packer's and unpacker's fast paths agree with a naive codec, and bad bytes are client errors."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pagebolt.bolt.framing import TOO_LARGE, Reader, frame, frame_all
from pagebolt.bolt.limits import Limits
from pagebolt.bolt.packer import Packer, pack_node
from pagebolt.bolt.structures import Dialect
from pagebolt.bolt.unpacker import Unpacker
from pagebolt.values.errors import PageboltError
from pagebolt.values.graph import Node, Path, Relationship
from pagebolt.values.spatial import Point
from pagebolt.values.table import Table
from pagebolt.values.temporal import Date, DateTime, Duration, LocalDateTime, LocalTime, Time
from pagebolt.values.vector import Vector
from support import wire
from support.wire import Structure

BOLT_4, BOLT_5, BOLT_6 = Dialect(element_ids=False, utc=False), Dialect(), Dialect(vectors=True)
pack = Packer(BOLT_5).pack


def unpack(data, dialect=BOLT_6, **limits):
    [value] = Unpacker(Limits(**limits)).fields(b"\xb1\x00" + data, dialect)
    return value


EDGES = [sign * 2**bits + step for bits in (4, 7, 15, 31) for sign in (1, -1) for step in (-1, 0)]
integers = st.sampled_from([*EDGES, 0, -(2**63), 2**63 - 1]) | st.integers(-(2**63), 2**63 - 1)
# Values that Python finds equal, though their encodings differ.
lookalikes = st.sampled_from([0, 0.0, -0.0, False, 1, 1.0, True])
kinds = [st.none(), st.booleans(), integers, st.floats(), st.text(max_size=20), st.binary(), lookalikes]
scalars = st.one_of(kinds)


@st.composite
def long_lists(draw, items):
    """Long enough for every fast path: a few items repeated, and perhaps an odd one among them."""
    size = draw(st.sampled_from([6, 17, 40, 300]))
    values = (draw(st.lists(items, min_size=1, max_size=4)) * size)[:size]
    if draw(st.booleans()):
        values[draw(st.integers(0, size - 1))] = draw(items | scalars)
    return values


shapes = st.dictionaries(st.sampled_from("abc"), st.sampled_from(kinds)).map(st.fixed_dictionaries)
like_values = (st.sampled_from(kinds) | shapes).flatmap(long_lists)
mixed_maps = long_lists(st.dictionaries(st.sampled_from("ab"), scalars))
values = st.recursive(
    scalars | like_values | mixed_maps,
    lambda inner: st.lists(inner, max_size=7) | st.dictionaries(st.text(max_size=20), inner, max_size=4),
    max_leaves=4,
)


@settings(max_examples=300)
@given(values)
@example([{"a": 1, "b": 2}] * 5 + [{"b": 2, "a": 1}])
@example([{"a": 1, "b": 2}, {"a": 1}, {"b": 2}, {"a": 1, "b": 2}, {}, {"a": 1, "b": 2}])
@example([{"a": {"b": number}} for number in range(8)])
@example(EDGES * 20)
@example({f"%b%{number}".ljust(37): number for number in range(37)})  # 37 is the code of `%`.
@example(list(range(-17, 129)))
@example({str(number): "x" * number for number in range(300)} | {"long": "é" * 70_000})
def test_values_are_packed_and_unpacked_as_the_naive_codec_does(value):
    data = wire.pack(value)
    assert pack(value) == data
    assert wire.pack(unpack(data)) == data  # Compared as bytes, to tell 1 from 1.0 and to match NaN.


@given(st.lists(like_values | mixed_maps, max_size=3), st.integers(1, 9))
def test_records_packed_by_column_equal_those_packed_one_by_one(columns, count):
    rows = list(zip(*columns))[:count] if columns else [()] * count
    assert Packer(BOLT_5).rows(b"*", rows) == [b"*" + wire.pack(list(row)) for row in rows]


@given(st.lists(like_values, min_size=1, max_size=3), st.integers(0, 6))
def test_a_table_is_packed_as_its_list_of_maps(columns, count):
    columns = [(column[:count], set(map(type, column[:count]))) for column in columns]
    typed = [(values, kinds.pop() if len(kinds) == 1 else None) for values, kinds in columns]
    table = Table(count, dict(zip("a%c", typed)))
    assert pack(table) == wire.pack(table.maps())


class StoredNode(Node):
    wire = None


def test_a_node_is_spliced_from_its_kept_bytes_where_the_version_allows():
    nodes = [StoredNode("db", number, ("A",), {"n": number}) for number in range(8)]
    fresh = pack(nodes)
    assert wire.unpack(fresh)[1] == Structure(0x4E, [1, ["A"], {"n": 1}, "4:db:1"])
    for node in nodes:
        node.wire, node.properties = pack_node(node), {}
        assert pack(nodes) == fresh
    assert wire.unpack(Packer(BOLT_4).pack(nodes))[1] == Structure(0x4E, [1, ["A"], {}])


def test_a_node_with_a_vector_has_no_bytes_to_keep():
    vector = Vector("f4", np.array([0.5, 2], ">f4").tobytes())
    assert pack_node(Node("db", 1, (), {"v": vector})) is None
    assert wire.unpack(pack(vector)) == [0.5, 2.0]


def test_a_path_names_each_entity_once_and_marks_reversed_steps():
    a, b = Node("db", 1, (), {}), Node("db", 2, (), {})
    there, loop = Relationship("db", 7, "T", 1, 2, {}), Relationship("db", 8, "L", 2, 2, {"w": 1})
    nodes, links, steps = wire.unpack(pack(Path((a, b, b, a), (there, loop, there)))).fields
    assert [node.fields[0] for node in nodes] == [1, 2]
    assert links == [Structure(0x72, [7, "T", {}, "5:db:7"]), Structure(0x72, [8, "L", {"w": 1}, "5:db:8"])]
    assert steps == [1, 1, 2, 1, -1, 0]
    assert wire.unpack(pack(there)) == Structure(0x52, [7, 1, 2, "T", {}, "5:db:7", "4:db:1", "4:db:2"])


@pytest.mark.parametrize(
    ("dialect", "value", "structure"),
    [
        (BOLT_5, Date(-3), Structure(0x44, [-3])),
        (BOLT_5, Time(5, -3600), Structure(0x54, [5, -3600])),
        (BOLT_5, LocalTime(5), Structure(0x74, [5])),
        (BOLT_5, LocalDateTime(9, 5), Structure(0x64, [9, 5])),
        (BOLT_5, DateTime(4500, 42, 3600), Structure(0x49, [4500, 42, 3600])),
        (BOLT_4, DateTime(4500, 42, 3600), Structure(0x46, [8100, 42, 3600])),
        (BOLT_5, DateTime(4500, 42, 3600, "Europe/Paris"), Structure(0x69, [4500, 42, "Europe/Paris"])),
        (BOLT_4, DateTime(4500, 42, 3600, "Europe/Paris"), Structure(0x66, [8100, 42, "Europe/Paris"])),
        (BOLT_5, Duration(1, -2, 3, 4), Structure(0x45, [1, -2, 3, 4])),
        (BOLT_5, Point(7203, 1.0, 2.0), Structure(0x58, [7203, 1.0, 2.0])),
        (BOLT_5, Point(4979, 1.0, 2.0, 3.0), Structure(0x59, [4979, 1.0, 2.0, 3.0])),
        (BOLT_6, Vector("i2", b"\x00\x01\xff\xff"), Structure(0x56, [b"\xc9", b"\x00\x01\xff\xff"])),
    ],
)
def test_structures_have_the_layout_of_their_version(dialect, value, structure):
    assert wire.unpack(Packer(dialect).pack(value)) == structure
    assert unpack(wire.pack(structure), dialect) == value


def test_a_zone_may_be_an_offset_in_text():
    assert unpack(wire.pack(Structure(0x69, [0, 0, "+01:00"]))) == DateTime(0, 0, 3600)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"\xc4", "not a PackStream marker"),
        (b"\xc1\x00", "middle of a value"),
        (b"\x85abc", "length does not match"),
        (b"\x01\x02", "length does not match"),
        (b"\x82\xff\xfe", "UTF-8"),
        (b"\xa1\x01\x01", "keys must be strings"),
        (b"\xd6\xff\xff\xff\xff", "more items than the message holds"),
        (b"\x91" * 129 + b"\x01", "more than 128 deep"),
        (wire.pack(Structure(0x4E, [1, [], {}, "1"])), "cannot be a parameter"),
        (wire.pack(Structure(0x46, [0, 0, 0])), "this version of Bolt"),
        (wire.pack(Structure(0x44, ["today"])), "wrong fields"),
        (wire.pack(Structure(0x44, [2**62])), "out of range"),
        (wire.pack(Structure(0x54, [0, 19 * 3600])), "out of range"),
        (wire.pack(Structure(0x69, [0, 0, "../Nowhere"])), "Unknown time zone"),
        (wire.pack(Structure(0x58, [9157, 0.0, 0.0])), "SRID"),
        (wire.pack(Structure(0x56, [b"\xc6", b"abc"])), "whole elements"),
    ],
)
def test_bad_input_is_refused_by_name(data, complaint):
    with pytest.raises(PageboltError, match=complaint) as caught:
        unpack(data)
    assert caught.value.code.startswith("Neo.ClientError.")


def test_a_message_may_hold_only_so_many_values():
    data = wire.pack([[[]] * 50] * 2)
    assert unpack(data, message_values=102) == [[[]] * 50] * 2
    with pytest.raises(PageboltError, match="more than 101 values"):
        unpack(data, message_values=101)


structures = st.builds(
    Structure,
    st.sampled_from([0x44, 0x45, 0x46, 0x49, 0x54, 0x56, 0x58, 0x64, 0x66, 0x69, 0x74]),
    st.lists(integers | st.sampled_from(["Asia/Tokyo", "", 7203, 0.5, b"\xc8"]), min_size=1, max_size=4),
)


@settings(max_examples=300)
@given(values | structures, st.lists(st.tuples(st.integers(0), st.binary(max_size=2)), max_size=2))
def test_damaged_bytes_give_a_client_error_or_a_value_that_can_be_sent_back(value, edits):
    data = bytearray(wire.pack(value))
    for position, replacement in edits:
        position %= len(data) + 1
        data[position : position + 1] = replacement
    for dialect in (BOLT_4, BOLT_6):
        with suppress(PageboltError):
            packed = Packer(dialect).pack(unpack(bytes(data), dialect))
            assert Packer(dialect).pack(unpack(packed, dialect)) == packed


@given(st.lists(st.binary(min_size=1, max_size=40)), st.integers(1, 50), st.integers(1, 60))
def test_messages_survive_any_chunking_and_any_split_of_the_stream(messages, chunk_size, read_size):
    keep_alive, limit = b"\x00\x00", 30
    stream = keep_alive.join(wire.chunked(message, chunk_size) for message in messages)
    reader, received = Reader(), []
    for start in range(0, len(stream), read_size):
        reader.feed(stream[start : start + read_size])
        received += iter(lambda: reader.next(limit), None)
    assert received == [message if len(message) <= limit else TOO_LARGE for message in messages]
    assert reader.empty


@pytest.mark.parametrize("size", [1, 0xFFFF, 0x10000, 2 * 0xFFFF])
def test_long_messages_are_cut_into_chunks(size):
    message = b"x" * size
    assert frame(message) == wire.chunked(message)
    assert frame_all([b"a", message] * 3) == (wire.chunked(b"a") + wire.chunked(message)) * 3
