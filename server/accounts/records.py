"""Users, roles and databases, kept as nodes of the `system` store.

A record's class name is its label and its fields are its properties, so both are part of the data format.
Records refer to each other by permanent id: a name that is used again inherits nothing.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from time import time
from typing import TypeVar
from uuid import uuid4

from ...storage import Constraint, Store, Transaction
from ...storage.errors import Conflict
from ...values.graph import Node

DEFAULT_DATABASE = "neo4j"
SYSTEM = "system"
PUBLIC = "PUBLIC"  # The role that every user holds.
EVERY = "*"  # In a role's grants: every database, or every user.


class Level:
    """What a role lets its holders do. Each includes those below it, and is stored as a plain number."""

    NOTHING, READ, WRITE, SCHEMA, ADMIN = range(5)


def _new_id() -> str:
    return str(uuid4())


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    name: str
    id: str = field(default_factory=_new_id)


@dataclass(frozen=True, slots=True, kw_only=True)
class User(Record):
    password: str = field(default="", repr=False)  # Its hash.
    change_required: bool = False
    suspended: bool = False
    home: str | None = None  # A name, as the database need not exist yet.
    tenant: str | None = None
    roles: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Role(Record):
    level: int = Level.NOTHING
    databases: tuple[str, ...] = ()
    impersonates: tuple[str, ...] = ()

    @property
    def built_in(self) -> bool:
        return self.id == self.name


@dataclass(frozen=True, slots=True, kw_only=True)
class Database(Record):
    created: float = field(default_factory=time)
    read_only: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class DroppedDatabase(Record):
    """Stands until the folder is gone. Only a folder named by one of these is ever deleted."""


ANONYMOUS = User(id="anonymous", name="", roles=("admin",))  # Every client, while login is off.

_BUILT_IN_ROLES = {
    PUBLIC: Level.NOTHING,
    "reader": Level.READ,
    "editor": Level.WRITE,
    "architect": Level.SCHEMA,
    "admin": Level.ADMIN,
}

R = TypeVar("R", bound=Record)


class Records:
    """The records as one transaction of the `system` store sees them."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def named(self, kind: type[R], name: str) -> R | None:
        node = self._find(kind, "name", name)
        return node and _record(kind, node)

    def with_id(self, kind: type[R], id: str) -> R | None:
        node = self._find(kind, "id", id)
        return node and _record(kind, node)

    def all(self, kind: type[R]) -> list[R]:
        records = (_record(kind, node) for node in self._transaction.nodes(kind.__name__))
        return sorted(records, key=lambda record: record.name)

    def count(self, kind: type[Record]) -> int:
        return self._transaction.count_nodes(kind.__name__)

    def roles_of(self, user: User) -> list[Role]:
        roles = (self.with_id(Role, id) for id in (*user.roles, PUBLIC))
        return [role for role in roles if role is not None]

    def save(self, record: Record) -> None:
        properties = {
            key: list(value) if type(value) is tuple else value
            for key, value in asdict(record).items()
            if value is not None
        }
        if node := self._find(type(record), "id", record.id):
            self._transaction.set_properties(node, properties, replace=True)
        else:
            self._transaction.create_node((type(record).__name__,), properties)

    def delete(self, record: Record) -> None:
        if node := self._find(type(record), "id", record.id):
            self._transaction.delete(node)

    def _find(self, kind: type[Record], key: str, value: str) -> Node | None:
        index = self._transaction.catalog.indexes[f"{kind.__name__}.{key}"]
        candidates = self._transaction.seek(index, [value])
        return next((node for node in candidates if isinstance(node, Node) and node.get(key) == value), None)


def install(store: Store) -> None:
    """Fill an empty `system` store. A first start that was cut short is taken up where it stopped.

    The servers of a new cluster all try, and any one of them may be first with each step.
    """
    transaction = store.begin()
    if not transaction.catalog.constraints:
        for kind in (User, Role, Database, DroppedDatabase):
            transaction.create_constraint(_unique(kind, "id"))
            transaction.create_constraint(_unique(kind, "name"))
        with suppress(Conflict):
            transaction.commit()
    transaction = store.begin()
    records = Records(transaction)
    if not records.count(Role):
        for name, level in _BUILT_IN_ROLES.items():
            records.save(Role(id=name, name=name, level=level))
        records.save(Database(id=SYSTEM, name=SYSTEM))
        records.save(Database(name=DEFAULT_DATABASE))
        with suppress(Conflict):
            transaction.commit()


def _unique(kind: type[Record], key: str) -> Constraint:
    return Constraint(f"{kind.__name__}.{key}", "UNIQUE", "NODE", kind.__name__, (key,))


def _record(kind: type[R], node: Node) -> R:
    fields: dict = {
        key: tuple(value) if type(value) is list else value for key, value in node.properties.items()
    }
    return kind(**fields)
