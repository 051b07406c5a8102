"""Graph patterns and label expressions."""

from dataclasses import field

from .expressions import Expression
from .node import Node, node


@node
class Labels(Node):
    """A label expression: a condition on a node's labels or a relationship's type.

    In CREATE, MERGE, SET and REMOVE it is a `Label`, a `DynamicLabel`, or an `AllLabels` of those.
    """


@node
class Label(Labels):
    name: str


@node
class DynamicLabel(Labels):
    """`$(x)`, `$all(x)` or `$any(x)`, where x is a string or a list of strings."""

    expression: Expression
    any: bool = False


@node
class Wildcard(Labels):
    """`%`: has at least one label."""


@node
class NotLabel(Labels):
    operand: Labels


@node
class AllLabels(Labels):
    """`A&B` or `A:B`."""

    operands: tuple[Labels, ...]
    colons: bool = field(default=False, compare=False, kw_only=True)


@node
class AnyLabel(Labels):
    """`A|B`."""

    operands: tuple[Labels, ...]


@node
class Repetition(Node):
    minimum: int
    maximum: int | None


@node
class NodePattern(Node):
    variable: str | None = None
    labels: Labels | None = None
    properties: Expression | None = None  # A `MapLiteral`; in CREATE it may be a `Parameter`.
    where: Expression | None = None


@node
class RelationshipPattern(Node):
    variable: str | None = None
    direction: str = "both"  # out in both, read from left to right.
    types: Labels | None = None
    length: Repetition | None = None  # `*1..3`. The variable is then a list of relationships.
    properties: Expression | None = None
    where: Expression | None = None


@node
class Group(Node):
    """A quantified path: `((a)-->(b) WHERE ...){1,3}`. `-[r]->+` is held as `(()-[r]->()){1,}`.

    Analysed: `elements` are nodes and single relationships in turn, with at least one relationship. The
    first node is the one that stands before the group (or the last of the round before), and the last node
    of the last round is the one after the group. Inside, a variable is one element; outside, a list with an
    element for each round. Brackets without a repetition are parsed only, as is `variable`.
    """

    elements: tuple["PathElement", ...]
    where: Expression | None
    repetition: Repetition | None
    variable: str | None = None


PathElement = NodePattern | RelationshipPattern | Group


@node
class Selector(Node):
    """Which paths to keep for each pair of end nodes. The parser drops `ALL`, which keeps every one.

    `ANY k` and `SHORTEST k` keep `count` paths; `GROUPS` keeps all paths of the `count` least lengths.
    `ALL SHORTEST` is GROUPS 1 and `ANY SHORTEST` is SHORTEST 1.
    """

    kind: str  # ANY SHORTEST GROUPS
    count: int


@node
class PathPattern(Node):
    """Analysed: `elements` begin and end with a node, and between each two is a relationship or a group."""

    elements: tuple[PathElement, ...]
    variable: str | None = None
    # 'one' for shortestPath(...), 'all' for allShortestPaths(...): exactly one relationship pattern, with a
    # minimum length of 0 or 1. The clause's WHERE takes part in choosing these paths.
    shortest: str | None = None
    selector: Selector | None = None  # The clause's WHERE filters what it has chosen.
    where: Expression | None = None  # Analysed: from brackets under a selector. Holds before it chooses.
