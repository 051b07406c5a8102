"""`db.configure`: a database's settings for search and scopes."""

from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from typing import Any

from ..continuation.options import refuse, unknown, with_camel_case
from ..cypher.context import Context
from ..cypher.procedure import Field, Procedure, Row
from ..search.analyzers import analyzer
from ..search.embedding import EMBEDDING
from ..search.models import Models
from ..storage import Settings, Transaction
from ..values.errors import ArgumentError

_NAMES = [field.name for field in fields(Settings)]
_LISTS = "embed_from", "unsearched_properties"
_SPELLINGS = with_camel_case({name: name for name in _NAMES})


def _configure(context: Context, changes: dict[str, Any] | None) -> Iterable[Row]:
    transaction = context.transaction
    old = transaction.catalog.settings
    new = replace(old, **dict(_checked(key, value) for key, value in (changes or {}).items()))
    if new != old:
        _check_together(old, new, transaction, context.host.models)
        transaction.configure(new)
    return [{name: list(value) if type(value) is tuple else value for name, value in asdict(new).items()}]


def _checked(spelling: str, value: Any) -> tuple[str, Any]:
    """A null restores the default."""
    name = _SPELLINGS.get(spelling)
    if name is None:
        raise unknown("", spelling, _NAMES)
    if value is None:
        return name, getattr(Settings(), name)
    if name in _LISTS:
        if type(value) is not list or not all(type(key) is str and key != EMBEDDING for key in value):
            raise refuse(spelling, "a list of text properties")
        return name, tuple(value) or None
    if type(value) is not str or not value:
        raise refuse(spelling, "a string that is not empty")
    return name, value


def _check_together(old: Settings, new: Settings, transaction: Transaction, models: Models) -> None:
    analyzer(new.analyzer)
    if len({new.tenant_property, new.roles_property, EMBEDDING}) < 3:
        raise ArgumentError(
            f"`tenant_property`, `roles_property` and `{EMBEDDING}` must be different properties."
        )
    if new.embed_from and new.embedder is None:
        raise ArgumentError("`embed_from` needs an `embedder`.")
    if new.embedder == old.embedder:
        return
    if new.embedder is not None and new.embedder not in models.embedders:
        offered = ", ".join(f"'{name}'" for name in models.embedders) or "there is none; see --embedder"
        raise refuse("embedder", f"one that the operator has set up ({offered})")
    if old.embedder is not None and transaction.any_node_has(EMBEDDING):
        raise ArgumentError(
            f"The stored vectors were made by '{old.embedder}', and no other model's queries fit them. "
            f"To change the embedder, set `embed_from` to null and REMOVE n.{EMBEDDING} from every node."
        )


PROCEDURES = (
    Procedure(
        "db.configure",
        "Show this database's settings, after changing those given.",
        (Field("settings", "MAP", {}),),
        tuple(Field(name, "LIST<STRING>" if name in _LISTS else "STRING") for name in _NAMES),
        _configure,
        mode="SCHEMA",
        admin=True,
    ),
)
