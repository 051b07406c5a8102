"""Procedures: thin adapters from Cypher's CALL to the layers below."""

from ..cypher.procedure import Procedure
from . import apoc, configure, database, dbms, indexes, retrieve, schema
from .apoc import FUNCTIONS

__all__ = ["FUNCTIONS", "PROCEDURES"]

PROCEDURES: tuple[Procedure, ...] = tuple(
    procedure
    for module in (apoc, configure, database, dbms, indexes, retrieve, schema)
    for procedure in module.PROCEDURES
)
