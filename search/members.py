"""Members of a result as columns, and the one way to put them in order."""

import numpy as np

from .columns import near_largest, run_starts

# "id" and "score", and where they apply "rrf_score", "vector_rank", "bm25_rank" and "rerank_score". A member
# that lacks a score has NaN there, and one that lacks a rank has 0.
Members = dict[str, np.ndarray]


def select(members: Members, places: np.ndarray | slice) -> Members:
    return {name: column[places] for name, column in members.items()}


def with_unscored(members: Members, ids: np.ndarray) -> Members:
    """These members, followed by others that have only their ids."""

    def filler(name: str, column: np.ndarray) -> np.ndarray:
        return ids if name == "id" else np.full(len(ids), np.nan if column.dtype.kind == "f" else 0)

    return {name: np.concatenate((column, filler(name, column))) for name, column in members.items()}


def first(keys: np.ndarray, ids: np.ndarray, count: int | None = None) -> np.ndarray:
    """The positions of the `count` greatest keys, in order, with ties broken by id."""
    if count is not None and len(keys) > 2 * count:
        places = near_largest(keys, count)
        return places[_descending(keys[places], ids[places])[:count]]
    return _descending(keys, ids)[:count]


def _descending(keys: np.ndarray, ids: np.ndarray) -> np.ndarray:
    order = np.argsort(-keys)  # Several times quicker than a stable sort, and ties are often few.
    starts = run_starts(keys[order])
    if len(starts) < len(keys):
        lengths = np.diff(starts, append=len(keys))
        tied = np.flatnonzero((lengths > 1).repeat(lengths))
        some = order[tied]
        order[tied] = some[np.lexsort((ids[some], -keys[some]))]
    return order
