"""Running operators on numpy columns, tens of thousands of rows at a time.

The rule throughout is that the answer is the row operators' own, in their order. Arrays do the work only
where that is certain. All else is given, once for each different input, to the code that rows would run.

- `batch` holds rows, and finds those that are alike and how they rank.
- `formulas` evaluates expressions, `expansion` follows relationships, and `grouping` aggregates.
- `steps` scans, filters and hands rows back. `planner/columnar.py` decides what comes here.
"""
