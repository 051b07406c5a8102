"""From a checked syntax tree to a list of operators.

- `terms` and `operators` are the vocabulary. `binding` replaces each name with a slot.
- `queries` and `updates` lay out clauses on a `pipeline`, in the order written.
- `graph` turns a MATCH into nodes, links and predicates. `matching` orders those by cost, asking `access`
  for start points and `statistics` for sizes. `routes` plans shortest paths.
- `eagerness`, `pruning` and `columnar` revise a finished list, and `explain` describes it.
"""
