"""Procedures: thin adapters from Cypher's CALL to the layers below."""

from ..cypher.procedure import Procedure
from . import apoc, database, dbms, indexes, schema
from .apoc import FUNCTIONS

__all__ = ["FUNCTIONS", "PROCEDURES"]

PROCEDURES: tuple[Procedure, ...] = tuple(
    procedure for module in (apoc, database, dbms, indexes, schema) for procedure in module.PROCEDURES
)
