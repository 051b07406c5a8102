"""From query text to a syntax tree. `tree` has the nodes, `parser` makes them."""
