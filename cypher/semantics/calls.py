"""Resolves calls of functions and procedures."""

from dataclasses import replace
from typing import Any

from ...values.errors import ProcedureNotFound
from ..procedure import REQUIRED, Procedure
from ..syntax import tree
from ..syntax.notifications import DEPRECATED_FUNCTION
from ..syntax.source import Fault
from ..syntax.tree import Expression
from . import types
from .expressions import Typed, check, checker, condition, existence, optional_condition, own_nodes
from .scope import Environment, Scope
from .types import Type, declared, either, list_of, require

_OF_LOAD_CSV = {"file": types.STRING, "linenumber": types.INTEGER}
# Where what Neo4j checks before running is not what the signature says.
_CHECKED_AS = {
    "tostring": types.SCALAR,
    "tointeger": types.BOOLEAN | types.NUMBER | types.STRING | types.LIST,
}


def is_aggregate(node: tree.Node, environment: Environment) -> bool:
    if isinstance(node, tree.FunctionCall):
        function = environment.functions.get(node.name)
        return function is not None and function.aggregate
    return isinstance(node, tree.Aggregate)


def has_aggregate(expression: Expression, environment: Environment) -> bool:
    return any(is_aggregate(node, environment) for node in own_nodes(expression))


def is_random(expression: Expression) -> bool:
    names = (node.name for node in tree.walk(expression) if isinstance(node, tree.FunctionCall))
    return any(name in ("rand", "randomuuid") for name in names)


@checker
def _call(call: tree.FunctionCall | tree.Aggregate, scope: Scope) -> Typed:
    if is_aggregate(call, scope.environment):
        for level in scope.levels():
            if callable(level.aggregate):
                return level.aggregate(call)
            if level.aggregate is not None:
                raise Fault(level.aggregate, call)
            if level.imported is not None:
                break
        raise Fault(f"Invalid use of aggregating function {call.name}(...) in this context", call)
    if call.distinct:
        raise Fault(f"Invalid use of DISTINCT with function '{call.name}'", call)
    match call.name, call.arguments:
        case "exists", (tree.PatternExpression(pattern),):
            return check(existence(pattern, scope), scope)
        case "exists", (tree.Property() | tree.Subscript(),):
            raise Fault(
                "The property existence syntax `... exists(variable.property)` is no longer supported. "
                "Please use `variable.property IS NOT NULL` instead.",
                call,
            )
        case "exists", _:
            raise Fault("Argument to EXISTS(...) is not a pattern", call)
        case name, () if name in _OF_LOAD_CSV:
            return call, _OF_LOAD_CSV[name]
        case "id", _:
            scope.environment.notify(DEPRECATED_FUNCTION, "id", call)
    arguments, result = _apply(call, scope)
    return replace(call, arguments=arguments), result


def check_aggregate(call: Any, rows: Scope) -> tuple[tree.Aggregate, Type]:
    """`rows` is the scope before grouping."""
    if isinstance(call, tree.Aggregate):
        return call, types.INTEGER
    if is_random(call):
        raise Fault("Can't use non-deterministic (random) functions inside of aggregate functions.", call)
    inner = rows.inner()
    inner.aggregate = "Can't use aggregate functions inside of aggregate functions."
    arguments, result = _apply(call, inner)
    return tree.Aggregate(call.name, arguments, call.distinct, span=call.span), result


def _apply(call: tree.FunctionCall | tree.Aggregate, scope: Scope) -> tuple[tuple[Expression, ...], Type]:
    function = scope.environment.functions.get(call.name)
    if function is None:
        raise Fault(f"Unknown function '{scope.environment.written(call).partition('(')[0].strip()}'", call)
    signature = function.signature(len(call.arguments))
    if signature is None:
        few = len(call.arguments) < len(function.signatures[-1].arguments)
        raise Fault(
            f"{'Insufficient' if few else 'Too many'} parameters for function '{function.name}'", call
        )
    expected = [
        _CHECKED_AS.get(call.name) or declared(field.type, accepting=True) for field in signature.arguments
    ]
    typed = [
        _argument(argument, expected[min(index, len(expected) - 1)], scope)
        for index, argument in enumerate(call.arguments)
    ]
    _check_literals(call)
    result = _result_type(call.name, [actual for _, actual in typed]) or declared(signature.returns)
    return tuple(argument for argument, _ in typed), result


def _argument(argument: Expression, expected: Type, scope: Scope) -> Typed:
    if expected == types.BOOLEAN:
        return condition(argument, scope), expected
    checked, actual = check(argument, scope)
    require(actual, expected, argument)
    return checked, actual


