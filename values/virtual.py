"""Entities that exist only in a result, such as a picture of the schema. Their ids are negative."""

from typing import Any

from .graph import Node, Relationship


class VirtualRelationship(Relationship):
    """It carries its ends, which no transaction could find."""

    __slots__ = ("ends",)

    def __init__(self, id: int, type: str, start: Node, end: Node, properties: dict[str, Any]) -> None:
        super().__init__(start.database, id, type, start.id, end.id, properties)
        self.ends = (start, end)
