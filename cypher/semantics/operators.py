"""The types that operators take and give."""

import operator
from functools import reduce

from ..syntax import tree
from ..syntax.source import Fault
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
    list_of,
    named,
    require,
)

INTEGERS = range(-(2**63), 2**63)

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
_OVERFLOWING = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def binary_type(operation: tree.Binary, left: Type, right: Type) -> Type:
    signatures = _SIGNATURES.get(operation.operator)
    if signatures is None:
        return BOOLEAN
    for side, (operand, actual) in enumerate(((operation.left, left), (operation.right, right))):
        fitting = [signature for signature in signatures if actual.may_be(signature[side])]
        if not fitting:
            require(actual, reduce(operator.or_, (signature[side] for signature in signatures)), operand)
        signatures = fitting
    _check_overflow(operation)
    if left.kind == right.kind == "LIST":
        return BOOLEAN if operation.operator == "IN" else list_of(common((left.element, right.element)))
    return reduce(operator.or_, (result for _, _, result in signatures))


def _check_overflow(operation: tree.Binary) -> None:
    match operation:
        case tree.Binary(symbol, tree.Literal(int(left)), tree.Literal(int(right))) if symbol in _OVERFLOWING:
            if _OVERFLOWING[symbol](left, right) not in INTEGERS:
                raise Fault(
                    f"result of {left} {symbol} {right} cannot be represented as an integer", operation
                )
