"""Whole results of read queries, kept for as long as nothing that they follow from has changed."""

import pickle
from collections.abc import Hashable, Iterator, Sequence
from sys import maxsize
from threading import Lock
from typing import Any, NamedTuple

from cachetools import LRUCache

from ..values.graph import Entity
from .context import Context
from .plan import Plan, Result
from .runtime.evaluation import with_entities
from .runtime.memory import Hold, Memory

_MOST_ASKED = 50_000
_SHARE = 32  # No result takes more than this fraction of the cache.
_OVERHEAD = 600  # Bytes for an entry and its key, beside the text and the parameters.


class _Entry(NamedTuple):
    columns: tuple[str, ...]
    rows: list[Sequence[Any]]
    size: int


class ResultCache:
    """A result is kept when it is asked for a second time, so that one-off queries cost and displace little.

    Entries of past revisions are never asked for again, and age out.
    """

    def __init__(self, max_bytes: int) -> None:
        self._entries = LRUCache[Hashable, _Entry](max_bytes, lambda entry: entry.size)
        self._largest = max_bytes // _SHARE
        self._asked: set[int] = set()  # Hashes of recent keys: no more than there is room to answer.
        self._most_asked = min(_MOST_ASKED, max_bytes // _OVERHEAD)
        self._lock = Lock()
        self.hits = self.misses = 0

    def execute(self, plan: Plan, context: Context, principal: Hashable) -> Result:
        """`principal` stands for the user, and the version of the policy that gives them their rights."""
        transaction = context.transaction
        if not (plan.cacheable and self._largest) or transaction.changed:
            return plan.execute(context)
        # A pickle tells 1 from 1.0 and from true, which Python's equality does not. It is never loaded.
        parameters = pickle.dumps(context.parameters)
        key = transaction.store.id, principal, transaction.scope, transaction.revision, plan.text, parameters
        if (digest := hash(key)) not in self._asked:
            if len(self._asked) >= self._most_asked:
                self._asked.clear()
            self._asked.add(digest)
            self.misses += 1
            return plan.execute(context)
        with self._lock:
            entry = self._entries.get(key)
            self.hits += entry is not None
            self.misses += entry is None
        if entry is not None:
            return Result(entry.columns, iter(entry.rows), None, plan.notifications)
        result = plan.execute(context)
        size = _OVERHEAD + len(plan.text) + len(parameters)
        result.rows = self._recording(key, size, result.columns, result.rows, context)
        return result

    def clear(self) -> int:
        """Gives how many entries there were."""
        with self._lock:
            count = len(self._entries)
            self._entries.clear()
        return count

    def _recording(
        self,
        key: Hashable,
        size: int,
        columns: tuple[str, ...],
        rows: Iterator[Sequence[Any]],
        context: Context,
    ) -> Iterator[Sequence[Any]]:
        hold, kept = Hold(Memory(maxsize)), []
        hold.charge(size)
        for row in rows:
            hold.add([with_entities(value, _loaded) for value in row])
            kept.append(row)
            yield row
            if hold.size > self._largest:
                kept.clear()
                yield from rows
        if hold.size <= self._largest and not context.clock_read:
            with self._lock:
                self._entries[key] = _Entry(columns, kept, hold.size)


def _loaded(entity: Entity) -> Entity:
    """A lazy entity grows when it is sent, so it is weighed with its record."""
    _ = entity.revision
    return entity
