"""The keys of a request: their spellings, and the check of each value on its own."""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from math import inf, isfinite
from typing import Any

from ..search.attributes import BOUNDS
from ..search.vectors import MAX_DIMENSION, as_vector
from ..values.errors import ArgumentError
from ..values.graph import Entity, Path

MAX_QUERY_LENGTH = 65_536
MAX_LIMIT = 1_000_000
MAX_NAMES = 10_000
MAX_FILTERS = 32  # Each property that is filtered on gets an index.

PAGING_KEYS = frozenset({"n", "qid", "discard", "mode", "group_by", "ranked_limit"})

Check = Callable[[str, Any], Any]  # From a key and its value, the value in canonical form.


def refuse(key: str, wanted: str) -> ArgumentError:
    return ArgumentError(f"`{key}` must be {wanted}.")


def _of_type(kind: type, wanted: str) -> Check:
    def check(key: str, value: Any) -> Any:
        if type(value) is not kind:
            raise refuse(key, wanted)
        return value

    return check


_flag = _of_type(bool, "true or false")
_string = _of_type(str, "a string")
_map = _of_type(dict, "a map")


def _name(key: str, value: Any) -> str:
    if not _text(key, value):
        raise refuse(key, "a string that is not empty")
    return value


def _text(key: str, value: Any) -> str:
    if len(_string(key, value)) > MAX_QUERY_LENGTH:
        raise refuse(key, f"at most {MAX_QUERY_LENGTH:,} characters long")
    return value


def _names(key: str, value: Any) -> list[str]:
    names = [value] if type(value) is str else value
    if type(names) is not list or not all(type(name) is str for name in names):
        raise refuse(key, "a list of strings")
    return sorted(set(_at_most(MAX_NAMES, key, names)))


def _at_most(count: int, key: str, entries: Any) -> Any:
    if len(entries) > count:
        raise refuse(key, f"at most {count:,} entries long")
    return entries


def _one_of(*choices: str) -> Check:
    def check(key: str, value: Any) -> str:
        if value not in choices:
            raise refuse(key, "one of " + ", ".join(f"'{choice}'" for choice in choices))
        return value

    return check


def _count(most: float = inf) -> Check:
    def check(key: str, value: Any) -> int:
        if type(value) is float and value.is_integer() and abs(value) < 2**53:  # JavaScript has no others.
            value = int(value)
        if type(value) is not int or not 1 <= value <= most:
            raise refuse(
                key, "a whole number of at least 1" + (f" and at most {most:,}" if most < inf else "")
            )
        return value

    return check


def _number(least: float = -inf, most: float = inf) -> Check:
    def check(key: str, value: Any) -> float:
        if type(value) not in (int, float) or not isfinite(value) or not least <= value <= most:
            raise refuse(
                key, "a finite number" if least == -inf else f"a number from {least:,.0f} to {most:,.0f}"
            )
        return float(value)

    return check


_amount = _number(0, 1e6)


def _weight(key: str, value: Any) -> float:
    if 0 < _amount(key, value) < 1e-6:
        raise refuse(key, "0, or at least 0.000001")
    return float(value)


def _seconds(key: str, value: Any) -> float:
    if _number()(key, value) <= 0:
        raise refuse(key, "more than 0 seconds")
    return float(value)


def _embedding(key: str, value: Any) -> bytes:
    vector = as_vector(value, euclidean=True)
    if vector is None:
        raise refuse(key, f"a list of 1 to {MAX_DIMENSION:,} finite numbers")
    return vector.tobytes()


def _boosts(key: str, value: Any) -> dict[str, float]:
    boosts = _at_most(MAX_NAMES, key, value) if type(value) is dict else dict.fromkeys(_names(key, value), 1)
    boosts = {name: _weight(f"{key}.{name}", boosts[name]) for name in sorted(boosts)}
    if not any(boosts.values()):
        raise refuse(key, "a list of at least one property, or a map of properties to boosts")
    return {name: boost for name, boost in boosts.items() if boost}


