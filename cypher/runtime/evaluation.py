"""The parts of expressions that `values` leaves to the runtime."""

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any

from ...values.errors import CypherTypeError
from ...values.graph import Entity, Node, Path, Relationship
from ...values.limits import check_extent
from ...values.operators import alive, is_in, truth
from ...values.order import as_list, group_key
from ...values.running import pace
from ...values.types import type_mismatch, type_name

if TYPE_CHECKING:
    from ...storage.transaction import Transaction

_SHORT_LIST = 8
_ENTITIES = ("NODE", "RELATIONSHIP")
_SIMPLE = frozenset({type(None), bool, int, float, str})


def items_of(value: Any) -> list[Any]:
    """A value where a list is expected. Null has no items, and any other single value is its own."""
    if type(value) is list:
        return value
    return [] if value is None else as_list(value) if type(value) is bytes else [value]


def exclusive_or(*operands: bool | None) -> bool | None:
    return None if None in operands else operands.count(True) % 2 == 1


def negation(value: Any) -> bool | None:
    value = truth(value)
    return None if value is None else not value


class Membership:
    """`value IN items` at one place in a query. A list that comes a second time is made into a set."""

    __slots__ = ("_items", "_keys")

    def __init__(self) -> None:
        self._items: Any = None
        self._keys: set[Hashable] | None = None

    def test(self, value: Any, items: Any) -> bool | None:
        if items is not self._items:
            self._items, self._keys = items, None
        elif type(items) is list and len(items) > _SHORT_LIST and _equals_itself(value):
            if self._keys is None:
                self._keys = set(map(group_key, check_extent(items)))
            if group_key(value) in self._keys:
                return True
            if type(value) is not list:  # Another list may hold a null that leaves the answer open.
                return None if None in self._keys else False
        return is_in(value, items)


def _equals_itself(value: Any) -> bool:
    if type(value) is list:
        return all(map(_equals_itself, check_extent(value)))
    return value is not None and type(value) not in (dict, bytes) and value == value


def labels_of(value: Any) -> tuple[str, ...] | None:
    if isinstance(value, Node):
        return value.labels
    if isinstance(value, Relationship):
        return (alive(value).type,)
    if value is None:
        return None
    raise type_mismatch("NODE or RELATIONSHIP", value)


def label_names(value: Any) -> list[str]:
    """What `$(value)` names."""
    names = value if type(value) is list else [value]
    if not all(type(name) is str for name in names):
        raise CypherTypeError("Expected a label or relationship type to be a string or list of strings.")
    return names


def has_all(labels: tuple[str, ...], value: Any) -> bool:
    return all(name in labels for name in label_names(value))


def has_any(labels: tuple[str, ...], value: Any) -> bool:
    return any(name in labels for name in label_names(value))


def properties_of(value: Any) -> dict[str, Any]:
    """A value where a map is expected."""
    if type(value) is dict:
        return value
    if isinstance(value, Entity):
        return value.properties
    raise type_mismatch("MAP", value)


def latest(transaction: "Transaction", value: Any) -> Any:
    return transaction.latest(value) if type_name(value) in _ENTITIES else value


def with_entities(value: Any, change: Callable[[Any], Any], done: dict[int, Any] | None = None) -> Any:
    """`value` with `change` applied to every node and relationship in it. What it shares stays shared."""
    kind = type(value)
    if kind is not list and kind is not dict:
        if kind is Path:
            return Path(tuple(map(change, value.nodes)), tuple(map(change, value.relationships)))
        return change(value) if isinstance(value, Entity) else value
    done = {} if done is None else done
    if id(value) not in done:
        pace(len(value) + len(done))
        if _SIMPLE.issuperset(map(type, value.values() if kind is dict else value)):
            done[id(value)] = value
        elif kind is list:
            done[id(value)] = [with_entities(item, change, done) for item in value]
        else:
            done[id(value)] = {key: with_entities(item, change, done) for key, item in value.items()}
    return done[id(value)]


def path_from(transaction: "Transaction", start: Node, relationships: Iterable[Relationship]) -> Path:
    nodes, relationships = [start], tuple(relationships)
    for relationship in relationships:
        far = relationship.end if relationship.start == nodes[-1].id else relationship.start
        nodes.append(transaction.endpoint(far))
    return Path(tuple(nodes), relationships)
