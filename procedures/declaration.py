"""Declaring procedures by their signatures."""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from ..cypher.procedure import REQUIRED, Field, Procedure
from ..values.errors import ProcedureCallFailed

Run = TypeVar("Run", bound=Callable[..., Any])

_FIELD = re.compile(r"(\w+)(?: = (\S+))? :: ([^,)]+)")


class Declarations(list[Procedure]):
    """The procedures of one module. Defaults are JSON, and the docstring is the description.

    @procedure("db.awaitIndex(indexName :: STRING, timeOutSeconds = 300 :: INTEGER)")
    @procedure("db.labels() :: (label :: STRING)", cacheable=True)
    """

    def __call__(self, signature: str, **options: Any) -> Callable[[Run], Run]:
        name, _, rest = signature.partition("(")
        arguments, _, columns = rest.partition(") :: (")

        def register(run: Run) -> Run:
            description = (run.__doc__ or "").partition("\n")[0]
            self.append(Procedure(name, description, _fields(arguments), _fields(columns), run, **options))
            return run

        return register


def _fields(text: str) -> tuple[Field, ...]:
    return tuple(
        Field(name, type, json.loads(default) if default else REQUIRED)
        for name, default, type in _FIELD.findall(text)
    )


def require(**arguments: Any) -> None:
    """Refuse arguments that are null."""
    for name, value in arguments.items():
        if value is None:
            raise ProcedureCallFailed(f"The argument `{name}` cannot be null.")


def read_config(config: dict[str, Any] | None, **defaults: Any) -> dict[str, Any]:
    """A `config` map over its defaults. Each value must be of its default's type, unless that is None."""
    given = {key: value for key, value in (config or {}).items() if value is not None}
    for key, value in given.items():
        if key not in defaults:
            raise ProcedureCallFailed(
                f"The option `{key}` is not supported. Supported are: {', '.join(defaults)}."
            )
        if defaults[key] is not None and type(value) is not type(defaults[key]):
            raise ProcedureCallFailed(f"The option `{key}` must be a value like {json.dumps(defaults[key])}.")
    return defaults | given
