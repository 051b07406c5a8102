"""The scenarios in which Neo4j 5.26 departs from the TCK. We follow Neo4j, and assert what it does."""

from dataclasses import dataclass

from tck.scenarios import Step


@dataclass(frozen=True)
class Departure:
    reason: str
    outcome: str | list[list[str]]  # The last word of an error code, or a table of results.
    scenarios: dict[str, tuple[int, ...]]  # Which examples of each; () for all.


DEPARTURES = (
    Departure(
        "Neo4j has no code named ProcedureError.",
        "ProcedureNotFound",
        {"Call1 [13]": (), "Call1 [14]": ()},
    ),
    Departure(
        "Neo4j finds a deleted node that still has relationships at commit, and reports a broken constraint.",
        "ConstraintValidationFailed",
        {"Delete1 [7]": ()},
    ),
    Departure(
        "Neo4j accepts a relationship variable twice in a pattern, which then matches nothing.",
        [["r"]],
        {"Match3 [29]": ()},
    ),
    Departure(
        "Neo4j accepts, in ORDER BY, any expression that the projection returns.",
        [["me.age + you.age", "cnt"]],
        {"ReturnOrderBy6 [5]": ()},
    ),
    Departure(
        "Neo4j checks a parameter of SKIP or LIMIT when the query runs.",
        "ArgumentError",
        {
            **dict.fromkeys(("ReturnSkipLimit1 [6]", "ReturnSkipLimit1 [8]"), ()),
            **{f"ReturnSkipLimit2 [{number}]": () for number in (10, 11, 14, 15)},
        },
    ),
    Departure(
        "Neo4j reports a type mismatch that the compiler can see as a syntax error.",
        "SyntaxError",
        dict.fromkeys(("Graph6 [9]", "List1 [6]", "List1 [8]", "List11 [5]", "Map1 [6]"), ()),
    ),
    Departure(
        "Neo4j's compiler also knows the type of a parameter, unless it is a float.",
        "SyntaxError",
        {"List1 [7]": (1, 2, 4), "List1 [9]": (1, 3, 4, 5), "Map2 [6]": (), "Map2 [8]": ()},
    ),
    Departure(
        "Neo4j's range() holds its start when the step points away from the end but is longer than the gap.",
        [["list"], ["[0]"]],
        {"List11 [2]": (11,)},
    ),
    Departure(
        "For that reason, not every range() whose step points away from its end is empty.",
        [["okay"], ["false"]],
        {"List11 [3]": ()},
    ),
)


def follow_neo4j(scenario):
    """The scenario's steps, with Neo4j's outcome in the place of the TCK's where they differ."""
    for departure in DEPARTURES:
        examples = departure.scenarios.get(scenario.number)
        if examples == () or scenario.example in (examples or ()):
            query = next(at for at, step in enumerate(scenario.steps) if step.text == "executing query:")
            return scenario.steps[: query + 1] + _expect(departure.outcome)
    return scenario.steps


def _expect(outcome):
    if isinstance(outcome, str):
        return [Step(f"a {outcome} should be raised", None, [])]
    return [Step("the result should be, in any order:", None, outcome), Step("no side effects", None, [])]
