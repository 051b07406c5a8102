"""What the compiler knows of a procedure."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

REQUIRED: Any = object()

Row = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Field:
    """An argument or a result column. `type` is spelled as Cypher does: 'STRING', 'LIST<NODE>', 'ANY'."""

    name: str
    type: str
    default: Any = REQUIRED


@dataclass(frozen=True, slots=True)
class Procedure:
    """`run(context, *arguments)` gives rows keyed by column name, or None if there are no columns."""

    name: str
    description: str
    arguments: tuple[Field, ...]
    columns: tuple[Field, ...]
    run: Callable[..., Iterable[Row] | None]
    mode: Literal["READ", "WRITE", "SCHEMA", "DBMS"] = "READ"
    cacheable: bool = False  # Its rows follow from its arguments and the snapshot alone.
    admin: bool = False
    on_system: bool = False  # May be called on the `system` database.
    # For a procedure whose work depends on what is asked of it. From the arguments, this gives the columns
    # of a standalone call with no YIELD (or YIELD *). Such a procedure's `run` also takes `yielded=`:
    # the columns that YIELD names, or None; and `relayed=`: whether its maps go to the client unread.
    choose_columns: Callable[[Sequence[Any]], tuple[str, ...]] | None = None
