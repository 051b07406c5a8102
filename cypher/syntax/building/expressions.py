"""Builds expressions and types."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from .. import tree
from ..source import Fault
from ..tree import Expression, TypeName

Test = Callable[[Expression], Expression]
Union = tuple[TypeName, ...]

_TYPE_SPELLINGS = {
    "NOTHING": (),
    "NULL": (),
    "BOOLEAN": ("BOOL",),
    "STRING": ("VARCHAR",),
    "INTEGER": ("INT", "SIGNED INTEGER"),
    "FLOAT": (),
    "DATE": (),
    "LOCAL TIME": ("TIME WITHOUT",),
    "ZONED TIME": ("TIME WITH",),
    "LOCAL DATETIME": ("TIMESTAMP WITHOUT",),
    "ZONED DATETIME": ("TIMESTAMP WITH",),
    "DURATION": (),
    "POINT": (),
    "NODE": ("ANY NODE", "VERTEX", "ANY VERTEX"),
    "RELATIONSHIP": ("ANY RELATIONSHIP", "EDGE", "ANY EDGE"),
    "MAP": ("ANY MAP",),
    "PATH": ("PATHS",),
    "PROPERTY VALUE": ("ANY PROPERTY VALUE",),
    "ANY": ("ANY VALUE",),
}
_TYPES = {spelling: name for name, others in _TYPE_SPELLINGS.items() for spelling in (name, *others)}
_LONG_RUN = 30
_TRIMS = {None: "btrim", "BOTH": "btrim", "LEADING": "ltrim", "TRAILING": "rtrim"}


def dotted_name(*names: str) -> str:
    return ".".join(names)


def disjunction(*operands: Expression) -> Expression:
    return tree.Or(operands)


def exclusion(*operands: Expression) -> Expression:
    return tree.Xor(operands)


def conjunction(*operands: Expression) -> Expression:
    return tree.And(operands)


def negation(operand: Expression) -> Expression:
    return tree.Not(operand)


def comparison(*parts: Any) -> Expression:
    links = tuple(binary(*parts[index : index + 3]) for index in range(0, len(parts) - 1, 2))
    return links[0] if len(links) == 1 else tree.And(links)


def arithmetic(result: Expression, *rest: Any) -> Expression:
    """From left to right. A long run of one operator becomes a fold, which keeps the tree shallow."""
    for operator, steps in groupby(zip(rest[::2], rest[1::2]), key=itemgetter(0)):
        operands = tuple(operand for _, operand in steps)
        if len(operands) > _LONG_RUN:
            step = tree.Binary(operator, tree.Variable(" left"), tree.Variable(" right"))
            result = tree.Reduce(" left", result, " right", tree.ListLiteral(operands), step)
        else:
            for operand in operands:
                result = binary(result, operator, operand)
    return result


def binary(left: Expression, operator: str, right: Expression) -> Expression:
    if operator == "!=":
        raise Fault("Unknown operation '!=' (you probably meant to use '<>')", left.span.end)
    return tree.Binary(operator, left, right, span=tree.Span(left.span.start, right.span.end))


def unary(operator: str, operand: Expression) -> Expression:
    match operator, operand:
        case "-", tree.Literal(int() | float() as number) if type(number) is not bool and number >= 0:
            return tree.Literal(-number)
    return tree.Unary(operator, operand)


def matcher(*words: str) -> str:
    return " ".join(words)


def tested(operand: Expression, test: Test) -> Expression:
    return test(operand)


def operator_test(operator: str, right: Expression) -> Test:
    return lambda left: binary(left, operator, right)


def equality_test(right: Expression) -> Test:
    return operator_test("=", right)


def null_test(negated: bool | None) -> Test:
    return lambda operand: tree.IsNull(operand, bool(negated))


def type_test(negated: bool | None, types: Union) -> Test:
    return lambda operand: _negated_if(negated, tree.IsTyped(operand, types))


def short_type_test(types: Union) -> Test:
    return type_test(False, types)


def normal_form_test(negated: bool | None, form: str | None) -> Test:
    return lambda operand: _negated_if(negated, tree.IsNormalized(operand, form or "NFC"))


def _negated_if(negated: bool | None, predicate: Expression) -> Expression:
    return tree.Not(predicate) if negated else predicate


def list_literal(*items: Expression) -> Expression:
    return tree.ListLiteral(items)


def map_literal(*entries: tuple[str, Expression]) -> Expression:
    return tree.MapLiteral(tuple(key for key, _ in entries), tuple(value for _, value in entries))


def map_projection(subject: tree.Variable, *selectors: Any) -> Expression:
    entries: dict[str, Expression] = {}
    for selector in selectors:
        match selector:
            case str(key):
                entries[key] = tree.Property(subject, key, span=subject.span)
            case tree.Variable(name):
                entries[name] = selector
            case (key, value):
                entries[key] = value
    return tree.MapProjection(subject, True in selectors, tuple(entries), tuple(entries.values()))


def function_call(name: str, distinct: bool | None, arguments: tuple[Expression, ...] | None) -> Expression:
    arguments = arguments or ()
    if name.lower() == "normalize" and len(arguments) == 2:
        form = arguments[1].name.upper() if isinstance(arguments[1], tree.Variable) else None
        if form not in ("NFC", "NFD", "NFKC", "NFKD"):
            raise Fault("Invalid normal form, expected NFC, NFD, NFKC, NFKD", arguments[1])
        arguments = (arguments[0], tree.Literal(form))
    return tree.FunctionCall(name.lower(), arguments, bool(distinct))


def count_rows(name: str) -> Expression:
    if name.lower() != "count":
        raise Fault(f"Invalid input '*': only count() takes it, not {name}()")
    return tree.Aggregate("count", ())


def trim(side: str | None, character: Expression | None, source: Expression) -> Expression:
    if character is None:
        return tree.FunctionCall(_TRIMS[side], (source,))
    return tree.FunctionCall("trim", (tree.Literal(side or "BOTH"), character, source))


def plain_trim(arguments: tuple[Expression, ...]) -> Expression:
    return tree.FunctionCall("trim", arguments)


def quantified(quantifier: str, variable: str, source: Expression, where: Expression | None) -> Expression:
    if where is None:
        raise Fault(f"{quantifier.lower()}(...) requires a WHERE predicate")
    return tree.Quantified(quantifier.lower(), variable, source, where)


def searched_case(whens: tuple[tuple[Expression, Expression], ...], default: Expression | None) -> tree.Case:
    return tree.Case(tuple(when for when, _ in whens), tuple(then for _, then in whens), default)


def simple_case(
    subject: Expression, whens: tuple[tuple[tuple[Test, ...], Expression], ...], default: Expression | None
) -> Expression:
    stand_in = tree.Variable(tree.CASE_SUBJECT, span=subject.span)

    def condition(tests: tuple[Test, ...]) -> Expression:
        return tests[0](stand_in) if len(tests) == 1 else tree.Or(tuple(test(stand_in) for test in tests))

    return tree.SimpleCase(subject, searched_case(tuple((condition(t), then) for t, then in whens), default))


def type_union(*members: Union) -> Union:
    types = tuple(name for member in members for name in member)
    if len({name.nullable for name in types}) > 1:
        raise Fault("All types in a Closed Dynamic Union must be nullable, or be appended with `NOT NULL`")
    return types


def named_type(words: tuple[str, ...]) -> Union:
    spelling = " ".join(words).upper()
    if spelling not in _TYPES:
        raise Fault(f"Invalid input '{' '.join(words)}': expected a type")
    return (TypeName(_TYPES[spelling]),)


def required_type(types: Union) -> Union:
    if len(types) > 1:
        raise Fault(
            "Closed Dynamic Union Types can not be appended with `NOT NULL`, specify `NOT NULL` on all inner "
            "types instead."
        )
    return tuple(replace(only, nullable=False) for only in types)


def list_type(elements: Union) -> Union:
    return (TypeName("LIST", elements=elements),)
