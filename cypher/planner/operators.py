"""The logical operators. Each binds the slots in its first fields; a seek may be followed by its test."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar, dataclass_transform

from ..procedure import Procedure
from ..syntax import tree
from ..syntax.tree import Expression
from .terms import Body, IdOf, Operator, Slot

if TYPE_CHECKING:
    from ...storage.catalog import Index

T = TypeVar("T")


@dataclass_transform(frozen_default=True)
def operator(cls: type[T]) -> type[T]:
    return dataclass(frozen=True, slots=True, eq=False)(cls)


# Start points. Each finds nodes or relationships, as its slot's kind says.


@operator
class Scan(Operator):
    slot: Slot
    labels: tuple[str, ...]  # Or relationship types. An entity needs any one of them; none means all.


@tree.node
class Choice(tree.Node):
    """A value to look for or, with `many`, a list of them."""

    value: Expression
    many: bool = False


@operator
class IdSeek(Operator):
    slot: Slot
    ids: Choice
    element_ids: bool


@operator
class IndexSeek(Operator):
    """`equal` is for the index's first properties, and the bounds or the prefix for the next one."""

    slot: Slot
    index: "Index"
    equal: tuple[Choice, ...] = ()
    lower: Expression | None = None
    upper: Expression | None = None
    prefix: Expression | None = None
    descending: bool | None = None  # Unless None, it gives them by the rank of that next property.
    whole_label: bool = False  # It also gives those that lack the property.

    @property
    def is_unique(self) -> bool:
        whole_key = len(self.equal) == len(self.index.properties) and not any(x.many for x in self.equal)
        return whole_key and self.index.constraint is not None

    @property
    def is_exact(self) -> bool:
        """Whether it gives no strangers, and so needs no test."""
        return self.is_unique and self.slot.kind == "NODE"


@operator
class SeekUnion(Operator):
    """The entities that any of several seeks finds, once each."""

    slot: Slot
    seeks: tuple[Body, ...]


@operator
class HashJoin(Operator):
    """`table` gives (key, entity), and is run once in a statement. Each row gets the entities of its key."""

    slot: Slot
    table: Body
    key: Expression


@operator
class LookUp(Operator):
    """A `HashJoin` for where the entities may be written meanwhile: the transaction keeps the table."""

    slot: Slot
    label: str | None
    properties: tuple[str, ...]
    values: tuple[Expression, ...]


@operator
class CountStore(Operator):
    slot: Slot
    entity: str  # NODE RELATIONSHIP
    label: str | None


@operator
class Resolve(Operator):
    """Admits a value to a pattern. The row is dropped if it is null, or with `refetch`, gone."""

    slot: Slot
    source: Slot
    refetch: bool


# Traversal. With `into`, the far node is bound already. `others` hold relationships that may not be reused.


@operator
class Expand(Operator):
    relationship: Slot
    end: IdOf
    start: IdOf
    direction: str
    types: tuple[str, ...]
    into: bool
    others: tuple[Slot, ...]


@operator
class Endpoints(Operator):
    """Binds or tests the two ends of a bound relationship."""

    left: IdOf
    right: IdOf
    relationship: Slot
    direction: str
    left_bound: bool
    right_bound: bool
    others: tuple[Slot, ...]


@tree.node
class Step(tree.Node):
    """One round of a repetition. From `origin`, `body` gives (far node's id, *relationships, *more)."""

    origin: IdOf
    body: Body
    width: int  # Relationships in a round.


@tree.node
class Leg(tree.Node):
    """A step, repeated. `trail` and `groups` read from left to right, whichever way it was walked."""

    end: IdOf
    trail: Slot  # The list of all its relationships.
    groups: tuple[Slot, ...]  # A list for each of the step's `more`.
    step: Step
    minimum: int
    maximum: int | None
    backwards: bool
    test: Expression | None = None  # On its end, in a `Shortest`.


@operator
class Repeat(Operator):
    leg: Leg
    start: IdOf
    into: bool
    others: tuple[Slot, ...]
    pruned: bool = False  # Only the set of ends matters, so each is given once.


@operator
class Shortest(Operator):
    """For each end, the `count` shortest paths (or with `groups`, lengths) for which `finish` gives a row."""

    legs: tuple[Leg, ...]
    finish: Body
    start: IdOf
    target: IdOf | None
    count: int
    groups: bool
    reverse: Step | None  # The way back, if the search can come from both ends.
    distinct_ends: bool  # As shortestPath() demands.


