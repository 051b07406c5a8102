"""For Python applications: paging on the official driver, a LangChain retriever, and servers for tests.

Nothing here imports the engine. Users take these names from the `pagebolt` package itself.
"""
