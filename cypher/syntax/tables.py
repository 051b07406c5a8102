"""The LALR tables that lark makes from the grammar.

Making them takes seconds, so they ship with the package: as JSON, since loading a pickle runs code. They name
the grammar that they came from, and are made again when it has been edited.
"""

import gzip
import json
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

GRAMMAR = Path(__file__).with_name("cypher.lark")
STORED = Path(__file__).with_name("tables.json.gz")
STARTS = ["statement", "expression"]


class Rule(NamedTuple):
    origin: str
    length: int
    builds: str
    parts: list[int | None]  # Which symbols are handed to the builder. None stands for an absent `[x]`.
    spliced: list[int]  # Those of them that are lists of parts: repeats, and rules named `_x`.
    transparent: bool  # A `?rule`: if it has one part, that is its value.


class Tables(NamedTuple):
    # For each state and symbol: the state to go to, or the complement (~) of the rule to reduce by.
    actions: list[dict[str, int]]
    rules: list[Rule]
    start_states: dict[str, int]
    end_states: dict[str, int]
    keywords: frozenset[str]


def load() -> Tables:
    grammar = GRAMMAR.read_text(encoding="utf-8")
    digest = sha256(grammar.encode()).hexdigest()
    stored = json.loads(gzip.decompress(STORED.read_bytes()))
    if stored["grammar"] != digest:
        stored = {"grammar": digest, **_generate(grammar)}
        STORED.write_bytes(gzip.compress(json.dumps(stored, separators=(",", ":")).encode(), mtime=0))
    symbols = stored["symbols"]
    return Tables(
        [dict(zip(symbols[which], actions)) for which, actions in stored["states"]],
        [Rule(*rule) for rule in stored["rules"]],
        stored["start_states"],
        stored["end_states"],
        frozenset(stored["keywords"]),
    )


def _generate(grammar: str) -> dict[str, Any]:
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark: Any = Lark(grammar, parser="lalr", lexer="basic", start=STARTS)
    table = lark.parser.parser.parser.parse_table
    spelling = {terminal.name: terminal.pattern.value for terminal in lark.terminals}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    symbols: dict[tuple[str, ...], int] = {}  # Many states act on the same symbols.
    states = []
    for state in range(len(table.states)):
        row = sorted(
            (spelling.get(symbol, str(symbol)), target if action is Shift else ~numbers[target])
            for symbol, (action, target) in table.states[state].items()
        )
        which = symbols.setdefault(tuple(symbol for symbol, _ in row), len(symbols))
        states.append((which, [action for _, action in row]))
    return {
        "symbols": list(symbols),
        "states": states,
        "rules": [_describe(rule) for rule in lark.rules],
        "start_states": table.start_states,
        "end_states": table.end_states,
        "keywords": sorted(word for word in spelling.values() if word.isalpha()),
    }


def _describe(rule: Any) -> Rule:
    parts: list[int | None] = []
    spliced: list[int] = []
    symbols = enumerate(rule.expansion)
    for absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if absent:
            parts.append(None)
            continue
        index, symbol = next(symbols)
        if not (symbol.is_term and symbol.filter_out) or rule.options.keep_all_tokens:
            parts.append(index)
            if not symbol.is_term and symbol.name.startswith("_"):
                spliced.append(index)
    origin = str(rule.origin.name)
    transparent = rule.options.expand1 and not rule.alias
    return Rule(origin, len(rule.expansion), str(rule.alias or origin), parts, spliced, transparent)
