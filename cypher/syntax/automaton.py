"""Runs LALR tables over tokens that may have several readings.

Usually the current state accepts just one reading of a token. When it accepts more, each is tried on the
tokens that follow, building nothing, until one is left. If several outlast the look-ahead, the token's
preferred reading wins. So `RETURN not AS x` finds a variable, and `RETURN not x` an operator.

The stack of states is a chain of pairs, so that a trial shares it and copies nothing. Nothing here recurses.
"""

from collections.abc import Callable
from typing import Any

from ...values.running import pace
from .source import Fault
from .tables import Rule, Tables
from .tokens import END, Token
from .tree import NOWHERE, Node, Span

LOOK_AHEAD = 16
MOST_TRIALS = 6

Stack = tuple[int, Any]  # The top state, and the stack below it.


class UnexpectedToken(Exception):
    def __init__(self, index: int, expected: set[str]) -> None:
        self.index = index
        self.expected = expected


class Automaton:
    def __init__(self, tables: Tables, builder_named: Callable[[str], Callable[..., Any]]) -> None:
        self._tables = tables
        self._builders = [builder_named(rule.builds) for rule in tables.rules]
        # Most reductions only carry a value up through the levels of precedence.
        self._renames = [
            rule.origin if rule.transparent and rule.length == 1 and rule.parts == [0] and not rule.spliced
            else None
            for rule in tables.rules
        ]  # fmt: skip

    def run(self, tokens: list[Token], start: str) -> Any:
        actions, rules, renames = self._tables.actions, self._tables.rules, self._renames
        end_state = self._tables.end_states[start]
        stack: Stack = (self._tables.start_states[start], None)
        values: list[Any] = []
        offsets: list[int] = []  # Where each of the values starts.
        end = 0
        for index, token in enumerate(tokens):
            pace(index)
            reading = token.readings[0]
            if len(token.readings) > 1:
                reading = self._choose(stack, tokens, index, end_state)
            before = stack
            while (action := actions[stack[0]].get(reading)) is not None and action < 0:
                origin = renames[~action]
                if origin is not None:
                    stack = stack[1]
                else:
                    rule = rules[~action]
                    origin = rule.origin
                    base = len(values) - rule.length
                    offset = offsets[base] if rule.length else token.start
                    values[base:] = (self._build(~action, values[base:], offset, end),)
                    offsets[base:] = (offset,)
                    for _ in range(rule.length):
                        stack = stack[1]
                stack = (actions[stack[0]][origin], stack)
                if reading == END and stack[0] == end_state:
                    return values[0]
            if action is None:
                raise UnexpectedToken(index, self._expected(before, end_state))
            stack = (action, stack)
            values.append(reading if reading in self._tables.keywords else token.value)
            offsets.append(token.start)
            end = token.end
        raise AssertionError("END is never shifted")

    def _build(self, number: int, symbols: list[Any], start: int, end: int) -> Any:
        rule = self._tables.rules[number]
        parts = _parts(rule, symbols)
        if rule.origin[0] == "_":
            return parts
        if rule.transparent and len(parts) == 1:
            return parts[0]
        try:
            value = self._builders[number](*parts)
        except Fault as fault:
            if fault.offset is None:
                fault.offset = start
            raise
        if isinstance(value, Node) and value.span is NOWHERE:
            object.__setattr__(value, "span", Span(start, end))  # It is new: nobody else holds it yet.
        return value

    def _choose(self, stack: Stack, tokens: list[Token], index: int, end_state: int) -> str:
        row = self._tables.actions[stack[0]]
        readings = [reading for reading in tokens[index].readings if reading in row]
        if len(readings) < 2:
            return readings[0] if readings else tokens[index].readings[0]
        # In order of preference throughout. A trial that reaches the stack of an earlier one is dropped.
        trials = [
            (reading, after) for reading in readings if (after := self._step(stack, reading, end_state))
        ]
        for token in tokens[index + 1 : index + LOOK_AHEAD]:
            if not trials or trials[0][0] == trials[-1][0]:
                break
            survivors: list[tuple[str, Stack]] = []
            for first, trial in trials:
                for reading in token.readings:
                    after = self._step(trial, reading, end_state)
                    if after is not None and not any(_same(after, other) for _, other in survivors):
                        survivors.append((first, after))
            if not survivors:
                break
            trials = survivors[:MOST_TRIALS]
        return trials[0][0] if trials else readings[0]

    def _step(self, stack: Stack, reading: str, end_state: int) -> Stack | None:
        """The stack after this terminal, if it may come next."""
        actions, rules = self._tables.actions, self._tables.rules
        while (action := actions[stack[0]].get(reading)) is not None:
            if action >= 0:
                return action, stack
            rule = rules[~action]
            for _ in range(rule.length):
                stack = stack[1]
            stack = (actions[stack[0]][rule.origin], stack)
            if reading == END and stack[0] == end_state:
                return stack
        return None

    def _expected(self, stack: Stack, end_state: int) -> set[str]:
        terminals = (symbol for symbol in self._tables.actions[stack[0]] if not symbol.islower())
        return {terminal for terminal in terminals if self._step(stack, terminal, end_state)}


def _same(one: Stack, other: Stack) -> bool:
    """Two trials share all but their last few states, so this need not go down a stack of any depth."""
    for _ in range(LOOK_AHEAD):
        if one is other or one[0] != other[0]:
            break
        one, other = one[1], other[1]
    return one is other


def _parts(rule: Rule, symbols: list[Any]) -> list[Any]:
    parts: list[Any] = []
    for index in rule.parts:
        if index is None:
            parts.append(None)
        elif index not in rule.spliced:
            parts.append(symbols[index])
        elif parts:
            parts += symbols[index]
        else:
            parts = symbols[index]  # A repeat grows in place, or a long one would take quadratic time.
    return parts
