"""The differences from Neo4j that the manual lists, and how to recognise each without hiding another fault.

Where Neo4j trips over the form of a query, we ask it again in a form that means the same, and its whole
outcome must then be ours. Only an error, or the value of a single operation, is known by its looks.
"""

import re
from dataclasses import dataclass, replace

ANSWER = r"^[(\[]"  # Rows, where the other server gave an error or other rows.


@dataclass(frozen=True)
class Rephrased:
    """If `query` is found, `old` becomes `new` there and in the graph, and `blur` is applied to outcomes."""

    subject: str
    old: str
    new: str
    blur: tuple[str, str] = ("$^", "")
    query: str = ""


@dataclass(frozen=True)
class Recognised:
    """Each pattern is searched for: in the query, in what Neo4j gave, and in what we gave."""

    subject: str
    query: str
    neo4j: str
    pagebolt: str


REPHRASED = (
    Rephrased(
        "NaN is one group",
        r"0\.0 / 0\.0|\bNaN\b",
        "Infinity",
        (r"\binf\b", "nan"),
        r"DISTINCT|UNION|(count|collect|min|max|sum|avg)\(",
    ),
    Rephrased("a deleted relationship keeps its type", "DELETE", "DELETE", (r"\[:\w+ \{\}\]", "[: {}]")),
    Rephrased("a path that failed to match", r"(path\d+ = \(node\d+\))(?![-<]| \(\()", r"\1-[*0]-()"),
    Rephrased("a path that failed to match", r"(path\d+ = )\((node\d+)\)", r"\1(\2_ WHERE \2_ = \2)"),
    Rephrased("a negated count", r"COUNT \{ \(\w+\) WHERE \((\{s: null, j: 0\}) = \1\) \}", "0"),
    Rephrased(
        "an aggregate in a subquery",
        r"WITH count\(\*\) AS (\w+) WHERE \1 > 1 RETURN \1",
        r"RETURN 1 AS \1 SKIP 1 LIMIT 1",
    ),
    Rephrased("type inference", r"(\w+\.m)\['x'\]", r"[\1, 0, ''][0]['x']"),
    Rephrased("a parameter of the wrong type", r"\$p\d+", r"[\g<0>, 0, ''][0]", query="^EXPLAIN | AS risky$"),
    Rephrased(
        "two writes of one property",
        r"^MATCH (\((node\d+):\w\))--(\((node\d+)\)) SET",
        r"MATCH \1-[r]-\3 WITH \2, \4 ORDER BY r.uid, startNode(r) <> \2 SET",
    ),
    Rephrased("a write after a union", r"^(?=.*CALL .* UNION )", "CYPHER updateStrategy=eager "),
)

# These apply to one operation on constants.
OF_OPERATIONS = (
    Recognised("a bad argument", "", "^Neo.DatabaseError", r"^Neo.ClientError.*(Argument|Type)Error"),
    Recognised("a bad argument", r"quarters|'nanosecond'|'DAY'|\.\.", "^Neo.DatabaseError", ANSWER),
    Recognised("type inference", r"RETURN reduce\(", "TypeError", "SyntaxError: Type mismatch"),
    Recognised("which of two faults", r"\(v0, v1", "ArgumentError", "TypeError: Type mismatch for argument"),
    Recognised(
        "which of two faults", r"\(\{(date|time|datetime): ", "ArgumentError", "TypeError: Cannot get"
    ),
    Recognised("which of two faults", r"RETURN \w+\(\{", "TypeError: Cannot assign", "ArgumentError"),
    Recognised("not a boolean", r"RETURN v0 (AND|OR) v1$", ANSWER, "expected BOOLEAN but was"),
    Recognised("not a boolean", r"RETURN (NOT|CASE WHEN) v0", ANSWER, "expected BOOLEAN but was MAP"),
    Recognised("no wrap-around", r"duration|epoch|abs\(|/ ", ANSWER, "overflow"),
    Recognised("no wrap-around", r"round\(", r"9\.223372036855e\+18", r"e\+(19|308)|inf"),
    Recognised("no wrap-around", r"duration\('-PT0\.25S'\)", "Can not multiply duration", r"^\('<P"),
    Recognised("no wrap-around", r"9223372036854775807.*duration\(\{", "<PT?-", r"<PT?\d"),
    Recognised("the least float", r"4\.9e-324", r"4\.9E-324", r"5\.0E-324"),
    Recognised("signed zero", r"RETURN - \(0\.0\)$", r"'0\.0'", r"'-0\.0'"),
    Recognised("seconds before the epoch", r"T23:59:59\.5Z.*\.epochSeconds$", r"^\['0'\]", r"^\['-1'\]"),
    Recognised("the repeated hour", r"2021-10-31T02:30\+01:00", r"T02:\d\d\+02:00", r"T02:\d\d\+01:00"),
)

