"""Says why a query did not parse: by name if it asks for something that we lack."""

import re

from ...values.errors import Unsupported
from .source import Fault, may_hold_password
from .tokens import END, Token

# Each is matched against the start of a statement that failed to parse, in upper case with single spaces.
_CREATE = "(CREATE( OR REPLACE)?|ALTER|DROP|SHOW)"
_UNSUPPORTED = {
    r"DENY\b|REVOKE DENY\b": "DENY",
    r"(GRANT|REVOKE( GRANT)?) (?!ROLES? |GRANT |IMPERSONATE |ACCESS ON DATABASES? )": (
        "A privilege other than ACCESS ON DATABASE and IMPERSONATE"
    ),
    rf"{_CREATE} ALIAS(ES)?\b": "A database alias",
    rf"{_CREATE} COMPOSITE DATABASE\b": "A composite database",
    r"(START|STOP) DATABASE\b": "Starting or stopping a database",
    rf"{_CREATE} DATABASE .* (OPTIONS?|TOPOLOGY|DUMP DATA|CASCADE)\b": "A database option, topology or dump",
    r"(SHOW|ENABLE|ALTER|RENAME|DROP) SERVERS?\b|(DRYRUN )?[DR]EALLOCATE\b": "Server management",
    rf"{_CREATE} USER .* SET ENCRYPTED PASSWORD\b": "SET ENCRYPTED PASSWORD",
    rf"{_CREATE} USERS? .*\bAUTH\b": "An auth provider",
    r"SHOW .*PRIVILEGES? AS\b": "SHOW PRIVILEGES AS COMMANDS",
    r"SHOW .* EXECUTABLE BY (?!CURRENT )": "EXECUTABLE BY another user",
    r"CREATE CONSTRAINT .* REQUIRE .* (::|IS TYPED) ": "A property type constraint",
    r"USE GRAPH \. BY": "Choosing a graph with a function",
}
_REMOVED = {
    r"CREATE INDEX ON :": "Invalid create index syntax, use `CREATE INDEX FOR ...` instead.",
    r"CREATE BTREE INDEX\b": "Invalid index type b-tree, use range, point or text index instead.",
    r"CREATE CONSTRAINT .* ASSERT ": (
        "Invalid constraint syntax, ON and ASSERT should not be used. Replace ON with FOR and ASSERT with "
        "REQUIRE."
    ),
    r"DROP (INDEX|CONSTRAINT) ON [:(]": "Indexes and constraints can only be dropped by name.",
    r"USING PERIODIC COMMIT\b": (
        "The PERIODIC COMMIT query hint is no longer supported. Please use CALL { ... } IN TRANSACTIONS "
        "instead."
    ),
}
_PREAMBLE = r"(EXPLAIN |PROFILE |USE (?!GRAPH )\S+ )*"
_DESCRIPTIONS = {
    "NAME": "a name",
    "QUOTED": "a string",
    "NUMBER": "a number",
    "PARAMETER": "a parameter",
    "_DASH": "'-'",
    "_ANGLE": "'<'",
    "_ALTERNATIVE": "'|'",
    "_PATTERN_PAREN": "'('",
    "FUNCTION_NAME": "a name",
    END: "<EOF>",
}
_EXPRESSION_STARTS = {
    *("NAME", "FUNCTION_NAME", "QUOTED", "NUMBER", "PARAMETER", "(", "[", "{", "+", "-", "NOT", "CASE"),
    *("_PATTERN_PAREN", "_LIST_BRACKET", "_PATTERN_BRACKET", "TRUE", "FALSE", "NULL", "INF", "INFINITY"),
    *("NAN", "ALL", "ANY", "NONE", "SINGLE", "EXISTS", "COUNT", "COLLECT", "REDUCE", "TRIM"),
    *("SHORTESTPATH", "ALLSHORTESTPATHS"),
}
_OPERATORS = {
    *("+", "-", "*", "/", "%", "^", "||", "=", "<>", "!=", "<", "<=", ">", ">=", "=~", "::", ":", ".", "["),
    *("AND", "OR", "XOR", "IS", "IN", "CONTAINS", "STARTS", "ENDS"),
}


def explain_failure(text: str, tokens: list[Token], index: int, expected: set[str]) -> Fault:
    opening = " ".join(
        str(token.value).upper()[:20] if token.kind != "QUOTED" else "''" for token in tokens[:60]
    )
    for pattern, feature in _UNSUPPORTED.items():
        if re.match(f"{_PREAMBLE}({pattern})", opening):
            return Fault(f"{feature} is not supported by Pagebolt.", error=Unsupported)
    token = tokens[index]
    for pattern, message in _REMOVED.items():
        if re.match(f"{_PREAMBLE}({pattern})", opening):
            return Fault(message, token.start)
    if index and tokens[index - 1].kind == ";":
        return Fault("Expected exactly one statement per query but got more", token.start)
    written = "***" if may_hold_password(text) else text[token.start : token.end][:100]
    return Fault(f"Invalid input '{written}': expected {_describe(expected)}", token.start)


def _describe(expected: set[str]) -> str:
    choices: list[str] = []
    if "CASE" in expected:
        choices.append("an expression")
        expected = expected - _EXPRESSION_STARTS
    elif "XOR" in expected:
        choices.append("an operator")
        expected = expected - _OPERATORS
    choices += sorted({_DESCRIPTIONS.get(terminal, f"'{terminal}'") for terminal in expected})
    return " or ".join(filter(None, (", ".join(choices[:-1]), choices[-1])))
