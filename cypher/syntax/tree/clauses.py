"""Clauses, and the queries and statements that they make up."""

from dataclasses import field
from typing import TYPE_CHECKING

from .expressions import Expression, Variable
from .node import Node, node
from .patterns import Labels, PathPattern

if TYPE_CHECKING:
    from ...procedure import Procedure
    from .commands import Command


@node
class Clause(Node):
    pass


@node
class SingleQuery(Node):
    clauses: tuple[Clause, ...]
    # Analysed, in a subquery: the outer variables that it starts with. No others are visible.
    imports: tuple[str, ...] = ()
    # The imports stay visible past every WITH, and are no grouping keys. False only for `CALL { WITH x`.
    keeps_imports: bool = True


@node
class Query(Node):
    """One part, or the UNION of several. Analysed: all parts return the same columns in the same order."""

    parts: tuple[SingleQuery, ...]
    distinct: bool = False  # UNION, as opposed to UNION ALL.


def query_of(*clauses: Clause) -> Query:
    return Query((SingleQuery(clauses),))


@node
class Statement(Node):
    body: "Query | Command"
    mode: str | None = None  # EXPLAIN PROFILE
    use: str | None = None  # The database that USE names. Analysed: no `Use` clause is left.


@node
class Use(Clause):
    """Parsed only."""

    database: str


@node
class Hint(Node):
    """`USING INDEX n:L(p)`, `USING SCAN n:L` or `USING JOIN ON n`."""

    kind: str  # INDEX SCAN JOIN
    variables: tuple[str, ...]
    label: str | None = None
    properties: tuple[str, ...] = ()


@node
class Match(Clause):
    patterns: tuple[PathPattern, ...]
    where: Expression | None = None
    optional: bool = False
    hints: tuple[Hint, ...] = ()


@node
class Unwind(Clause):
    source: Expression
    variable: str


@node
class LoadCsv(Clause):
    source: Expression
    variable: str
    headers: bool = False
    delimiter: str = ","


@node
class Item(Node):
    expression: Expression
    name: str  # The alias; without one (analysed), the expression as it was written.
    aliased: bool = field(default=True, compare=False)


@node
class SortKey(Node):
    expression: Expression
    descending: bool = False


@node
class Projection(Clause):
    """Carried out in the order of these fields. See `semantics` for its normal form."""

    items: tuple[Item, ...]
    distinct: bool = False
    order_by: tuple[SortKey, ...] = ()
    skip: Expression | None = None
    limit: Expression | None = None
    where: Expression | None = None
    star: bool = False  # Parsed only.


@node
class With(Projection):
    pass


@node
class Return(Projection):
    pass


@node
class Finish(Clause):
    """Ends a query that returns nothing."""


@node
class Create(Clause):
    patterns: tuple[PathPattern, ...]


@node
class SetProperty(Node):
    """`SET x.k = v` and `SET x[k] = v`. `REMOVE x.k` sets it to null, but is counted otherwise."""

    subject: Expression
    key: str | Expression
    value: Expression
    remove: bool = False


@node
class SetProperties(Node):
    """`SET x = map` (which replaces) and `SET x += map`."""

    subject: Variable
    value: Expression
    replace: bool


@node
class SetLabels(Node):
    subject: Variable
    labels: Labels
    remove: bool = False


SetItem = SetProperty | SetProperties | SetLabels


@node
class Set(Clause):
    """SET or REMOVE."""

    items: tuple[SetItem, ...]


@node
class Merge(Clause):
    pattern: PathPattern
    on_create: tuple[SetItem, ...] = ()
    on_match: tuple[SetItem, ...] = ()


@node
class Delete(Clause):
    targets: tuple[Expression, ...]
    detach: bool = False


@node
class Foreach(Clause):
    variable: str
    source: Expression
    clauses: tuple[Clause, ...]


@node
class Yield(Node):
    column: str
    variable: str


@node
class ProcedureCall(Clause):
    """Analysed: `procedure` is set, there is an argument for each of its own, and `yields` is spelled out.

    A call with no columns lets its rows pass. Only a standalone call of a procedure that has
    `choose_columns` keeps `yields` None: it is then the only clause, and returns the chosen columns.
    """

    name: str
    arguments: tuple[Expression, ...] | None  # None: written without brackets.
    yields: tuple[Yield, ...] | None = None
    where: Expression | None = None
    optional: bool = False
    star: bool = False  # Parsed only.
    procedure: "Procedure | None" = field(default=None, compare=False, repr=False, kw_only=True)


@node
class Batching(Node):
    """`IN n CONCURRENT TRANSACTIONS OF n ROWS ON ERROR ... REPORT STATUS AS s`."""

    size: Expression | None = None  # None: 1,000.
    on_error: str = "FAIL"  # FAIL CONTINUE BREAK
    status: str | None = None
    concurrency: Expression | None = None  # Parsed only: it is an upper limit, and we run one at a time.


@node
class CallSubquery(Clause):
    """If its query does not end in RETURN, it runs for its effects and lets each row pass."""

    query: Query
    scope: tuple[Variable, ...] | None = None  # Parsed only, like `star`: see `SingleQuery.imports`.
    star: bool = False
    optional: bool = False
    batching: Batching | None = None


@node
class Show(Clause):
    """Parsed only: SHOW or TERMINATE. It becomes a `ProcedureCall` and projections."""

    subject: str  # The name of one of `commands.LISTINGS`.
    arguments: tuple[Expression, ...] = ()
    yields: With | None = None
    where: Expression | None = None
