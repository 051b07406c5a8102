"""What all nodes share, and the generic ways through a tree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar, dataclass_transform

from ....values.running import checkpoint

T = TypeVar("T")
N = TypeVar("N", bound="Node")

MAX_DEPTH = 150  # No tree is deeper, so a pass may recurse at a few frames a level.


class Span(NamedTuple):
    """Offsets into the query text, in characters."""

    start: int
    end: int


NOWHERE = Span(0, 0)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def node(cls: type[T]) -> type[T]:
    return dataclass(frozen=True, slots=True)(cls)


@node
class Node:
    span: Span = field(default=NOWHERE, compare=False, repr=False, kw_only=True)


def children(parent: Node) -> Iterator[Node]:
    """The nodes that `parent` holds directly: in a field, or in a field's tuple."""
    checkpoint()  # Every pass over a tree comes through here or `map_children`, so all can be stopped.
    for name in parent.__match_args__:
        value = getattr(parent, name)
        if isinstance(value, Node):
            yield value
        elif type(value) is tuple:
            yield from (item for item in value if isinstance(item, Node))


def walk(root: Node, enter: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """`root` and all below it, parents first, left to right. `enter` says whether to go below a node."""
    stack = [root]
    while stack:
        current = stack.pop()
        yield current
        if enter is None or enter(current):
            stack.extend(reversed([*children(current)]))


def map_children(parent: N, change: Callable[[Any], Node]) -> N:
    """`parent` with `change` applied to each direct child; the same object if nothing changed."""
    checkpoint()
    changes: dict[str, Any] = {}
    for name in parent.__match_args__:
        old = getattr(parent, name)
        if isinstance(old, Node):
            if (new := change(old)) is not old:
                changes[name] = new
        elif type(old) is tuple:
            items = [change(item) if isinstance(item, Node) else item for item in old]
            if any(after is not before for after, before in zip(items, old)):
                changes[name] = tuple(items)
    return replace(parent, **changes) if changes else parent


def rewrite(root: Any, rule: Callable[[Any], Node | None]) -> Any:
    """Top down: where `rule` gives a node, that takes the place of the whole subtree."""

    def visit(current: Node) -> Node:
        replacement = rule(current)
        return map_children(current, visit) if replacement is None else replacement

    return visit(root)