def _check_literals(call: tree.FunctionCall | tree.Aggregate) -> None:
    match call.name, call.arguments:
        case "percentilecont" | "percentiledisc", (_, tree.Literal(value) as percentile):
            if not (isinstance(value, int | float) and 0 <= value <= 1):
                raise Fault(
                    "Invalid input: a percentile must be a number in the range 0.0 to 1.0", percentile
                )
        case "point", (tree.MapLiteral(keys) as components,):
            if not ({"x", "y"} <= set(keys) or {"latitude", "longitude"} <= set(keys)):
                raise Fault("A point needs the keys x and y, or latitude and longitude", components)


def _result_type(name: str, arguments: list[Type]) -> Type | None:
    """Of the functions whose result is as specific as their arguments."""
    match name:
        case "collect":
            return list_of(arguments[0])
        case "head" | "last":
            return arguments[0].element
        case "tail":
            return list_of(arguments[0].element)
        case "min" | "max":
            return arguments[0]
        case "reverse" | "abs" if arguments[0].kind:
            return arguments[0]
        case "coalesce":
            return either(arguments)
    return None


def procedure_call(call: tree.ProcedureCall, scope: Scope, standalone: bool) -> tree.ProcedureCall:
    procedure = call.procedure or scope.environment.procedures.get(call.name.lower())
    if procedure is None:
        raise ProcedureNotFound(
            f"There is no procedure with the name `{call.name}` registered for this database instance. "
            "Please ensure you've spelled the procedure name correctly."
        )
    given = call.arguments
    if given is None:
        if procedure.arguments and not standalone:
            raise Fault("Procedure call inside a query does not support passing arguments implicitly", call)
        procedure, given = _with_implicit_arguments(procedure)
    required = sum(field.default is REQUIRED for field in procedure.arguments)
    if not required <= len(given) <= len(procedure.arguments):
        raise Fault(
            f"Procedure call does not provide the required number of arguments: got {len(given)} expected "
            f"at least {required} (total: {len(procedure.arguments)}) for {procedure.name}.",
            call,
        )
    arguments = [
        _argument(argument, declared(field.type, accepting=True), scope)[0]
        for argument, field in zip(given, procedure.arguments)
    ]
    arguments += (_literal(field.default) for field in procedure.arguments[len(given) :])
    if standalone and call.where:
        raise Fault("Cannot use standalone call with WHERE (instead use: `CALL ... WITH * WHERE ...`)", call)
    yields = _declare_yields(call, procedure, scope, standalone)
    where = optional_condition(call.where, scope)
    return tree.ProcedureCall(
        procedure.name, tuple(arguments), yields, where, call.optional, procedure=procedure, span=call.span
    )


def _with_implicit_arguments(procedure: Procedure) -> tuple[Procedure, tuple[Expression, ...]]:
    """Without brackets, each argument is the parameter of its name. One with a default may be missing."""
    required = tuple(field for field in procedure.arguments if field.default is REQUIRED)
    optional = procedure.arguments[len(required) :]

    def run(context: Any, *given: Any, **options: Any) -> Any:
        others = (context.parameters.get(field.name, field.default) for field in optional)
        return procedure.run(context, *given, *others, **options)

    adapted = replace(procedure, arguments=required, run=run, cacheable=False) if optional else procedure
    return adapted, tuple(tree.Parameter(field.name) for field in required)


def _declare_yields(
    call: tree.ProcedureCall, procedure: Procedure, scope: Scope, standalone: bool
) -> tuple[tree.Yield, ...] | None:
    columns = {column.name: column for column in procedure.columns}
    yields = call.yields
    if not columns and (yields or call.star):
        raise Fault("Cannot yield value from void procedure.", call)
    if yields is None:
        if columns and not standalone:
            problem = "support `YIELD *`" if call.star else "support naming results implicitly"
            raise Fault(
                f"Procedure call inside a query does not {problem} (name explicitly using `YIELD` instead)",
                call,
            )
        if procedure.choose_columns:
            return None
        yields = tuple(tree.Yield(name, name) for name in columns)
    for each in yields:
        if each.column not in columns:
            raise Fault(f"Unknown procedure output: `{each.column}`", each)
        scope.declare(each.variable, declared(columns[each.column].type, accepting=True), each)
    return yields


def _literal(value: Any) -> Expression:
    if isinstance(value, dict):
        return tree.MapLiteral(tuple(value), tuple(map(_literal, value.values())))
    if isinstance(value, list | tuple):
        return tree.ListLiteral(tuple(map(_literal, value)))
    return tree.Literal(value)
