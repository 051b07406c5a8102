"""The commands that work on a database. Until one runs, only click has been imported."""

from .export import export
from .import_ import import_
from .query import query
from .search import search

COMMANDS = (import_, export, search, query)
