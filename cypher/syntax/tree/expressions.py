"""Expressions. Brackets leave no trace, and chains that may be long (AND, OR, XOR) are flat."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .node import Node, node

if TYPE_CHECKING:
    from .clauses import Query
    from .patterns import Labels, PathPattern


@node
class Expression(Node):
    pass


@dataclass(frozen=True, slots=True, eq=False)
class Literal(Expression):
    value: bool | int | float | str | None

    # Python holds that 1 == 1.0 == True and 0.0 == -0.0. As literals they differ.
    def __eq__(self, other: object) -> bool:
        return type(other) is Literal and repr(self.value) == repr(other.value)

    def __hash__(self) -> int:
        return hash(repr(self.value))


@node
class Parameter(Expression):
    name: str


@node
class Variable(Expression):
    name: str
    # Analysed: 'NODE', 'RELATIONSHIP', 'PATH', 'MAP', 'LIST' or the like, if certain. It may still be null.
    kind: str | None = field(default=None, compare=False)


@node
class ListLiteral(Expression):
    items: tuple[Expression, ...]


@node
class MapLiteral(Expression):
    """Of two equal keys, the later wins."""

    keys: tuple[str, ...]
    values: tuple[Expression, ...]


@node
class MapProjection(Expression):
    """`subject {.*, .a, b, c: 1}`: `.a` is held as a `Property` of the subject, and `b` as a `Variable`."""

    subject: Expression
    all_properties: bool
    keys: tuple[str, ...]
    values: tuple[Expression, ...]


@node
class Property(Expression):
    subject: Expression
    key: str


@node
class Subscript(Expression):
    """`subject[index]`, of a list, a map or an entity."""

    subject: Expression
    index: Expression


@node
class Slice(Expression):
    subject: Expression
    start: Expression | None
    end: Expression | None


@node
class And(Expression):
    operands: tuple[Expression, ...]


@node
class Or(Expression):
    operands: tuple[Expression, ...]


@node
class Xor(Expression):
    operands: tuple[Expression, ...]


@node
class Not(Expression):
    operand: Expression


@node
class Unary(Expression):
    operator: str  # + -
    operand: Expression


@node
class Binary(Expression):
    """`a < b < c` is held as `a < b AND b < c`."""

    operator: str  # + - * / % ^ || = <> < <= > >= =~ IN CONTAINS, STARTS WITH, ENDS WITH
    left: Expression
    right: Expression


@node
class IsNull(Expression):
    operand: Expression
    negated: bool = False


@node
class TypeName(Node):
    """One member of a type union.

    `name` is one of NOTHING, NULL, BOOLEAN, STRING, INTEGER, FLOAT, DATE, LOCAL TIME, ZONED TIME, LOCAL
    DATETIME, ZONED DATETIME, DURATION, POINT, NODE, RELATIONSHIP, MAP, LIST, PATH, PROPERTY VALUE, ANY.
    """

    name: str
    nullable: bool = True
    elements: tuple["TypeName", ...] = ()  # Of a LIST: a union.


@node
class IsTyped(Expression):
    """`operand IS :: A | B`. `IS NOT ::` is a `Not` around it."""

    operand: Expression
    types: tuple[TypeName, ...]


@node
class IsNormalized(Expression):
    operand: Expression
    form: str  # NFC NFD NFKC NFKD


@node
class HasLabels(Expression):
    """`subject:A|B`. The subject may be a relationship, whose type is then its one label."""

    subject: Expression
    labels: "Labels"


@node
class FunctionCall(Expression):
    """`name` is in lower case. Analysed: it is `file`, `linenumber`, or in the table and no aggregate."""

    name: str
    arguments: tuple[Expression, ...]
    distinct: bool = False


@node
class Aggregate(Expression):
    """A call of an aggregating function. `count(*)` is `Aggregate("count", ())`."""

    name: str
    arguments: tuple[Expression, ...]
    distinct: bool = False


@node
class Case(Expression):
    """The result of the first condition that is true."""

    conditions: tuple[Expression, ...]
    results: tuple[Expression, ...]
    default: Expression | None


CASE_SUBJECT = " case"


@node
class SimpleCase(Expression):
    """Parsed only. `CASE x WHEN 1, > 5` has the condition `s = 1 OR s > 5`, where s is `CASE_SUBJECT`."""

    subject: Expression
    case: Case


@node
class ListComprehension(Expression):
    variable: str
    source: Expression
    where: Expression | None
    result: Expression | None


@node
class Quantified(Expression):
    quantifier: str  # all any none single
    variable: str
    source: Expression
    where: Expression


@node
class Reduce(Expression):
    accumulator: str
    initial: Expression
    variable: str
    source: Expression
    step: Expression


@node
class Subquery(Expression):
    """`EXISTS { }`, `COUNT { }` or `COLLECT { }`. Only COLLECT must end in RETURN, with one column.

    Analysed: pattern predicates, pattern comprehensions and `shortestPath(...)` have become these too.
    """

    kind: str  # EXISTS COUNT COLLECT
    query: "Query"


@node
class PatternExpression(Expression):
    """Parsed only: a pattern used as a predicate, or a shortest path used as a value."""

    pattern: "PathPattern"


@node
class PatternComprehension(Expression):
    """Parsed only."""

    pattern: "PathPattern"
    where: Expression | None
    result: Expression
