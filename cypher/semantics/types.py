"""Static types: what an expression could evaluate to, null aside.

A query is refused only if no possibility fits. To refuse the same queries as Neo4j, we know exactly as much
as it does and no more: a list of mixed values, or one that holds a null, is a list of anything.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_
from typing import Any

from ...values.types import CypherType, parse_type, type_name
from ..syntax.source import Fault
from ..syntax.tree import Node

_SPELLINGS = {
    "BOOLEAN": "Boolean",
    "FLOAT": "Float",
    "INTEGER": "Integer",
    "MAP": "Map",
    "NODE": "Node",
    "PATH": "Path",
    "POINT": "Point",
    "RELATIONSHIP": "Relationship",
    "STRING": "String",
    "DURATION": "Duration",
    "DATE": "Date",
    "ZONED TIME": "Time",
    "LOCAL TIME": "LocalTime",
    "LOCAL DATETIME": "LocalDateTime",
    "ZONED DATETIME": "DateTime",
    "VECTOR": "Vector",
    "LIST": "List",
}


@dataclass(frozen=True, slots=True)
class Type:
    names: frozenset[str]
    items: "Type | None" = None  # If it may be a list: the type of the elements. None is any.

    def __or__(self, other: "Type") -> "Type":
        lists = [side.items for side in (self, other) if "LIST" in side.names]
        items = None if not lists or lists[0] is None or lists[-1] is None else lists[0] | lists[-1]
        return Type(self.names | other.names, items)

    @property
    def element(self) -> "Type":
        return self.items or ANY

    @property
    def unwound(self) -> "Type":
        """The elements, where a value that is no list counts as a list of itself."""
        single = Type(self.names - LIST.names)
        return single | self.element if "LIST" in self.names else single

    @property
    def kind(self) -> str | None:
        """The one possibility, if there is just one."""
        return next(iter(self.names)) if len(self.names) == 1 else None

    def may_be(self, expected: "Type") -> bool:
        shared = self.names & expected.names
        if shared == LIST.names and self.items and expected.items:
            return self.items.may_be(expected.items)
        return bool(shared)

    def __str__(self) -> str:
        words = self._words()
        return " or ".join(filter(None, (", ".join(words[:-1]), words[-1])))

    def _words(self) -> list[str]:
        words = [word for name, word in _SPELLINGS.items() if name in self.names and name != "LIST"]
        if "LIST" in self.names:
            words += [f"List<{word}>" for word in (self.items._words() if self.items else ["T"])]
        return words


def named(*names: str) -> Type:
    return Type(frozenset(names))


def list_of(element: Type) -> Type:
    """Only the outer levels are tracked, so that a long chain of clauses cannot build a very deep type."""
    deep = element.items and element.items.items and element.items.items.items
    return LIST if deep or element.names == ANY.names else Type(LIST.names, element)


ANY = named(*_SPELLINGS)
BOOLEAN = named("BOOLEAN")
INTEGER = named("INTEGER")
FLOAT = named("FLOAT")
STRING = named("STRING")
MAP = named("MAP")
NODE = named("NODE")
RELATIONSHIP = named("RELATIONSHIP")
PATH = named("PATH")
LIST = named("LIST")
POINT = named("POINT")
DURATION = named("DURATION")
INSTANT = named("DATE", "ZONED TIME", "LOCAL TIME", "LOCAL DATETIME", "ZONED DATETIME")
NUMBER = INTEGER | FLOAT
ENTITY = NODE | RELATIONSHIP
KEYED = MAP | ENTITY
SCALAR = BOOLEAN | NUMBER | STRING | POINT | DURATION | INSTANT
STORABLE = SCALAR | named("VECTOR") | list_of(SCALAR)


def either(types: Iterable[Type]) -> Type:
    return reduce(or_, types)


def of_parameter(value: Any) -> Type:
    return ANY if value is None or type(value) is float else named(type_name(value))


def common(types: Iterable[Type]) -> Type:
    """The narrowest family that holds them all, which is how a list's elements are typed."""
    distinct = set(types)
    if len(distinct) == 1:
        return distinct.pop()
    names = frozenset().union(*(each.names for each in distinct))
    if names == LIST.names:
        return list_of(common(each.element for each in distinct))
    return next((family for family in (NUMBER, KEYED) if names and names <= family.names), ANY)


@cache
def declared(text: str, accepting: bool = False) -> Type:
    """A type in a signature. An argument is `accepting`: integers pass as floats, and entities as maps."""

    def convert(full: CypherType) -> Type:
        names = full.outer_names - {"NULL"}
        if accepting and "FLOAT" in names:
            names |= NUMBER.names
        if accepting and "MAP" in names:
            names |= KEYED.names
        if "LIST" in full.names or len(full.lists) != 1:
            return Type(names)
        return Type(names, list_of(convert(next(iter(full.lists)))).items)

    return convert(parse_type(text))


def require(actual: Type, expected: Type, at: Node) -> None:
    if not actual.may_be(expected):
        raise Fault(f"Type mismatch: expected {expected} but was {actual}", at)
