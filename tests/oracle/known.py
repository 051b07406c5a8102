"""The differences from Neo4j that docs/cypher.md lists, and how to recognise each."""

import re
from dataclasses import dataclass

ANSWER = r"^[(\[]"  # Rows, where the other server gave an error or other rows.


@dataclass(frozen=True)
class Known:
    """Each pattern is searched for: in the query, in Neo4j's outcome, and in ours."""

    subject: str
    query: str = ""
    neo4j: str = ""
    pagebolt: str = ""


KNOWN = (
    Known(
        "a bad argument is no database error",
        neo4j="^Neo.DatabaseError",
        pagebolt=f"^Neo.ClientError|{ANSWER}",
    ),
    Known("type inference", neo4j="SyntaxError: Type mismatch", pagebolt=f"TypeError|{ANSWER}"),
    Known("type inference", neo4j="TypeError", pagebolt="SyntaxError: Type mismatch"),
    Known("type inference", r"^EXPLAIN .* \{\}\.", ANSWER, "expected Node or Relationship but was Map"),
    Known("which of two faults", r"\(v0, v1", "ArgumentError", "TypeError: Type mismatch for argument"),
    Known("which of two faults", "(?<!DETACH) DELETE|NODETACH", "EntityNotFound", "Cannot delete node"),
    Known("an operand that cannot matter", r"RETURN v0 (AND|OR) v1$", ANSWER, "TypeError"),
    Known("a deleted relationship keeps its type", "DELETE", r"\[: \{\}\]", r"\[:\w+ \{\}\]"),
    Known("no wrap-around", "duration|epoch|abs|/ ", ANSWER, "overflow"),
    Known("no wrap-around", r"round\(", r"9\.223372036855e\+18"),
    Known("which of two faults", r"\(\{(date|time|datetime): ", "ArgumentError", "TypeError: Cannot get the"),
    Known("signed zero", r"RETURN - \(0\.0\)$"),
    Known("accepted here", neo4j="SyntaxError: Can't use aggregate functions inside", pagebolt=ANSWER),
    Known(
        "accepted here", r"COUNT \{|EXISTS \{|COLLECT \{", "SyntaxError: Aggregation column contains", ANSWER
    ),
    Known("accepted here", neo4j="SyntaxError: From within a quantified path pattern", pagebolt=ANSWER),
    Known("which of two faults", r"RETURN \w+\(\{", "TypeError: Cannot assign", "ArgumentError"),
    Known(
        "a path that failed to match", r"OPTIONAL MATCH path\d+ = \(node\d+\) (WHERE|\(\()", ANSWER, ANSWER
    ),
    Known("a negated count", r"OPTIONAL MATCH .* NOT .*= COUNT \{ \(\w+\) WHERE \(\{s: null", ANSWER, ANSWER),
    Known("accepted here", r"^(?!EXPLAIN).*CALL \(", r"Variable `path\d+` not defined", ANSWER),
    Known(
        "an aggregate in WHERE", r"^EXPLAIN .*WITH \* WHERE .*count\(\*\)", ANSWER, "Cannot use aggregation"
    ),
    Known("NaN is one group", "UNION|DISTINCT", r"\bnan\b", r"^\[\]$"),
    Known("a name reused in FOREACH", "^EXPLAIN .*FOREACH", ANSWER, "already declared"),
)


def listed_subject(case, expected, actual, neo4j):
    texts = case.text, *map(str, expected.difference(actual)[1:])
    for known in KNOWN:
        if all(map(re.search, (known.query, known.neo4j, known.pagebolt), texts)):
            return known.subject
    return None
