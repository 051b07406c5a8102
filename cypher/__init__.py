"""Cypher, from text to rows.

`syntax` parses, `semantics` checks and normalises, `planner` chooses operators, and `runtime` turns those
into one Python function. `compiler.Compiler` drives the phases and keeps the resulting `plan.Plan`, which
runs in a `context.Context`. Query text ends at the parser.
"""
