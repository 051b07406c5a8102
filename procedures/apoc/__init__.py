"""The parts of APOC that Neo4j's RAG and mapping libraries call."""

from . import assertion, functions, merge, meta, refactor, schema, util

PROCEDURES = tuple(
    procedure
    for module in (assertion, merge, meta, refactor, schema, util)
    for procedure in module.PROCEDURES
)
FUNCTIONS = tuple(functions.library)
