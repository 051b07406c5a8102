"""A bounded dict for the path of every page, where a locked cache would cost more than it saves."""

from contextlib import suppress
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Latest(dict[K, V]):
    """Holds about the last `most` entries that were added. Safe from any thread."""

    def __init__(self, most: int) -> None:
        self._most = most

    def add(self, key: K, value: V) -> V:
        while len(self) >= self._most:
            with suppress(KeyError, RuntimeError):  # Another thread may be making room too.
                del self[next(iter(self))]
        self[key] = value
        return value
