"""Reads the TCK's feature files."""

import re
from collections import Counter
from dataclasses import dataclass
from hashlib import sha256

from gherkin import Compiler, Parser
from tck.notation import parse

DECLARATION = re.compile(r"there exists a procedure test\.(.*?)\((.*?)\) :: \((.*?)\) ?:")


@dataclass
class Step:
    text: str
    query: str | None
    table: list[list[str]]


@dataclass
class DeclaredProcedure:
    name: str
    arguments: list[tuple[str, str]]  # Names and types.
    columns: list[tuple[str, str]]
    rows: list[list]  # The arguments that give a row, then the row.


@dataclass
class Scenario:
    number: str  # 'Match1 [3]'
    example: int  # Which row of an outline's examples, from 1.
    title: str
    steps: list[Step]
    procedure: DeclaredProcedure | None = None


def read_feature(path):
    document = Parser().parse(path.read_text(encoding="utf-8"))
    examples = Counter()
    scenarios = []
    for pickle in Compiler().compile({**document, "uri": path.name}):
        number, _, title = pickle["name"].partition(" ")
        examples[number] += 1
        steps = [_step(step) for step in pickle["steps"]]
        scenario = Scenario(f"{path.stem} {number}", examples[number], title, steps)
        scenarios.append(_declare_procedure(scenario))
    return scenarios


def _step(step):
    argument = step.get("argument", {})
    rows = argument.get("dataTable", {}).get("rows", [])
    table = [[cell["value"] for cell in row["cells"]] for row in rows]
    return Step(step["text"].rstrip("#"), argument.get("docString", {}).get("content"), table)


def _declare_procedure(scenario):
    """Scenarios give one name many meanings. Each meaning gets a namespace, so one server holds them all."""
    for step in scenario.steps:
        if declared := DECLARATION.fullmatch(step.text):
            namespace = "test" + sha256(repr(step).encode()).hexdigest()[:8]
            name, *fields = declared.groups()
            arguments, columns = (re.findall(r"(\w+) :: (\w+)", text) for text in fields)
            rows = [[parse(cell) for cell in row] for row in step.table[1:]]
            scenario.procedure = DeclaredProcedure(f"{namespace}.{name}", arguments, columns, rows)
            scenario.steps.remove(step)
            for other in scenario.steps:
                other.query = other.query and other.query.replace("test.", f"{namespace}.")
            break
    return scenario
