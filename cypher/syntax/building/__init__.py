"""What each rule of the grammar builds from its parts.

That is the function of the rule's name in one of these modules; failing that, the node of that name
(`not_label` makes a `NotLabel`); failing that, a tuple of the parts. The parser adds spans.
"""

from collections.abc import Callable
from math import inf, nan
from typing import Any

from .. import tree
from . import clauses, commands, expressions, listings, patterns

_CONSTANTS = {"true": True, "false": False, "null": None, "infinity": inf, "not_a_number": nan}


def builder_named(name: str) -> Callable[..., Any]:
    if name in _CONSTANTS:
        return lambda: _CONSTANTS[name]
    for module in (expressions, patterns, clauses, commands, listings):
        if hasattr(module, name):
            return getattr(module, name)
    return getattr(tree, name.title().replace("_", ""), _as_tuple)


def _as_tuple(*parts: Any) -> tuple[Any, ...]:
    return parts
