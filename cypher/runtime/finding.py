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

UNBOUNDED: Any = object()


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
    transaction: "Transaction",
    index: "Index",
    equal: Sequence[Collection[Any]],
    lower: Any = UNBOUNDED,
    upper: Any = UNBOUNDED,
    prefix: Any = UNBOUNDED,
) -> Iterable[Any]:
    """`equal` has the candidates for each of the index's first properties."""
    if _out_of_bounds(lower, upper, prefix):
        return ()
    lower, upper = (None if bound is UNBOUNDED else bound for bound in (lower, upper))

    def find(values: Sequence[Any]) -> Iterable[Any]:
        transaction.control.check()
        if prefix is UNBOUNDED:
            return transaction.seek_range(index, values, lower, upper)
        return transaction.seek_prefix(index, values, prefix)

    found = chain.from_iterable(map(find, product(*equal)))
    # A seek may give strangers, so two seeks may give the same entity.
    return once_each(found) if any(len(values) > 1 for values in equal) else found


def in_order(
    transaction: "Transaction",
    index: "Index",
    equal: Sequence[Any],
    descending: bool,
    lower: Any = UNBOUNDED,
    upper: Any = UNBOUNDED,
    prefix: Any = UNBOUNDED,
) -> Iterable[Any]:
    """What `seek` gives, by the rank of the property after the `equal` ones."""
    if _out_of_bounds(lower, upper, prefix):
        return ()
    if prefix is not UNBOUNDED:
        spans = [keys.beginning(index, equal, prefix)]
    elif lower is upper is UNBOUNDED:
        spans = keys.by_type(index, equal)
    else:
        spans = [keys.between(index, equal, *(None if x is UNBOUNDED else x for x in (lower, upper)))]
    return transaction.in_order(index, index.properties[len(equal)], spans, descending)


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


def _out_of_bounds(lower: Any, upper: Any, prefix: Any) -> bool:
    """Whether no value can pass."""
    return lower is None or upper is None or not (prefix is UNBOUNDED or type(prefix) is str)


def both_ways(relationship: Relationship) -> Sequence[tuple[int, int]]:
    start, end = relationship.start, relationship.end
    return ((start, end),) if start == end else ((start, end), (end, start))
