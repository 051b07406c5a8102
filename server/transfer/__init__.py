"""Moving data in and out, by Cypher over a `Connection`.

records/     CSV, JSON and Parquet files to nodes and relationships
documents/   Markdown, HTML and text files to documents and their chunks
graphs.py    a whole graph, to and from a dump or from another server

Nothing holds more than a batch in memory. What must be remembered of every row goes in a `Ledger`, on disk.
"""
