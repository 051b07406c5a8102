"""Built-in procedures: thin adapters between Cypher and the layers below."""
