"""Cypher's values, and the few things that every layer shares.

Null, booleans, integers, floats, strings, byte arrays, lists and maps are Python's own `None`, `bool`,
`int`, `float`, `str`, `bytes`, `list` and `dict`, never subclasses. No value is changed once it is made.
"""
