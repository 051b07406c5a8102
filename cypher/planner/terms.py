"""The expressions that only plans hold. They and operators are tree nodes: `tree.walk` sees a whole plan."""

from dataclasses import dataclass, field

from ...values.graph import Node, Relationship
from ..syntax import tree
from ..syntax.tree import Expression


class _Unique:
    """Equal only to itself."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


@dataclass(frozen=True, slots=True, eq=False)
class Slot(_Unique, Expression):
    """One binding of a variable. Names may shadow each other; slots cannot."""

    name: str = ""
    kind: str | None = None  # NODE or RELATIONSHIP, if certain.
    found: bool = False  # An entity that this plan matched or made: not null, and not from another snapshot.
    plain: bool = False  # It holds no entity, at any depth.


@dataclass(frozen=True, slots=True, eq=False)
class Operator(_Unique, tree.Node):
    """Takes the rows of the operator before it, and gives rows to the next."""

    rows: float = field(default=1.0, kw_only=True)  # How many it is estimated to give.


@dataclass(frozen=True, slots=True, eq=False)
class Body(_Unique, tree.Node):
    """Operators that start from one row, which holds the slots that they use without binding."""

    operators: tuple[Operator, ...]
    outputs: tuple[Expression, ...] = ()


@tree.node
class IdOf(Expression):
    """The id of a found entity. A node that is used in no other way is never loaded."""

    slot: Slot


@tree.node
class Current(Expression):
    """An entity as the transaction sees it, where a procedure may have given an older or partial version."""

    entity: Expression


@tree.node
class PathOf(Expression):
    start: Slot
    pieces: tuple[Slot, ...]  # Relationships, and lists of them.


@tree.node
class Iteration(Expression):
    """A comprehension, a quantifier or a `reduce`. Several sources advance together."""

    form: str  # list reduce all any none single
    slots: tuple[Slot, ...]
    sources: tuple[Expression, ...]
    where: Expression | None = None
    result: Expression | None = None
    accumulator: Slot | None = None
    initial: Expression | None = None


@tree.node
class Nested(Expression):
    kind: str  # EXISTS COUNT COLLECT
    imports: tuple[Slot, ...]
    body: Body


def kind_of(entity: Slot) -> int:
    """`Entity.kind`, of a slot that has a kind."""
    return Node.kind if entity.kind == "NODE" else Relationship.kind


def slots_used(expression: Expression) -> set[Slot]:
    """The slots that must be bound before `expression` is evaluated."""
    used: set[Slot] = set()
    own: set[Slot | None] = set()
    for node in tree.walk(expression, lambda node: not isinstance(node, Body)):
        if isinstance(node, Slot):
            used.add(node)
        elif isinstance(node, Iteration):
            own.update(node.slots, (node.accumulator,))
    return used - own


def is_plain(expression: Expression) -> bool:
    """Whether its value is sure to hold no entity."""
    match expression:
        case Slot(plain=plain):
            return plain
        case tree.Property(subject=Slot(kind=str())) | IdOf() | Nested(kind="EXISTS" | "COUNT"):
            return True
        case tree.Aggregate(name="count"):
            return True
        case Nested():
            return False
    return all(is_plain(child) for child in tree.children(expression))  # type: ignore[arg-type]


def slot_for(name: str, expression: Expression) -> Slot:
    """A new slot to hold the value of `expression`."""
    if isinstance(expression, Slot):
        return Slot(name, expression.kind, expression.found, expression.plain)
    return Slot(name, plain=is_plain(expression))


def conjuncts(predicate: Expression | None) -> list[Expression]:
    """Predicates that are all true exactly when `predicate` is."""
    match predicate:
        case None:
            return []
        case tree.And(operands):
            return [part for operand in operands for part in conjuncts(operand)]
        case tree.HasLabels(Slot() as subject, tree.AllLabels(operands)):
            return [part for operand in operands for part in conjuncts(tree.HasLabels(subject, operand))]
    return [predicate]
