"""What is asked of a search: which nodes are members, how they score, and in what order they come."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..storage import Index, Transaction
from ..values.graph import Node
from .indexes import Search
from .rows import View


@dataclass(kw_only=True)
class Query:
    """The fields are `db.retrieve`'s options of the same names, already checked."""

    query: str | None = None
    labels: list[str] | None = None
    filters: dict[str, Any] | None = None
    match: str = "any"
    search_properties: dict[str, float] | None = None
    text_index: str | None = None
    vector_index: str | None = None
    mode: str = "ranked"
    order: str = "relevance"  # Or "id", or a property, a space, and "ASC" or "DESC".
    group_by: str | None = None
    ranked_limit: int | None = None
    max_results: int | None = None
    max_candidate_limit: int | None = None
    fusion: str = "weighted"
    vector_weight: float = 1.0
    bm25_weight: float = 1.0
    rrf_k: float = 60.0
    min_rrf_score: float | None = None
    min_similarity: float | None = None
    exact: bool = False

    @property
    def uses_text(self) -> bool:
        return self.mode != "id" and self.query is not None and self.bm25_weight > 0


class Eligibility:
    """The nodes that a query may return at all: by scope, labels, filters and predicate."""

    def __init__(
        self,
        search: Search,
        transaction: Transaction,
        query: Query,
        where: Callable[[Node], bool] | None = None,
    ) -> None:
        self.search = search
        self.transaction = transaction
        self.query = query
        self._where = where
        self._verdicts: dict[int, bool] = {}  # Both branches ask about many of the same nodes.

    def index(self, name: str | None) -> Index | None:
        return None if name is None else self.transaction.catalog.indexes[name]

    def admits_all(self, view: View) -> bool:
        return not self.query.filters and self._where is None and view.permits_all(self.query.labels)

    def admitted(self, view: View, rows: np.ndarray) -> np.ndarray:
        """The positions of the eligible among these rows of a view's population. Cheap tests come first."""
        places = np.flatnonzero(view.permitted(rows, self.query.labels))
        for key, condition in (self.query.filters or {}).items():
            codes, values = self.search.attribute(self.transaction, key, view.ids[rows[places]])
            if type(condition) is dict and condition.keys() - {"not"}:
                codes, values = values.orderable(codes, view.control)
            places = places[values.satisfy(codes, condition)]
        if self._where is not None:
            ids, verdicts = view.ids[rows[places]].tolist(), self._verdicts
            unknown = np.array([id for id in ids if id not in verdicts], np.int64)
            for node in self.transaction.snapshot.entities(Node.kind, unknown):
                verdicts[node.id] = self._where(node)
            places = places[np.array([verdicts[id] for id in ids], bool)]
        return places

    def rows(self, view: View) -> np.ndarray:
        population = view.population
        return population if self.admits_all(view) else population[self.admitted(view, population)]
