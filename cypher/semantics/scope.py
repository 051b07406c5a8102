"""What names mean at one place in a query."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from ..functions import Function
from ..procedure import Procedure
from ..syntax import tree
from ..syntax.notifications import MOST_NOTIFICATIONS, Notification, Topic
from ..syntax.source import Fault
from .types import Type


@dataclass(slots=True)
class Environment:
    """What the whole of one statement shares."""

    text: str
    procedures: Mapping[str, Procedure]
    functions: Mapping[str, Function]
    values: Mapping[str, Any] = field(default_factory=dict)  # Of the parameters, if they are known.
    parameters: set[str] = field(default_factory=set)
    notifications: dict[tuple[Topic, str], Notification] = field(default_factory=dict)
    databases: set[str] = field(default_factory=set)  # Named by USE.
    numbers: Iterator[int] = field(default_factory=count)

    def fresh_name(self, hint: str) -> str:
        return f" {hint}{next(self.numbers)}"

    def written(self, node: tree.Node) -> str:
        return self.text[node.span.start : node.span.end]

    def notify(self, topic: Topic, detail: str, at: tree.Node) -> None:
        if (topic, detail) not in self.notifications and len(self.notifications) < MOST_NOTIFICATIONS:
            self.notifications[topic, detail] = topic.about(detail, self.text, at)


@dataclass(slots=True)
class Scope:
    """A level of variables. Names that it lacks are looked up in `outer`."""

    environment: Environment
    outer: "Scope | None" = None
    variables: dict[str, Type] = field(default_factory=dict)
    # Not None at the edge of a subquery: the names that have been looked up through it.
    imported: dict[str, None] | None = None
    # After grouping: expressions that a variable now holds, and what to say of the variables that are gone.
    stand_ins: Mapping[tree.Expression, str] | None = None
    gone: Callable[[str, tree.Node], None] | None = None
    # Takes an aggregate call and gives the variable for its result; or is the reason why none may be here.
    aggregate: Callable[[tree.Expression], tuple[tree.Variable, Type]] | str | None = None

    def inner(self, variables: dict[str, Type] | None = None) -> "Scope":
        return Scope(self.environment, self, variables or {})

    def levels(self) -> Iterator["Scope"]:
        level: Scope | None = self
        while level is not None:
            yield level
            level = level.outer

    def find(self, name: str, at: tree.Node) -> Type | None:
        if name in self.variables:
            return self.variables[name]
        found = self.outer and self.outer.find(name, at)
        if found is None and self.gone is not None:
            self.gone(name, at)
        if found is not None and self.imported is not None:
            self.imported[name] = None
        return found

    def use(self, name: str, at: tree.Node) -> tuple[tree.Variable, Type]:
        found = self.find(name, at)
        if found is None:
            raise Fault(f"Variable `{name}` not defined", at)
        return tree.Variable(name, found.kind, span=at.span), found

    def has(self, name: str) -> bool:
        """Unlike `find`, this is not a use."""
        return any(name in level.variables for level in self.levels())

    def names(self) -> list[str]:
        return sorted({name for level in self.levels() for name in level.variables if name[:1] != " "})

    def declare(self, name: str, type: Type, at: tree.Node) -> None:
        if self.has(name):
            raise Fault(f"Variable `{name}` already declared", at)
        self.variables[name] = type

    def stand_in(self, expression: tree.Expression) -> str | None:
        """The variable that holds `expression`, unless a nearer one has changed what either of them means."""
        nearer: list[Scope] = []
        for level in self.levels():
            if level.stand_ins and (name := level.stand_ins.get(expression)) is not None:
                involved = {name, *mentioned(expression)}
                return None if any(used in each.variables for each in nearer for used in involved) else name
            nearer.append(level)
        return None


def mentioned(root: tree.Node) -> set[str]:
    """The names that expressions and patterns below `root` use or bind."""
    names: set[str] = set()
    for node in tree.walk(root):
        match node:
            case tree.Variable(name) | tree.NodePattern(str(name)) | tree.RelationshipPattern(str(name)):
                names.add(name)
    return names
