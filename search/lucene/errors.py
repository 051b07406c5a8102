from ...values.errors import ProcedureCallFailed

_SHOWN = 200


class QuerySyntaxError(ProcedureCallFailed):
    """Client libraries recognise bad full-text syntax by the name of Lucene's exception."""

    def __init__(self, query: str, reason: str) -> None:
        shown = query if len(query) <= _SHOWN else query[:_SHOWN] + "..."
        super().__init__(
            f"org.apache.lucene.queryparser.classic.ParseException: Cannot parse '{shown}': {reason}"
        )


class Malformed(Exception):
    """Raised where the whole query is not at hand. The parser turns it into a `QuerySyntaxError`."""