# These apply where one server or both gave an error.
OF_ERRORS = (
    Recognised("which of two faults", "(?<!DETACH) DELETE|NODETACH", "EntityNotFound", "Cannot delete node"),
    Recognised("which of two faults", "(?<!DETACH) DELETE|NODETACH", "Cannot delete node", "EntityNotFound"),
    Recognised(
        "a path read in its own MATCH", r"path\d+ = ", "From within a quantified path pattern", ANSWER
    ),
    Recognised("failing later", "NODETACH DELETE .* allShortestPaths", "unexpectedly deleted", "TimedOut"),
    Recognised("an imported path", r"path\d+ = .* CALL \(\*\)", r"Variable `path\d+` not defined", ANSWER),
    Recognised("an imported path", r"^(?!EXPLAIN).*CALL \(", r"Variable `path\d+` not defined", ANSWER),
    Recognised("refused sooner", r"^EXPLAIN .* \{\}\.", ANSWER, "expected Node or Relationship but was Map"),
    Recognised("refused sooner", r"^EXPLAIN .*WITH \* WHERE .*count\(\*\)", ANSWER, "Cannot use aggregation"),
    Recognised("refused sooner", r"^EXPLAIN .*WHERE \(count\(\*\) IS ", ANSWER, "Invalid use of aggregating"),
    Recognised("a bad argument", " AS risky$", "^Neo.DatabaseError", "ArgumentError"),
    Recognised("type inference", "^EXPLAIN ", ANSWER, r"conflicting type Map \(expected Node"),
    Recognised("a name reused in FOREACH", "^EXPLAIN .*FOREACH", ANSWER, "already declared"),
)


def listed_subject(neo4j, statement, case, expected, actual):
    """Under what subject the manual lists this difference, if it does. `statement` creates the graph."""
    aspect, theirs, ours = expected.difference(actual)
    for known in OF_OPERATIONS if case.family == "edge" else OF_ERRORS if aspect == "error" else ():
        patterns = known.query, known.neo4j, known.pagebolt
        if all(map(re.search, patterns, (case.text, str(theirs), str(ours)))):
            return known.subject
    if not _without_stray_column(expected).difference(actual):
        return "a stray column"
    if re.search("DISTINCT|UNION(?! ALL)", case.text) and not _with_nan_once(expected).difference(actual):
        return "NaN is one group"
    if re.search(r"SET .*, \w+ = \{", case.text) and not _uncounted(expected).difference(_uncounted(actual)):
        return "properties set and replaced"
    for known in REPHRASED:
        if re.search(known.query, case.text) and re.search(known.old, f"{case.text} {statement}"):
            neo4j.load(re.sub(known.old, known.new, statement))
            again = neo4j.run(replace(case, text=re.sub(known.old, known.new, case.text)))
            neo4j.load(statement)
            if not _blurred(again, known.blur).difference(_blurred(actual, known.blur)):
                return known.subject
    text = case.text
    for known in REPHRASED:
        if known.blur == Rephrased.blur and re.search(known.query, text):
            text = re.sub(known.old, known.new, text)
    if text != case.text and not neo4j.run(replace(case, text=text)).difference(actual):
        return "several at once"
    return None


def _without_stray_column(outcome):
    if outcome.columns[:1] != ("  UNNAMED0",):
        return outcome
    rows = tuple(row.partition(" | ")[2] for row in outcome.rows)
    return replace(outcome, columns=outcome.columns[1:], rows=rows)


def _with_nan_once(outcome):
    rows = outcome.rows
    kept = (row for at, row in enumerate(rows) if not (re.search(r"\bnan\b", row) and row in rows[:at]))
    return replace(outcome, rows=tuple(kept))


def _uncounted(outcome):
    counters = tuple(each for each in outcome.counters if not each.startswith("properties_set"))
    return replace(outcome, counters=counters)


def _blurred(outcome, blur):
    rows, graph = (tuple(re.sub(*blur, line) for line in lines) for lines in (outcome.rows, outcome.graph))
    return replace(outcome, rows=rows, graph=graph)
