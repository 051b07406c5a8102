"""Statements that are no queries, and of these the ones that change a database's schema.

A name is a string `Literal` or a `Parameter`.
"""

from .expressions import Expression
from .node import Node, node


@node
class Command(Node):
    pass


@node
class SchemaCommand(Command):
    """Carried out by `commands.change_schema`."""


@node
class SchemaTarget(Node):
    """`FOR (n:A|B) ON (n.p, n.q)`. A lookup index has neither labels nor properties."""

    entity: str  # NODE RELATIONSHIP
    labels: tuple[str, ...]
    properties: tuple[str, ...]


@node
class CreateIndex(SchemaCommand):
    kind: str  # RANGE TEXT POINT LOOKUP FULLTEXT VECTOR
    name: Expression | None
    target: SchemaTarget
    options: Expression | None = None
    if_not_exists: bool = False


@node
class CreateConstraint(SchemaCommand):
    kind: str  # UNIQUENESS KEY EXISTENCE
    name: Expression | None
    target: SchemaTarget
    options: Expression | None = None
    if_not_exists: bool = False


@node
class DropIndex(SchemaCommand):
    name: Expression
    if_exists: bool = False


@node
class DropConstraint(SchemaCommand):
    name: Expression
    if_exists: bool = False
