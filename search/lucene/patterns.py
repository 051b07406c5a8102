"""Wildcards, regular expressions and ranges, each as a test of one whole term."""

import re
from collections.abc import Callable
from operator import le, lt

from ...values.errors import ProcedureCallFailed
from ...values.running import checkpoint
from .errors import Malformed

Accepts = Callable[[str], object]

MAX_PATTERN = 1000  # Characters.
MAX_WRITTEN_OUT = 2000  # Items, once `x+` is `xx*` and `x{2,}` is `xxx*`, as the engine makes them.
MAX_GROUPS = 50
_SECONDS_PER_TERM = 1.0

_WILDCARD_PART = re.compile(r"[*?]|(?:\\.|[^*?])+", re.DOTALL)
_REGEX_PART = re.compile(r'\\.|"[^"]*"|\[\^?(?:\\.|.)(?:\\.|[^\]])*+\]|\{\d+(?:,\d*)?\}|.', re.DOTALL)
_CLASS_PART = re.compile(r"\\.|.", re.DOTALL)
_SAME = {".", "|", ")", r"\d", r"\D", r"\s", r"\S", r"\w", r"\W"}
_SPELLED_OTHERWISE = {"@": "(?:.*)", "#": "(?!)"}
_REFUSED = {"&": "intersection", "~": "complement", "<": "a numeric interval"}


def wildcard(pattern: str, literal: Callable[[str], str]) -> Accepts:
    """`literal` gives the indexed form of the text between wildcards."""
    _check_length(pattern)
    stretches = [""]
    for part in _WILDCARD_PART.findall(pattern):
        if part == "*":
            stretches.append("")
        else:
            stretches[-1] += "." if part == "?" else re.escape(literal(part))
    first, *others = stretches
    # The earliest place for each inner stretch is as good as any, so nothing needs to backtrack.
    inner = "".join(f"(?>.*?{stretch})" for stretch in others[:-1])
    return re.compile(first + inner + (f".*{others[-1]}" if others else ""), re.DOTALL).fullmatch


def between(lower: str | None, upper: str | None, with_lower: bool, with_upper: bool) -> Accepts:
    above, below = le if with_lower else lt, le if with_upper else lt
    return lambda term: (lower is None or above(lower, term)) and (upper is None or below(term, upper))


def regular_expression(pattern: str) -> Accepts:
    import regex  # Unlike `re`, it can give up on a match that backtracks without end.

    _check_length(pattern)
    checkpoint()
    try:
        compiled = regex.compile(_translate(pattern), regex.DOTALL | regex.ASCII, cache_pattern=False)
    except regex.error:
        raise Malformed(f"the regular expression /{pattern}/ is malformed.") from None

    def accepts(term: str) -> object:
        checkpoint()
        try:
            return compiled.fullmatch(term, timeout=_SECONDS_PER_TERM)
        except TimeoutError:
            raise ProcedureCallFailed(f"The regular expression /{pattern}/ is too complex.") from None

    return accepts


def _translate(pattern: str) -> str:
    """From Lucene's dialect, in which anchors are plain characters and repeats may be stacked."""
    groups: list[list[str]] = [[]]  # The items so far in each open group,
    sizes: list[list[int]] = [[]]  # and what each comes to when it is written out.
    for part in _REGEX_PART.findall(pattern):
        items = groups[-1]
        if part in _REFUSED:
            raise Malformed(f"{_REFUSED[part]} ({part}) in a regular expression is not supported.")
        if part in ('"', "[", "{", "\\"):
            raise Malformed(f"{part} in the regular expression is not completed.")
        if part[0] in "*+?{" and items and items[-1] != "|":
            sizes[-1][-1] *= 1 + (int(part[1:-1].split(",")[0]) if part[0] == "{" else part == "+")
            items[-1] = f"(?:{items[-1]}){part}"
        elif part == "(":
            groups.append([])
            sizes.append([])
        elif part == ")" and len(groups) > 1:
            groups.pop()
            groups[-1].append(f"(?:{''.join(items)})")
            size = 1 + sum(sizes.pop())
            sizes[-1].append(size)
        else:
            items.append(_item(part))
            sizes[-1].append(len(part) if part[0] == '"' else 1)
        if (
            sum(sizes[-1]) > MAX_WRITTEN_OUT
            or len(groups) > MAX_GROUPS
            or "".join(items[-1:]).startswith("(?:" * MAX_GROUPS)
        ):
            raise Malformed("the regular expression is too complex.")
    if len(groups) > 1:
        raise Malformed("( in the regular expression is not completed.")
    return "".join(groups[0])


def _item(part: str) -> str:
    if part in _SAME or part in _SPELLED_OTHERWISE:
        return _SPELLED_OTHERWISE.get(part, part)
    if part[0] == '"':
        return f"(?:{re.escape(part[1:-1])})"
    if part[0] == "[":
        members = _CLASS_PART.findall(part[1:-1])
        return (
            f"[{''.join(each if each in _SAME or each in '^-' else re.escape(each[-1]) for each in members)}]"
        )
    return re.escape(part[-1])


def _check_length(pattern: str) -> None:
    if len(pattern) > MAX_PATTERN:
        raise Malformed(f"a wildcard or regular expression may have at most {MAX_PATTERN} characters.")
