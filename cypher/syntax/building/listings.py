"""Builds SHOW and TERMINATE. What narrows a listing becomes an argument of its procedure."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

from ....values.errors import Unsupported
from .. import tree
from ..source import Fault
from ..tree import Expression, Literal, Show
from .clauses import with_clause

Words = tuple[str, ...]

_INDEX_KINDS = ("", "RANGE", "TEXT", "POINT", "LOOKUP", "FULLTEXT", "VECTOR")
_ENTITIES = {"NODE": "NODE", "REL": "RELATIONSHIP", "RELATIONSHIP": "RELATIONSHIP"}
_CONSTRAINT_KINDS = {
    "": "",
    "KEY": "KEY",
    "PROPERTY TYPE": "TYPE",
    **dict.fromkeys(("UNIQUE", "UNIQUENESS", "PROPERTY UNIQUE", "PROPERTY UNIQUENESS"), "UNIQUENESS"),
    **dict.fromkeys(("EXIST", "EXISTENCE", "PROPERTY EXIST", "PROPERTY EXISTENCE"), "EXISTENCE"),
}


def show(listing: Show, yields: tuple[Any, ...] | None, where: Expression | None) -> Show:
    projection = None
    if yields is not None:
        columns, *paging = yields
        items = (True,) if columns is True else tuple(map(_as_item, columns))
        projection = with_clause(False, items, *paging)
    return replace(listing, yields=projection, where=where)


def _as_item(column: tree.Yield) -> tree.Item:
    return tree.Item(tree.Variable(column.column, span=column.span), column.variable, span=column.span)


def _qualifier(words: Words, allowed: Container[str]) -> str:
    """In upper case. ALL is the same as none."""
    text = " ".join(words).upper()
    text = "" if text == "ALL" else text
    if text not in allowed:
        raise Fault(f"Invalid input '{' '.join(words)}': this SHOW command has no such filter")
    return text


def show_indexes(words: Words) -> Show:
    return Show("SHOW INDEXES", (Literal(_qualifier(words, _INDEX_KINDS)),))


def show_constraints(words: Words) -> Show:
    entity = _ENTITIES.get(words[0].upper(), "") if words else ""
    kind = _CONSTRAINT_KINDS[_qualifier(words[bool(entity) :], _CONSTRAINT_KINDS)]
    return Show("SHOW CONSTRAINTS", (Literal(entity), Literal(kind)))


def show_functions(words: Words, _executable: bool = False) -> Show:
    return Show("SHOW FUNCTIONS", (Literal(_qualifier(words, ("", "BUILT IN", "USER DEFINED"))),))


def show_procedures(executable: bool | None) -> Show:
    return Show("SHOW PROCEDURES", (Literal(bool(executable)),))


def _names(names: tuple[Expression, ...] | None) -> tuple[Expression]:
    """A list, each of whose items is a name or a list of names; empty if none is given."""
    return (tree.ListLiteral(names or ()),)


def show_settings(names: tuple[Expression, ...] | None) -> Show:
    return Show("SHOW SETTINGS", _names(names))


def show_transactions(ids: tuple[Expression, ...] | None) -> Show:
    return Show("SHOW TRANSACTIONS", _names(ids))


def terminate_transactions(ids: tuple[Expression, ...]) -> Show:
    return Show("TERMINATE TRANSACTIONS", _names(ids))


def show_databases(words: Words, name: Expression | None) -> Show:
    if words and words[0].upper() in ("ALIAS", "ALIASES"):
        raise Fault("A database alias is not supported by Pagebolt.", error=Unsupported)
    if which := _qualifier(words, ("",) if name else ("", "DEFAULT", "HOME")):
        return Show(f"SHOW {which} DATABASE")
    return Show("SHOW DATABASES", _names(name and (name,)))


def show_users(words: Words) -> Show:
    return Show("SHOW CURRENT USER" if _qualifier(words, ("", "CURRENT")) else "SHOW USERS")


def show_roles(words: Words, with_users: bool | None) -> Show:
    populated = Literal(bool(_qualifier(words, ("", "POPULATED"))))
    return Show("SHOW ROLES WITH USERS" if with_users else "SHOW ROLES", (populated,))


def show_privileges(words: Words, roles: tuple[Expression, ...] | None) -> Show:
    if words and words[0].upper() in ("USER", "USERS", "SUPPORTED"):
        raise Fault(f"SHOW {words[0].upper()} PRIVILEGES is not supported by Pagebolt.", error=Unsupported)
    _qualifier(words, ("",))
    return Show("SHOW PRIVILEGES", _names(roles))
