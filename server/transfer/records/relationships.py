"""Relationships: from a file of them, or from a column of nodes that names other nodes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

from ....values.scope import SHARED
from ...connections import quoted
from ..batches import batched, write_apart
from ..ledger import Ledger
from ..report import BadInput, Place, shown
from ..target import Target
from .finding import find_nodes
from .nodes import differs
from .options import Link, Reference
from .rows import Row, Rows, as_key

_ENDS = "MATCH (a) WHERE elementId(a) = row.start MATCH (b) WHERE elementId(b) = row.end"


class _Ends:
    """The nodes that a batch refers to. A tenant means its own node, or else a shared or unowned one."""

    def __init__(self, target: Target, to: Reference, wanted: Iterable[tuple[Any, str | None]]) -> None:
        self._to = to
        identities = [(str(key), owner) for key, tenant in wanted for owner in self._owners(tenant)]
        self._found = find_nodes(target, to.label, to.key, identities)

    def of(self, key: Any, tenant: str | None) -> str:
        nodes = next(filter(None, (self._found.get((str(key), owner)) for owner in self._owners(tenant))), [])
        if len(nodes) != 1:
            whose = "" if tenant is None else f" of tenant {shown(tenant)}"
            raise BadInput(
                f"{len(nodes) or 'no'} {self._to.label} nodes{whose} have the {self._to.key} {shown(key)} "
                f"that `{self._to.column}` names, so that relationship is not made."
            )
        return nodes[0]

    @staticmethod
    def _owners(tenant: str | None) -> list[str | None]:
        return [None] if tenant is None else [tenant, SHARED, None]


def write_relationships(
    target: Target, type: str, ends: Sequence[Reference], rows: Rows, places: Ledger
) -> None:
    """One relationship for each start, end and key. The other columns are its properties."""
    report, things = target.report, f"{type} relationships"
    same_key = "" if rows.key is None else f"WHERE toString(r.{quoted(rows.key)}) = row.key"
    query = f"""
        UNWIND $rows AS row {_ENDS}
        OPTIONAL MATCH (a)-[r:{quoted(type)}]->(b) {same_key}
        WITH row, a, b, r, CASE
            WHEN r IS NULL THEN 'created'
            WHEN {differs("r", "row.properties")} THEN 'updated'
            ELSE 'unchanged'
        END AS outcome
        FOREACH (_ IN [x IN [outcome] WHERE x = 'created'] |
            CREATE (a)-[new:{quoted(type)}]->(b) SET new = row.properties)
        FOREACH (_ IN [x IN [outcome] WHERE x = 'updated'] | SET r += row.properties)
        RETURN outcome, count(*)
    """

    def keyed() -> Iterator[tuple[Row, list[Any]]]:
        for row in rows:
            try:
                yield row, [as_key(end.column, row.properties.get(end.column)) for end in ends]
            except BadInput as error:
                report.error(row.place, str(error))

    def write(batch: list[dict[str, Any]]) -> None:
        for outcome, count in target.connection.run(query, rows=batch):
            report.count(things, outcome, count)

    columns = {end.column for end in ends}
    for batch in batched(keyed()):
        found = [
            _Ends(target, end, ((keys[i], row.tenant) for row, keys in batch)) for i, end in enumerate(ends)
        ]
        joined = []
        for row, keys in batch:
            try:
                start, end = (nodes.of(key, row.tenant) for nodes, key in zip(found, keys))
                if earlier := places.add([start, end, str(row.key)], str(row.place)):
                    raise BadInput(f"{earlier} joins the same two nodes. Tell the rows apart with --key.")
            except BadInput as error:
                report.error(row.place, str(error))
                continue
            properties = {key: value for key, value in row.properties.items() if key not in columns}
            joined.append(
                (row.place, {"start": start, "end": end, "key": str(row.key), "properties": properties})
            )
        write_apart(joined, write, report)


class Linker:
    """Makes a node's relationships of one type, to one label, those that its row names.

    That waits until every file is stored, since a row may name one that comes later.
    """

    def __init__(self, target: Target, label: str, link: Link) -> None:
        self._target, self._label, self._link = target, label, link
        self._waiting = Ledger()
        self._count = 0

    def add(self, row: Row, key_property: str) -> None:
        column = self._link.to.column
        if column not in row.properties:
            return
        value = row.properties[column]
        try:
            keys = [
                as_key(column, each)
                for each in (value if type(value) is list else [value])
                if each not in (None, "")
            ]
        except BadInput as error:
            self._target.report.error(row.place, str(error))
        else:
            self._count += 1
            self._waiting.add(self._count, [list(row.place), key_property, str(row.key), row.tenant, keys])

    def write(self) -> None:
        target, to = self._target, self._link.to
        with closing(self._waiting):
            for batch in batched(self._waiting.values()):
                ends = _Ends(target, to, ((key, tenant) for *_, tenant, keys in batch for key in keys))
                starts = {
                    name: find_nodes(
                        target, self._label, name, ((row[2], row[3]) for row in batch if row[1] == name)
                    )
                    for name in {row[1] for row in batch}
                }
                rows = [
                    {
                        "start": start,
                        "ends": list(dict.fromkeys(self._found(ends, Place(*place), keys, tenant))),
                    }
                    for place, name, own_key, tenant, keys in batch
                    for start in starts[name].get((own_key, tenant), [])
                ]
                self._replace(rows)

    def _found(self, ends: _Ends, place: Place, keys: list[Any], tenant: str | None) -> Iterator[str]:
        for key in keys:
            try:
                yield ends.of(key, tenant)
            except BadInput as error:
                self._target.report.error(place, str(error))

    def _replace(self, rows: list[dict[str, Any]]) -> None:
        type, label = quoted(self._link.type), quoted(self._link.to.label)
        query = f"""
            UNWIND $rows AS row MATCH (a) WHERE elementId(a) = row.start
            CALL (a, row) {{
                MATCH (a)-[old:{type}]->(b:{label}) WHERE NOT elementId(b) IN row.ends DELETE old
            }}
            UNWIND row.ends AS end MATCH (b) WHERE elementId(b) = end
            MERGE (a)-[:{type}]->(b)
        """
        changes = self._target.connection.write(query, rows=rows)
        report, things = self._target.report, f"{self._link.type} relationships"
        created = changes.get("relationships-created", 0)
        report.count(things, "created", created)
        report.count(things, "unchanged", sum(len(row["ends"]) for row in rows) - created)
        report.count(things, "removed", changes.get("relationships-deleted", 0))
