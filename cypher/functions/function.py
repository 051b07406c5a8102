"""What the compiler knows of a function, and how functions are declared."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import NoneType
from typing import Any, Protocol, TypeVar

from ...values.operators import as_integer
from ...values.order import as_list
from ...values.running import LARGE, pace
from ...values.types import TYPE_NAMES, parse_type, type_mismatch
from ..procedure import Field

Implementation = TypeVar("Implementation", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class Signature:
    """Types are spelled as `values.types.parse_type` reads them."""

    arguments: tuple[Field, ...]
    returns: str
    variadic: bool = False  # The last argument may be repeated.

    def takes(self, count: int) -> bool:
        return count == len(self.arguments) or (self.variadic and count > len(self.arguments))

    def __str__(self) -> str:
        return f"({', '.join(f'{field.name} :: {field.type}' for field in self.arguments)}) :: {self.returns}"


class Aggregator(Protocol):
    """The state of an aggregate in one group. It skips nulls itself; DISTINCT is the caller's job."""

    def add(self, *arguments: Any) -> None: ...

    def result(self) -> Any: ...


@dataclass(frozen=True, slots=True)
class Function:
    """`call(*arguments)` takes any values: it deals with nulls and checks types itself."""

    name: str
    category: str
    description: str
    signatures: tuple[Signature, ...]  # One for each number of arguments.
    call: Callable[..., Any]
    propagates_null: bool = True  # Any null argument gives null.
    deterministic: bool = True  # Leaving aside the clock, which is read through the context.
    needs_context: bool = False  # It is called as `call(context, *arguments)`.
    aggregate: bool = False  # `call()` gives a new `Aggregator`.

    def signature(self, count: int) -> Signature | None:
        """The signature for this many arguments."""
        return next((signature for signature in self.signatures if signature.takes(count)), None)


class Library(list[Function]):
    """The functions of one module. A declaration is a signature, and the docstring is the description:

        @library.function("left(original :: STRING, length :: INTEGER) :: STRING")

    `name? :: TYPE` is an argument that may be left out, and `name... :: TYPE` one that may be repeated.
    Arguments are checked against the outer types declared before the implementation sees them.
    """

    def __init__(self, category: str) -> None:
        self.category = category

    def function(
        self,
        *declarations: str,
        category: str | None = None,
        description: str | None = None,
        propagates_null: bool = True,
        deterministic: bool = True,
        needs_context: bool = False,
        aggregate: bool = False,
    ) -> Callable[[Implementation], Implementation]:
        name = declarations[0].partition("(")[0]
        signatures = tuple(signature for text in declarations for signature in _parse_signatures(text))

        def register(implementation: Implementation) -> Implementation:
            function = Function(
                name,
                category or self.category,
                description or (implementation.__doc__ or "").partition("\n")[0],
                signatures,
                implementation,
                propagates_null and not aggregate,
                deterministic,
                needs_context,
                aggregate,
            )
            unguarded = aggregate or signatures[0].variadic
            self.append(function if unguarded else replace(function, call=_guard(function)))
            return implementation

        return register


def _parse_signatures(declaration: str) -> list[Signature]:
    head, _, returns = declaration.rpartition(") :: ")
    found = re.findall(r"(\w+)(\?|\.\.\.)? :: ([^,]+)", head.partition("(")[2])
    fields = tuple(Field(name, type) for name, _, type in found)
    marks = [mark for _, mark, _ in found]
    counts = range(len(fields) - marks.count("?"), len(fields) + 1)
    return [Signature(fields[:count], returns, "..." in marks) for count in counts]


def _copies(signature: Signature) -> bool:
    """Whether it takes and gives a string or list, and so may cost time and memory by their size."""
    taken = " ".join(field.type for field in signature.arguments)
    return all("STRING" in types or "LIST" in types for types in (taken, signature.returns))


def _paced(implementation: Callable[..., Any]) -> Callable[..., Any]:
    def paced(*arguments: Any) -> Any:
        result = implementation(*arguments)
        if result and len(result) > LARGE:
            pace(len(result))
        return result

    return paced


def _guard(function: Function) -> Callable[..., Any]:
    """The implementation behind its null and type checks. Arguments that plainly fit take a short cut."""
    implementation = function.call
    if any(_copies(signature) for signature in function.signatures):
        implementation = _paced(implementation)
    declared = {len(signature.arguments): signature.arguments for signature in function.signatures}
    skipped = int(function.needs_context)
    fitting: set[tuple[type, ...]] = set()  # Combinations of Python types that passed unchanged.

    def coerced(field: Field, value: Any) -> Any:
        if TYPE_NAMES[type(value)] in parse_type(field.type).outer_names:
            return as_list(value)
        where = f"argument `{field.name}` of {function.name}()"
        if field.type == "INTEGER":
            return as_integer(value, where)
        raise type_mismatch(field.type, value, where)

    def checked(*given: Any) -> Any:
        kinds = tuple(map(type, given))
        if kinds in fitting:
            return implementation(*given)
        if function.propagates_null and NoneType in kinds:
            return None
        arguments = (*given[:skipped], *map(coerced, declared[len(given) - skipped], given[skipped:]))
        if tuple(map(type, arguments)) == kinds:
            fitting.add(kinds)
        return implementation(*arguments)

    if function.needs_context or list(declared) != [1]:
        return checked
    names = parse_type(declared[1][0].type).outer_names - {"NULL"}
    plain = frozenset(kind for kind, name in TYPE_NAMES.items() if name in names) - {bytes}

    def checked_one(value: Any) -> Any:
        return implementation(value) if type(value) in plain else checked(value)

    return checked_one
