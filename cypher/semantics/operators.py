"""The types that operators take and give."""

from ..syntax import tree
from .types import (
    ANY,
    BOOLEAN,
    DURATION,
    FLOAT,
    INSTANT,
    INTEGER,
    LIST,
    NUMBER,
    STRING,
    Type,
    common,
    either,
    list_of,
    named,
    require,
)

_INSTANTS = [named(name) for name in sorted(INSTANT.names)]
_ARITHMETIC = [(INTEGER, INTEGER, INTEGER), (FLOAT, NUMBER, FLOAT), (NUMBER, FLOAT, FLOAT)]
_SHIFTS = [(DURATION, DURATION, DURATION), *((instant, DURATION, instant) for instant in _INSTANTS)]

# Left, right and result. An operator that is not here compares any two values.
_SIGNATURES: dict[str, list[tuple[Type, Type, Type]]] = {
    "+": [
        *_ARITHMETIC,
        *_SHIFTS,
        *((DURATION, instant, instant) for instant in _INSTANTS),
        (STRING, STRING | NUMBER, STRING),
        (NUMBER, STRING, STRING),
        (LIST, ANY, LIST),
        (ANY, LIST, LIST),
    ],
    "-": [*_ARITHMETIC, *_SHIFTS],
    "*": [*_ARITHMETIC, (DURATION, NUMBER, DURATION), (NUMBER, DURATION, DURATION)],
    "/": [*_ARITHMETIC, (DURATION, NUMBER, DURATION)],
    "%": _ARITHMETIC,
    "^": [(NUMBER, NUMBER, FLOAT)],
    "||": [(STRING, STRING, STRING), (LIST, LIST, LIST)],
    "=~": [(STRING, STRING, BOOLEAN)],
    "IN": [(ANY, LIST, BOOLEAN)],
}


def binary_type(operation: tree.Binary, left: Type, right: Type) -> Type:
    signatures = _SIGNATURES.get(operation.operator)
    if signatures is None:
        return BOOLEAN
    for side, (operand, actual) in enumerate(((operation.left, left), (operation.right, right))):
        fitting = [signature for signature in signatures if actual.may_be(signature[side])]
        if not fitting:
            require(actual, either(signature[side] for signature in signatures), operand)
        signatures = fitting
    if left.kind == right.kind == "LIST":
        return BOOLEAN if operation.operator == "IN" else list_of(common((left.element, right.element)))
    return either(result for _, _, result in signatures)
