"""Expressions, as Python expressions. What needs statements, or nests deeply, becomes its own routine."""

from collections.abc import Callable, Iterable
from typing import Any

from ...values import operators, order
from ...values.patterns import matches
from ...values.types import CypherType, parse_type, union
from ..functions.lists import integer_range
from ..functions.strings import is_normalized
from ..planner.terms import Body, Current, IdOf, Iteration, Nested, PathOf, Slot, is_plain
from ..runtime import evaluation, finding, rows
from ..syntax import tree
from ..syntax.tree import Expression
from .source import Routine, Source, row_of

_MOST_NESTING = 10
_ARITHMETIC = {
    "+": operators.add,
    "-": operators.subtract,
    "*": operators.multiply,
    "/": operators.divide,
    "%": operators.modulo,
    "^": operators.power,
    "||": operators.concatenate,
}
_TESTS = {
    "=": order.equals,
    "<>": order.not_equals,
    "<": order.less,
    "<=": order.less_or_equal,
    ">": order.greater,
    ">=": order.greater_or_equal,
    "STARTS WITH": operators.starts_with,
    "ENDS WITH": operators.ends_with,
    "CONTAINS": operators.contains,
}
_NATIVE = {"=": "==", "<>": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_BOOLEAN = (
    tree.And,
    tree.Or,
    tree.Xor,
    tree.Not,
    tree.IsNull,
    tree.IsTyped,
    tree.IsNormalized,
    tree.HasLabels,
)
_OWN_KEYS = frozenset({str, int})
_VARIES: Any = object()


class Expressions(Source):
    _nesting = 0

    def body(self, body: Body) -> Routine:
        """A generator of the body's rows."""
        raise NotImplementedError

    def values(self, expressions: Iterable[Expression]) -> list[str]:
        return [self.value(expression) for expression in expressions]

    def value(self, expression: Expression) -> str:
        """Code that can stand as an operand, with no more brackets."""
        return self._shallow(self._value, expression)

    def condition(self, expression: Expression) -> str:
        """Code that is truthy exactly when the expression is true."""
        if isinstance(expression, tree.And | tree.Or):
            return self._shallow(self._connective_condition, expression)
        return self.truth(expression)

    def truth(self, expression: Expression) -> str:
        """Code that gives True, False or None."""
        code = self.value(expression)
        return code if _is_boolean(expression) else self.call(operators.truth, code)

    def latest(self, expression: Expression) -> str:
        """Its value, to be looked into: an entity is taken as this transaction last wrote it."""
        code = self.value(expression)
        if not self.writes or is_plain(expression):
            return code
        if isinstance(expression, Slot) and expression.found:
            written = ".written_nodes" if expression.kind == "NODE" else ".written_relationships"
            return f"{self.of_transaction(written)}.get({code}.id, {code})"
        return self.call(evaluation.latest, self.of_transaction(), code)

    def items(self, expression: Expression) -> str:
        """Code to loop over. A range is never built."""
        if isinstance(expression, tree.FunctionCall) and expression.name == "range":
            return self.call(integer_range, *self.values(expression.arguments))
        return self.call(evaluation.items_of, self.value(expression))

    def group_key(self, code: str, expression: Expression) -> str:
        """`code` is a name that holds the value of `expression`."""
        if isinstance(expression, Slot) and expression.found:
            return f"{code}.id"
        if isinstance(expression, IdOf):
            return code
        return (
            f"({code} if type({code}) in {self.constant(_OWN_KEYS)} else {self.call(order.group_key, code)})"
        )

    def _shallow(self, write: Callable[[Any], str], expression: Expression) -> str:
        nesting = self._nesting
        if nesting < _MOST_NESTING:
            self._nesting += 1
            code = write(expression)
        else:
            self._nesting = 0
            code = self.invoke(self.define(lambda: self.line(f"return {write(expression)}")))
        self._nesting = nesting
        return code

    def _connective_condition(self, expression: tree.And | tree.Or) -> str:
        joiner = " and " if isinstance(expression, tree.And) else " or "
        return f"({joiner.join([self.condition(operand) for operand in expression.operands])})"

    def _value(self, expression: Expression) -> str:
        if (constant := _constant(expression)) is not _VARIES:
            return f"({self.constant(constant)})"
        match expression:
            case Slot():
                return self.read(expression)
            case IdOf():
                return self.read_id(expression)
            case tree.Parameter(name):
                return self.shared(f"context.parameters[{self.constant(name)}]")
            case tree.Property(subject, key):
                return self._property(subject, self.constant(key))
            case tree.Binary():
                return self._binary(expression)
            case tree.FunctionCall():
                return self._function(expression)
            case tree.ListLiteral(items):
                return f"[{', '.join(self.values(items))}]"
            case tree.MapLiteral(keys, values):
                return self._map(keys, values)
            case tree.MapProjection(subject, all_properties, keys, values):
                held, entries = self.temporary(), self._map(keys, values)
                if all_properties:  # The written keys come first, as in Neo4j, and their values win.
                    written, rest = self.temporary(), self.call(evaluation.properties_of, held)
                    entries = f"({written} := {entries}) | {rest} | {written}"
                return f"(None if ({held} := {self.latest(subject)}) is None else {entries})"
            case tree.Subscript(subject, tree.Literal(index)) if type(index) is int and index >= 0:
                held = self.temporary()
                within = f"type({held} := {self.latest(subject)}) is list and len({held}) > {index}"
                return (
                    f"({held}[{index}] if {within} else {self.call(operators.get_item, held, repr(index))})"
                )
            case tree.Subscript(subject, index):
                return self.call(operators.get_item, self.latest(subject), self.value(index))
            case tree.Slice(subject, start, end):
                bounds = (start or tree.Literal(0), *(() if end is None else (end,)))
                return self.call(operators.get_slice, *self.values((subject, *bounds)))
            case tree.And(operands):
                return self._connective(operands, False)
            case tree.Or(operands):
                return self._connective(operands, True)
            case tree.Xor(operands):
                return self.call(evaluation.exclusive_or, *map(self.truth, operands))
            case tree.Not(operand):
                return self.call(evaluation.negation, self.value(operand))
            case tree.Unary(sign, operand):
                return (
                    self.call(operators.negate, self.value(operand)) if sign == "-" else self.value(operand)
                )
            case tree.IsNull(operand, negated):
                return f"(({self.temporary()} := {self.value(operand)}) is {'not ' * negated}None)"
            case tree.IsTyped(operand, types):
                return f"{self.constant(_type(types))}.accepts({self.value(operand)})"
            case tree.IsNormalized(operand, form):
                return self.call(is_normalized, self.value(operand), self.constant(form))
            case tree.HasLabels(subject, labels):
                return self._has_labels(subject, labels)
            case tree.Case():
                return self._case(expression)
            case Iteration():
                return self.invoke(self.define(lambda: self._iteration(expression)))
            case Nested(kind, _, body):
                found = self.invoke(self.body(body))
                if kind == "EXISTS":
                    return f"(next({found}, None) is not None)"
                if kind == "COUNT":
                    return self.call(rows.count_rows, found)
                return self.call(rows.first_column, found, self.memory)
            case Current(entity):
                return self.call(finding.current, self.of_transaction(), self.value(entity))
            case PathOf(start, pieces):
                relationships = self.relationships(pieces)
                return self.call(evaluation.path_from, self.of_transaction(), self.read(start), relationships)
        raise AssertionError(f"no code for {type(expression).__name__}")

    def relationships(self, slots: Iterable[Slot]) -> str:
        """One flat sequence, from slots that hold a relationship or a list of them."""
        return row_of(("" if slot.kind else "*") + self.read(slot) for slot in slots)

    def _map(self, keys: Iterable[str], values: Iterable[Expression]) -> str:
        entries = [f"{self.constant(key)}: {self.value(value)}" for key, value in zip(keys, values)]
        return "{" + ", ".join(entries) + "}"

    def _property(self, subject: Expression, key: str) -> str:
        code = self.latest(subject)
        if isinstance(subject, Slot) and subject.found:
            return f"{self.call(operators.alive, code) if self.deletes else code}.get({key})"
        held = self.temporary()
        otherwise = self.call(operators.get_property, held, key)
        return f"({held}.get({key}) if type({held} := {code}) is dict else {otherwise})"

    def _binary(self, expression: tree.Binary) -> str:
        operator, literal = expression.operator, _constant(expression.right)
        left, right = self.value(expression.left), self.value(expression.right)
        if operator == "/" and literal == 0 and type(_constant(expression.left)) is float:
            right = self.constant(0.0)  # Neo4j folds `1.0 / 0` before it can object to the integer zero.
        if operator == "IN":
            return f"{self.once(self.call(evaluation.Membership))}.test({left}, {right})"
        if operator == "=~":
            return self.call(matches, left, right, "context.control")
        if operator in _NATIVE and type(literal) in (int, float, str):
            held, kind = self.temporary(), type(literal).__name__
            otherwise = self.call(_TESTS[operator], held, right)
            return (
                f"({held} {_NATIVE[operator]} {right} if type({held} := {left}) is {kind} else {otherwise})"
            )
        return self.call(_TESTS.get(operator) or _ARITHMETIC[operator], left, right)

    def _function(self, call: tree.FunctionCall) -> str:
        match call:
            case tree.FunctionCall("id", (Slot(found=True) as entity,)):
                return f"{self.read(entity)}.id"
            case tree.FunctionCall("coalesce", arguments):
                held = self.temporary()
                known = " or ".join([f"({held} := {code}) is not None" for code in self.values(arguments)])
                return f"({held} if {known} else None)"
        function = self.functions[call.name]
        arguments = [self.latest(argument) for argument in call.arguments]
        return self.call(function.call, *(["context"] if function.needs_context else []), *arguments)

    def _connective(self, operands: Iterable[Expression], decisive: bool) -> str:
        held = {self.temporary(): self.truth(operand) for operand in operands}
        decided = " or ".join(f"({name} := {code}) is {decisive}" for name, code in held.items())
        return f"({decisive} if {decided} else None if None in {row_of(held)} else {not decisive})"

    def _has_labels(self, subject: Expression, labels: tree.Labels) -> str:
        match subject, labels:
            case Slot(kind="NODE", found=True), tree.Label(name):
                return f"({self.constant(name)} in {self.latest(subject)}.labels)"
        held = self.temporary()
        names = self.call(evaluation.labels_of, self.latest(subject))
        return f"(None if ({held} := {names}) is None else {self._labels(labels, held)})"

    def _labels(self, labels: tree.Labels, held: str) -> str:
        match labels:
            case tree.Label(name):
                return f"{self.constant(name)} in {held}"
            case tree.DynamicLabel(expression, any_of):
                return self.call(
                    evaluation.has_any if any_of else evaluation.has_all, held, self.value(expression)
                )
            case tree.NotLabel(operand):
                return f"not {self._labels(operand, held)}"
            case tree.AllLabels(operands) | tree.AnyLabel(operands):
                joiner = " and " if isinstance(labels, tree.AllLabels) else " or "
                return f"({joiner.join([self._labels(operand, held) for operand in operands])})"
        return f"bool({held})"

    def _case(self, case: tree.Case) -> str:
        branches, default = list(zip(case.conditions, case.results)), case.default or tree.Literal(None)
        if len(branches) <= _MOST_NESTING:
            choices = [f"{self.value(result)} if {self.condition(test)} else " for test, result in branches]
            return f"({''.join(choices)}{self.value(default)})"

        def write() -> None:
            for test, result in branches:
                self.line(f"if {self.condition(test)}: return {self.value(result)}")
            self.line(f"return {self.value(default)}")

        return self.invoke(self.define(write))

    def _iteration(self, iteration: Iteration) -> None:
        sources = [self._source(source, iteration.form != "list") for source in iteration.sources]
        if iteration.accumulator is not None and iteration.initial is not None:
            initial = self.value(iteration.initial)
            self.line(f"{self.bind(iteration.accumulator)} = {initial}")
        with self.block():
            if len(sources) == 1:
                self.loop(self.bind(iteration.slots[0]), sources[0])
            else:
                self.loop(self.bind_row(iteration.slots), f"zip({', '.join(sources)})")
            result = self._each(iteration)
        self.line(f"return {result}")

    def _source(self, source: Expression, may_be_lazy: bool) -> str:
        if may_be_lazy and isinstance(source, tree.FunctionCall) and source.name == "range":
            return self.items(source)
        held = self.temporary()
        self.line(f"if ({held} := {self.value(source)}) is None: return None")
        return self.call(evaluation.items_of, held)

    def _each(self, iteration: Iteration) -> str:
        """Write what is done for each item. Gives the code for the outcome."""
        form, where, result = iteration.form, iteration.where, iteration.result or iteration.slots[0]
        if iteration.accumulator is not None:
            self.line(f"{self.read(iteration.accumulator)} = {self.value(result)}")
            return self.read(iteration.accumulator)
        held = self.temporary()
        if form == "list":
            items = self.prepare("[]")
            if where is not None:
                self.guard(self.condition(where))
            self.line(f"{items}.append({held} := {self.value(result)})")
            if not isinstance(result, Slot | tree.Property):  # It may make something large.
                self.line(f"if type({held}) is not float: {self.hold()}(({held},))")
            return items
        assert where is not None
        unknown, matched = self.prepare("False"), self.prepare("0")
        self.line(f"if ({held} := {self.truth(where)}) is None: {unknown} = True")
        if form == "single":
            self.line(f"elif {held} and ({matched} := {matched} + 1) > 1: return False")
            return f"None if {unknown} else {matched} == 1"
        self.line(f"elif {held} is {form != 'all'}: return {form == 'any'}")
        return f"None if {unknown} else {form != 'any'}"


def _is_boolean(expression: Expression) -> bool:
    match expression:
        case tree.Binary(operator):
            return operator not in _ARITHMETIC
        case Iteration(form):
            return form not in ("list", "reduce")
        case Nested(kind):
            return kind == "EXISTS"
    return isinstance(expression, _BOOLEAN)


def _constant(expression: Expression) -> Any:
    """The value of a literal, or of a list or map of them."""
    match expression:
        case tree.Literal(value):
            return value
        case tree.ListLiteral(parts) | tree.MapLiteral(_, parts):
            values = []
            for part in parts:
                if (value := _constant(part)) is _VARIES:
                    return _VARIES
                values.append(value)
            return dict(zip(expression.keys, values)) if isinstance(expression, tree.MapLiteral) else values
    return _VARIES


def _type(members: Iterable[tree.TypeName]) -> CypherType:
    return union(parse_type(_spelled(member)) for member in members)


def _spelled(member: tree.TypeName) -> str:
    elements = f"<{' | '.join(map(_spelled, member.elements))}>" if member.elements else ""
    return member.name + elements + ("" if member.nullable else " NOT NULL")
