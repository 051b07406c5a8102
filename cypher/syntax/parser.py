"""Query text in, syntax tree out."""

from functools import cache
from typing import Any

from ...values.errors import CypherSyntaxError
from . import tables, tree
from .automaton import Automaton, UnexpectedToken
from .building import builder_named
from .refusals import explain_failure
from .source import Fault, locating
from .tokens import tokenize
from .tree import MAX_DEPTH, Expression, Node, Statement, children

MAX_LENGTH = 2_000_000

# Later phases turn each of these into several levels, so each counts as five.
_EXPANDING = (
    *(tree.PatternComprehension, tree.PatternExpression, tree.SimpleCase),
    *(tree.ListComprehension, tree.Quantified, tree.Reduce),
)


def parse(text: str) -> Statement:
    return _parse(text, "statement")


def parse_expression(text: str) -> Expression:
    return _parse(text, "expression")


@cache
def _language() -> tuple[Automaton, frozenset[str]]:
    loaded = tables.load()
    return Automaton(loaded, builder_named), loaded.keywords


def _parse(text: str, start: str) -> Any:
    if len(text) > MAX_LENGTH:
        raise CypherSyntaxError(
            f"The query has {len(text):,} characters, and the limit is {MAX_LENGTH:,}. "
            "Send data as parameters."
        )
    automaton, keywords = _language()
    with locating(text):
        tokens = tokenize(text, keywords)
        try:
            root = automaton.run(tokens, start)
        except UnexpectedToken as failure:
            raise explain_failure(text, tokens, failure.index, failure.expected) from None
        _check_nesting(root, len(tokens))
    return root


def _check_nesting(root: Node, token_count: int) -> None:
    # `a < b < c` holds `b` twice, so nesting that can double a tree at each level. Hence a limit on size too.
    allowance = 100 + 8 * token_count
    pending = [(root, 1)]
    while pending:
        current, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise Fault(f"The query is nested too deeply: the limit is {MAX_DEPTH} levels", current)
        if (allowance := allowance - 1) < 0:
            raise Fault("Chained comparisons are nested too deeply", current)
        depth += 5 if isinstance(current, _EXPANDING) else 1
        pending += [(child, depth) for child in children(current)]