# Rows


@operator
class Filter(Operator):
    predicates: tuple[Expression, ...]


@operator
class Project(Operator):
    slots: tuple[Slot, ...]
    values: tuple[Expression, ...]


@operator
class Unwind(Operator):
    slot: Slot
    source: Expression


@operator
class LoadCsv(Operator):
    slot: Slot
    file: Slot
    line: Slot
    source: Expression
    headers: bool
    delimiter: str


@operator
class Call(Operator):
    slots: tuple[Slot, ...]
    columns: tuple[str, ...]
    procedure: Procedure
    arguments: tuple[Expression, ...]
    relayed: bool = False  # Nothing looks into what it yields, beyond taking an entry of a map.


@operator
class Distinct(Operator):
    keys: tuple[Slot, ...]


@operator
class Aggregation(Operator):
    slots: tuple[Slot, ...]
    aggregates: tuple[tree.Aggregate, ...]
    keys: tuple[Slot, ...]


def keeps_values(aggregate: tree.Aggregate) -> bool:
    return aggregate.name.startswith(("collect", "percentile"))


@operator
class Sort(Operator):
    """Stable. With a limit, it keeps only the rows that can still come out."""

    keys: tuple[tree.SortKey, ...]
    skip: Expression | None
    limit: Expression | None
    ranked_by: "Index | None" = None  # Its rows come in this index's order of the first key.


@operator
class Slice(Operator):
    skip: Expression | None
    limit: Expression | None


@operator
class Eager(Operator):
    """Takes every row before it gives any."""


@operator
class Columnar(Operator):
    """The operators that begin a statement: `seed` by rows, and then `steps` on columns, if it has those.

    It may leave out rows that the operator after it, `thinned`, is sure to drop.
    """

    seed: tuple[Operator, ...]
    steps: tuple[Operator, ...]
    thinned: Operator | None
    work: float  # The entities that its steps are estimated to read.


# Subqueries


@operator
class Apply(Operator):
    """Runs `body` for each row, and binds its outputs. With `optional`, no output gives one row of nulls."""

    slots: tuple[Slot, ...]
    body: Body
    optional: bool = False


@operator
class Perform(Operator):
    """Runs `body` for each row, for its effects alone."""

    body: Body


@operator
class Union(Operator):
    slots: tuple[Slot, ...]
    parts: tuple[Body, ...]


@operator
class InTransactions(Operator):
    """`inner` is an `Apply` or a `Perform`. What follows it runs after the last batch, and sees them all."""

    status: Slot | None
    inner: Apply | Perform
    size: Expression | None
    on_error: str


# Writes. Each lets its rows pass.


@operator
class CreateNode(Operator):
    slot: Slot
    labels: tuple[tree.Labels, ...]  # Each a `Label` or a `DynamicLabel`.
    properties: Expression | None
    merging: bool = False


@operator
class CreateRelationship(Operator):
    slot: Slot
    type: tree.Labels
    start: Slot
    end: Slot
    properties: Expression | None
    merging: bool = False


@operator
class SetProperty(Operator):
    """The values are all evaluated before any is set."""

    subject: Expression
    keys: tuple[str | Expression, ...]
    values: tuple[Expression, ...]


@operator
class SetProperties(Operator):
    subject: Expression
    value: Expression
    replace: bool


@operator
class SetLabels(Operator):
    subject: Expression
    labels: tuple[tree.Labels, ...]
    remove: bool


@operator
class Delete(Operator):
    target: Expression
    detach: bool


@operator
class Merge(Operator):
    """`match` and `create` both give `slots`. `on_match` runs for each match, once all are found."""

    slots: tuple[Slot, ...]
    match: Body
    on_match: Body
    create: Body


@operator
class Foreach(Operator):
    slot: Slot
    source: Expression
    body: Body


WRITES = (CreateNode, CreateRelationship, SetProperty, SetProperties, SetLabels, Delete)


def writes(root: tree.Node) -> bool:
    return any(
        isinstance(node, WRITES) or (isinstance(node, Call) and node.procedure.mode in ("WRITE", "SCHEMA"))
        for node in tree.walk(root)
    )
