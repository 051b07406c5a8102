"""The parts of APOC that Neo4j's RAG and mapping libraries call."""

from . import functions, merge, meta, refactor, schema, util

PROCEDURES = (*merge.PROCEDURES, *meta.PROCEDURES, *refactor.PROCEDURES, *schema.PROCEDURES, *util.PROCEDURES)
FUNCTIONS = tuple(functions.library)
