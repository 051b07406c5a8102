"""Text and vector search over stored node versions.

Indexes (`text`, `vectors`, `attributes`) are `derived` from storage, and `Search` keeps a database's. A
`Query` is answered by narrowing to its `Eligibility`, scoring in `ranking`, and ordering in the `Collector`.
"""

from .collector import Collector, Preparation, Window
from .indexes import GRAPH_THRESHOLD, Search
from .query import Eligibility, Query

__all__ = ["GRAPH_THRESHOLD", "Collector", "Eligibility", "Preparation", "Query", "Search", "Window"]
