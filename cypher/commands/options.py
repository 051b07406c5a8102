"""Checks the OPTIONS of an index, and fills in their defaults."""

from collections.abc import Callable
from typing import Any

from ...values.errors import CypherSyntaxError
from .errors import InvalidArguments

# Neo4j's names for each kind's implementations, the current one first. Here they select nothing.
PROVIDERS = {
    "RANGE": ("range-1.0",),
    "TEXT": ("text-2.0", "text-1.0"),
    "POINT": ("point-1.0",),
    "LOOKUP": ("token-lookup-1.0",),
    "FULLTEXT": ("fulltext-1.0",),
    "VECTOR": ("vector-2.0", "vector-1.0"),
}

Reader = Callable[[str, Any], Any]  # From a setting's name and value to what is stored.


def _invalid(name: str, expected: str) -> InvalidArguments:
    return InvalidArguments(
        f"Could not create index with specified index config: '{name}' must be {expected}."
    )


def _integer(most: int) -> Reader:
    def read(name: str, value: Any) -> int:
        if type(value) is not int or not 1 <= value <= most:
            raise _invalid(name, f"an integer between 1 and {most} inclusively")
        return value

    return read


def _boolean(name: str, value: Any) -> bool:
    if type(value) is not bool:
        raise _invalid(name, "true or false")
    return value


def _similarity(name: str, value: Any) -> str:
    if type(value) is not str or value.upper() not in ("COSINE", "EUCLIDEAN"):
        raise _invalid(name, "'cosine' or 'euclidean'")
    return value.upper()


def _analyzer(name: str, value: Any) -> str:
    from ...search.analyzers import ANALYZERS  # Slow to import, and most statements never need it.

    if type(value) is not str or value not in ANALYZERS:
        raise _invalid(name, f"one of {', '.join(ANALYZERS)}")
    return value


def _corner(name: str, value: Any) -> list[float]:
    dimensions = 3 if "3d" in name else 2
    if type(value) is not list or len(value) != dimensions or {type(x) for x in value} - {int, float}:
        raise _invalid(name, f"a list of {dimensions} numbers")
    return [float(x) for x in value]


_SPACES = {
    "cartesian": [1e6, 1e6],
    "cartesian-3d": [1e6, 1e6, 1e6],
    "wgs-84": [180.0, 90.0],
    "wgs-84-3d": [180.0, 90.0, 1e6],
}

# For each kind of index and each of its settings: how it is read, and its default (None: left out).
_SETTINGS: dict[str, dict[str, tuple[Reader, Any]]] = {
    "VECTOR": {
        "vector.dimensions": (_integer(4096), None),
        "vector.hnsw.ef_construction": (_integer(3200), 100),
        "vector.hnsw.m": (_integer(512), 16),
        "vector.quantization.enabled": (_boolean, True),
        "vector.similarity_function": (_similarity, "COSINE"),
    },
    "FULLTEXT": {
        "fulltext.analyzer": (_analyzer, "standard-no-stop-words"),
        "fulltext.eventually_consistent": (_boolean, False),
    },
    "POINT": {
        f"spatial.{space}.{end}": (_corner, [sign * x for x in corner])
        for space, corner in _SPACES.items()
        for end, sign in (("min", -1), ("max", 1))
    },
}


def index_config(kind: str, options: Any) -> dict[str, Any]:
    """The whole `indexConfig` of a new index. As in Neo4j, keys ignore case."""
    options = _folded(options, "OPTIONS")
    if options.keys() - {"indexprovider", "indexconfig"}:
        raise CypherSyntaxError(
            "Invalid option provided, valid options are `indexProvider` and `indexConfig`."
        )
    provider = options.get("indexprovider", PROVIDERS[kind][0])
    if type(provider) is not str or provider.lower() not in PROVIDERS[kind]:
        raise InvalidArguments(
            f"Could not create {kind.lower()} index with specified index provider {provider!r}."
        )
    given = _folded(options.get("indexconfig", {}), "indexConfig")
    settings = _SETTINGS.get(kind, {})
    if unknown := sorted(given.keys() - settings.keys()):
        raise InvalidArguments(
            f"Could not create {kind.lower()} index with specified index config: '{unknown[0]}' is an "
            f"unrecognized setting. Supported: [{', '.join(settings)}]"
        )
    return {
        name: read(name, given[name]) if name in given else default
        for name, (read, default) in settings.items()
        if name in given or default is not None
    }


def _folded(value: Any, what: str) -> dict[str, Any]:
    if type(value) is not dict:
        raise InvalidArguments(f"Could not create index: {what} must be a map.")
    return {key.lower(): item for key, item in value.items()}
