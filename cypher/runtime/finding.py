"""Finding the entities that a pattern starts from."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, product
from typing import TYPE_CHECKING, Any

from ...storage import keys
from ...values.graph import Entity, Node, Relationship
from ...values.limits import MAX_INTEGER
from ...values.order import group_key
from ...values.types import type_mismatch, type_name
from .evaluation import items_of

if TYPE_CHECKING:
    from ...storage.catalog import Index
    from ...storage.transaction import Transaction


def refetched(transaction: "Transaction", entity: Entity) -> Any:
    """The version that this transaction sees, or None."""
    fetch = transaction.node if entity.kind == Node.kind else transaction.relationship
    return fetch(entity.id)


def current(transaction: "Transaction", value: Any) -> Any:
    return (isinstance(value, Entity) and refetched(transaction, value)) or value


def resolved(value: Any, kind: str) -> Any:
    if value is not None and type_name(value) != kind:
        raise type_mismatch(kind, value)
    return value


def once_each(entities: Iterable[Entity]) -> Iterator[Entity]:
    seen: set[int] = set()
    for entity in entities:
        if entity.id not in seen:
            seen.add(entity.id)
            yield entity


def with_any_label(scan: Callable[[str], Iterable[Any]], labels: Sequence[str]) -> Iterator[Any]:
    for position, label in enumerate(labels):
        earlier = set(labels[:position])
        for entity in scan(label):
            if isinstance(entity, Relationship) or earlier.isdisjoint(entity.labels):
                yield entity


def with_ids(fetch: Callable[[int], Any], values: Iterable[Any], element_ids: bool) -> Iterator[Any]:
    for id in dict.fromkeys(map(_from_element_id if element_ids else _from_number, values)):
        if id is not None and 0 <= id <= MAX_INTEGER and (entity := fetch(id)) is not None:
            yield entity


def _from_number(value: Any) -> int | None:
    return int(value) if type(value) is int or (type(value) is float and value.is_integer()) else None


def _from_element_id(value: Any) -> int | None:
    digits = value.rpartition(":")[2] if type(value) is str else ""
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None


def candidates(value: Any) -> Collection[Any]:
    """The different values of the list after IN."""
    return {group_key(item): item for item in items_of(value)}.values()


def seek(
    transaction: "Transaction", index: "Index", equal: Sequence[Collection[Any]], **bounds: Any
) -> Iterable[Any]:
    """`equal` has the candidates for each of the index's first properties."""

    def find(values: Sequence[Any]) -> Iterable[Any]:
        transaction.control.check()
        span = _span(index, values, bounds) if bounds else keys.equal_to(index, values)
        return transaction.within(index, span) if span else ()

    equal = [[each for value in values for each in keys.spellings(value)] for values in equal]
    found = chain.from_iterable(map(find, product(*equal)))
    # A seek may give strangers, so two seeks may give the same entity.
    return once_each(found) if any(len(values) > 1 for values in equal) else found


def in_order(
    transaction: "Transaction", index: "Index", equal: Sequence[Any], descending: bool, **bounds: Any
) -> Iterable[Any]:
    """What `seek` gives, by the rank of the property after the `equal` ones."""
    spans = list(filter(None, [_span(index, equal, bounds)])) if bounds else keys.by_type(index, equal)
    return transaction.in_order(index, index.properties[len(equal)], spans, descending)


def _span(index: "Index", equal: Sequence[Any], bounds: dict[str, Any]) -> keys.Range | None:
    """From a `prefix`, or a `lower` or `upper` bound or both. None if no value can pass."""
    if "prefix" in bounds:
        return keys.beginning(index, equal, prefix) if type(prefix := bounds["prefix"]) is str else None
    if any(bound is None for bound in bounds.values()):
        return None
    return keys.between(index, equal, bounds.get("lower"), bounds.get("upper"))


def whole_label(
    transaction: "Transaction", index: "Index", indexed: Iterable[Any], descending: bool
) -> Iterator[Any]:
    """Those in an index on one property, and where ORDER BY has nulls, the rest of its label.

    A plan descends only if a constraint demands the property, so then only what is not committed can lack it.
    """

    def lacking() -> Iterator[Any]:
        scan = transaction.nodes if index.entity == "NODE" else transaction.relationships
        if transaction.changed or not descending:
            yield from (each for each in scan(index.labels[0]) if each.get(index.properties[0]) is None)

    return chain(lacking(), indexed) if descending else chain(indexed, lacking())


def both_ways(relationship: Relationship) -> Sequence[tuple[int, int]]:
    start, end = relationship.start, relationship.end
    return ((start, end),) if start == end else ((start, end), (end, start))
