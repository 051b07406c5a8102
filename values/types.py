"""Cypher's types: their names, and which values belong to them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from .errors import CypherTypeError
from .graph import Node, Path, Relationship
from .limits import check_extent
from .spatial import Point
from .temporal import Date, DateTime, Duration, LocalDateTime, LocalTime, Time
from .vector import Vector


class _TypeNames(dict[type, str]):
    def __missing__(self, subclass: type) -> str:
        """Storage has its own kinds of node and relationship."""
        name = self[subclass] = next(self[base] for base in subclass.__mro__ if base in self)
        return name


TYPE_NAMES = _TypeNames(
    {
        type(None): "NULL",
        bool: "BOOLEAN",
        str: "STRING",
        int: "INTEGER",
        float: "FLOAT",
        Date: "DATE",
        LocalTime: "LOCAL TIME",
        Time: "ZONED TIME",
        LocalDateTime: "LOCAL DATETIME",
        DateTime: "ZONED DATETIME",
        Duration: "DURATION",
        Point: "POINT",
        Vector: "VECTOR",
        Node: "NODE",
        Relationship: "RELATIONSHIP",
        dict: "MAP",
        list: "LIST",
        bytes: "LIST",
        Path: "PATH",
    }
)
_NAMES = tuple(dict.fromkeys(TYPE_NAMES.values()))  # In the order in which a union is spelled.
_NUMBERS = frozenset({"INTEGER", "FLOAT"})
_STORABLE = frozenset(_NAMES[_NAMES.index("BOOLEAN") : _NAMES.index("NODE")])


def type_name(value: Any) -> str:
    """The outer type of a value: 'INTEGER', 'LIST', 'ZONED DATETIME', 'NULL'."""
    return TYPE_NAMES[type(value)]


def type_mismatch(expected: str, value: Any, where: str = "") -> CypherTypeError:
    place = f" for {where}" if where else ""
    return CypherTypeError(f"Type mismatch{place}: expected {expected} but was {type_name(value)}")


@dataclass(frozen=True, slots=True)
class CypherType:
    """A set of values: those whose `type_name` is in `names`, and the lists of any one type in `lists`.

    'NULL' is a name like the others, so NOTHING is the empty set and ANY is the set of all names.
    """

    names: frozenset[str] = frozenset()
    lists: frozenset["CypherType"] = frozenset()

    def accepts(self, value: Any) -> bool:
        name = TYPE_NAMES[type(value)]
        if name in self.names:
            return True
        return name == "LIST" and any(all(map(each.accepts, check_extent(value))) for each in self.lists)

    def includes(self, other: "CypherType") -> bool:
        return other.names <= self.names and (
            "LIST" in self.names or all(any(own.includes(x) for own in self.lists) for x in other.lists)
        )

    @property
    def outer_names(self) -> frozenset[str]:
        """Every `type_name` that a value of this type may have."""
        return self.names | {"LIST"} if self.lists else self.names

    def __str__(self) -> str:
        suffix = "" if "NULL" in self.names else " NOT NULL"
        if self.names | {"NULL"} == ANY.names:
            return "ANY" + suffix
        members: list[str] = []
        for name in _NAMES[1:]:
            if name == "LIST":
                elements = [ANY] if name in self.names else sorted(self.lists, key=CypherType._spelling_order)
                members += [f"LIST<{element}>" for element in elements]
            elif name in self.names:
                members.append(name)
        return " | ".join(member + suffix for member in members) or ("NOTHING" if suffix else "NULL")

    def _spelling_order(self) -> tuple[Any, ...]:
        ranks = sorted(map(_NAMES.index, self.outer_names - {"NULL"}))
        return len(ranks) > 1, ranks, str(self)


ANY = CypherType(frozenset(_NAMES))


def union(types: Iterable[CypherType]) -> CypherType:
    members = set(types)
    lists = {element for member in members for element in member.lists}
    widest = (x for x in lists if not any(other is not x and other.includes(x) for other in lists))
    return CypherType(frozenset().union(*(member.names for member in members)), frozenset(widest))


def value_type(value: Any) -> CypherType:
    """The narrowest type that holds `value`."""
    name = type_name(value)
    if name != "LIST":
        return CypherType(frozenset({name}))
    return CypherType(lists=frozenset({union(map(value_type, check_extent(value)))}))


_NAMED = {name: CypherType(frozenset({name, "NULL"})) for name in _NAMES} | {
    "ANY": ANY,
    "NOTHING": CypherType(),
    "NUMBER": CypherType(_NUMBERS | {"NULL"}),
    "PROPERTY VALUE": CypherType(
        _STORABLE | {"NULL"},
        frozenset(
            CypherType(_NUMBERS if name in _NUMBERS else frozenset({name})) for name in _STORABLE - {"VECTOR"}
        ),
    ),
}
_TOKEN = re.compile(r"NOT NULL|[<>|]|(?:LOCAL |ZONED |PROPERTY )?\w+")


@lru_cache(maxsize=1024)
def parse_type(text: str) -> CypherType:
    """A type in its normal spelling, such as 'LIST<INTEGER NOT NULL | FLOAT NOT NULL> | STRING'."""
    tokens = _TOKEN.findall(text)[::-1]

    def take(token: str) -> bool:
        return tokens[-1:] == [token] and bool(tokens.pop())

    def alternatives() -> CypherType:
        members = [member()]
        while take("|"):
            members.append(member())
        return union(members)

    def member() -> CypherType:
        found = _NAMED[tokens.pop()]
        if take("<"):
            inner = alternatives()
            take(">")
            if found is ANY:
                found = inner
            elif inner != ANY:
                found = CypherType(frozenset({"NULL"}), frozenset({inner}))
        return CypherType(found.names - {"NULL"}, found.lists) if take("NOT NULL") else found

    return alternatives()
