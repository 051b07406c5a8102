"""Statements that are not queries: changes to the schema, and the rows of SHOW."""

from .names import text_of
from .schema import SchemaChange, change_schema

__all__ = ["SchemaChange", "change_schema", "text_of"]
