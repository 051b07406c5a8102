"""Settles names, scopes and types, so that the planner can trust its input.

`analyse` raises each error that needs no data, and otherwise gives the statement in a normal form:

- Every variable is bound where it is used, and `Variable.kind` says what it holds, if that is certain.
  Names are as written, so a comprehension's variable may shadow another. Names made here start with a space.
- In a pattern, a variable that is in scope is a constraint and any other is new. Inline predicates and
  property maps of a MATCH may use any variable of that clause.
- Functions and procedures are resolved and their arguments counted. Aggregates are `Aggregate` nodes.
- `*` is expanded, and no two items of a projection share a name. A WITH may have no items.
- If a projection aggregates, each item is either a bare `Aggregate` or a grouping key that holds none, and it
  has no DISTINCT, ORDER BY, SKIP, LIMIT or WHERE: those have moved to a second projection that follows it.
- ORDER BY and WHERE after DISTINCT see only the projected names. Elsewhere they also see the earlier
  variables, which the projected names shadow. SKIP and LIMIT use no variable of any row.
- A subquery lists the outer variables that it needs in `SingleQuery.imports`. Pattern predicates, pattern
  comprehensions and shortest paths in expressions have become `Subquery` nodes.
- A standalone CALL ends in a RETURN of its columns. SHOW and TERMINATE have become a `ProcedureCall`
  followed by projections, and ORDER BY, SKIP or LIMIT standing alone a WITH.
- A query that does not end in RETURN has no columns. FINISH is kept, and is last.
"""

from ..syntax.notifications import Notification
from .analysis import Analysis, analyse, analyse_predicate
from .spelling import unrecognized

__all__ = ["Analysis", "Notification", "analyse", "analyse_predicate", "unrecognized"]
