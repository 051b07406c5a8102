"""The tags of PackStream's structures, and how their layout depends on the Bolt version."""

from dataclasses import dataclass

NODE = 0x4E
RELATIONSHIP = 0x52
UNBOUND_RELATIONSHIP = 0x72
PATH = 0x50
DATE = 0x44
TIME = 0x54
LOCAL_TIME = 0x74
LOCAL_DATE_TIME = 0x64
DATE_TIME = 0x49
ZONED_DATE_TIME = 0x69
LEGACY_DATE_TIME = 0x46
LEGACY_ZONED_DATE_TIME = 0x66
DURATION = 0x45
POINT_2D = 0x58
POINT_3D = 0x59
VECTOR = 0x56

VECTOR_TYPES = {"i1": b"\xc8", "i2": b"\xc9", "i4": b"\xca", "i8": b"\xcb", "f4": b"\xc6", "f8": b"\xc1"}


@dataclass(frozen=True, slots=True)
class Dialect:
    element_ids: bool = True  # From 5.0.
    utc: bool = True  # Datetimes count UTC seconds, not local ones: from 5.0, or with 4.4's `utc` patch.
    vectors: bool = False  # From 6.0. Earlier versions get a vector as a list of numbers.
