"""A stand-in for a missing index, which lasts as long as one transaction and follows its writes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..values.graph import Entity
from ..values.order import group_key
from .catalog import labels_of


class Lookup:
    """Ids by the hash of some properties' values. An id that has moved on is dropped when it is next met."""

    def __init__(
        self, kind: int, label: str | None, properties: Sequence[str], entities: Iterable[Entity]
    ) -> None:
        self._kind, self._label, self._properties = kind, label, properties
        self._ids: dict[int, list[int]] = {}
        for entity in entities:
            self.add(entity)

    def add(self, entity: Entity) -> None:
        if (key := self._key_of(entity)) is not None:
            self._ids.setdefault(key, []).append(entity.id)

    def find(self, values: Sequence[Any], fetch: Callable[[int], Entity | None]) -> list[Entity]:
        """There may be strangers among them."""
        key = _key(values)
        if key is None or key not in self._ids:
            return []
        current = map(fetch, sorted(set(self._ids[key])))
        found = [entity for entity in current if entity is not None and self._key_of(entity) == key]
        self._ids[key] = [entity.id for entity in found]
        return found

    def _key_of(self, entity: Entity) -> int | None:
        if entity.kind != self._kind or not (self._label is None or self._label in labels_of(entity)):
            return None
        return _key([entity.get(name) for name in self._properties])


def _key(values: Sequence[Any]) -> int | None:
    return None if None in values else hash(tuple(map(group_key, values)))
