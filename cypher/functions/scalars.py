"""Functions of any value."""

from typing import Any
from uuid import uuid4

from ...values.order import equals
from ...values.types import value_type
from .function import Library

library = Library("Scalar")


@library.function("coalesce(input... :: ANY) :: ANY", propagates_null=False)
def coalesce(*values: Any) -> Any:
    """The first argument that is not null."""
    return next((value for value in values if value is not None), None)


@library.function("nullIf(v1 :: ANY, v2 :: ANY) :: ANY", propagates_null=False)
def null_if(value: Any, other: Any) -> Any:
    """Null if the two are equal, and otherwise the first."""
    return None if equals(value, other) else value


@library.function("valueType(input :: ANY) :: STRING", propagates_null=False)
def spell_type(value: Any) -> str:
    """The narrowest type of the value."""
    return str(value_type(value))


@library.function("randomUUID() :: STRING", deterministic=False)
def random_uuid() -> str:
    """A random UUID."""
    return str(uuid4())
