"""What one seed makes: a graph, and cases to run on it."""

import re
from dataclasses import dataclass
from random import Random

from oracle.edges import edge_query
from oracle.graphs import random_graph
from oracle.idioms import READS, WRITES, idiom
from oracle.queries import Queries

CASES_PER_GRAPH = 100
FAMILIES = {
    "read": 33,
    "write": 17,
    "batched": 1,
    "read idiom": 12,
    "write idiom": 4,
    "edge": 26,
    "damaged": 7,
}

TOKEN = re.compile(r"""\$?\w+(?:\.\d+)?|'[^']*'|"[^"]*"|<>|<=|>=|=~|\+=|::|\.\.|\|\||\S""")
VARIABLE = re.compile(r"[a-z]+\d+")
INTRUDERS = ("count(*)", "1", "'a'", "[1]", "{}", "null", "true", "unbound", "*", "()-->()", "1.5")


@dataclass(frozen=True)
class Case:
    seed: int
    number: int
    family: str
    text: str
    parameters: dict
    ordered: bool
    merges_numbers: bool

    @property
    def writes(self):
        return self.family in ("write", "write idiom", "batched")


def generate(seed):
    return random_graph(Random(seed)), [_case(seed, number) for number in range(CASES_PER_GRAPH)]


def _case(seed, number):
    random = Random(f"{seed}/{number}")
    queries = Queries(random)
    [family] = random.choices(list(FAMILIES), list(FAMILIES.values()))
    match family:
        case "read":
            text = queries.read()
        case "write":
            text = queries.write()
        case "batched":
            text, queries.ordered = queries.batched_write(), False
        case "read idiom" | "write idiom":
            text = idiom(queries, READS if family == "read idiom" else WRITES)
            queries.ordered = "ORDER BY" in text.rpartition("RETURN")[2]
        case "edge":
            text, queries.ordered = edge_query(queries), True
        case _:
            # What it would do is anyone's guess, so only its compilation is compared.
            text = "EXPLAIN " + _damage(random.choice([queries.read, queries.write])(), random)
    parameters = {name: value for name, value in queries.parameters.items() if f"${name}" in text}
    return Case(seed, number, family, text.strip(), parameters, queries.ordered, queries.merges_numbers)


def _damage(text, random):
    """Drop a token, or put something else in the place of a variable."""
    tokens = list(TOKEN.finditer(text))
    variables = [token for token in tokens if VARIABLE.fullmatch(token[0])]
    if variables and random.random() < 0.75:
        token = random.choice(variables)
        replacement = random.choice(variables)[0] if random.random() < 0.65 else random.choice(INTRUDERS)
    else:
        token, replacement = random.choice(tokens), " "
    return text[: token.start()] + replacement + text[token.end() :]