def _order(key: str, value: Any) -> str:
    text = _name(key, value).strip()
    if text in ("relevance", "id"):
        return text
    found = re.fullmatch(
        r"(?:`(.+)`|([^\s`,]+))(?:\s+(asc|desc)(?:ending)?)?", text, re.IGNORECASE | re.DOTALL
    )
    if not found:
        raise refuse(key, "'relevance', 'id', or one property and a direction, as in 'updated_at DESC'")
    if (found[2] or "").lower() in ("relevance", "score"):
        raise refuse(
            key, f"'relevance' alone for the best first; for a property, write `{found[2]}` in backticks"
        )
    return f"{found[1] or found[2]} {(found[3] or 'ASC').upper()}"


def _filters(key: str, value: Any) -> dict[str, Any]:
    for name, condition in _at_most(MAX_FILTERS, key, _map(key, value)).items():
        place = f"{key}.{name}"
        if type(condition) is not dict:
            _comparands(place, condition)
            continue
        if not condition:
            raise refuse(place, "a value, a list of values, or a map with gt, gte, lt, lte or not")
        for operator, operand in condition.items():
            if operator != "not" and operator not in BOUNDS:
                raise unknown(f"{place}.", operator, [*BOUNDS, "not"])
            _comparands(f"{place}.{operator}", operand if operator == "not" else [operand])
    return value


def _comparands(place: str, values: Any) -> None:
    for value in values if type(values) is list else [values]:
        if value is None:
            raise widening(place)
        if isinstance(value, list | dict | Entity | Path):
            raise refuse(place, "made of single property values, such as strings, numbers or dates")


def widening(key: str) -> ArgumentError:
    return ArgumentError(f"`{key}` is null, which would widen the search. Give it a value, or leave it out.")


def unknown(prefix: str, key: str, known: list[str]) -> ArgumentError:
    (nearest,) = get_close_matches(key[:100], known, 1, 0)
    return ArgumentError(f"Unknown key `{prefix}{key[:100]}`. The nearest known key is `{nearest}`.")


CHECKS: dict[str, Check] = {
    "query": _text,
    "embedding": _embedding,
    "labels": _names,
    "filters": _filters,
    "where": _name,
    "params": _map,
    "tenant": _name,
    "roles": _names,
    "subject": _name,
    "all_tenants": _flag,
    "match": _one_of("any", "text", "all_terms"),
    "search_properties": _boosts,
    "text_index": _name,
    "vector_index": _name,
    "n": _count(),
    "qid": _string,
    "discard": _flag,
    "limit": _count(MAX_LIMIT),
    "ttl": _seconds,
    "max_results": _count(),
    "max_candidate_limit": _count(),
    "mode": _one_of("ranked", "ranked_then_id", "id"),
    "ranked_limit": _count(),
    "order": _order,
    "group_by": _name,
    "max_passages": _count(1000),
    "fusion": _one_of("weighted", "rrf"),
    "vector_weight": _weight,
    "bm25_weight": _weight,
    "rrf_k": _amount,
    "min_rrf_score": _amount,
    "min_similarity": _number(0, 1),
    "exact": _flag,
    "rerank": _flag,
    "rerank_top_k": _count(1000),
    "rerank_min_score": _number(),
    "fail_closed": _flag,
    "include_properties": _names,
    "exclude_properties": _names,
    "matches": _flag,
    "citation": _flag,
}

_ALIASES = {"text": "query", "query_embedding": "embedding", "types": "labels", "property_filters": "filters"}


def with_camel_case(keys: Mapping[str, str]) -> dict[str, str]:
    return {**keys, **{re.sub("_(.)", lambda m: m[1].upper(), key): name for key, name in keys.items()}}


SPELLINGS = with_camel_case({key: key for key in CHECKS} | _ALIASES)


def read(request: Any) -> dict[str, Any]:
    """A request's options under their own names, each in canonical form. Nulls are kept."""
    if type(request) is str:
        request = {"query": request}
    if type(request) is not dict:
        raise ArgumentError("The request must be a map, or a string to search for.")
    options: dict[str, Any] = {}
    for spelling, value in request.items():
        key = SPELLINGS.get(spelling)
        if key is None:
            raise unknown("", spelling, [*CHECKS, *_ALIASES])
        if value is None:
            options.setdefault(key, None)
        elif options.get(key) is None:
            options[key] = CHECKS[key](spelling, value)
        else:
            raise ArgumentError(f"`{spelling}` is another spelling of `{key}`, which is given too.")
    return options
