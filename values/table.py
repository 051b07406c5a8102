"""A list of maps that have the same keys, held as columns.

It is not a Cypher value: no expression may meet one. A procedure gives one only in a value that goes to the
client unread, where it saves making each map only to take it apart again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Table:
    length: int
    # By key: the values, and their one type if it is known that they have one.
    columns: dict[str, tuple[Sequence[Any], type | None]]

    def maps(self) -> list[dict[str, Any]]:
        keys = list(self.columns)
        return [dict(zip(keys, row)) for row in zip(*(values for values, _ in self.columns.values()))]
