"""Advice that comes with a result, under Neo4j's codes."""

from dataclasses import dataclass

from . import tree
from .source import position

MOST_NOTIFICATIONS = 20  # From one pass over a statement.


@dataclass(frozen=True, slots=True)
class Notification:
    code: str
    title: str
    description: str
    severity: str  # WARNING INFORMATION
    category: str  # DEPRECATION UNRECOGNIZED PERFORMANCE SCHEMA HINT GENERIC
    gql_status: str
    position: tuple[int, int, int] | None = None  # offset, line, column


@dataclass(frozen=True, slots=True)
class Topic:
    code: str
    severity: str
    category: str
    gql_status: str
    title: str
    template: str

    def about(self, detail: str, text: str = "", at: tree.Node | None = None) -> Notification:
        return Notification(
            f"Neo.ClientNotification.{self.code}",
            self.title,
            self.template.format(detail),
            self.severity,
            self.category,
            self.gql_status,
            at and position(text, at.span.start),
        )


def _deprecation(gql_status: str, template: str) -> Topic:
    title = "This feature is deprecated in Neo4j 5."
    return Topic("Statement.FeatureDeprecationWarning", "WARNING", "DEPRECATION", gql_status, title, template)


def _unknown(code: str, gql_status: str, what: str) -> Topic:
    title = f"The provided {what} is not in the database."
    template = f"Nothing in the database has the {what} `{{}}`. Check how it is spelled."
    return Topic(f"Statement.{code}", "WARNING", "UNRECOGNIZED", gql_status, title, template)


def _schema(code: str, gql_status: str, template: str) -> Topic:
    return Topic(
        f"Schema.{code}", "INFORMATION", "SCHEMA", gql_status, "The command has no effect.", template
    )


DEPRECATED_FUNCTION = _deprecation("01N02", "The query used a deprecated function: `{}`.")
UNSCOPED_SUBQUERY = _deprecation(
    "01N00", "CALL subquery without a variable scope clause is now deprecated. Use CALL ({}) {{ ... }}"
)
UNKNOWN_LABEL = _unknown("UnknownLabelWarning", "01N50", "label")
UNKNOWN_TYPE = _unknown("UnknownRelationshipTypeWarning", "01N51", "relationship type")
UNKNOWN_KEY = _unknown("UnknownPropertyKeyWarning", "01N52", "property key")
ALREADY_EXISTS = _schema("IndexOrConstraintAlreadyExists", "00NA0", "`{}` already exists.")
DOES_NOT_EXIST = _schema("IndexOrConstraintDoesNotExist", "00NA1", "`{}` does not exist.")
CARTESIAN_PRODUCT = Topic(
    "Statement.CartesianProduct",
    "INFORMATION",
    "PERFORMANCE",
    "03N90",
    "This query builds a cartesian product between disconnected patterns.",
    "Every match of `{}` is paired with every match of the patterns beside it, which may be slow.",
)
UNBOUNDED_PATTERN = Topic(
    "Statement.UnboundedVariableLengthPattern",
    "INFORMATION",
    "PERFORMANCE",
    "03N91",
    "The provided pattern is unbounded, consider adding an upper limit to the number of node hops.",
    "The search for `{}` may visit the whole graph.",
)
JOIN_HINT = Topic(
    "Statement.JoinHintUnfulfillableWarning",
    "WARNING",
    "HINT",
    "01N30",
    "The database was unable to plan a hinted join.",
    "`{}` has no effect: Pagebolt does not follow join hints.",
)
UNKNOWN_INDEX = Topic(
    "Schema.HintedIndexNotFound",
    "WARNING",
    "HINT",
    "01N31",
    "The request referred to an index that does not exist.",
    "The hint has no effect: there is no index on `{}`.",
)
REPEATED_RELATIONSHIP = Topic(
    "Statement.RepeatedRelationshipReference",
    "WARNING",
    "GENERIC",
    "01N63",
    "The query returns no results because a relationship variable is bound more than once.",
    "A match uses each relationship once, and `{}` stands in it twice.",
)
